"""Code actions, and the server's own commands that they run."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types

from profls.errors import ProflsError
from profls.lsp.offers import offers
from profls.lsp.params import FunctionParams, HotLinesParams, SelectParams, parse
from profls.lsp.requests import function_choice, hot_path_request, select_request
from profls.lsp.server import Server
from profls.lsp.time_ranges import time_among, time_offers, timeline_drawing
from profls.present import labels
from profls.present.doctor import doctor_text
from profls.present.escaping import plain
from profls.queries.annotations import has_figures
from profls.queries.calls import CallsRequest, Direction, calls
from profls.queries.context import Context
from profls.queries.doctor import doctor
from profls.queries.hot_path import hot_path
from profls.queries.hot_spots import hot_lines
from profls.queries.replies import Heading, Location, Row, Table
from profls.queries.scheduling import TABLES
from profls.system import cache

KIND = "source.profls"
"""A source action, so that it lights no bulb on every line."""
_DOCTORS_REPORT = "profls-doctor.txt"
_TIMELINE = "profls-timeline.txt"
_LONGEST_TITLE = 80
_MOST_CALLS_IN_A_MESSAGE = 8
_T = TypeVar("_T")


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=[KIND]))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        if not server.live.overview.files or not _is_wanted(params.context.only):
            return []
        uri = params.text_document.uri
        start = params.range.start
        here = {"uri": uri, "position": {"line": start.line, "character": start.character}}
        has_figures_here = bool(await server.answer_about(uri, has_figures))
        about_time = await server.answer_about(uri, lambda context, _document: time_offers(context)) or []
        actions = []
        for offer in [*offers(server.live.overview, here, has_figures_here), *about_time]:
            title = plain(offer.title, _LONGEST_TITLE)
            command = types.Command(title=title, command=f"profls.server.{offer.command}", arguments=[offer.argument])
            actions.append(types.CodeAction(title=f"profls: {title}", kind=KIND, command=command))
        return actions

    def add_command(name: str, run: Callable[[Server, dict[str, Any]], Awaitable[None]]) -> None:
        @server.command(f"profls.server.{name}")
        async def telling_of_bad_input(*arguments: Any) -> None:
            try:
                await run(server, arguments[0] if arguments and isinstance(arguments[0], dict) else {})
            except ProflsError as error:
                server.tell(str(error))

    @server.command("profls.server.selectTime")
    async def select_time(*arguments: Any) -> None:
        try:
            await _select(server, {"time": time_among(arguments)})
        except ProflsError as error:
            server.tell(str(error))

    add_command("select", _select)
    add_command("timeline", _show_timeline)
    add_command("callers", partial(_list_calls, "callers"))
    add_command("callees", partial(_list_calls, "callees"))
    add_command("hotPath", _follow_hot_path)
    add_command("hottestLine", _go_to_hottest_line)
    add_command("nextHotLine", _go_to_next_hot_line)
    add_command("doctor", _show_doctors_report)


def _is_wanted(kinds: Sequence[str] | None) -> bool:
    """A client may ask for our kind, or for one that contains it."""
    return not kinds or any(f"{KIND}.".startswith(f"{kind}.") for kind in kinds)


async def _ask(server: Server, query: Callable[[Context], _T]) -> _T:
    context = await server.live.settled()
    return await server.live.run(TABLES, lambda: query(context))


async def _select(server: Server, argument: dict[str, Any]) -> None:
    await server.live.select(select_request(parse(argument, SelectParams), server.positions))
    server.say_what_is_shown()


async def _list_calls(direction: Direction, server: Server, argument: dict[str, Any]) -> None:
    params = parse({"at_cursor": True, **argument}, FunctionParams)

    def query(context: Context) -> Table:
        function = function_choice(context, params, server.positions)
        return calls(context, CallsRequest(direction=direction, function=function, limit=_MOST_CALLS_IN_A_MESSAGE + 1))

    table = await _ask(server, query)
    whose = labels.row_name(table.subject) if table.subject else "this place"
    listed = "none are recorded here"
    if table.heading and table.rows:
        calls_in_words = [_call_in_words(table.heading, row) for row in table.rows[:_MOST_CALLS_IN_A_MESSAGE]]
        if len(table.rows) > _MOST_CALLS_IN_A_MESSAGE:
            calls_in_words.append(f"and more, which `profls {direction}` lists")
        listed = "; ".join(calls_in_words)
    server.tell(f"{direction} of {whose}: {listed}", types.MessageType.Info)


def _call_in_words(heading: Heading, row: Row) -> str:
    text = f"{labels.row_name(row)} {labels.row_label(heading, row, 'pair')}"
    if len(row.placed_calls) > 1:
        sites = [
            f"{labels.file_and_line(*call.place)} {labels.call_label(heading, call.weight)}"
            for call in row.placed_calls
        ]
        return f"{text} ({', '.join(sites)})"
    return f"{text} ({labels.file_and_line(*row.short_place)})" if row.short_place else text


async def _follow_hot_path(server: Server, argument: dict[str, Any]) -> None:
    params = parse({"at_cursor": "uri" in argument, **argument}, FunctionParams)
    table = await _ask(server, lambda context: hot_path(context, hot_path_request(context, params, server.positions)))
    locations = [row.location for row in table.rows if row.location]
    if table.heading is None or not locations:
        raise ProflsError("there is no hot path from here")
    _go_to(server, locations[-1])
    stops = " → ".join(f"{labels.row_name(row)}:{row.line or ''}" for row in table.rows)
    server.tell(f"{stops} ({labels.row_label(table.heading, table.rows[-1], 'pair')})", types.MessageType.Info)


async def _go_to_hottest_line(server: Server, argument: dict[str, Any]) -> None:
    locations = await _hot_locations(server, argument)
    _go_to(server, locations[0])


async def _go_to_next_hot_line(server: Server, argument: dict[str, Any]) -> None:
    """From a line that is not hot, and from the last one, this goes to the hottest."""
    locations = await _hot_locations(server, argument)
    here = parse(argument, FunctionParams)
    following = 0
    if here.uri and here.position:
        document = server.positions.document_of(here.uri)
        for rank, location in enumerate(locations):
            if location.document == document and location.line == here.position.line + 1:
                following = (rank + 1) % len(locations)
                break
    _go_to(server, locations[following])


async def _hot_locations(server: Server, argument: dict[str, Any]) -> list[Location]:
    limit = parse(argument, HotLinesParams).limit
    table = await _ask(server, lambda context: hot_lines(context, limit))
    locations = [row.location for row in table.rows if row.location]
    if not locations:
        raise ProflsError("no line of the workspace has weight")
    return locations


def _go_to(server: Server, location: Location) -> None:
    document = location.document
    uri = server.positions.uri(document)
    if not server.positions.can_show(document):
        server.window_show_document(types.ShowDocumentParams(uri, take_focus=True))
        server.tell(
            f"see {labels.file_and_line(document.path.name, document.cell, location.line)}", types.MessageType.Info
        )
        return
    start = server.positions.range_of(location).start
    server.window_show_document(types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(start, start)))


async def _show_doctors_report(server: Server, _: dict[str, Any]) -> None:
    await _show_text(server, _DOCTORS_REPORT, await _ask(server, lambda context: doctor_text(doctor(context))))


async def _show_timeline(server: Server, _: dict[str, Any]) -> None:
    await _show_text(server, _TIMELINE, await _ask(server, timeline_drawing))


async def _show_text(server: Server, file_name: str, text: str) -> None:
    path = await server.live.run(TABLES, lambda: cache.put_text(file_name, text))
    if path and server.client.shows_documents:
        server.window_show_document(types.ShowDocumentParams(path.as_uri(), take_focus=True))
    else:
        server.tell(" ".join(text.split()), types.MessageType.Info)
