"""The few tables that say where a run's weight went, or what changed since its baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace as replace_in_dataclass
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.sides import Role
from profls.errors import ProflsError
from profls.model import Samples
from profls.model.paths import base_name
from profls.queries.basis import Basis, basis_of
from profls.queries.context import Context
from profls.queries.hot_path import HotPathRequest, hot_path
from profls.queries.hot_spots import hot_lines
from profls.queries.replies import Change, Location, Row, Table
from profls.queries.top import By, Sort, TopRequest, top
from profls.queries.views.locator import Locator, Spot
from profls.queries.views.view import View

_LEAST_PART_EXPLAINED = 0.5
"""A caller says nothing new if the rows whose own work changed account for this much of its change."""


class Ranking(Struct, frozen=True):
    """The first rows of a longer table."""

    rows: list[Row]
    has_more: bool
    callers_left_out: int = 0
    """Of the rows that changed: those that only pass on the change of what they call."""


class LineEdit(NamedTuple):
    """What has become of a line that the baseline ran."""

    old_text: str = ""
    is_deleted: bool = False
    """Its row then leads to the function that it was in."""


class Report(Struct, frozen=True, kw_only=True):
    basis: Basis
    command: list[str]
    """What `record` ran, with the program's folder left out. It is empty if that is not known."""
    hot_path: list[Row]
    """It is empty in a comparison, and for a format that records no calls."""
    functions: Ranking
    """The hottest, or in a comparison those that changed."""
    lines: Ranking
    """Likewise, of the workspace's own code. A library's weight is charged to the line that called it."""
    edits: Mapping[Location, LineEdit] = {}
    """For some of those lines."""


def report(context: Context, limit: int) -> Report | None:
    """None if no recording is shown."""
    view = context.active_view()
    if view is None:
        return None
    facts = view.recording.recorded_facts
    command = [base_name(facts[-1].command[0]), *facts[-1].command[1:]] if facts and facts[-1].command else []
    if view.heading.comparison:
        functions = _changed_rows(context, "function")
        lines = [row for row in _changed_rows(_with_libraries_charged(context, view), "line") if row.own_path]
        edits = _edits(context.locator(view), lines)
        _mark_only_todays_rows_stale([*functions, *lines])
        return Report(
            basis=basis_of(context),
            command=command,
            hot_path=[],
            functions=_without_mere_callers(functions, limit, edits={}),
            lines=_without_mere_callers(lines, limit, edits),
            edits=edits,
        )
    return Report(
        basis=basis_of(context),
        command=command,
        hot_path=_hot_path_if_recorded(context),
        functions=hottest(context, "function", "self", limit),
        lines=hottest_own_lines(context, limit),
    )


def hottest(context: Context, by: By, sort: Sort, limit: int) -> Ranking:
    # One more shows whether there are more, and another may be idle time.
    table = top(context, TopRequest(by=by, sort=sort, limit=limit + 2))
    rows = [row for row in table.rows if not row.is_idle and (row.figures.self or sort != "self")]
    return ranking(replace(table, rows=rows), limit)


def hottest_own_lines(context: Context, limit: int) -> Ranking:
    table = hot_lines(context, limit + 1)
    return ranking(replace(table, rows=[row for row in table.rows if row.own_path]), limit)


def ranking(table: Table, limit: int) -> Ranking:
    return Ranking(table.rows[:limit], has_more=len(table.rows) > limit)


def _hot_path_if_recorded(context: Context) -> list[Row]:
    try:
        return hot_path(context, HotPathRequest()).rows
    except ProflsError:
        return []


def _changed_rows(context: Context, by: By) -> list[Row]:
    table = top(context, TopRequest(by=by, sort="change", only_changed=True))
    return [row for row in table.rows if not row.is_idle and (row.own_path or _has_own_change(row))]


def _with_libraries_charged(context: Context, view: View) -> Context:
    if not all(isinstance(recording.profile.data, Samples) for recording in view.recordings.values()):
        return context
    filters = replace(context.overrides.filters, only_my_code=True)
    return replace_in_dataclass(context, overrides=replace_in_dataclass(context.overrides, filters=filters))


def _without_mere_callers(rows: Sequence[Row], limit: int, edits: Mapping[Location, LineEdit]) -> Ranking:
    """All the callers of a function change with it. An edited line stays, since it may be the cause."""
    own_changes = [_size(row.figures.self, row.figures.self_change) for row in rows if _has_own_change(row)]
    saved = sum(-size for size in own_changes if size < 0)
    added = sum(size for size in own_changes if size > 0)
    kept = []
    for row in rows:
        size = _size(row.figures.weight, row.figures.weight_change)
        is_explained = (added if size > 0 else saved) >= abs(size) * _LEAST_PART_EXPLAINED
        if _has_own_change(row) or row.location in edits or not is_explained:
            kept.append(row)
    return Ranking(kept[:limit], has_more=len(kept) > limit, callers_left_out=len(rows) - len(kept))


def _size(weight: float, change: Change | None) -> float:
    return weight - change.baseline if change else 0


def _has_own_change(row: Row) -> bool:
    return bool(row.figures.self_change and row.figures.self_change.has_moved)


def is_of_a_function(line: Row) -> bool:
    """Whether a row of a table of lines leads to a function, because its line was deleted or never recorded."""
    return line.location is not None and line.location.span.first < line.location.span.last


def _edits(locator: Locator, lines: Sequence[Row]) -> dict[Location, LineEdit]:
    edits = {}
    with_deletions = set()
    for document in {row.location.document.whole for row in lines if row.location}:
        file = locator.file(document, Role.BASELINE)
        if file is None:
            continue
        if len(file.places.lines) < file.placement.lines.size:
            with_deletions.add(document)
        for key, place in file.places.lines.items():
            location = locator.location(Spot(document, place))
            old_text = file.placement.profiled_line(key).strip()
            if place.stale and old_text != location.line_text.strip():
                edits[location] = LineEdit(old_text)
    for row in lines:
        if row.location and row.location.document.whole in with_deletions and row.is_stale and is_of_a_function(row):
            edits[row.location] = LineEdit(is_deleted=True)
    return edits


def _mark_only_todays_rows_stale(rows: Sequence[Row]) -> None:
    """A row that only the baseline has is placed from the baseline's text, which is meant to be an older one."""
    for row in rows:
        if not row.figures.weight:
            row.is_stale = False
