"""One thread's stacks in the order of time.

A *call* is a row of samples that follow each other without a gap, and have one function at one depth, reached through
the same lines of the same callers. Samples cannot tell that from several such calls in quick succession.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from profls.analysis.sample_times import SampleTimes
from profls.analysis.tables import MAX_DEPTH
from profls.analysis.timeline import ShownSamples
from profls.analysis.timeline_bars import Axis
from profls.model import NONE, TRACED, Floats, Ints, Metric, Stacks
from profls.model.arrays import Groups, offsets_of, ranges
from profls.system.cancellation import check_cancelled

_ROUNDING = 2
"""In nanoseconds. A gap of this length is none."""
_GAPS_IN_A_STALL = 50
"""A sampler that also samples waiting threads, as V8's does, pauses this long only because the machine is busy."""


class Stretches(NamedTuple):
    """In nanoseconds."""

    starts: Floats
    ends: Floats


class ChartLevel(NamedTuple):
    """What can be seen at one depth."""

    calls: Stretches
    frames: Ints
    """A frame of each call's function."""
    crowded: Stretches
    """Where the calls are too short to be drawn."""
    crowded_kinds: Ints
    """For each of those stretches, the kind of the frames that were seen in it."""


class ChartedCall(NamedTuple):
    frame: int
    start: float
    end: float
    weight: float


class FlameChart:
    """It is slow to make and quick to ask, since it is asked again at each step of a zoom. Threads may share it."""

    def __init__(self, shown: ShownSamples, times: SampleTimes, chosen: Ints, metric: Metric, keys: Ints) -> None:
        """`chosen` are positions in `times`, all of one lane and one run. `keys` has the function of each frame."""
        self.keys = keys
        is_first_of_moment = np.diff(times.starts[chosen], prepend=-np.inf) > 0
        chosen = chosen[is_first_of_moment]
        self._starts = times.starts[chosen]
        next_starts = np.append(self._starts[1:], np.inf)
        self._ends = np.minimum(times.ends[chosen], next_starts)
        self._weights = times.weights[chosen]
        self.has_simultaneous_samples = not is_first_of_moment.all()

        # A traced sample lasts until the next, however far off that is. The thread may have slept meanwhile.
        samples_while_waiting = shown.profile.default_metric == TRACED.name
        longest = times.usual_gap * _GAPS_IN_A_STALL if samples_while_waiting else times.longest_gap
        is_guess = (self._ends - self._starts > longest) & (metric == TRACED)
        self._unsampled = Stretches(self._starts[is_guess] + times.usual_gap, self._ends[is_guess])
        leads_on = (next_starts - self._ends <= _ROUNDING) & ~is_guess

        distinct, self._paths_of_samples = np.unique(shown.stacks_of(times.rows[chosen]), return_inverse=True)
        self._paths = _paths_of(shown.stacks, distinct)
        lines = shown.profile.frames.line
        shared = _levels_shared(self._paths, keys, lines, self._paths_of_samples, np.flatnonzero(leads_on))
        self._firsts_by_level = Groups(shared, MAX_DEPTH + 1)
        """For each depth, the samples at which a new call begins there but not further out."""

    @property
    def depth(self) -> int:
        return int(self._paths.depths.max(initial=0))

    @property
    def frames(self) -> Ints:
        """Each one that is in some stack."""
        return np.flatnonzero(np.bincount(self._paths.frames))

    @property
    def is_cut(self) -> bool:
        """Whether some stacks are deeper than is shown."""
        return self._paths.is_cut

    def levels(self, axis: Axis, kinds: Ints, most: int = MAX_DEPTH) -> list[ChartLevel]:
        """The calls that are at least one span long, outermost first. The work depends on the spans alone.

        `kinds` has a number for each frame. Crowded spans are joined only if they are of one kind.
        """
        edges = np.linspace(axis.start, axis.end, axis.spans + 1)
        samples = self._sample_in_each(edges)
        spans = np.flatnonzero(samples != NONE)
        levels = []
        for calls in islice(self._calls_around(samples[spans]), most):
            starts = self._starts[calls.firsts]
            ends = self._ends[calls.lasts]
            is_long = ends - starts >= axis.span_length
            drawn = is_long & (np.diff(calls.firsts, prepend=NONE) != 0)
            crowded = _joined(spans[calls.asked[~is_long]], kinds[calls.frames[~is_long]], edges)
            levels.append(ChartLevel(Stretches(starts[drawn], ends[drawn]), calls.frames[drawn], *crowded))
        return levels

    def unsampled(self, axis: Axis) -> Stretches:
        """Where a call is drawn although no sample was taken, for at least one span."""
        starts, ends = self._unsampled
        seen = (ends > axis.start) & (starts < axis.end) & (ends - starts >= axis.span_length)
        return Stretches(starts[seen], ends[seen])

    def call_at(self, time: float, depth: int) -> ChartedCall | None:
        sample = int(np.searchsorted(self._starts, time, "right")) - 1
        if sample < 0 or time >= self._ends[sample]:
            return None
        for level, calls in enumerate(self._calls_around(np.array([sample]))):
            if level == depth:
                first = calls.firsts.item()
                last = calls.lasts.item()
                weight = float(self._weights[first : last + 1].sum())
                return ChartedCall(calls.frames.item(), self._starts.item(first), self._ends.item(last), weight)
        return None

    def _sample_in_each(self, edges: Floats) -> Ints:
        """For each span, the sample in its middle, or else any that reaches into it, or else NONE."""
        if not len(self._starts):
            return np.full(len(edges) - 1, NONE)
        middles = (edges[:-1] + edges[1:]) / 2
        before_middle = np.searchsorted(self._starts, middles, "right") - 1
        before_end = np.searchsorted(self._starts, edges[1:], "left") - 1
        covers_middle = (before_middle >= 0) & (self._ends[before_middle] > middles)
        reaches_in = (before_end >= 0) & (self._ends[before_end] > edges[:-1])
        return np.where(covers_middle, before_middle, np.where(reaches_in, before_end, NONE))

    def _calls_around(self, samples: Ints) -> Iterator["_CallsAround"]:
        """For each depth from the outermost, the calls that these samples are part of."""
        asked = np.arange(len(samples))
        firsts = np.zeros(len(samples), np.intp)
        lasts = np.full(len(samples), len(self._starts) - 1)
        for level in range(MAX_DEPTH):
            paths = self._paths_of_samples[samples[asked]]
            is_deep_enough = self._paths.depths[paths] > level
            if not is_deep_enough.any():
                return
            asked = asked[is_deep_enough]
            firsts = firsts[is_deep_enough]
            lasts = lasts[is_deep_enough]
            # A call lies within its caller, and between the nearest two samples that begin a call at its own depth.
            bounds = np.concatenate([[0], self._firsts_by_level[level], [len(self._starts)]])
            following = np.searchsorted(bounds, samples[asked], "right")
            firsts = np.maximum(firsts, bounds[following - 1])
            lasts = np.minimum(lasts, bounds[following] - 1)
            yield _CallsAround(asked, firsts, lasts, self._paths.frames_at(paths[is_deep_enough], level))


class _CallsAround(NamedTuple):
    asked: Ints
    """Positions among the samples that were asked about: of those whose stacks are deep enough."""
    firsts: Ints
    lasts: Ints
    """For each, the first and the last sample of its call."""
    frames: Ints


class _Paths(NamedTuple):
    """Whole stacks end to end, each from its root and with at most MAX_DEPTH frames."""

    frames: Ints
    offsets: Ints
    depths: Ints
    is_cut: bool

    def frames_at(self, paths: Ints, level: int) -> Ints:
        return self.frames[self.offsets[paths] + level]


class _RunsOnTheWay(NamedTuple):
    paths: Ints
    runs: Ints
    lengths: Ints


def _paths_of(stacks: Stacks, wanted: Ints) -> _Paths:
    full_depths = np.zeros(len(wanted), np.int64)
    for step in _towards_roots(stacks, wanted):
        full_depths[step.paths] += step.lengths
    depths = np.minimum(full_depths, MAX_DEPTH)
    offsets = offsets_of(depths)
    frames = np.empty(offsets[-1], np.int32)
    frames_further_out = full_depths.copy()
    for step in _towards_roots(stacks, wanted):
        frames_further_out[step.paths] -= step.lengths
        levels = frames_further_out[step.paths]
        kept = np.clip(MAX_DEPTH - levels, 0, step.lengths)
        frames[ranges(offsets[step.paths] + levels, kept)] = stacks.frames[ranges(stacks.offsets[step.runs], kept)]
    return _Paths(frames, offsets, depths, is_cut=bool((full_depths > MAX_DEPTH).any()))


def _towards_roots(stacks: Stacks, wanted: Ints) -> Iterator[_RunsOnTheWay]:
    """The last run of each stack, then the run before it for those that have one, and so on."""
    paths = np.arange(len(wanted))
    runs = wanted
    while len(runs):
        check_cancelled()
        yield _RunsOnTheWay(paths, runs, stacks.offsets[runs + 1] - stacks.offsets[runs])
        parents = stacks.parents[runs]
        paths = paths[parents != NONE]
        runs = parents[parents != NONE]


def _levels_shared(paths: _Paths, keys: Ints, lines: Ints, path_of_sample: Ints, leading_on: Ints) -> Ints:
    """For each sample, how many calls go on from the sample before. Only those in `leading_on` pass any on."""
    shared = np.zeros(len(path_of_sample), np.int32)
    samples = leading_on + 1
    is_repeat = path_of_sample[samples] == path_of_sample[samples - 1]
    shared[samples[is_repeat]] = MAX_DEPTH
    samples = samples[~is_repeat]
    level = 0
    while len(samples):
        check_cancelled()
        earlier = paths.frames_at(path_of_sample[samples - 1], level)
        later = paths.frames_at(path_of_sample[samples], level)
        goes_on = keys[earlier] == keys[later]
        level += 1
        shared[samples[goes_on]] = level
        # Once a function is on another line, whatever it calls is another call.
        samples = samples[goes_on & (lines[earlier] == lines[later])]
        depths = np.minimum(paths.depths[path_of_sample[samples - 1]], paths.depths[path_of_sample[samples]])
        samples = samples[depths > level]
    return shared


class _JoinedSpans(NamedTuple):
    stretches: Stretches
    kinds: Ints


def _joined(spans: Ints, kinds: Ints, edges: Floats) -> _JoinedSpans:
    """These spans, which are in order, with neighbours of one kind made one."""
    is_first = np.ones(len(spans), np.bool_)
    is_first[1:] = (spans[1:] > spans[:-1] + 1) | (kinds[1:] != kinds[:-1])
    is_last = np.roll(is_first, -1)
    return _JoinedSpans(Stretches(edges[spans[is_first]], edges[spans[is_last] + 1]), kinds[is_first])
