"""The aggregator for profiles without stacks. It reports the totals that they state, and invents none."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from profls.analysis.aggregator import Aggregator, Calls, Direction, Keys, Measure, Whole
from profls.errors import ProflsError
from profls.model import Bools, CallGraph, Floats, Ints, LineCosts, Profile
from profls.model.arrays import sum_by


class CostAggregator(Aggregator):
    def __init__(self, profile: Profile, costs: LineCosts) -> None:
        super().__init__(profile)
        self._costs = costs

    def self_weights(self, measure: Measure) -> Floats:
        return self._costs_in(measure).weights[measure.metric]

    def whole(self, measure: Measure) -> Whole:
        whole = super().whole(measure)
        graph = self._costs_in(measure)
        if not isinstance(graph, CallGraph):
            return whole
        # cProfile loses self time where two functions share a name and a line. No share may pass 100% for that.
        largest = np.fmax.reduce(graph.function_totals[measure.metric], initial=whole.base)
        return replace(whole, base=float(largest))

    def totals(self, keys: Keys, measure: Measure) -> Floats:
        graph = self._costs_in(measure)
        own = self.self_weights(measure)
        if not isinstance(graph, CallGraph):
            return sum_by(keys.of_frame, own, keys.size)
        if keys.are_lines:
            stated = graph.frame_totals[measure.metric]
            by_frame = np.where(np.isnan(stated), own, stated)
            return _capped(sum_by(keys.of_frame, by_frame, keys.size), own)
        return self._totals_of_groups(graph, keys, measure)

    def _costs_in(self, measure: Measure) -> LineCosts:
        return self._costs if measure.run is None else self.profile.costs_by_run[measure.run]

    def _totals_of_groups(self, graph: CallGraph, keys: Keys, measure: Measure) -> Floats:
        """A group's total is known if the group is exactly one function, or if nothing in it calls anything."""
        functions = self.profile.frames.function
        stated = graph.function_totals[measure.metric]

        # A group is one function if its lowest and highest function are the same, and it has all of that one's frames.
        # Each array has a spare last slot, which the frames with the key NONE fall into.
        lowest = np.full(keys.size + 1, len(stated))
        highest = np.zeros(keys.size + 1, np.int64)
        np.minimum.at(lowest, keys.of_frame, functions)
        np.maximum.at(highest, keys.of_frame, functions)
        function = highest[:-1]
        frames_in_group = np.bincount(keys.of_frame + 1, minlength=keys.size + 1)[1:]
        frames_in_function = np.bincount(functions, minlength=len(stated) + 1)
        is_one_function = (lowest[:-1] == function) & (frames_in_group == frames_in_function[function])

        frame_may_call = np.isnan(stated)[functions]
        frame_may_call[graph.callers] = True
        if self.profile.traits.lacks_calls:
            frame_may_call |= graph.frame_totals[measure.metric] != self.self_weights(measure)
        group_may_call = sum_by(keys.of_frame, frame_may_call.astype(np.float64), keys.size) > 0

        own = sum_by(keys.of_frame, self.self_weights(measure), keys.size)
        return np.where(is_one_function, np.append(stated, 0)[function], np.where(group_may_call, np.nan, own))

    def _calls_of(self, frames: Bools, direction: Direction) -> Calls:
        if not isinstance(self._costs, CallGraph) or self.profile.traits.lacks_calls:
            raise ProflsError(
                f"a {self.profile.format} profile does not record who calls whom; "
                "it can be shown by function, line, file and module"
            )
        return _StatedCalls(self._costs, self.profile.costs_by_run, frames, direction)


class _StatedCalls(Calls):
    def __init__(self, graph: CallGraph, runs: Sequence[LineCosts], frames: Bools, direction: Direction) -> None:
        self._graph = graph
        self._runs = runs
        self._kept = frames[graph.callees if direction == "callers" else graph.callers]
        super().__init__(graph.callers[self._kept], graph.callees[self._kept], direction)

    def weigh(self, keys: Ints, size: int, measure: Measure) -> Floats:
        stated = self._graph.call_weights[measure.metric][self._kept]
        if measure.run is not None:
            # The pairs of a merged graph are those of its runs, end to end.
            pair_counts = [len(run.callers) for run in self._runs if isinstance(run, CallGraph)]
            run_of_pair = np.repeat(np.arange(len(pair_counts)), pair_counts)
            stated = np.where(run_of_pair[self._kept] == measure.run, stated, 0)
        return _capped(sum_by(keys, stated, size), self._graph.weights[measure.metric])

    def further(self, frames: Bools) -> Calls:
        """Pairs cannot be chained, so these are all the calls of the frames, however they were reached."""
        return _StatedCalls(self._graph, self._runs, frames, self.direction)


def _capped(totals: Floats, self_weights: Floats) -> Floats:
    """Stated costs overlap under recursion, and without stacks the overlap cannot be taken out."""
    capped: Floats = np.minimum(totals, np.abs(self_weights).sum())
    return capped
