"""From when until when each sample is drawn. A profile gives only the start, so the end is worked out here."""

from dataclasses import dataclass

import numpy as np

from profls.model import CPU, NONE, SAMPLES, TIME, TRACED, Bools, Floats, Ints, Metric, Profile, Samples
from profls.system.cancellation import check_cancelled

_SLACK_IN_GAPS = 1.5
"""A sample may come this many usual gaps late before the wait for it counts as idle."""
_MOST_GAPS_LOOKED_AT = 20_000
_GAP_OF_A_LONE_SAMPLE = 1e6
"""In nanoseconds. With no second sample on any thread, a sample still needs some width."""
_RECORDED_LENGTHS = (TIME, TRACED)
"""The weight of a sample in these metrics is how long it lasted."""
_PARKED = "parked"


@dataclass(frozen=True, eq=False)
class SampleTimes:
    """The samples that have a time and a weight in one metric, ordered by lane, then by run, then by time.

    A *lane* is the index of a thread. The samples without a thread are in one more lane, which is the last.
    """

    rows: Ints
    lanes: Ints
    starts: Floats
    ends: Floats
    weights: Floats
    usual_gap: float
    """The nanoseconds between two samples of a thread that is busy."""

    @property
    def longest_gap(self) -> float:
        """After a longer time without a sample, nothing says what the thread was doing."""
        return self.usual_gap * (1 + _SLACK_IN_GAPS)

    def of_lane(self, lane: int) -> slice:
        bounds = np.searchsorted(self.lanes, np.array([lane, lane + 1], self.lanes.dtype))
        return slice(int(bounds[0]), int(bounds[1]))


def lanes_of(samples: Samples) -> Ints:
    """For each row."""
    return np.where(samples.thread == NONE, len(samples.threads), samples.thread)


def sample_times(profile: Profile, samples: Samples, time: Floats, metric: Metric) -> SampleTimes:
    all_weights = samples.weights[metric.name]
    rows = np.flatnonzero(((all_weights != 0) | _idle_rows(samples, metric)) & ~np.isnan(time))
    all_lanes = lanes_of(samples)
    # Within a series, times can be compared and samples follow each other.
    series = all_lanes[rows]
    if samples.runs:
        series = series * len(samples.runs) + np.searchsorted(samples.runs, rows, "right")
    order = _by_series_and_time(series, time[rows])
    rows = rows[order]
    starts = np.round(time[rows])  # as the filter by time does
    weights = all_weights[rows]
    check_cancelled()
    gaps = _gaps_to_next(series[order], starts)
    usual_gap = profile.interval or _median_gap(gaps)
    amounts = np.abs(weights)
    if metric.unit == "nanoseconds" and metric not in _RECORDED_LENGTHS and SAMPLES.name in samples.weights:
        amounts /= np.maximum(samples.weights[SAMPLES.name][rows], 1)  # a row may stand for several goroutines
    ends = starts + _lengths(metric, amounts, gaps, usual_gap)
    counted = slice(None) if weights.all() else weights != 0
    return SampleTimes(
        rows=rows[counted],
        lanes=all_lanes[rows[counted]],
        starts=starts[counted],
        ends=ends[counted],
        weights=weights[counted],
        usual_gap=usual_gap,
    )


def _idle_rows(samples: Samples, metric: Metric) -> Bools:
    """The rows that end the sample before them, even if they have no weight: the sampler looked, and saw no work."""
    found = np.zeros(len(samples.stack), np.bool_)
    if metric == CPU and SAMPLES.name in samples.weights:
        found |= samples.weights[SAMPLES.name] != 0
    if _PARKED in samples.weights:
        found |= samples.weights[_PARKED] != 0
    return found


def _by_series_and_time(series: Ints, times: Floats) -> Ints:
    """Most files have each thread's samples in order, and NumPy sorts 16-bit numbers in one pass."""
    is_narrow = series.max(initial=0) <= np.iinfo(np.int16).max
    order = np.argsort(series.astype(np.int16) if is_narrow else series, kind="stable")
    goes_back = (np.diff(times[order]) < 0) & (np.diff(series[order]) == 0)
    return np.lexsort((times, series)) if goes_back.any() else order


def _gaps_to_next(series: Ints, starts: Floats) -> Floats:
    """From each sample to the next later one of its series. The last has an infinite gap."""
    gaps = np.full(len(starts), np.inf)
    gaps[:-1] = np.where(np.diff(series) == 0, np.diff(starts), np.inf)
    if gaps.all():
        return gaps
    last_of_each_moment = np.flatnonzero(gaps)
    return np.repeat(gaps[last_of_each_moment], np.diff(last_of_each_moment, prepend=-1))


def _median_gap(gaps: Floats) -> float:
    finite = gaps[np.isfinite(gaps)]
    if not len(finite):
        return _GAP_OF_A_LONE_SAMPLE
    some = finite[:: len(finite) // _MOST_GAPS_LOOKED_AT + 1]
    return float(np.quantile(some, 0.5, method="lower"))


def _lengths(metric: Metric, weights: Floats, gaps: Floats, usual_gap: float) -> Floats:
    if metric in _RECORDED_LENGTHS:
        return weights
    # A sampler is never quite on time, so a sample lasts until the next one unless that is far off.
    own = weights if metric.unit == "nanoseconds" else usual_gap
    lengths = np.where(gaps <= own + usual_gap * _SLACK_IN_GAPS, gaps, own)
    return np.maximum(lengths, weights) if metric.unit == "nanoseconds" else lengths
