"""The one place where weights are added up.

Callers map frames to integer keys first (a function, a line, a place in today's text) and the aggregator counts.
Totals must never be added afterwards: a sample that passes through two keys would count twice.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from profls.errors import ProflsError
from profls.model import NONE, Bools, CallGraph, Floats, Ints, LineCosts, Profile, Stacks
from profls.model.arrays import rows_of, sum_by
from profls.model.forests import subtree_sums

Direction: TypeAlias = Literal["callers", "callees"]


class Measure(NamedTuple):
    """What to add up."""

    metric: str
    counts: bool = False
    """The number of samples that measured the metric, and not their weight."""
    run: int | None = None
    """One run of a merged profile."""


class Keys(Struct, frozen=True, eq=False):
    """A key below `size` for each frame, or NONE for a frame that is not of interest."""

    of_frame: Ints
    size: int
    are_lines: bool = False


class Weights(Struct, frozen=True, eq=False):
    """By key. A total that the format cannot give is NaN."""

    self: Floats
    total: Floats


class Calls(Struct, frozen=True, eq=False):
    """Calls, as pairs of frames. `weigh(keys, size, measure)` is the weight through them, given a key for each."""

    callers: Ints
    callees: Ints
    weigh: Callable[[Ints, int, Measure], Floats]


class Whole(Struct, frozen=True):
    total: float
    idle: float
    """V8's `(idle)`, which is part of the total and no part of any share."""
    base: float
    """What shares are shares of: the absolute self weights, so that it holds with negative ones too."""
    is_signed: bool = False

    def share(self, weight: float) -> float:
        return weight / self.base if self.base else 0.0


def has_callees(own: float, total: float | None) -> bool:
    """The two are added up in different orders, so fractions may differ in their last digits."""
    return total is None or not math.isclose(own, total, rel_tol=1e-12)


class Aggregator(ABC):
    """The figures of one profile under one selection."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._wholes: dict[Measure, Whole] = {}

    @abstractmethod
    def self_weights(self, measure: Measure) -> Floats:
        """By frame."""

    @abstractmethod
    def totals(self, keys: Keys, measure: Measure) -> Floats: ...

    @abstractmethod
    def calls(self, chain: Sequence[Bools], direction: Direction) -> Calls:
        """The calls into or out of the last set of frames, where it was reached along the ones before it."""

    def weigh(self, keys: Keys, measure: Measure) -> Weights:
        kept = rows_of(keys.of_frame != NONE)
        return Weights(
            sum_by(keys.of_frame[kept], self.self_weights(measure)[kept], keys.size), self.totals(keys, measure)
        )

    def whole(self, measure: Measure) -> Whole:
        if measure not in self._wholes:
            is_idle = self.profile.idle_functions
            weights = sum_by(self.profile.frames.function, self.self_weights(measure), len(is_idle))
            idle, base = weights[is_idle].sum(), np.abs(weights[~is_idle]).sum()
            self._wholes[measure] = Whole(float(weights.sum()), float(idle), float(base), bool((weights < 0).any()))
        return self._wholes[measure]


class StackAggregator(Aggregator):
    """Counts each sample once for a key, however often the key recurs in its stack."""

    def __init__(self, profile: Profile, stacks: Stacks, weights: Callable[[Measure], Floats]) -> None:
        super().__init__(profile)
        self.stacks = stacks
        self._weights = weights
        self._columns: dict[Measure, tuple[Floats, Floats, Floats]] = {}

    def stack_weights(self, measure: Measure) -> Floats:
        """For each stack, the weight of its own samples."""
        return self._column(measure)[0]

    def passing(self, measure: Measure) -> Floats:
        """For each stack, the weight of its own samples and of those that extend it."""
        return self._column(measure)[1]

    def self_weights(self, measure: Measure) -> Floats:
        return self._column(measure)[2]

    def totals(self, keys: Keys, measure: Measure) -> Floats:
        stacks = self.stacks
        if found := stacks.look_up(keys.of_frame != NONE):
            return self._count(found.owners, keys.of_frame[stacks.frames[found.entries]], keys.size, measure)
        counter, of_frame = _Counter(stacks, self.passing(measure), keys.size), keys.of_frame.astype(np.int32)
        for entries, owners in stacks.chunks():
            counter.add(of_frame.take(stacks.frames[entries]), owners)
        return counter.totals

    def calls(self, chain: Sequence[Bools], direction: Direction) -> Calls:
        frames, upwards = self.stacks.frames, direction == "callers"
        near = far = self.stacks.find(chain[0])
        inner = far.owners  # only the samples that reach a chain's innermost entry have the whole chain
        for step in [*chain[1:], None]:
            reached, sources = self.stacks.callers(far) if upwards else self.stacks.callees(far)
            if step is not None:
                kept = step[frames[reached.entries]]
                reached, sources = reached.where(kept), sources[kept]
            near, far = far.where(sources), reached
            inner = inner[sources] if upwards else far.owners
        callers, callees = (far, near) if upwards else (near, far)
        return Calls(frames[callers.entries], frames[callees.entries], partial(self._count, inner))

    def _count(self, owners: Ints, keys: Ints, size: int, measure: Measure) -> Floats:
        counter = _Counter(self.stacks, self.passing(measure), size)
        counter.add(keys, owners)
        return counter.totals

    def _column(self, measure: Measure) -> tuple[Floats, Floats, Floats]:
        if measure not in self._columns:
            own = self._weights(measure)
            passing = own if self.stacks.is_flat else subtree_sums(own, self.stacks.ends)
            self._columns[measure] = own, passing, sum_by(self.stacks.leaves, own, len(self.profile.frames))
        return self._columns[measure]


class _Counter:
    """Adds a stack's passing weight to a key, unless the key already occurred in it or nearer its root."""

    def __init__(self, stacks: Stacks, passing: Floats, size: int) -> None:
        self._stacks, self._passing = stacks, passing
        self._ends_matter = not stacks.is_flat
        self._counted_until = np.zeros(size, np.int64)
        self.totals = np.zeros(size)

    def add(self, keys: Ints, owners: Ints) -> None:
        """Occurrences of keys in stacks. Later calls must bring later stacks."""
        kept = rows_of(keys != NONE)
        if not len(keys := keys[kept]):
            return
        owners = owners[kept]
        # Narrow numbers sort twice as fast, and a chunk's stacks need few bits once they count from its first.
        first = int(owners.min())
        bits = int(self._stacks.ends[owners].max() - first if self._ends_matter else owners.max() - first).bit_length()
        pairs: Ints = keys.astype(np.int32 if bits + len(self.totals).bit_length() < 32 else np.int64)
        pairs <<= bits
        pairs |= owners - first
        pairs.sort()
        keys, owners = pairs >> bits, (pairs & (1 << bits) - 1) + np.intp(first)
        outermost = np.ones(len(pairs), np.bool_)
        if self._ends_matter:
            # In preorder a subtree is a range, so an occurrence is nested if an earlier one's range reaches it.
            ends = self._stacks.ends[owners].astype(np.int64)
            reach = np.maximum.accumulate(keys << bits | ends - first)
            np.greater_equal(pairs[1:], reach[:-1], out=outermost[1:])
            outermost &= owners >= self._counted_until[keys]
            np.maximum.at(self._counted_until, keys, ends)
        else:
            np.not_equal(pairs[1:], pairs[:-1], out=outermost[1:])
        np.add.at(self.totals, keys, self._passing.take(owners) * outermost)


class CostAggregator(Aggregator):
    """For profiles without stacks: reports the totals that they state, and invents none."""

    def __init__(self, profile: Profile, costs: LineCosts) -> None:
        super().__init__(profile)
        self._costs = costs

    def self_weights(self, measure: Measure) -> Floats:
        return self._costs.weights[measure.metric]

    def whole(self, measure: Measure) -> Whole:
        whole = super().whole(measure)
        if not isinstance(self._costs, CallGraph):
            return whole
        # cProfile loses self time where two functions share a name and a line. No share may pass 100% for that.
        return replace(
            whole, base=float(np.fmax.reduce(self._costs.function_totals[measure.metric], initial=whole.base))
        )

    def totals(self, keys: Keys, measure: Measure) -> Floats:
        graph, own = self._costs, sum_by(keys.of_frame, self.self_weights(measure), keys.size)
        if not isinstance(graph, CallGraph):
            return own
        if keys.are_lines:
            stated = np.where(
                np.isnan(graph.frame_totals[measure.metric]),
                graph.weights[measure.metric],
                graph.frame_totals[measure.metric],
            )
            return self._capped(sum_by(keys.of_frame, stated, keys.size), measure)
        # A group's total is known if it is exactly one function, or if nothing in it calls anything.
        functions, stated = self.profile.frames.function, graph.function_totals[measure.metric]
        frame_count = np.bincount(keys.of_frame + 1, minlength=keys.size + 1)[1:]
        lowest, highest = np.full(keys.size + 1, len(stated)), np.zeros(keys.size + 1, np.int64)
        np.minimum.at(lowest, keys.of_frame, functions)
        np.maximum.at(highest, keys.of_frame, functions)
        lowest, highest = lowest[:-1], highest[:-1]
        sizes = np.bincount(functions, minlength=len(stated) + 1)
        is_function = (lowest == highest) & (frame_count == sizes[highest])
        leads_on = np.isnan(stated)[functions]
        leads_on[graph.callers] = True
        is_open = sum_by(keys.of_frame, leads_on.astype(np.float64), keys.size) > 0
        return np.where(is_function, np.append(stated, 0)[highest], np.where(is_open, np.nan, own))

    def calls(self, chain: Sequence[Bools], direction: Direction) -> Calls:
        """Pairs cannot be chained, so these are all the calls of the last set."""
        graph = self._costs
        if not isinstance(graph, CallGraph):
            raise ProflsError(
                f"a {self.profile.format} profile does not record who calls whom; "
                "it can be shown by function, line, file and module"
            )
        kept = chain[-1][graph.callees if direction == "callers" else graph.callers]

        def weigh(keys: Ints, size: int, measure: Measure) -> Floats:
            return self._capped(sum_by(keys, graph.call_weights[measure.metric][kept], size), measure)

        return Calls(graph.callers[kept], graph.callees[kept], weigh)

    def _capped(self, totals: Floats, measure: Measure) -> Floats:
        # Stated costs overlap under recursion, and without stacks the overlap cannot be taken out.
        capped: Floats = np.minimum(totals, np.abs(self.self_weights(measure)).sum())
        return capped
