"""Who calls a function, and what it calls."""

from msgspec import Struct

from profls.analysis.aggregator import Direction as Direction
from profls.analysis.call_tables import call_rows
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice, find_function
from profls.queries.replies import Detail, Heading, Location, Row, SourcePosition, Table
from profls.queries.views.rows import RowMaker, function_of_id

_MOST_CALLS_IN_A_HIERARCHY = 200


class CallsRequest(Struct, frozen=True, kw_only=True):
    direction: Direction
    function: FunctionChoice
    path: tuple[str, ...] = ()
    """The ids of the rows that were expanded so far. Only what went along that whole chain is weighed."""
    depth: int = 1
    """0 is all levels."""
    limit: int = 0
    """Keep only this many rows of each list. 0 keeps all."""
    detail: Detail = "source"


def calls(context: Context, request: CallsRequest) -> Table:
    function = find_function(context, request.function)
    if function is None:
        return Table(heading=None, rows=[])
    view = function.locator.view
    if function.frames is None:
        return Table(view.heading, rows=[])
    chain = [function.frames]
    chain += [view.tables.frames_of(function_of_id(context, id).key) for id in request.path]
    found = call_rows(view.tables, chain, request.direction, request.depth, request.limit)
    subject = view.tables.one_row(function.frames) if request.detail == "source" else None
    maker = RowMaker(context, function.locator, request.detail)
    return Table(
        heading=view.heading,
        rows=maker.rows(found, request.direction),
        lead="pair",
        detail=request.detail,
        subject=maker.row(subject) if subject else None,
    )


class LocatedCall(Struct, frozen=True):
    row: Row
    definition: Location
    sites: list[Location]
    """The lines on which the calls are made."""


class CallHierarchy(Struct, frozen=True):
    heading: Heading
    calls: list[LocatedCall]


def call_hierarchy(context: Context, position: SourcePosition, direction: Direction) -> CallHierarchy | None:
    """One level of calls, without the functions that have no place in the source."""
    function = find_function(context, FunctionChoice(position=position))
    if function is None or function.frames is None:
        return None
    locator = function.locator
    maker = RowMaker(context, locator, "source")
    located = []
    for found in call_rows(locator.view.tables, [function.frames], direction, limit=_MOST_CALLS_IN_A_HIERARCHY):
        row = maker.row(found)
        if row.location:
            spots = [locator.line(call_line.frame) for call_line in found.call_lines or ()]
            located.append(LocatedCall(row, row.location, [locator.location(spot) for spot in spots if spot]))
    return CallHierarchy(locator.view.heading, located)
