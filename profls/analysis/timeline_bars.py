"""The bars of the timeline's tracks: how busy some threads were in each of some equal spans of time."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from profls.analysis.sample_times import SampleTimes
from profls.model import NONE, Bools, Floats, Ints, Metric
from profls.system.cancellation import check_cancelled

_MOST_GROUPS = 6
_NUMBER_IN_A_NAME = re.compile(r"0x[0-9a-fA-F]+|\d+")
_SHARE_OF_BARS_BELOW_THE_TOP = 0.95
"""A sampler's jitter makes a few bars far too high. They are cut, or all others would look half idle."""
_DUST = 1e-9
"""Of a full bar. Running sums leave less than this where there is nothing."""


class LaneGroup(NamedTuple):
    """The lanes that one track shows."""

    lanes: list[int]
    pattern: str | None = None
    """For several lanes: the name that they share, with `#` for each number. None if they share none."""


class Axis(NamedTuple):
    """In nanoseconds."""

    start: float
    end: float
    spans: int

    @property
    def span_length(self) -> float:
        return (self.end - self.start) / self.spans


class Bars(NamedTuple):
    """Each is a table by track and span, of heights from 0 to 1."""

    busy: Floats
    lasting: Floats
    """The rest of long samples, which count in the span in which they began."""
    lit: Floats
    """The part of those two that the lit samples have."""
    full_weight: float
    """The weight of a bar of the height 1, in a track of one thread."""


def group_lanes(
    busiest_first: Sequence[int], names: Sequence[str], most_alone: int, always_alone: Collection[int]
) -> list[LaneGroup]:
    """The busiest lanes get a track each. The others share a few, by their names."""
    if len(busiest_first) <= most_alone + _MOST_GROUPS:
        return [LaneGroup([lane]) for lane in busiest_first]
    alone = []
    by_pattern: dict[str, list[int]] = defaultdict(list)
    for rank, lane in enumerate(busiest_first):
        if rank < most_alone or lane in always_alone:
            alone.append(LaneGroup([lane]))
        else:
            by_pattern[_NUMBER_IN_A_NAME.sub("#", names[lane])].append(lane)
    groups = [LaneGroup(lanes, pattern) for pattern, lanes in by_pattern.items()]
    groups.sort(key=lambda group: -len(group.lanes))
    if len(groups) > _MOST_GROUPS:
        others = [lane for group in groups[_MOST_GROUPS - 1 :] for lane in group.lanes]
        groups[_MOST_GROUPS - 1 :] = [LaneGroup(others)]
    return alone + groups


def bars_of(
    times: SampleTimes, metric: Metric, is_busy: Bools, is_lit: Bools | None, groups: Sequence[LaneGroup], axis: Axis
) -> Bars:
    """`is_busy` and `is_lit` are for each of `times`."""
    track_of_lane = np.full(int(times.lanes.max(initial=0)) + 1, NONE)
    for track, group in enumerate(groups):
        track_of_lane[group.lanes] = track
    all_samples = _Strokes(track_of_lane[times.lanes], times.starts, times.ends, np.abs(times.weights))
    if metric.unit == "bytes":  # an allocation takes no time
        all_samples = all_samples._replace(ends=times.starts)

    def table(strokes: _Strokes) -> Floats:
        return _spread(strokes, len(groups), axis)

    heads, tails = _cut_after(all_samples.where(is_busy), max(times.longest_gap, axis.span_length))
    busy = table(heads)
    lasting = table(tails)
    lit = np.zeros_like(busy) if is_lit is None else table(all_samples.where(is_busy & is_lit))

    both = busy + lasting
    is_one_thread = np.array([len(group.lanes) == 1 for group in groups], np.bool_)
    full_weight = _full_weight(both[is_one_thread], metric, axis)
    # Many threads together would fill every bar, so such a track has a scale of its own.
    scales = np.where(is_one_thread, full_weight, both.max(axis=1, initial=full_weight))[:, np.newaxis]

    def heights(weights: Floats) -> Floats:
        return np.where(weights > scales * _DUST, np.minimum(weights / scales, 1), 0)

    return Bars(heights(busy), heights(lasting), heights(lit), full_weight)


def in_steps(heights: Floats, steps: int) -> list[int]:
    """As whole numbers up to `steps`. Little work never looks like none."""
    rounded: list[int] = np.maximum(np.round(heights * steps), heights > 0).astype(np.int64).tolist()
    return rounded


class _Strokes(NamedTuple):
    """Weights, each of which lies evenly between its start and its end."""

    tracks: Ints
    starts: Floats
    ends: Floats
    weights: Floats

    def where(self, kept: Bools) -> "_Strokes":
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        return _Strokes(self.tracks[rows], self.starts[rows], self.ends[rows], self.weights[rows])


class _HeadsAndTails(NamedTuple):
    heads: _Strokes
    tails: _Strokes


def _cut_after(strokes: _Strokes, longest: float) -> _HeadsAndTails:
    is_long = strokes.ends - strokes.starts > longest
    long = strokes.where(is_long)
    head_weights = long.weights * longest / (long.ends - long.starts)
    heads = strokes._replace(ends=strokes.ends.copy(), weights=strokes.weights.copy())
    heads.ends[is_long] = long.starts + longest
    heads.weights[is_long] = head_weights
    return _HeadsAndTails(heads, long._replace(starts=long.starts + longest, weights=long.weights - head_weights))


def _spread(strokes: _Strokes, tracks: int, axis: Axis) -> Floats:
    """The weight in each span of each track. No stroke may start before the axis. What lies after it is left out."""
    check_cancelled()
    columns = axis.spans + 2  # two spare ones take what lies after the axis

    def added_up(rows: Ints, spans: Ints, weights: Floats) -> Floats:
        sums = np.bincount(rows * columns + spans, weights, tracks * columns)
        return sums.reshape(tracks, columns).astype(np.float64)

    # From here on, time is counted in spans.
    scaled = strokes._replace(
        starts=(strokes.starts - axis.start) / axis.span_length, ends=(strokes.ends - axis.start) / axis.span_length
    )
    first_spans = np.minimum(scaled.starts, axis.spans).astype(np.intp)
    crosses_an_edge = (scaled.ends > first_spans + 1) & (first_spans < axis.spans)
    table = added_up(scaled.tracks, first_spans, np.where(crosses_an_edge, 0, scaled.weights))

    # Such a stroke raises the level at its start, and lowers it at its end. A running sum of these steps is the level.
    crossing = scaled.where(crosses_an_edge)
    levels = crossing.weights / (crossing.ends - crossing.starts)
    steps = np.zeros_like(table)
    for places, change in ((crossing.starts, levels), (np.minimum(crossing.ends, axis.spans), -levels)):
        spans = places.astype(np.intp)
        part_before = places - spans
        steps += added_up(crossing.tracks, spans, change * (1 - part_before))
        steps += added_up(crossing.tracks, spans + 1, change * part_before)
    table += np.cumsum(steps, axis=1)
    return table[:, : axis.spans]


def _full_weight(weights: Floats, metric: Metric, axis: Axis) -> float:
    highest = float(weights.max(initial=0))
    if not highest:
        return 1
    if metric.unit == "bytes":
        return highest
    high = float(np.quantile(weights[weights > highest * _DUST], _SHARE_OF_BARS_BELOW_THE_TOP, method="higher"))
    # A thread that works a tenth of the time must not look fully busy.
    return max(high, axis.span_length) if metric.unit == "nanoseconds" else high
