"""The heaviest chain of calls."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.call_tables import call_rows
from profls.analysis.figures import Figures
from profls.analysis.sides import Role
from profls.analysis.tables import MAX_DEPTH, FrameSets
from profls.model import IDLE, Samples
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice, find_function
from profls.queries.replies import Detail, Table
from profls.queries.views.rows import RowMaker
from profls.queries.views.view import View


class HotPathRequest(Struct, frozen=True, kw_only=True):
    start: FunctionChoice = FunctionChoice()
    """Without a function, the path starts at the heaviest root."""
    detail: Detail = "source"


class _Stop(NamedTuple):
    frame: int
    weight: float


def hot_path(context: Context, request: HotPathRequest) -> Table:
    """The call sites along the path, outermost first, and then the hottest line of its last function."""
    start = find_function(context, request.start)
    if start is None:
        return Table(heading=None, rows=[])
    view = start.locator.view
    frames = start.frames or _heaviest_root(view)
    maker = RowMaker(context, start.locator, request.detail)
    rows = [
        maker.row_of_frame(stop.frame, Figures(self=0, total=stop.weight), start.locator.line(stop.frame))
        for stop in (_follow(view, frames) if frames else [])
    ]
    return Table(view.heading, rows, lead="pair", detail=request.detail)


def _heaviest_root(view: View) -> FrameSets | None:
    if isinstance(view.current.profile.data, Samples):
        roots = view.tree("top-down").rows(depth=1)
    else:
        roots = view.tables.top(sort="total", limit=2)  # two, since one may be idle time
    return next((view.tables.frames_of(root.key) for root in roots if root.group.name != IDLE), None)


def _follow(view: View, start: FrameSets) -> list[_Stop]:
    """Go to the heaviest callee for as long as it outweighs the function's own work."""
    first = view.tables.one_row(start)
    if first is None:
        return []
    chain = [start]
    visited = {first.key}
    weight = first.figures.total or 0
    stops = []
    while len(chain) < MAX_DEPTH:
        callees = [row for row in call_rows(view.tables, chain, "callees") if row.key not in visited]
        callees = [row for row in callees if row.figures.total]
        own_work = weight - sum(row.figures.weight for row in callees)
        if not callees or abs(callees[0].figures.weight) < abs(own_work):
            break
        heaviest = callees[0]
        weight = heaviest.figures.weight
        any_frame_of_caller = int(np.argmax(chain[-1][Role.CURRENT]))
        stops.append(_Stop(heaviest.call_lines[0].frame if heaviest.call_lines else any_frame_of_caller, weight))
        chain.append(view.tables.frames_of(heaviest.key))
        visited.add(heaviest.key)
    own_in_last_function = np.where(chain[-1][Role.CURRENT], np.abs(view.current.self_weights), -1)
    return [*stops, _Stop(int(np.argmax(own_in_last_function)), weight)]
