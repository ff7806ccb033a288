"""The aggregator for profiles with whole stacks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Aggregator, Calls, Direction, Keys, Measure
from profls.model import NONE, Bools, Floats, Ints, Profile, Stacks
from profls.model.arrays import rows_of, sum_by
from profls.model.forests import subtree_sums
from profls.model.stacks import Cursor
from profls.system.cancellation import check_cancelled

_BITS_IN_A_NARROW_NUMBER = 31


class _StackWeights(NamedTuple):
    own: Floats
    passing: Floats
    by_innermost_frame: Floats


class StackAggregator(Aggregator):
    """Counts each sample once for a key, however often the key recurs in its stack."""

    def __init__(self, profile: Profile, stacks: Stacks, weigh_stacks: Callable[[Measure], Floats]) -> None:
        super().__init__(profile)
        self.stacks = stacks
        self._weigh_stacks = weigh_stacks
        self._weights: dict[Measure, _StackWeights] = {}

    def stack_weights(self, measure: Measure) -> Floats:
        """For each stack, the weight of its own samples."""
        return self._weights_of(measure).own

    def passing(self, measure: Measure) -> Floats:
        """For each stack, the weight of its own samples and of those that extend it."""
        return self._weights_of(measure).passing

    def self_weights(self, measure: Measure) -> Floats:
        return self._weights_of(measure).by_innermost_frame

    def totals(self, keys: Keys, measure: Measure) -> Floats:
        stacks = self.stacks
        counter = _Counter(stacks, self.passing(measure), keys.size)
        found = stacks.look_up(keys.of_frame != NONE)
        if found is not None:
            counter.add(keys.of_frame[stacks.frames[found.entries]], found.owners)
            return counter.totals
        of_frame = keys.of_frame.astype(np.int32)
        for entries, owners in stacks.chunks():
            counter.add(of_frame.take(stacks.frames[entries], mode="clip"), owners)  # no index is out of range
        return counter.totals

    def _calls_of(self, frames: Bools, direction: Direction) -> Calls:
        start = self.stacks.find(frames)
        return _StackCalls(self, start, start.owners, direction)

    def _weights_of(self, measure: Measure) -> _StackWeights:
        if measure not in self._weights:
            stacks = self.stacks
            own = self._weigh_stacks(measure)
            self._weights[measure] = _StackWeights(
                own=own,
                passing=own if stacks.is_flat else subtree_sums(own, stacks.ends),
                by_innermost_frame=sum_by(stacks.leaves, own, len(self.profile.frames)),
            )
        return self._weights[measure]


class _StackCalls(Calls):
    """One step from the entries of `start`.

    Only the samples that reach a chain's innermost entry hold the whole chain. So each call remembers the stack of
    that entry, which `innermost` gives for each entry of `start`.
    """

    def __init__(self, aggregator: StackAggregator, start: Cursor, innermost: Ints, direction: Direction) -> None:
        check_cancelled()
        stacks = aggregator.stacks
        self._aggregator = aggregator
        if direction == "callers":
            self._reached, sources = stacks.callers(start)
            self._innermost = innermost[sources]
            callers = self._reached.entries
            callees = start.entries[sources]
        else:
            self._reached, sources = stacks.callees(start)
            self._innermost = self._reached.owners
            callers = start.entries[sources]
            callees = self._reached.entries
        super().__init__(stacks.frames[callers], stacks.frames[callees], direction)

    def weigh(self, keys: Ints, size: int, measure: Measure) -> Floats:
        counter = _Counter(self._aggregator.stacks, self._aggregator.passing(measure), size)
        counter.add(keys, self._innermost)
        return counter.totals

    def further(self, frames: Bools) -> Calls:
        kept = rows_of(frames[self.far])
        return _StackCalls(self._aggregator, self._reached.where(kept), self._innermost[kept], self.direction)


class _Counter:
    """Adds a stack's passing weight to a key, unless the key already occurred in that stack or nearer its root."""

    def __init__(self, stacks: Stacks, passing: Floats, size: int) -> None:
        self._stacks = stacks
        self._passing = passing
        self._counted_until = np.zeros(size, np.int64)
        """For each key, the stack after the last one that earlier calls of `add` have covered."""
        self.totals = np.zeros(size)

    def add(self, keys: Ints, owners: Ints) -> None:
        """Count occurrences: key `keys[n]` occurs in stack `owners[n]`. Later calls must bring later stacks."""
        check_cancelled()
        kept = rows_of(keys != NONE)
        keys = keys[kept]
        owners = owners[kept]
        if not len(keys):
            return

        # Sort the occurrences by key, then by stack. One number holds both, since sorting values is much quicker than
        # sorting rows. Narrow numbers sort twice as fast, and a chunk's stacks need few bits if counted from its first.
        first = int(owners.min())
        last = int(owners.max() if self._stacks.is_flat else self._stacks.ends[owners].max())
        stack_bits = (last - first).bit_length()
        is_narrow = stack_bits + len(self.totals).bit_length() <= _BITS_IN_A_NARROW_NUMBER
        pairs: Ints = keys.astype(np.int32 if is_narrow else np.int64)
        pairs <<= stack_bits
        pairs |= owners - first
        pairs.sort()
        keys = pairs >> stack_bits
        owners = (pairs & ((1 << stack_bits) - 1)) + np.intp(first)

        is_outermost = np.ones(len(pairs), np.bool_)
        if self._stacks.is_flat:
            # No stack extends another, so an occurrence is a repeat only if it equals the one before.
            np.not_equal(pairs[1:], pairs[:-1], out=is_outermost[1:])
        else:
            # The stacks that extend a stack follow it as a range. An occurrence is a repeat if it lies in the range
            # of an earlier occurrence of its key, in this call or in an earlier one.
            ends = self._stacks.ends[owners].astype(np.int64)
            reach = np.maximum.accumulate((keys << stack_bits) | (ends - first))
            np.greater_equal(pairs[1:], reach[:-1], out=is_outermost[1:])
            is_outermost &= owners >= self._counted_until[keys]
            np.maximum.at(self._counted_until, keys, ends)
        np.add.at(self.totals, keys, np.where(is_outermost, self._passing.take(owners), 0))
