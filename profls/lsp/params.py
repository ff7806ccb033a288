"""The params of the `profls/*` requests, as docs/lsp.md has them. The extension's types are generated from these."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType

from profls.errors import ProflsError
from profls.lsp.positions import Positions, file_of
from profls.present.labels import file_and_line
from profls.queries.replies import DocumentId
from profls.queries.selection import CommonFilters, Filters, Work
from profls.queries.top import By, Sort
from profls.queries.tree import TreeShape

_Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]
_T = TypeVar("_T", bound=Struct)
_ROWS_BY_DEFAULT = 20


class NoParams(Struct, frozen=True):
    pass


class DocumentParams(Struct, frozen=True):
    uri: str


class PositionParams(Struct, frozen=True):
    line: _Count
    character: _Count = 0


class PlaceParams(Struct, frozen=True):
    uri: str
    position: PositionParams


class FigureParams(CommonFilters, frozen=True, kw_only=True):
    """The keys of a selection that a single request may also bring. For each of them, null clears it."""

    called_from: PlaceParams | str | UnsetType | None = UNSET
    baseline: list[str] | str | UnsetType | None = UNSET
    work: float | UnsetType | None = UNSET
    baseline_work: float | UnsetType | None = UNSET

    def filters(self, positions: Positions) -> Filters:
        common = {name: getattr(self, name) for name in CommonFilters.__struct_fields__}
        site = self.called_from
        if isinstance(site, PlaceParams):
            document = positions.document_of(site.uri) or DocumentId(file_of(site.uri))
            place = file_and_line(str(document.path), document.cell, site.position.line + 1)
            return Filters(**common, called_from=place)
        return Filters(**common, called_from=site)

    def amounts_of_work(self) -> Work:
        return Work(
            current=None if self.work is UNSET else self.work,
            baseline=None if self.baseline_work is UNSET else self.baseline_work,
        )


class SelectParams(FigureParams, frozen=True, kw_only=True):
    profiles: list[str] | str | UnsetType | None = UNSET
    hidden: bool | UnsetType | None = UNSET
    stop_comparing: bool | UnsetType | None = UNSET
    clear: bool | UnsetType | None = UNSET

    def spelled_out(self) -> "SelectParams":
        """`clear` stands for a null in every key that is absent."""
        if not self.clear:
            return self
        absent = [key for key in self.__struct_fields__ if getattr(self, key) is UNSET]
        return msgspec.structs.replace(self, **dict.fromkeys(absent))


class TopParams(FigureParams, frozen=True, kw_only=True):
    by: By = "function"
    sort: Sort = "self"
    limit: _Count = _ROWS_BY_DEFAULT
    module: str | None = None


class TreeParams(FigureParams, frozen=True, kw_only=True):
    view: TreeShape = "top-down"
    depth: _Count = 1
    path: tuple[str, ...] = ()
    min_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0
    limit: _Count = 0


class FunctionParams(FigureParams, frozen=True, kw_only=True):
    uri: str | None = None
    position: PositionParams | None = None
    id: str | None = None
    name: str | None = None
    at_cursor: bool = False


class CallsParams(FunctionParams, frozen=True, kw_only=True):
    path: tuple[str, ...] = ()
    depth: _Count = 1
    limit: _Count = 0


class HotLinesParams(FigureParams, frozen=True, kw_only=True):
    limit: _Count = _ROWS_BY_DEFAULT


class DefinitionsParams(FigureParams, frozen=True, kw_only=True):
    id: str


class LocateParams(FigureParams, frozen=True, kw_only=True):
    id: str = ""


def parse(params: Any, type: type[_T]) -> _T:
    """A null clears a key of a selection. For any other key, it is as good as no key."""
    if not isinstance(params, dict | None):
        raise ProflsError("the params must be an object")
    keys_of_a_selection = SelectParams.__struct_fields__
    given = {key: value for key, value in (params or {}).items() if value is not None or key in keys_of_a_selection}
    if type is SelectParams and (unknown := (params or {}).keys() - keys_of_a_selection):
        raise ProflsError(f"a selection has no key {min(unknown)!r}")
    try:
        return msgspec.convert(given, type)
    except msgspec.ValidationError as error:
        raise ProflsError(f"the request is malformed: {error}") from None


def paths_of(uris: list[str] | str | UnsetType | None) -> tuple[Path, ...] | UnsetType | None:
    if uris is None or uris is UNSET:
        return uris
    return (file_of(uris),) if isinstance(uris, str) else tuple(map(file_of, uris))
