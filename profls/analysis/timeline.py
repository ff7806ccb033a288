"""Weight by thread and by span of time. A sample counts whole in the span that holds its timestamp."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from profls.analysis.filters import FilteredSamples
from profls.analysis.sample_times import lanes_of
from profls.analysis.stages import TransformedStacks
from profls.errors import ProflsError
from profls.model import NONE, Bools, Floats, Ints, Metric, Profile, Samples, Stacks
from profls.model.arrays import lookup

_MOST_WEIGHTS = 20_000_000
"""In one answer: threads times spans."""


@dataclass(frozen=True, eq=False)
class ShownSamples:
    """A profile's samples as a selection leaves them. Each method is given some rows, and answers for each."""

    profile: Profile
    filtered: FilteredSamples
    transformed: TransformedStacks

    @property
    def samples(self) -> Samples:
        return self.filtered.samples

    @property
    def stacks(self) -> Stacks:
        return self.transformed.stacks

    def stacks_of(self, rows: Ints) -> Ints:
        """An index into `stacks`, or NONE if all its frames are hidden."""
        recorded = self.samples.stack[rows]
        became = self.transformed.became
        return recorded if became is None else lookup(became, recorded)

    def counts(self, rows: Ints) -> Bools:
        kept_stacks = self.filtered.kept_stacks
        if self.transformed.became is not None:
            kept_stacks = kept_stacks & (self.transformed.became != NONE)
        return self.filtered.kept_rows[rows] & kept_stacks[self.samples.stack[rows]]

    def is_idle(self, rows: Ints) -> Bools:
        """Whether it is V8's `(idle)`."""
        if not self.profile.idle_functions.any():
            return np.zeros(len(rows), np.bool_)
        idle_stacks = self.profile.idle_functions[self.profile.frames.function[self.stacks.leaves]]
        return self._of_rows(idle_stacks, rows)

    def is_busy(self, rows: Ints) -> Bools:
        return self.counts(rows) & ~self.is_idle(rows)

    def passes_through(self, frames: Bools, rows: Ints) -> Bools:
        return self._of_rows(self.stacks.having(self.stacks.find(frames)), rows)

    def _of_rows(self, by_stack: Bools, rows: Ints) -> Bools:
        found: Bools = np.append(by_stack, False)[self.stacks_of(rows)]  # NONE indexes the False
        return found


class LaneWeights(NamedTuple):
    lane: int
    weights: Floats
    idle: Floats
    """The part of `weights` that is V8's `(idle)`."""


def last_time(time: Floats) -> float:
    """In whole nanoseconds."""
    return float(np.round(np.fmax.reduce(time, initial=0)))


def weigh_spans(shown: ShownSamples, time: Floats, metric: Metric, spans: int) -> list[LaneWeights]:
    """For each lane that has samples, the busiest first. The spans reach from the first sample to the last."""
    timed = np.flatnonzero(~np.isnan(time))
    rows = timed[shown.counts(timed)]
    lane_of_row = lanes_of(shown.samples)[rows]
    is_used = np.bincount(lane_of_row) > 0
    lanes = np.flatnonzero(is_used)
    if max(len(lanes), 1) * spans > _MOST_WEIGHTS:
        raise ProflsError(f"{spans:,} spans for each thread are too many; ask for fewer spans, or for one thread")

    # Python's integers round nothing, so a sample that is exactly on an edge falls in the later span.
    last = int(last_time(time))
    inner_edges = np.array([-(-last * number // spans) for number in range(1, spans)], np.float64)
    span_of_row = np.searchsorted(inner_edges, np.round(time[rows]), "right")
    cells = (np.cumsum(is_used) - 1)[lane_of_row] * spans + span_of_row

    def table(weights: Floats) -> Floats:
        return np.bincount(cells, weights, len(lanes) * spans).reshape(len(lanes), spans).astype(np.float64)

    weights = shown.samples.weights[metric.name][rows]
    all_weights = table(weights)
    idle = table(np.where(shown.is_idle(rows), weights, 0))
    order = np.argsort(-np.abs(all_weights - idle).sum(axis=1), kind="stable")
    return [LaneWeights(int(lanes[index]), all_weights[index], idle[index]) for index in order]


def untimed_weight(shown: ShownSamples, time: Floats, metric: Metric) -> float:
    """Of the samples that count but have no timestamp, and so are in no span."""
    rows = np.flatnonzero(np.isnan(time))
    return float(shown.samples.weights[metric.name][rows[shown.counts(rows)]].sum())
