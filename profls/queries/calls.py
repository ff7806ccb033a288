"""Who calls a function, and what it calls."""

from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.aggregator import Direction as Direction
from profls.analysis.call_tables import call_rows
from profls.model import Samples
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice, find_function
from profls.queries.replies import Detail, SourcePosition, Table
from profls.queries.views.rows import RowMaker, frames_of_function, function_of_id

MOST_CALLS_IN_A_HIERARCHY = 200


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
    chain += [frames_of_function(function_of_id(context, id), function.locator) for id in request.path]
    has_source = request.detail == "source"
    found = call_rows(view.tables, chain, request.direction, request.depth, request.limit, with_frames=has_source)
    subject = view.tables.one_row(function.frames) if has_source else None
    profile = view.recording.profile
    named = sum(each.name == request.function.name for each in profile.functions) if request.function.name else 0
    heading = replace(
        view.heading,
        has_only_pairs=has_source and not isinstance(profile.data, Samples),
        namesakes=named if named > 1 else 0,
    )
    maker = RowMaker(context, function.locator, request.detail)
    return Table(
        heading=heading,
        rows=maker.rows(found, request.direction),
        lead="pair",
        detail=request.detail,
        subject=maker.row(subject) if subject else None,
    )


def call_hierarchy(context: Context, position: SourcePosition, direction: Direction) -> Table | None:
    """One level of calls, without the functions that have no place in the source. Each row leads to its definition."""
    function = find_function(context, FunctionChoice(position=position))
    if function is None or function.frames is None:
        return None
    view = function.locator.view
    # One row more tells whether the list is complete.
    found = call_rows(view.tables, [function.frames], direction, limit=MOST_CALLS_IN_A_HIERARCHY + 1, with_frames=True)
    rows = RowMaker(context, function.locator, "source").rows(found[:MOST_CALLS_IN_A_HIERARCHY])
    return Table(view.heading, [row for row in rows if row.location], lead="pair", is_cut=len(found) > len(rows))


def hierarchy_root(context: Context, position: SourcePosition) -> Table | None:
    """The function that is called at a position, or else the one around it, as the table's subject."""
    function = find_function(context, FunctionChoice(position=position, prefers_call=True))
    found = function and function.frames and function.locator.view.tables.one_row(function.frames)
    if function is None or not found:
        return None
    subject = RowMaker(context, function.locator, "source").row(found)
    return Table(function.locator.view.heading, rows=[], subject=subject)
