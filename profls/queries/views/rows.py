"""Turns the rows of an analysis into the rows of a reply, and a row's id back into its function."""

import re
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Direction
from profls.analysis.figures import Figures
from profls.analysis.pairing import GroupRow
from profls.analysis.sides import Role
from profls.analysis.tables import FrameSets
from profls.errors import ProflsError
from profls.model import NONE
from profls.model.cell_files import cell_file
from profls.model.paths import TYPESCRIPT_FILE, base_name
from profls.queries.context import Context
from profls.queries.replies import CallLine, Detail, DocumentId, Location, PlacedCall, PlaceInNotebook, Row, ShortPlace
from profls.queries.views.cells import cell_of_today
from profls.queries.views.locator import Locator, Spot, start_of
from profls.queries.views.naming import name_with_scope, namesakes_in, short_recorded_name
from profls.queries.views.paths import library_path, own_path
from profls.queries.views.view import View
from profls.system.cancellation import check_cancelled

_ID = re.compile(r"(?P<generation>\d{1,18}):(?P<recording>\d{1,9}):(?P<key>\d{1,9})(:(?P<frame>\d{1,10}))?")


class IdentifiedFunction(NamedTuple):
    view: View
    key: int
    frame: int | None = None
    """If the function stands for several definitions and only one is meant, a frame in that one."""


class RowMaker:
    """For one request."""

    def __init__(self, context: Context, locator: Locator, detail: Detail) -> None:
        self._locator = locator
        self._detail = detail
        self._id_prefix = f"{context.generation}:{context.number_of(locator.view)}:"
        # Many rows share a file. These last for one request only, since a link may change.
        self._own_path = cache(partial(own_path, locator.view.recording))
        self._library_path = cache(library_path)
        self._short_path = cache(lambda path: locator.view.recording.placer.short_paths.of(str(path)))

    def rows(self, found: list[GroupRow], direction: Direction | None = None) -> list[Row]:
        return [self.row(each, direction=direction) for each in found]

    def row(
        self, found: GroupRow, spot: Spot | None = None, direction: Direction | None = None, is_line: bool = False
    ) -> Row:
        """Without a `spot`, a row leads to its function, and a caller's row to its heaviest call."""
        check_cancelled()
        group = found.group
        row = Row(
            name=group.name,
            file=group.file,
            line=group.line,
            figures=found.figures,
            call_lines=found.call_lines,
            children=None if found.children is None else self.rows(found.children, direction),
            expandable=found.expandable,
            source_name=group.name,
        )
        is_function = group.frame != NONE
        is_typescript = is_function and TYPESCRIPT_FILE.search(group.file or "")
        if is_typescript and self._locator.has_generated_line(group.frame, found.role):
            row.line = None
        if is_function and found.role is Role.BASELINE and not cell_file(group.file):
            row.file = self._todays_file(group.frame) or row.file
        if is_function and self._detail != "recorded":
            keys = self._locator.view.tables.keys("function").keys[found.role]
            row.id = f"{self._id_prefix}{keys.of_frame.item(group.frame)}"
        if cell_file(group.file or group.name):
            row.in_notebook = self._place_in_notebook(found, is_line)
        if found.call_lines:
            row.shown_call_lines = self._shown_call_lines(found.call_lines)
        if self._detail != "source":
            return row
        if is_function:
            definition = self._name_after_definition(row, found, is_line)
            if spot is None and direction == "callers" and found.call_lines:
                spot = self._locator.line(found.call_lines[0].frame)
            is_whole_cell = row.in_notebook and not row.in_notebook.line
            spot = spot or (None if is_whole_cell else definition)
        if spot is None and row.in_notebook and row.in_notebook.cell:
            spot = start_of(DocumentId(row.in_notebook.notebook, row.in_notebook.cell))
        row.location = self._locator.location(spot) if spot else None
        row.own_path = self._own_path(spot.document.path) if spot else None
        row.is_stale = bool(spot and spot.place.stale)
        if is_function:
            row.library_path = self._library_path(row.file)
            row.placed_calls = [self._placed_call(call) for call in found.call_lines or ()]
            row.short_place = self._short_place(row.location, row.file, row.line)
            has_several_lines = len(row.placed_calls) > 1 if direction == "callers" else row.definition_count > 1
            if row.short_place and has_several_lines:
                row.short_place = row.short_place._replace(line=None)
        return row

    def line_without_a_place(self, found: GroupRow) -> Row:
        """A row of a line that keeps its recorded place, whatever its function's is."""
        row = self.row(found, is_line=True)
        row.location = None
        row.own_path = None
        row.is_stale = False
        row.short_place = ShortPlace(base_name(row.file or ""), cell=None, line=row.line)
        return row

    def _name_after_definition(self, row: Row, found: GroupRow, is_line: bool) -> Spot | None:
        """Give the row the names of its function, and return where that is defined."""
        frame = found.group.frame
        definition = self._locator.function(frame, found.role)
        namesakes = namesakes_in(self._locator, frame, found.role, np.array([frame]) if is_line else found.frames)
        if len(namesakes) == 1:
            definition = namesakes[0].spot
            if found.role is Role.CURRENT:
                row.id = f"{row.id}:{namesakes[0].frame}"
        row.source_name = (definition and definition.place.name) or found.group.name or "(anonymous)"
        row.definition_count = max(len(namesakes), 1)
        row.short_name = row.source_name if len(namesakes) > 1 else self._short_name(definition, frame, found.role)
        return definition

    def _short_name(self, definition: Spot | None, frame: int, role: Role) -> str:
        if definition and definition.place.name:
            return name_with_scope(definition)
        profile = self._locator.view.recordings[role].profile
        return short_recorded_name(profile.functions[profile.frames.function.item(frame)]) or "(anonymous)"

    def _short_place(self, location: Location | None, file: str | None, line: int | None) -> ShortPlace | None:
        """In today's text if there is a location, and otherwise as it was recorded."""
        if location:
            return ShortPlace(self._short_path(location.document.path), location.document.cell, location.line)
        return ShortPlace(self._short_path(file), cell=None, line=line) if file else None

    def _placed_call(self, call: CallLine) -> PlacedCall:
        locator = self._locator
        frames = locator.view.recording.profile.frames
        spot = locator.line(call.frame)
        location = locator.location(spot) if spot else None
        file = frames.file.item(call.frame)
        place = self._short_place(location, None if file == NONE else frames.files[file], call.line)
        if place and spot and spot.place.name:  # the line is gone, and the spot is that of its function
            place = place._replace(line=None)
        caller = self._short_name(locator.function(call.frame), call.frame, Role.CURRENT)
        path = self._own_path(spot.document.path) if spot else None
        return PlacedCall(call.weight, caller, place or ShortPlace(caller, cell=None, line=call.line), location, path)

    def _place_in_notebook(self, found: GroupRow, is_line: bool) -> PlaceInNotebook | None:
        """For a row that was recorded in a cell. Top-level code is known by its cell alone."""
        locator = self._locator
        group = found.group
        cell = cell_of_today(locator, group.file or group.name, found.role)
        if cell is None:
            return None
        if group.frame != NONE:
            spot = locator.line(group.frame, found.role) if is_line else locator.function(group.frame, found.role)
            if spot and (is_line or spot.place.name):
                location = locator.location(spot)
                return PlaceInNotebook(cell.path, location.document.cell, location.line)
        return PlaceInNotebook(cell.path, cell.cell, line=None)

    def _shown_call_lines(self, call_lines: list[CallLine]) -> list[int]:
        """As recorded. But a cell's recorded lines are not those that people see, even if it is unchanged."""
        frames = self._locator.view.recording.profile.frames
        lines = []
        for call in call_lines:
            file = frames.file.item(call.frame)
            spot = self._locator.line(call.frame) if file != NONE and cell_file(frames.files[file]) else None
            lines.append(self._locator.location(spot).line if spot else call.line)
        return lines

    def _todays_file(self, baseline_frame: int) -> str | None:
        """`compare` records its baseline in a folder that is gone by now."""
        if not any(facts.baseline_series for facts in self._locator.view.recording.recorded_facts):
            return None
        document = self._locator.view.recordings[Role.BASELINE].placer.document_of(baseline_frame)
        return str(document.path) if document else None

    def row_of_frame(self, frame: int, figures: Figures, spot: Spot | None) -> Row:
        """A row for one line of the current recording. Its `line` is that of today's text, if it has a spot there."""
        view = self._locator.view
        frames = view.recording.profile.frames
        found = view.tables.keys("function").row(frames.function.item(frame), figures)
        line = self._locator.location(spot).line if spot else frames.line.item(frame) or found.group.line
        found.group = found.group._replace(line=line, frame=frame)
        return self.row(found, spot, is_line=True)


def function_of_id(context: Context, id: str) -> IdentifiedFunction:
    """An id holds a generation, a recording's number, a function's key beside the baseline, and perhaps a frame."""
    found = _ID.fullmatch(id)
    if found and int(found["generation"]) == context.generation:
        number = int(found["recording"])
        key = int(found["key"])
        if number < len(context.snapshot.recordings):
            view = context.view(number)
            frame = int(found["frame"]) if found["frame"] else None
            if key < view.tables.keys("function").size and (frame or 0) < len(view.recording.profile.frames):
                return IdentifiedFunction(view, key, frame)
    raise ProflsError("that row is of figures that have since changed; ask for it again")


def frames_of_function(function: IdentifiedFunction, locator: Locator) -> FrameSets:
    definition = None if function.frame is None else locator.function(function.frame)
    return locator.frames_at(definition) if definition else function.view.tables.frames_of(function.key)
