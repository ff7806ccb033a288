"""Turns the rows of an analysis into the rows of a reply, and a row's id back into its function."""

import re
from typing import NamedTuple

from profls.analysis.aggregator import Direction
from profls.analysis.figures import Figures
from profls.analysis.pairing import GroupRow
from profls.analysis.sides import Role
from profls.errors import ProflsError
from profls.model import NONE
from profls.model.paths import TYPESCRIPT_FILE
from profls.queries.context import Context
from profls.queries.replies import Detail, Row
from profls.queries.views.locator import Locator, Spot
from profls.queries.views.view import View
from profls.system.cancellation import check_cancelled

_ID = re.compile(r"(?P<generation>\d{1,18}):(?P<recording>\d{1,9}):(?P<key>\d{1,9})")


class IdentifiedFunction(NamedTuple):
    view: View
    key: int


class RowMaker:
    """For one request."""

    def __init__(self, context: Context, locator: Locator, detail: Detail) -> None:
        self._locator = locator
        self._detail = detail
        self._id_prefix = f"{context.generation}:{context.number_of(locator.view)}:"

    def rows(self, found: list[GroupRow], direction: Direction | None = None) -> list[Row]:
        return [self.row(each, direction=direction) for each in found]

    def row(self, found: GroupRow, spot: Spot | None = None, direction: Direction | None = None) -> Row:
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
        if is_function and found.role is Role.BASELINE:
            row.file = self._todays_file(group.frame) or row.file
        if is_function and self._detail != "recorded":
            keys = self._locator.view.tables.keys("function").keys[found.role]
            row.id = f"{self._id_prefix}{keys.of_frame.item(group.frame)}"
        if self._detail != "source":
            return row
        if is_function:
            definition = self._locator.function(group.frame, found.role)
            row.source_name = (definition and definition.place.name) or group.name or "(anonymous)"
            if spot is None and direction == "callers" and found.call_lines:
                spot = self._locator.line(found.call_lines[0].frame)
            spot = spot or definition
        row.location = self._locator.location(spot) if spot else None
        return row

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
        line = spot.place.line if spot else frames.line.item(frame) or found.group.line
        found.group = found.group._replace(line=line, frame=frame)
        return self.row(found, spot)


def function_of_id(context: Context, id: str) -> IdentifiedFunction:
    """An id holds a generation, a recording's number, and a function's key beside the request's baseline."""
    found = _ID.fullmatch(id)
    if found and int(found["generation"]) == context.generation:
        number = int(found["recording"])
        key = int(found["key"])
        if number < len(context.snapshot.recordings):
            view = context.view(number)
            if key < view.tables.keys("function").size:
                return IdentifiedFunction(view, key)
    raise ProflsError("that row is of figures that have since changed; ask for it again")
