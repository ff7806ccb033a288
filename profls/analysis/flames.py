"""The frames of a flame graph that are wide enough to be drawn."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from msgspec import Struct

from profls.analysis.figures import Figures, figures_at
from profls.analysis.levels import Fronts, Levels, stack_aggregators
from profls.analysis.sides import Role
from profls.analysis.tables import MAX_DEPTH, Tables
from profls.analysis.walks import Course
from profls.model import NONE, Ints
from profls.model.arrays import sum_by

ROOT = 0
"""The index of the frame that stands for the whole profile, or for the subject of a sandwich."""
_MOST_GRAPHS = 4
"""Top-down, bottom-up, and both halves of one sandwich."""


class FlameFrame(Struct, gc=False):
    parent: int
    """An index into the list of frames, or NONE."""
    function: int
    """A key, or NONE for the root."""
    figures: Figures
    recorded_frames: Ints | None = None
    """As a row's `frames`."""
    omitted: float = 0
    """The weight of its children that are too narrow or too deep to be listed."""


class Flame(NamedTuple):
    """It starts with the way from the root to the zoomed frame. Each frame's children come heaviest first."""

    frames: list[FlameFrame]
    zoomed: int

    def nearest_to(self, path: Sequence[int]) -> int:
        """The index of the last frame along these function keys."""
        reached = ROOT
        depth = 0
        for index, frame in enumerate(self.frames):  # a frame comes after its parent
            if depth < len(path) and frame.parent == reached and frame.function == path[depth]:
                reached = index
                depth += 1
        return reached


class FlameGraphs:
    """The graphs of one selection. Threads may share it."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._recent: LRUCache[tuple[Course, tuple[int, ...]], Levels] = LRUCache(_MOST_GRAPHS)
        self._lock = threading.Lock()
        # Shares leave idle time out, and a frame's width must agree with its share.
        profile = tables.sides.current.profile
        functions = tables.keys("function")
        self._is_idle = np.zeros(functions.size, np.bool_)
        self._is_idle[functions.keys[Role.CURRENT].of_frame[profile.idle_functions[profile.frames.function]]] = True

    def levels(self, course: Course, subject: tuple[int, ...] = ()) -> Levels:
        with self._lock:
            levels = self._recent.get((course, subject))
        if levels is None:
            levels = Levels(self._tables, stack_aggregators(self._tables.sides, "flame graph"), course, subject)
            with self._lock:
                self._recent[course, subject] = levels
        return levels

    def flame(self, course: Course, subject: tuple[int, ...], zoom: Sequence[int], min_share: float) -> Flame:
        """Zoomed as far along `zoom` as there is weight. `min_share` is a share of the zoomed frame."""
        levels = self.levels(course, subject)
        frames = [FlameFrame(NONE, NONE, self.root_figures(subject))]
        for waypoint in levels.waypoints(zoom):
            if not waypoint.figures.weight:
                break
            [recorded] = levels.frames_of_nodes(waypoint.entries, [0], [waypoint.function])
            frames.append(self._frame(len(frames) - 1, waypoint.function, waypoint.figures, recorded))
        zoomed = len(frames) - 1
        self._add_levels(frames, levels, levels.below(zoom[:zoomed]), min_share)
        return Flame(frames, zoomed)

    def root_figures(self, subject: tuple[int, ...]) -> Figures:
        keys = self._tables.keys("function").keys
        row = self._tables.one_row({role: np.isin(keys[role].of_frame, subject) for role in keys}) if subject else None
        return row.figures if row else Figures(self=0, total=self._tables.sides.current.whole.busy)

    def _add_levels(self, frames: list[FlameFrame], levels: Levels, fronts: Fronts, min_share: float) -> None:
        """Adds what lies below the last of the frames."""
        zoomed = len(frames) - 1
        first_parent = zoomed
        least_weight = 0.0
        for depth in range(MAX_DEPTH + 1):
            parent_count = len(frames) - first_parent
            level = levels.level(fronts, parent_count)
            total = levels.total_column(level.fronts, len(level.functions))
            widths = np.where(self._is_idle[level.functions], 0, np.abs(total.weights))
            if depth == 0:  # where weights cancel, the children are wider than their parent
                least_weight = min_share * max(float(widths.sum()), abs(frames[zoomed].figures.weight))
            is_shown = (widths > least_weight) & (depth < MAX_DEPTH)

            omitted = sum_by(level.parents, np.where(is_shown, 0, widths), parent_count)
            for frame, weight in zip(frames[first_parent:], omitted.tolist(), strict=True):
                frame.omitted = weight
            shown = np.flatnonzero(is_shown)
            if not len(shown):
                return
            shown = shown[np.argsort(-widths[shown], kind="stable")]

            own = levels.self_column(level.fronts, len(widths), is_first_level=first_parent == ROOT)
            parents = first_parent + level.parents
            first_parent = len(frames)
            nodes = shown.tolist()
            functions = level.functions[shown].tolist()
            recorded_frames = levels.frames_of_nodes(level.fronts[Role.CURRENT], nodes, functions)
            for node, function, recorded in zip(nodes, functions, recorded_frames, strict=True):
                frames.append(self._frame(parents.item(node), function, figures_at(own, total, node), recorded))
            fronts = levels.descend(level, shown)

    def _frame(self, parent: int, function: int, figures: Figures, recorded: Ints | None) -> FlameFrame:
        # A row has no verdict if it is not clear which function of the baseline it is.
        row = self._tables.keys("function").row(function, figures)
        return FlameFrame(parent, function, row.figures, recorded)
