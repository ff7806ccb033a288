"""The requests of the timeline and the flame chart. They give and take times in seconds from the first sample."""

from typing import Annotated

import msgspec
from lsprotocol import types

from profls.errors import ProflsError
from profls.lsp.params import FigureParams, PlaceParams
from profls.lsp.positions import Positions
from profls.present.flame_chart import ChartJson, FoundCallJson, call_json, chart_json
from profls.present.timeline import SECOND, TimelineJson, TracksJson, timeline_json, tracks_json
from profls.queries.context import Context
from profls.queries.flame_chart import CallRequest, ChartRequest, call_details, flame_chart
from profls.queries.functions import FunctionChoice
from profls.queries.timeline import DEFAULT_SPANS, TracksRequest, timeline, tracks
from profls.queries.tree import MAX_DEPTH

_Pixels = Annotated[int, msgspec.Meta(ge=1, le=20_000)]
_Seconds = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
_MOST_THREADS = 100
_PIXELS_IN_A_BAR = 2


class TimelineParams(FigureParams, frozen=True, kw_only=True):
    buckets: Annotated[int, msgspec.Meta(ge=1)] = DEFAULT_SPANS


class TracksParams(FigureParams, frozen=True, kw_only=True):
    pixels: _Pixels
    cursor: PlaceParams | None = None


class ChartParams(FigureParams, frozen=True, kw_only=True):
    start: _Seconds
    end: _Seconds
    pixels: _Pixels
    depth: Annotated[int, msgspec.Meta(ge=1, lt=1 << 31)] = MAX_DEPTH
    track: str | None = None
    cursor: PlaceParams | None = None
    read_source: bool = True


class ChartCallParams(FigureParams, frozen=True, kw_only=True):
    at: _Seconds
    depth: Annotated[int, msgspec.Meta(ge=0)]
    track: str | None = None


def answer_timeline(context: Context, params: TimelineParams, _: Positions) -> TimelineJson:
    return timeline_json(timeline(context, params.buckets))


def answer_tracks(context: Context, params: TracksParams, positions: Positions) -> TracksJson:
    request = TracksRequest(
        spans=max(params.pixels // _PIXELS_IN_A_BAR, 1),
        most_threads=_MOST_THREADS,
        whole_run=True,
        function=_function_at(context, params.cursor, positions),
    )
    return tracks_json(tracks(context, request))


def answer_chart(context: Context, params: ChartParams, positions: Positions) -> ChartJson:
    if params.start >= params.end:
        raise ProflsError("a flame chart's start must be before its end")
    request = ChartRequest(
        thread=params.track,
        start=params.start * SECOND,
        end=params.end * SECOND,
        pixels=params.pixels,
        depth=params.depth,
        reads_source=params.read_source,
        function=_function_at(context, params.cursor, positions),
    )
    return chart_json(flame_chart(context, request))


def answer_chart_call(context: Context, params: ChartCallParams, positions: Positions) -> FoundCallJson:
    request = CallRequest(thread=params.track, time=params.at * SECOND, depth=params.depth)
    return call_json(call_details(context, request), positions.location_json)


def _function_at(context: Context, cursor: PlaceParams | None, positions: Positions) -> FunctionChoice | None:
    document = positions.document_of(cursor.uri) if cursor else None
    if cursor is None or document is None:
        return None
    position = types.Position(cursor.position.line, cursor.position.character)
    return FunctionChoice(position=positions.in_source(context, document, position))
