"""The few tables that say where a run's weight went, or what changed since its baseline."""

from msgspec import Struct
from msgspec.structs import replace

from profls.errors import ProflsError
from profls.model.paths import base_name
from profls.queries.context import Context
from profls.queries.hot_path import HotPathRequest, hot_path
from profls.queries.hot_spots import hot_lines
from profls.queries.replies import Heading, Row, Table
from profls.queries.top import By, Sort, TopRequest, top


class Ranking(Struct, frozen=True):
    """The first rows of a longer table."""

    rows: list[Row]
    has_more: bool


class Report(Struct, frozen=True, kw_only=True):
    heading: Heading
    command: list[str]
    """What `record` ran, with the program's folder left out. It is empty if that is not known."""
    hot_path: list[Row]
    """It is empty in a comparison, and for a format that records no calls."""
    functions: Ranking
    """The hottest, or in a comparison those that changed."""
    lines: Ranking
    """Likewise, of the workspace's own code."""


def report(context: Context, limit: int) -> Report | None:
    """None if no recording is shown."""
    view = context.active_view()
    if view is None:
        return None
    facts = view.recording.recorded_facts
    command = [base_name(facts[-1].command[0]), *facts[-1].command[1:]] if facts and facts[-1].command else []
    if view.heading.comparison:
        return Report(
            heading=view.heading,
            command=command,
            hot_path=[],
            functions=_changed(context, "function", limit),
            lines=_changed(context, "line", limit),
        )
    return Report(
        heading=view.heading,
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


def _changed(context: Context, by: By, limit: int) -> Ranking:
    """A function's callers change with it, and would crowd it out. They are listed only if they are the user's own."""
    table = top(context, TopRequest(by=by, sort="change", only_changed=True))
    rows = [
        row for row in table.rows if not row.is_idle and (row.own_path or (by == "function" and _has_own_change(row)))
    ]
    return ranking(replace(table, rows=rows), limit)


def _has_own_change(row: Row) -> bool:
    return bool(row.figures.self_change and row.figures.self_change.has_moved)


def _hot_path_if_recorded(context: Context) -> list[Row]:
    try:
        return hot_path(context, HotPathRequest()).rows
    except ProflsError:
        return []
