"""A profile beside its baseline: which differences are more than noise. docs/compare.md states the tests."""

import math
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Aggregator, Measure, Whole
from profls.analysis.noise import normal_test, student_test
from profls.model import Bools, Floats, Metric, Profile, Samples

ALPHA = 0.01
"""The level of each test, for all rows together."""
_ROUNDING = 1e-12


class Role(Enum):
    CURRENT = "current"
    BASELINE = "baseline"


Weigh: TypeAlias = Callable[[Role, Measure], Floats]
"""Gives one side's weight for each row."""


class Side(Struct, frozen=True):
    """A profile under a selection, in one metric: the current profile, or its baseline."""

    aggregator: Aggregator
    metric: Metric
    runs: int = 1
    work: float | None = None

    @property
    def profile(self) -> Profile:
        return self.aggregator.profile

    @property
    def measure(self) -> Measure:
        return Measure(self.metric.name)

    @property
    def whole(self) -> Whole:
        return self.aggregator.whole(self.measure)

    @property
    def self_weights(self) -> Floats:
        """By frame."""
        return self.aggregator.self_weights(self.measure)

    @property
    def is_sampled(self) -> bool:
        return self.metric.name in self.profile.sampled


class Change(NamedTuple):
    """One figure against its baseline. The verdicts are None without sample counts."""

    baseline: float
    """Scaled to the same amount of work. It is NaN where it is not known."""
    beyond_noise: bool | None = None
    """The weight changed by more than noise."""
    significant: bool | None = None
    """And it did not just follow the whole run, which a longer or shorter recording would explain."""


class Changes(Struct, frozen=True, eq=False):
    """The fields of `Change`, as columns."""

    baseline: Floats
    beyond_noise: Bools | None = None
    significant: Bools | None = None

    def at(self, row: int) -> Change:
        if self.beyond_noise is None or self.significant is None:
            return Change(self.baseline.item(row))
        return Change(self.baseline.item(row), self.beyond_noise.item(row), self.significant.item(row))


class Figures(Struct, frozen=True, gc=False):
    """The weights of one function, line or other group. The changes are None without a baseline."""

    self: float
    total: float | None
    """None where the format cannot give it."""
    self_change: Change | None = None
    total_change: Change | None = None

    @property
    def weight(self) -> float:
        """The total if there is one, else self."""
        return self.self if self.total is None else self.total

    @property
    def weight_change(self) -> Change | None:
        return self.self_change if self.total is None else self.total_change

    @property
    def has_callees(self) -> bool:
        """Self and total are added up in different orders, so equal fractions may differ in their last digits."""
        return self.total is None or not math.isclose(self.self, self.total, rel_tol=_ROUNDING)


class Column(Struct, frozen=True, eq=False):
    """The current side's weight for each row, and its change if there is a baseline."""

    weights: Floats
    changes: Changes | None = None

    @property
    def has_weight(self) -> Bools:
        """For each row, whether either side gives it weight."""
        has_weight: Bools = np.nan_to_num(self.weights) != 0
        if self.changes:
            has_weight |= np.nan_to_num(self.changes.baseline) != 0
        return has_weight


def figures_at(own: Column, total: Column, row: int) -> Figures:
    total_weight = total.weights.item(row)
    return Figures(
        self=own.weights.item(row),
        total=None if math.isnan(total_weight) else total_weight,
        self_change=own.changes.at(row) if own.changes else None,
        total_change=total.changes.at(row) if total.changes else None,
    )


class Sides(Struct, frozen=True):
    current: Side
    baseline: Side | None = None

    @property
    def by_role(self) -> dict[Role, Side]:
        """The sides that there are, the current one first."""
        if self.baseline is None:
            return {Role.CURRENT: self.current}
        return {Role.CURRENT: self.current, Role.BASELINE: self.baseline}

    @property
    def scale(self) -> float:
        """What brings the baseline to the same work. Unless the user says otherwise, each run does the same."""
        if self.baseline is None:
            return 1
        if self.current.work and self.baseline.work:
            return self.current.work / self.baseline.work
        return self.current.runs / self.baseline.runs

    def without_baseline(self) -> "Sides":
        return Sides(self.current)

    def column(self, weigh: Weigh, rows_in_all: int = 0) -> Column:
        """`rows_in_all` is how many rows are compared in all, where these are only some of them."""
        weights = weigh(Role.CURRENT, self.current.measure)
        if self.baseline is None:
            return Column(weights)
        return Column(weights, _compare(self.current, self.baseline, self.scale, weigh, weights, rows_in_all))

    def whole_change(self) -> Change | None:
        def weigh(role: Role, measure: Measure) -> Floats:
            return np.array([self.by_role[role].aggregator.whole(measure).busy])

        changes = self.column(weigh).changes
        return changes.at(0) if changes else None


def _compare(current: Side, baseline: Side, scale: float, weigh: Weigh, after: Floats, rows_in_all: int) -> Changes:
    before = weigh(Role.BASELINE, baseline.measure) * scale
    if not (current.is_sampled and baseline.is_sampled):
        return Changes(before)
    counts_after = np.abs(weigh(Role.CURRENT, _counting(current)))
    counts_before = np.abs(weigh(Role.BASELINE, _counting(baseline)))
    rows_with_samples = int(np.count_nonzero(counts_after + counts_before))
    level = ALPHA / max(rows_in_all, rows_with_samples, 1)

    # A weight of n samples has a relative error of 1/√n.
    variance = after**2 / np.maximum(counts_after, 1) + before**2 / np.maximum(counts_before, 1)
    weight_moved = normal_test(after - before, variance) < level

    has_repeated_runs = current.runs > 1 or baseline.runs > 1
    if has_repeated_runs and weight_moved.any():
        runs_after = _by_run(current, Role.CURRENT, weigh) * current.runs
        runs_before = _by_run(baseline, Role.BASELINE, weigh) * baseline.runs * scale
        weight_moved &= student_test(runs_after, runs_before) < ALPHA / np.count_nonzero(weight_moved)

    if current.work and baseline.work:
        return Changes(before, beyond_noise=weight_moved, significant=weight_moved)
    share_after = after / (current.whole.base or 1)
    share_before = before / scale / (baseline.whole.base or 1)
    share_variance = _variance_of_share(current, share_after, counts_after)
    share_variance += _variance_of_share(baseline, share_before, counts_before)
    share_moved = normal_test(share_after - share_before, share_variance) < level
    return Changes(before, beyond_noise=weight_moved, significant=weight_moved & share_moved)


def _counting(side: Side) -> Measure:
    return Measure(side.metric.name, counts=True)


def _variance_of_share(side: Side, share: Floats, counts: Floats) -> Floats:
    """A share is a row's weight over that plus all other weight, and each of the two has its own sampling error."""
    other_counts = max(side.aggregator.whole(_counting(side)).base, 1) - counts
    variance: Floats = (share * (1 - share)) ** 2 * (1 / np.maximum(counts, 1) + 1 / np.maximum(other_counts, 1))
    return variance


def _by_run(side: Side, role: Role, weigh: Weigh) -> Floats:
    """One line of weights for each run."""
    data = side.profile.data
    if not (isinstance(data, Samples) and data.runs):
        return np.array([weigh(role, side.measure)])
    return np.array([weigh(role, Measure(side.metric.name, run=run)) for run in range(len(data.runs) - 1)])
