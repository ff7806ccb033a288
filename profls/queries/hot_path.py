"""The heaviest chain of calls."""

from weakref import WeakKeyDictionary

from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.figures import Figures
from profls.analysis.hot_path import PathFinder, Stop
from profls.analysis.sides import Role
from profls.analysis.tables import FrameSets
from profls.model import IDLE, Samples
from profls.queries.context import Context
from profls.queries.functions import ChosenFunction, FunctionChoice, find_function
from profls.queries.replies import Detail, SourcePosition, Table
from profls.queries.views.cells import in_whole_document
from profls.queries.views.locator import Locator, Spot
from profls.queries.views.rows import RowMaker
from profls.queries.views.view import View


class HotPathRequest(Struct, frozen=True, kw_only=True):
    start: FunctionChoice = FunctionChoice()
    """Without a function, the path starts at the heaviest root."""
    leads_there: bool = False
    """The path starts at a root and passes through `start`. For a position, through its line if that has weight."""
    detail: Detail = "source"


_paths_from_the_top: WeakKeyDictionary[View, list[Stop]] = WeakKeyDictionary()
"""Every report has this path, and it is the longest to find."""


def hot_path(context: Context, request: HotPathRequest) -> Table:
    """The call sites along the path, outermost first, and then the hottest line of its last function."""
    start = find_function(context, request.start)
    if request.leads_there and request.start.position:
        start = _line_at(context, request.start.position) or start
    if start is None:
        return Table(heading=None, rows=[])
    view = start.locator.view
    maker = RowMaker(context, start.locator, request.detail)
    rows = [
        maker.row_of_frame(stop.frame, Figures(self=0, total=stop.weight), start.locator.line(stop.frame))
        for stop in _stops(view, start.frames, request.leads_there)
    ]
    heading = replace(view.heading, has_only_pairs=not isinstance(view.recording.profile.data, Samples))
    return Table(heading, rows, lead="pair", detail=request.detail)


def _line_at(context: Context, position: SourcePosition) -> ChosenFunction | None:
    annotator = context.annotator(position.document)
    if annotator is None:
        return None
    shown = context.locator(annotator.view)
    position = in_whole_document(position, shown.reader)
    for line in annotator.figures("lines", shown):
        if line.place.line == position.line and line.figures.weight:
            locator = Locator(context.view(context.number_of(annotator.view)), shown.reader)
            return ChosenFunction(locator, locator.frames_at(Spot(position.document, line.place)))
    return None


def _stops(view: View, start: FrameSets | None, leads_there: bool) -> list[Stop]:
    if start:
        return _stops_from(view, start, leads_there)
    if view not in _paths_from_the_top:
        _paths_from_the_top[view] = _stops_from(view, _heaviest_root(view), leads_there=False)
    return _paths_from_the_top[view]


def _stops_from(view: View, frames: FrameSets | None, leads_there: bool) -> list[Stop]:
    if frames is None or not frames[Role.CURRENT].any():
        return []
    finder = PathFinder(view.tables)
    if leads_there:
        return finder.path_through(frames[Role.CURRENT])
    return finder.path_from(frames[Role.CURRENT])


def _heaviest_root(view: View) -> FrameSets | None:
    if isinstance(view.current.profile.data, Samples):
        roots = view.tree("top-down").rows(depth=1)
    else:
        roots = view.tables.top(sort="total", limit=2)  # two, since one may be idle time
    return next((view.tables.frames_of(root.key) for root in roots if root.group.name != IDLE), None)
