"""The `profls/*` requests of docs/lsp.md."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import msgspec

from profls.analysis.aggregator import Direction
from profls.analysis.tables import Row
from profls.errors import ProflsError
from profls.lsp import params as shapes
from profls.lsp.features import function_at
from profls.lsp.params import parse
from profls.lsp.positions import path_of
from profls.lsp.protocol import Refusal
from profls.lsp.selecting import filtered, paths_of, select
from profls.lsp.server import Server
from profls.present import labels, replies
from profls.present.escaping import message
from profls.present.replies import Json
from profls.present.report import report
from profls.queries.details import neighbour
from profls.queries.hot import Stop, hot_files, hot_lines, hot_path
from profls.queries.view import Frames, Location, View, Work
from profls.workspace.recording import Recording

_NOTHING: Json = replies.heading(None) | {"rows": [], "subject": None, "summary": "", "notes": []}


def register(server: Server) -> None:
    def answer(name: str, handler: Callable[[Json], Awaitable[Json]]) -> None:
        async def guarded(params: Any) -> Json:
            try:
                if not isinstance(params, dict | None):
                    raise ProflsError("the params must be an object")
                return await handler(params or {})
            except ProflsError as error:
                raise Refusal(message(str(error))) from None

        server.feature(f"profls/{name}")(guarded)

    async def status(_: Json) -> Json:
        return server.status()

    async def choose(params: Json) -> Json:
        await server.ready()
        await select(server, params)
        return server.status()

    async def query(method: Callable[[Queries], Json], params: Json) -> Json:
        await server.ready()
        baseline, paths = None, paths_of(parse(params, shapes.Choice).baseline)
        if paths:
            baseline = await asyncio.wrap_future(server.monitor.call(lambda workspace: workspace.recording_of(paths)))
        with server.session.texts.at_one_moment():
            return method(Queries(server, params, baseline))

    answer("status", status)
    answer("select", choose)
    for name, method in _QUERIES.items():
        answer(name, partial(query, method))


class Queries:
    """One request. An id is a function's key in one recording of one generation."""

    def __init__(self, server: Server, params: Json, baseline: Recording | None = None) -> None:
        self._server, self._params, self._session, self._baseline = server, params, server.session, baseline

    def annotations(self) -> Json:
        path, session = path_of(parse(self._params, shapes.Document).uri), self._session
        annotator = session.annotator(path) if path else None
        return replies.annotations(
            session.active, annotator, session.snapshot.settings.threshold, self._server.is_hidden
        )

    def top(self) -> Json:
        asked, view = parse(self._params, shapes.Top), self._view()
        if view is None:
            return _NOTHING
        rows = view.tables.top(asked.by, asked.sort, asked.limit, asked.module)

        def more(row: Row) -> Json:
            if asked.by == "line":
                return self._keys(view, row, view.locate(row.group.frame, row.side, line=True), lead=asked.sort)
            if asked.by == "function":
                return self._keys(view, row, lead=asked.sort)
            location = view.locate_file(row.group.name)  # a module may be a file too
            inside = location and view.recording.placer.files.relative(location.path)
            short = "/".join(inside or re.split(r"[/\\]", row.group.name)[-2:])
            is_path = location or row.group.name.startswith("/")
            return self._keys(view, row, location, lead=asked.sort) | {
                "source_name": short if is_path else row.group.name
            }

        return replies.table(view, rows, asked.sort == "total", more)

    def tree(self) -> Json:
        asked, view = parse(self._params, shapes.Tree), self._view()
        if view is None:
            return _NOTHING
        rows = view.tree(asked.view).rows(
            [self._parse_id(id)[1] for id in asked.path], asked.depth, asked.min_share, asked.limit
        )
        if asked.min_share:
            return replies.table(
                view, rows, True, lambda r: {"id": self._id(view, r), "label": labels.row_label(view, r)}
            )
        return replies.table(
            view, rows, True, partial(self._keys, view, lead="pair" if asked.view == "bottom-up" else "total")
        )

    def calls(self, direction: Direction) -> Json:
        asked = parse(self._params, shapes.Function)
        view, frames = self._function(asked)
        if view is None or frames is None:
            return _NOTHING | replies.heading(view)
        chain = [frames, *(view.tables.frames_of(self._parse_id(id)[1]) for id in asked.path)]
        rows, subject = view.tables.calls(chain, direction, asked.depth, asked.limit), view.tables.subject(frames)
        reply = replies.table(view, rows, True, partial(self._keys, view, direction=direction, lead="pair"))
        subjects = replies.table(view, [subject] if subject else [], True, partial(self._keys, view))["rows"]
        return reply | {"subject": next(iter(subjects), None)}

    def hot_lines(self) -> Json:
        view = self._view()
        return self._stops(view, hot_lines(view, parse(self._params, shapes.Top).limit)) if view else _NOTHING

    def hot_path(self) -> Json:
        asked = parse(self._params, shapes.Function)
        view, frames = self._function(asked) if asked.uri or asked.id or asked.name else (self._view(), None)
        return self._stops(view, hot_path(view, frames), "pair") if view else _NOTHING

    def files(self) -> Json:
        view = self._view()
        if view is None:
            return _NOTHING
        reply = self._stops(view, stops := hot_files(view))
        for row, stop in zip(reply["rows"], stops, strict=True):
            row["badge"] = labels.badge(view, stop.row)
        return reply

    def locate(self) -> Json:
        number, key = self._parse_id(parse(self._params, shapes.Function).id or "")
        view = self._session.view(number)
        return {"location": self._keys(view, view.tables.aligned("function").row(key, 0, 0))["location"]}

    def doctor(self) -> Json:
        return report(self._session)

    def _view(self, view: View | None = None) -> View | None:
        view = view or self._session.active
        if view and self._baseline:
            choice = parse(self._params, shapes.Choice)
            view = View(
                view.recording, self._baseline, view.selection, Work.of(choice.work, choice.baseline_work), view.texts
            )
        return view and view.changed(**msgspec.structs.asdict(filtered(view.selection, self._params)))

    def _function(self, asked: shapes.Function) -> tuple[View | None, Frames | None]:
        if asked.id is not None:
            number, key = self._parse_id(asked.id)
            view = self._view(self._session.view(number))
            return view, view.tables.frames_of(key) if view else None
        if asked.name is not None:
            view = self._view()
            return view, view.tables.frames_named(asked.name) if view else None
        if asked.uri is None or asked.position is None:
            raise ProflsError("say which function: by uri and position, by id or by name")
        path = path_of(asked.uri)
        annotator = self._session.annotator(path) if path else None
        figure = function_at(self._server, annotator, asked.position.to_lsp()) if annotator else None
        if annotator is None or figure is None:
            return self._view(), None
        return self._view(annotator.view), annotator.view.frames_at(annotator.path, figure.place)

    def _stops(self, view: View, stops: Sequence[Stop], lead: labels.Lead = "self") -> Json:
        locations = {id(stop.row): stop.location for stop in stops}
        rows = [stop.row for stop in stops]
        return replies.table(view, rows, more=lambda row: self._keys(view, row, locations[id(row)], lead=lead))

    def _keys(
        self,
        view: View,
        row: Row,
        location: Location | None = None,
        direction: Direction | None = None,
        lead: labels.Lead = "total",
    ) -> Json:
        """What a row has over LSP and not on the command line."""
        is_function = row.group.frame >= 0
        found = neighbour(view, row, direction) if is_function else None
        location = location or (found.site if found else None)
        return {
            "id": self._id(view, row) if is_function else None,
            "source_name": found.name if found else row.group.name,
            "location": location and self._server.positions.location(location),
            "label": labels.row_label(view, row, lead),
        }

    def _id(self, view: View, row: Row) -> str:
        key = view.tables.aligned("function").keys[row.side].of_frame.item(row.group.frame)
        return f"{self._server.generation}:{self._session.snapshot.recordings.index(view.recording)}:{key}"

    def _parse_id(self, id: str) -> tuple[int, int]:
        found, session = re.fullmatch(rf"{self._server.generation}:(\d{{1,9}}):(\d{{1,9}})", id), self._session
        if found and (number := int(found[1])) < len(session.snapshot.recordings):
            is_row = int(found[2]) < session.view(number).tables.aligned("function").size
            if is_row:
                return number, int(found[2])
        raise ProflsError("that row is of figures that have since changed; ask for it again")


_QUERIES: dict[str, Callable[[Queries], Json]] = {
    "annotations": Queries.annotations,
    "top": Queries.top,
    "tree": Queries.tree,
    "callers": partial(Queries.calls, direction="callers"),
    "callees": partial(Queries.calls, direction="callees"),
    "hotLines": Queries.hot_lines,
    "hotPath": Queries.hot_path,
    "files": Queries.files,
    "locate": Queries.locate,
    "doctor": Queries.doctor,
}
