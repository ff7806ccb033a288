"""Finds the heaviest chain of calls, from a function downwards or from the roots through a line."""

from itertools import pairwise
from math import isclose, isnan
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Calls, Keys
from profls.analysis.sides import Role
from profls.analysis.tables import MAX_DEPTH, Tables
from profls.model import NONE, Bools, Floats, Ints, Samples
from profls.model.arrays import sum_by


class Stop(NamedTuple):
    """A line of the path. In a profile without lines, a function."""

    frame: int
    weight: float
    """Of the samples that went along the path as far as this line, and on from it as the path does."""


class PathFinder:
    def __init__(self, tables: Tables) -> None:
        side = tables.sides.current
        self._aggregator = side.aggregator
        self._measure = side.measure
        self._function_of_frame = side.profile.frames.function
        self._has_stacks = isinstance(side.profile.data, Samples)
        own = np.abs(self._aggregator.self_weights(self._measure))
        self._own_by_function = sum_by(self._function_of_frame, own, len(side.profile.functions))
        # A frame without a line is a place of its own.
        lines = tables.pairing.grouping(Role.CURRENT, "line").keys.of_frame
        frames = np.arange(len(lines))
        self._place_of_frame: Ints = np.where(lines == NONE, len(lines) + frames, lines)

    def path_through(self, frames: Bools) -> list[Stop]:
        """The calls that lead to these frames, and then the path from them."""
        chain = [*reversed(self._heaviest_callers(frames)), frames]
        stops = []
        arriving = None
        for caller, callee in pairwise(chain):
            arriving = self._calls_from(caller, arriving)
            into_function = self._whole_functions(callee)
            stops.append(Stop(int(caller.argmax()), self._weight_of(arriving, into_function[arriving.far])))
        return _without_repeats([*stops, *self._descend(frames, arriving)])

    def path_from(self, frames: Bools) -> list[Stop]:
        """The call sites along the path, outermost first, and then the hottest line of its last function."""
        return _without_repeats(self._descend(frames, arriving=None))

    def _heaviest_callers(self, frames: Bools) -> list[Bools]:
        """The frames of each call site, innermost first."""
        sites: list[Bools] = []
        seen = frames.copy()
        calls = self._aggregator.calls([frames], "callers")
        while len(sites) < MAX_DEPTH:
            # Stacks come to an end. Pairs of caller and callee would go round a recursion for ever.
            allowed = np.ones_like(seen) if self._has_stacks else ~seen
            site = self._heaviest_site(calls, calls.far, allowed[calls.far])
            if site is None:
                break
            sites.append(site)
            seen |= self._whole_functions(site)
            calls = calls.further(site if self._has_stacks else self._whole_functions(site))
        return sites

    def _descend(self, frames: Bools, arriving: Calls | None) -> list[Stop]:
        """Go to the heaviest callee for as long as it outweighs the function's own work."""
        stops: list[Stop] = []
        visited = np.zeros_like(frames)
        while True:
            visited |= self._whole_functions(frames)
            calls = self._calls_from(frames, arriving)
            callees = self._function_of_frame[calls.far]
            by_callee = self._weigh(calls, callees, size=len(self._own_by_function))
            is_followed = self._is_worth_recurring(by_callee)
            is_followed[callees[~visited[calls.far]]] = True
            by_callee[~is_followed] = 0
            own_work = self._weight_in(frames, arriving) - self._weight_of(calls, is_followed[callees])
            heaviest = np.abs(by_callee).max(initial=0)
            if not heaviest or heaviest < abs(own_work) or len(stops) + 1 >= MAX_DEPTH:
                return [*stops, self._hottest_line(frames, arriving, calls)]

            callee = self._function_of_frame == np.abs(by_callee).argmax()
            site = self._heaviest_site(calls, calls.near, callee[calls.far])
            assert site is not None
            arriving = self._calls_from(site & frames, arriving)
            stops.append(Stop(int((site & frames).argmax()), self._weight_of(arriving, callee[arriving.far])))
            frames = callee

    def _is_worth_recurring(self, by_callee: Floats) -> Bools:
        """For each function, whether more passes through these calls of it than it does by itself in the whole run.

        A visitor comes back to one function on its way to the cost. But a function that is the cost is a path's end.
        """
        if not self._has_stacks:
            return np.zeros(len(by_callee), np.bool_)
        return np.abs(by_callee) > self._own_by_function

    def _hottest_line(self, frames: Bools, arriving: Calls | None, leaving: Calls) -> Stop:
        if isclose(self._weight_in(frames, arriving), self._weight_in(frames, arriving=None)):
            arriving = None  # All came this way, so the function's recursive calls count too.
        own = self._aggregator.self_weights(self._measure)
        if arriving is not None and self._has_stacks:
            # Along the path, a line's own work is what arrives at it and does not leave.
            own = self._weigh(arriving, arriving.far, len(frames)) - self._weigh(leaving, leaving.near, len(frames))
        frame = int(np.where(frames, np.abs(own), -1).argmax())
        line = frames & (self._place_of_frame == self._place_of_frame[frame])
        if self._has_stacks or np.array_equal(line, frames):
            return Stop(frame, self._weight_in(line, arriving))
        return Stop(frame, float(own[line].sum()))

    def _heaviest_site(self, calls: Calls, callers: Ints, wanted: Bools) -> Bools | None:
        """The frames of the line that makes the heaviest of the wanted calls. `callers` has each call's frame."""
        weights = np.abs(self._weigh(calls, np.where(wanted, self._place_of_frame[callers], NONE)))
        if not weights.any():
            return None
        on_line: Bools = self._place_of_frame == weights.argmax()
        # A closure shares its line with the function around it.
        if np.ptp(self._function_of_frame[on_line]) == 0:
            return on_line
        by_function = self._weigh(calls, np.where(wanted & on_line[callers], self._function_of_frame[callers], NONE))
        site: Bools = on_line & (self._function_of_frame == np.abs(by_function).argmax())
        return site

    def _calls_from(self, frames: Bools, arriving: Calls | None) -> Calls:
        return self._aggregator.calls([frames], "callees") if arriving is None else arriving.further(frames)

    def _weight_in(self, frames: Bools, arriving: Calls | None) -> float:
        if arriving is not None and self._has_stacks:
            return self._weight_of(arriving, frames[arriving.far])
        keys = Keys(np.where(frames, 0, NONE), size=1)
        total = self._aggregator.totals(keys, self._measure).item(0)
        return sum_by(keys.of_frame, self._aggregator.self_weights(self._measure), 1).item(0) if isnan(total) else total

    def _weight_of(self, calls: Calls, wanted: Bools) -> float:
        return self._weigh(calls, np.where(wanted, 0, NONE), size=1).item(0)

    def _weigh(self, calls: Calls, keys: Ints, size: int | None = None) -> Floats:
        size = size or int(keys.max(initial=0)) + 1
        return np.nan_to_num(calls.weigh(keys, size, self._measure))

    def _whole_functions(self, frames: Bools) -> Bools:
        is_wanted = np.zeros(len(self._own_by_function), np.bool_)
        is_wanted[self._function_of_frame[frames]] = True
        return is_wanted.take(self._function_of_frame)


def _without_repeats(stops: list[Stop]) -> list[Stop]:
    """A run of calls that follows itself at once is listed once, so each stop still calls the next."""
    kept: list[Stop] = []
    for stop in stops:
        kept.append(stop)
        frames = [each.frame for each in kept]
        for length in range(1, len(kept) // 2 + 1):
            if frames[-length:] == frames[-2 * length : -length]:
                del kept[-length:]
                break
    return kept
