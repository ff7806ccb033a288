"""The `profls/*` requests of docs/lsp.md. Each turns its params into a query's request, and the reply into JSON."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec
from lsprotocol import types
from msgspec import UNSET, Struct

from profls.errors import ProflsError
from profls.lsp import timeline
from profls.lsp.flame import FlameParams, FlameSearchParams, IdentifiedJson, answer_flame, answer_search
from profls.lsp.params import (
    CallsParams,
    DefinitionsParams,
    DocumentParams,
    FigureParams,
    FunctionParams,
    HotLinesParams,
    LocateParams,
    NoParams,
    SelectParams,
    TopParams,
    TreeParams,
    parse,
    paths_of,
)
from profls.lsp.positions import Positions
from profls.lsp.protocol import Refusal, encoded
from profls.lsp.server import Server
from profls.present.doctor import doctor_json
from profls.present.escaping import message
from profls.present.flame import FlameJson, FlameSearchJson
from profls.present.flame_chart import ChartJson, FoundCallJson
from profls.present.json_replies import annotations_json, calls_json, files_json, table_json
from profls.present.json_types import AnnotationsJson, DoctorJson, LocationJson, TableJson
from profls.present.report import ROWS_BY_DEFAULT, ReportJson, report_markdown
from profls.present.threads import ThreadWeightsJson, threads_json
from profls.present.timeline import TimelineJson, TracksJson
from profls.queries.annotations import AnnotationsRequest, annotations, no_annotations
from profls.queries.calls import CallsRequest, Direction, calls
from profls.queries.context import Context
from profls.queries.doctor import doctor
from profls.queries.flame import identify
from profls.queries.functions import FunctionChoice, definitions, locate
from profls.queries.hot_path import HotPathRequest, hot_path
from profls.queries.hot_spots import hot_files, hot_lines
from profls.queries.report import report
from profls.queries.scheduling import TABLES, lane_of_document
from profls.queries.selecting import SelectRequest
from profls.queries.selection import Filters, Work
from profls.queries.threads import threads
from profls.queries.top import TopRequest, top
from profls.queries.tree import TreeRequest, tree


class LocatedJson(Struct):
    location: LocationJson | None


def _annotations(context: Context, params: DocumentParams, positions: Positions) -> AnnotationsJson:
    document = positions.document_of(params.uri)
    found = annotations(context, AnnotationsRequest(document=document)) if document else no_annotations(context)
    return annotations_json(found, context.is_hidden)


def _top(context: Context, params: TopParams, positions: Positions) -> TableJson:
    request = TopRequest(by=params.by, sort=params.sort, limit=params.limit, module=params.module)
    return table_json(top(context, request), positions.location_json)


def _tree(context: Context, params: TreeParams, positions: Positions) -> TableJson:
    request = TreeRequest(
        shape=params.view,
        path=params.path,
        depth=params.depth,
        min_share=params.min_share,
        limit=params.limit,
        detail="ids" if params.min_share else "source",  # a flame graph asks for a location when a node is clicked
    )
    return table_json(tree(context, request), positions.location_json)


def _calls(direction: Direction, context: Context, params: CallsParams, positions: Positions) -> TableJson:
    request = CallsRequest(
        direction=direction,
        function=function_choice(context, params, positions),
        path=params.path,
        depth=params.depth,
        limit=params.limit,
    )
    return calls_json(calls(context, request), positions.location_json)


def _hot_lines(context: Context, params: HotLinesParams, positions: Positions) -> TableJson:
    return table_json(hot_lines(context, params.limit), positions.location_json)


def _hot_path(context: Context, params: FunctionParams, positions: Positions) -> TableJson:
    return table_json(hot_path(context, hot_path_request(context, params, positions)), positions.location_json)


def _files(context: Context, _: FigureParams, positions: Positions) -> TableJson:
    return files_json(hot_files(context), positions.location_json)


def _threads(context: Context, _: FigureParams, _positions: Positions) -> ThreadWeightsJson:
    return threads_json(threads(context))


def _locate(context: Context, params: LocateParams, positions: Positions) -> LocatedJson:
    location = locate(context, params.id)
    return LocatedJson(positions.location_json(location) if location else None)


def _definitions(context: Context, params: DefinitionsParams, positions: Positions) -> TableJson:
    return table_json(definitions(context, params.id), positions.location_json)


def _identify(context: Context, params: FunctionParams, positions: Positions) -> IdentifiedJson:
    return IdentifiedJson(identify(context, function_choice(context, params, positions)))


def _report(context: Context, _params: FigureParams, _positions: Positions) -> ReportJson:
    found = report(context, ROWS_BY_DEFAULT)
    if found is None:
        raise ProflsError("no profile is shown, so there is nothing to report")
    return ReportJson(report_markdown(found, ROWS_BY_DEFAULT))


def _doctor(context: Context, _params: NoParams, _positions: Positions) -> DoctorJson:
    return doctor_json(doctor(context))


class QueryHandler(NamedTuple):
    params: type[Struct]
    result: type[Struct]
    answer: Callable[[Context, Any, Positions], Struct]
    """It runs on a query's thread."""


QUERIES = {
    "annotations": QueryHandler(DocumentParams, AnnotationsJson, _annotations),
    "top": QueryHandler(TopParams, TableJson, _top),
    "tree": QueryHandler(TreeParams, TableJson, _tree),
    "callers": QueryHandler(CallsParams, TableJson, partial(_calls, "callers")),
    "callees": QueryHandler(CallsParams, TableJson, partial(_calls, "callees")),
    "hotLines": QueryHandler(HotLinesParams, TableJson, _hot_lines),
    "hotPath": QueryHandler(FunctionParams, TableJson, _hot_path),
    "files": QueryHandler(FigureParams, TableJson, _files),
    "threads": QueryHandler(FigureParams, ThreadWeightsJson, _threads),
    "definitions": QueryHandler(DefinitionsParams, TableJson, _definitions),
    "locate": QueryHandler(LocateParams, LocatedJson, _locate),
    "timeline": QueryHandler(timeline.TimelineParams, TimelineJson, timeline.answer_timeline),
    "tracks": QueryHandler(timeline.TracksParams, TracksJson, timeline.answer_tracks),
    "chart": QueryHandler(timeline.ChartParams, ChartJson, timeline.answer_chart),
    "chartCall": QueryHandler(timeline.ChartCallParams, FoundCallJson, timeline.answer_chart_call),
    "flame": QueryHandler(FlameParams, FlameJson, answer_flame),
    "flameSearch": QueryHandler(FlameSearchParams, FlameSearchJson, answer_search),
    "identify": QueryHandler(FunctionParams, IdentifiedJson, _identify),
    "report": QueryHandler(FigureParams, ReportJson, _report),
    "doctor": QueryHandler(NoParams, DoctorJson, _doctor),
}


def register(server: Server) -> None:
    def add(name: str, handle: Callable[[Any], Awaitable[msgspec.Raw]]) -> None:
        @server.feature(f"profls/{name}")
        async def refusing_bad_input(raw_params: Any) -> msgspec.Raw:
            try:
                return await handle(raw_params)
            except ProflsError as error:
                raise Refusal(message(str(error))) from None

    async def status(raw_params: Any) -> msgspec.Raw:
        parse(raw_params, NoParams)
        await server.live.let_selections_apply()
        return encoded(server.status())

    async def select(raw_params: Any) -> msgspec.Raw:
        await server.live.select(select_request(parse(raw_params, SelectParams), server.positions))
        return encoded(server.status())

    async def query(handler: QueryHandler, raw_params: Any) -> msgspec.Raw:
        params = parse(raw_params, handler.params)
        context = await server.live.settled()
        positions = server.positions  # a cell that is moved later must not change what the params mean
        if isinstance(params, FigureParams):
            baseline = paths_of(params.baseline) or ()
            work = params.amounts_of_work() if baseline else Work()
            # No filter moves a function.
            filters = Filters() if isinstance(params, LocateParams) else params.filters(positions)
            context = await server.live.overridden(context, filters, baseline, work)
        document = positions.document_of(params.uri) if isinstance(params, DocumentParams) else None
        lane = lane_of_document(document.whole) if document else TABLES
        return await server.live.run(lane, lambda: encoded(handler.answer(context, params, positions)))

    add("status", status)
    add("select", select)
    for name, handler in QUERIES.items():
        add(name, partial(query, handler))


def select_request(params: SelectParams, positions: Positions) -> SelectRequest:
    params = params.spelled_out()
    return SelectRequest(
        filters=params.filters(positions),
        profiles=paths_of(params.profiles),
        baseline=paths_of(params.baseline),
        stops_comparing=bool(params.stop_comparing),
        work=params.work,
        baseline_work=params.baseline_work,
        is_hidden=UNSET if params.hidden is UNSET else bool(params.hidden),
    )


def function_choice(context: Context, params: FunctionParams, positions: Positions) -> FunctionChoice:
    if params.id is not None or params.name is not None:
        return FunctionChoice(id=params.id, name=params.name)
    if params.uri is None or params.position is None:
        raise ProflsError("say which function: by uri and position, by id or by name")
    document = positions.document_of(params.uri)
    if document is None:
        return FunctionChoice()
    position = types.Position(params.position.line, params.position.character)
    return FunctionChoice(position=positions.in_source(context, document, position), prefers_call=params.at_cursor)


def hot_path_request(context: Context, params: FunctionParams, positions: Positions) -> HotPathRequest:
    if params.uri or params.id or params.name:
        return HotPathRequest(start=function_choice(context, params, positions), leads_there=params.at_cursor)
    return HotPathRequest()
