"""The flame graph, and searches in it. Frames are named by identities, so a place in it outlasts a generation."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from profls.analysis.flame_search import MATCHES_IN_A_BATCH, Match, Matches, find_matches
from profls.analysis.flames import Flame, FlameGraphs
from profls.analysis.flames import FlameFrame as FlameFrame
from profls.analysis.frame_paths import subject_keys
from profls.analysis.identities import FunctionIdentity as FunctionIdentity
from profls.analysis.sides import Role
from profls.analysis.tables import MAX_DEPTH
from profls.analysis.walks import Course as Course
from profls.errors import ProflsError
from profls.model import Ints
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice, find_function
from profls.queries.replies import Heading, Row
from profls.queries.views.function_names import FunctionNamer, KnownNames, names_of
from profls.queries.views.view import View

FlameView: TypeAlias = Literal["top-down", "bottom-up", "sandwich"]
_PARTS: dict[FlameView, tuple[Course, ...]] = {
    "top-down": ("top-down",),
    "bottom-up": ("bottom-up",),
    "sandwich": ("callers", "callees"),
}
_LEAST_SHARE_OF_A_SHOWN_MATCH = 0.02
"""Of the zoomed frame. A narrower match would be hard to see."""


class FrameAddress(Struct, frozen=True):
    part: Course
    functions: tuple[FunctionIdentity, ...] = ()
    """From the part's first level to the frame. Without any, it is the root."""


class FlameRequest(Struct, frozen=True, kw_only=True):
    view: FlameView = "top-down"
    subject: tuple[FunctionIdentity, ...] = ()
    zooms: tuple[FrameAddress, ...] = ()
    """At most one for each part."""
    selected: FrameAddress | None = None
    min_share: float = 0
    may_read_source: bool = True


class FlameFunction(NamedTuple):
    identity: FunctionIdentity
    row: Row
    """It has the names and the location, and no figures."""
    searched_names: list[str]
    is_mine: bool


class FlamePart(NamedTuple):
    course: Course
    flame: Flame
    functions: list[int | None]
    """For each frame, an index into the graph's functions. The root of the whole profile has none."""
    selected: int | None
    """The index of the selected frame, or else of the last one on the way to it."""


class FlameGraph(Struct, frozen=True):
    heading: Heading
    parts: list[FlamePart]
    functions: list[FlameFunction]


class SearchRequest(Struct, frozen=True, kw_only=True):
    view: FlameView = "top-down"
    subject: tuple[FunctionIdentity, ...] = ()
    text: str
    index: int = 0
    """Which match is wanted, where the heaviest is 0. It wraps around."""


class SearchResult(Struct, frozen=True):
    heading: Heading
    frame_count: int
    weight: float
    index: int
    match: FrameAddress | None
    zoom: FrameAddress | None
    """The outermost frame under which the match is easy to see."""


class _LastSearch(NamedTuple):
    question: Hashable
    matches: Matches


class _Remembered:
    """What was worked out for the graphs of one view. It may not refer to the view, which would then never be freed."""

    def __init__(self, view: View) -> None:
        self.graphs = FlameGraphs(view.tables)
        self.last_search: _LastSearch | None = None
        self._names: KnownNames | None = None

    def names(self, context: Context, view: View) -> KnownNames:
        names = self._names
        if names is None or not names.hold_for(context):
            names = self._names = KnownNames(context, view)
        return names


class _FunctionsInGraph:
    """The functions of a graph's frames, each once."""

    def __init__(self, context: Context, view: View, known: KnownNames, may_read_source: bool) -> None:
        self.listed: list[FlameFunction] = []
        self._namer = FunctionNamer(context, view, known, may_read_source)
        self._identities = view.tables.pairing.identities
        self._is_mine = known.is_mine
        self._indices: dict[Hashable, int] = {}

    def index_of(self, key: int, recorded_frames: Ints | None) -> int:
        row = self._namer.row(key, recorded_frames)
        definition = key, row.short_place, row.definition_count
        if definition not in self._indices:
            self._indices[definition] = len(self.listed)
            self.listed.append(FlameFunction(self._identities.of(key), row, names_of(row), self._is_mine.item(key)))
        return self._indices[definition]


_remembered: WeakKeyDictionary[View, _Remembered] = WeakKeyDictionary()


def flame_graph(context: Context, request: FlameRequest) -> FlameGraph:
    view = _active_view(context)
    remembered = _remembered.setdefault(view, _Remembered(view))
    subject = _subject(view, request.view, request.subject)
    zooms = {zoom.part: _keys_found(view, zoom.functions) for zoom in request.zooms}
    functions = _FunctionsInGraph(context, view, remembered.names(context, view), request.may_read_source)
    parts = []
    for course in _PARTS[request.view]:
        flame = remembered.graphs.flame(course, subject, zooms.get(course, []), request.min_share)
        of_root = functions.index_of(subject[0], recorded_frames=None) if subject else None
        of_others = [functions.index_of(frame.function, frame.recorded_frames) for frame in flame.frames[1:]]
        selected = None
        if request.selected and request.selected.part == course:
            selected = flame.nearest_to(_keys_found(view, request.selected.functions))
        parts.append(FlamePart(course, flame, [of_root, *of_others], selected))
    return FlameGraph(view.heading, parts, functions.listed)


def search(context: Context, request: SearchRequest) -> SearchResult:
    """For the functions whose name, in the source or as recorded, holds the text in any case."""
    view = _active_view(context)
    remembered = _remembered.setdefault(view, _Remembered(view))
    subject = _subject(view, request.view, request.subject)
    is_wanted = FunctionNamer(context, view, remembered.names(context, view)).frames_named(request.text)

    question = request.view, subject, is_wanted.tobytes()
    last = remembered.last_search
    matches = last.matches if last and last.question == question else None
    if matches is None or not 0 <= _wrapped(request.index, matches) - matches.first < MATCHES_IN_A_BATCH:
        matches = find_matches(remembered.graphs, view.tables, _PARTS[request.view], subject, is_wanted, request.index)
        remembered.last_search = _LastSearch(question, matches)
    if not matches.frame_count:
        return SearchResult(view.heading, frame_count=0, weight=0, index=0, match=None, zoom=None)

    index = _wrapped(request.index, matches)
    match = matches.batch[index - matches.first]
    functions = tuple(map(view.tables.pairing.identities.of, match.path))
    zoom = FrameAddress(match.course, functions[: _depth_to_zoom_to(remembered.graphs, subject, match)])
    return SearchResult(
        view.heading, matches.frame_count, matches.weight, index, FrameAddress(match.course, functions), zoom
    )


def identify(context: Context, choice: FunctionChoice) -> list[FunctionIdentity]:
    """The recorded functions that a choice stands for. There are none for a position without figures."""
    function = find_function(context, choice)
    if function is None or function.frames is None:
        return []
    pairing = function.locator.view.tables.pairing
    keys = np.unique(pairing.function_keys(Role.CURRENT)[function.frames[Role.CURRENT]])
    return [pairing.identities.of(key) for key in keys.tolist()]


def _active_view(context: Context) -> View:
    view = context.active_view()
    if view is None:
        raise ProflsError("no profile is shown")
    return view


def _subject(view: View, flame_view: FlameView, subject: Sequence[FunctionIdentity]) -> tuple[int, ...]:
    if flame_view != "sandwich":
        return ()
    if not subject:
        raise ProflsError("a sandwich needs a function as its subject")
    return subject_keys(subject, view.tables.pairing.identities)


def _keys_found(view: View, functions: Sequence[FunctionIdentity]) -> list[int]:
    """Up to the first function that this recording lacks."""
    keys = []
    for function in functions:
        key = view.tables.pairing.identities.find(function)
        if key is None:
            break
        keys.append(key)
    return keys


def _wrapped(index: int, matches: Matches) -> int:
    return index % max(matches.frame_count, 1)


def _depth_to_zoom_to(graphs: FlameGraphs, subject: tuple[int, ...], match: Match) -> int:
    waypoints = graphs.levels(match.course, subject).waypoints(match.path)
    along = [graphs.root_figures(subject), *(waypoint.figures for waypoint in waypoints)]
    widest_zoom = abs(along[-1].weight) / _LEAST_SHARE_OF_A_SHOWN_MATCH
    shallowest = max(len(match.path) - MAX_DEPTH, 0)
    return next(depth for depth in range(shallowest, len(along)) if abs(along[depth].weight) <= widest_zoom)
