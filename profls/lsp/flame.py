"""The requests of the flame graph, as docs/flame-graph.md has them."""

from typing import Annotated

import msgspec
from msgspec import Struct

from profls.lsp.params import FigureParams
from profls.lsp.positions import Positions
from profls.present.flame import FlameJson, FlameSearchJson, flame_json, search_json
from profls.queries.context import Context
from profls.queries.flame import (
    FlameRequest,
    FlameView,
    FrameAddress,
    FunctionIdentity,
    SearchRequest,
    flame_graph,
    search,
)

_SHARE_OF_A_FEW_PIXELS = 0.002


class FlameParams(FigureParams, frozen=True, kw_only=True):
    view: FlameView = "top-down"
    subject: tuple[FunctionIdentity, ...] = ()
    zooms: tuple[FrameAddress, ...] = ()
    selected: FrameAddress | None = None
    min_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = _SHARE_OF_A_FEW_PIXELS
    read_source: bool = True


class FlameSearchParams(FigureParams, frozen=True, kw_only=True):
    view: FlameView = "top-down"
    subject: tuple[FunctionIdentity, ...] = ()
    text: Annotated[str, msgspec.Meta(min_length=1)]
    index: int = 0


class IdentifiedJson(Struct):
    functions: list[FunctionIdentity]


def answer_flame(context: Context, params: FlameParams, _: Positions) -> FlameJson:
    request = FlameRequest(
        view=params.view,
        subject=params.subject,
        zooms=params.zooms,
        selected=params.selected,
        min_share=params.min_share,
        may_read_source=params.read_source,
    )
    return flame_json(flame_graph(context, request))


def answer_search(context: Context, params: FlameSearchParams, _: Positions) -> FlameSearchJson:
    request = SearchRequest(view=params.view, subject=params.subject, text=params.text, index=params.index)
    return search_json(search(context, request))
