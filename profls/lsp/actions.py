"""Code actions: what VS Code's palette does, for editors that have no extension."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from profls.analysis.selection import Selection
from profls.errors import ProflsError
from profls.lsp.positions import path_of
from profls.lsp.requests import Queries
from profls.lsp.selecting import select
from profls.lsp.server import Server
from profls.present import replies
from profls.present.escaping import plain
from profls.present.replies import Json
from profls.system import cache

KIND = "source.profls"
"""A source action, so that it lights no bulb on every line."""
_MOST_CHOICES = 8


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=[KIND]))
    def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        wanted = params.context.only
        if not server.session.snapshot.files or (wanted and not any(f"{KIND}.".startswith(f"{k}.") for k in wanted)):
            return []
        start = params.range.start
        here = {
            "uri": params.text_document.uri,
            "position": {"line": start.line, "character": start.character},
        }
        return [
            types.CodeAction(
                title=f"profls: {plain(title, 80)}",
                kind=KIND,
                command=types.Command(title=plain(title, 80), command=f"profls.server.{name}", arguments=[argument]),
            )
            for title, name, argument in _offers(server, here)
        ]

    def add_command(name: str) -> None:
        @server.command(f"profls.server.{name}")
        async def command(*arguments: Any) -> None:
            try:
                await _run(server, name, arguments[0] if arguments and isinstance(arguments[0], dict) else {})
            except ProflsError as error:
                server.tell(str(error))

    for name in ("select", "callers", "callees", "hotPath", "hottestLine", "nextHotLine", "doctor"):
        add_command(name)


def _offers(server: Server, here: Json) -> Iterator[tuple[str, str, Json]]:
    session, view = server.session, server.session.active
    if server.is_hidden:
        yield "Show Figures", "select", {"hidden": False}
        return
    if view:
        if (path := path_of(here["uri"])) and session.annotator(path):
            yield "Show Callers", "callers", here
            yield "Show Callees", "callees", here
            yield "Follow Hot Path", "hotPath", here
            yield "Only When Called from Here", "select", {"called_from": here}
        yield "Go to Hottest Line", "hottestLine", here
        yield "Next Hot Line", "nextHotLine", here
        only_mine = session.selection.only_my_code
        yield "Include Libraries" if only_mine else "Only My Code", "select", {"only_my_code": not only_mine}
        if session.selection.filters:
            yield "Clear Filters", "select", dict.fromkeys(set(Selection.__struct_fields__) - {"metric"})
        for metric in view.recording.profile.metrics[:_MOST_CHOICES]:
            if metric != view.metric:
                yield f"Select Metric {metric.name}", "select", {"metric": metric.name}
        threads = replies.threads(view)
        for thread in threads[:_MOST_CHOICES] if len(threads) > 1 else ():
            yield f"Select Thread {thread}", "select", {"thread": thread}
        shown, pins = {file.path for file in view.recording.files}, session.snapshot.pins
        for file in [file for file in session.snapshot.files if file.path not in shown and not file.error][:3]:
            yield f"Open Profile {file.path.name}", "select", {"profiles": [file.path.as_uri()]}
            if pins.baseline != (file.path,):
                yield f"Compare with {file.path.name}", "select", {"baseline": [file.path.as_uri()]}
        if view.baseline:
            yield "Stop Comparing", "select", {"baseline": []}
        if pins.profiles or pins.baseline is not None:
            yield "Follow the Newest Profile", "select", {"profiles": None, "baseline": None}
        yield "Hide Figures", "select", {"hidden": True}
    yield "Doctor", "doctor", {}


async def _run(server: Server, name: str, argument: Json) -> None:
    queries = Queries(server, argument)
    if name == "select":
        await select(server, argument)
        server.say_what_is_shown()
    elif name == "doctor":
        _show_report(server, queries.doctor()["text"])
    elif name in ("hottestLine", "nextHotLine"):
        rows = [row for row in queries.hot_lines()["rows"] if row["location"]]
        line = argument.get("position", {}).get("line")
        places = [(path_of(row["location"]["uri"]), row["location"]["range"]["start"]["line"]) for row in rows]
        here = path_of(argument.get("uri", "")), line
        following = places.index(here) + 1 if name == "nextHotLine" and here in places else 0
        _go_to(server, rows[following:] or rows, "no line of the workspace has weight")
    elif name == "hotPath":
        rows = queries.hot_path()["rows"]
        _go_to(server, rows[::-1], "there is no hot path from here")
        server.tell(
            " → ".join(f"{row['source_name']}:{row['line'] or ''}" for row in rows) + f" ({rows[-1]['label']})",
            types.MessageType.Info,
        )
    else:
        table = queries.calls("callers" if name == "callers" else "callees")
        rows, whose = table["rows"], table["subject"]["source_name"] if table["subject"] else "this place"
        listed = "; ".join(f"{row['source_name']} {row['label']}" for row in rows[:_MOST_CHOICES])
        server.tell(f"{name} of {whose}: {listed or 'none are recorded here'}", types.MessageType.Info)


def _go_to(server: Server, rows: list[Json], otherwise: str) -> None:
    location = next((row["location"] for row in rows if row["location"]), None)
    if location is None:
        raise ProflsError(otherwise)
    start = types.Position(**location["range"]["start"])
    server.window_show_document(
        types.ShowDocumentParams(location["uri"], take_focus=True, selection=types.Range(start, start))
    )


def _show_report(server: Server, text: str) -> None:
    path = cache.blob_path(cache.put_blob(text.encode()))
    if path.exists() and (server.supports("window.show_document.support") or server.client_name == "helix"):
        server.window_show_document(types.ShowDocumentParams(path.as_uri(), take_focus=True))
    else:
        server.tell(" ".join(text.split()), types.MessageType.Info)
