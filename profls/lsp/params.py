"""The params of the `profls/*` requests, as docs/lsp.md has them."""

from typing import Annotated, Any, TypeVar

import msgspec
from lsprotocol import types

from profls.analysis.grouping import By
from profls.analysis.tables import Sort
from profls.analysis.trees import View
from profls.errors import ProflsError

_Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]
_T = TypeVar("_T")


class Position(msgspec.Struct):
    line: _Count
    character: _Count = 0

    def to_lsp(self) -> types.Position:
        return types.Position(self.line, self.character)


class Document(msgspec.Struct):
    uri: str


class Site(Document):
    position: Position


class Top(msgspec.Struct):
    by: By = "function"
    sort: Sort = "self"
    limit: _Count = 20
    module: str | None = None


class Tree(msgspec.Struct):
    view: View = "top-down"
    depth: _Count = 1
    path: list[str] = []
    min_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0
    limit: _Count = 0


class Function(msgspec.Struct):
    uri: str | None = None
    position: Position | None = None
    id: str | None = None
    name: str | None = None
    path: list[str] = []
    depth: _Count = 1
    limit: _Count = 0


class Choice(msgspec.Struct):
    """The keys of `profls/select` that are no filters."""

    profiles: list[str] | str | None = None
    baseline: list[str] | str | None = None
    work: float | None = None
    baseline_work: float | None = None
    hidden: bool = False


def parse(params: Any, type: type[_T]) -> _T:
    """A null is as good as no key."""
    if isinstance(params, dict):
        params = {key: value for key, value in params.items() if value is not None}
    try:
        return msgspec.convert({} if params is None else params, type)
    except msgspec.ValidationError as error:
        raise ProflsError(f"the request is malformed: {error}") from None
