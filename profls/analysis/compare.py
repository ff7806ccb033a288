"""Before and after: which differences are more than noise. docs/compare.md states the tests."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Aggregator, Measure, Whole
from profls.model import Bools, Floats, Metric, Profile, Samples

Weigh: TypeAlias = Callable[[Measure], Floats]
"""One side's weight for each row."""

ALPHA = 0.01
"""The level of each test, for all rows together."""


class Side(Struct, frozen=True, dict=True):
    """A profile under a selection: the run in question, or its baseline."""

    aggregator: Aggregator
    metric: Metric
    runs: int = 1
    work: float | None = None

    @property
    def profile(self) -> Profile:
        return self.aggregator.profile

    @cached_property
    def measure(self) -> Measure:
        return Measure(self.metric.name)

    @cached_property
    def whole(self) -> Whole:
        return self.aggregator.whole(self.measure)

    @property
    def is_sampled(self) -> bool:
        return self.metric.name in self.profile.sampled


class Change(NamedTuple):
    """One figure against its baseline. The verdicts are None without sample counts."""

    baseline: float
    """Scaled to the same amount of work."""
    beyond_noise: bool | None
    """The weight changed by more than noise."""
    significant: bool | None
    """And it did not just follow the whole run, which a longer or shorter recording would explain."""


class Changes(Struct, frozen=True, eq=False):
    baseline: Floats
    beyond_noise: Bools | None
    significant: Bools | None

    def __getitem__(self, row: int) -> Change:
        if self.beyond_noise is None or self.significant is None:
            return Change(float(self.baseline[row]), None, None)
        return Change(float(self.baseline[row]), bool(self.beyond_noise[row]), bool(self.significant[row]))


def scale(now: Side, then: Side) -> float:
    """What brings the baseline to the same work. Unless the user says otherwise, each run does the same."""
    return now.work / then.work if now.work and then.work else now.runs / then.runs


def compare(now: Side, then: Side, weigh_now: Weigh, weigh_then: Weigh, rows: int = 0) -> Changes:
    """`rows` is how many are compared in all, where these are only some of them."""
    factor = scale(now, then)
    after, before = weigh_now(now.measure), weigh_then(then.measure) * factor
    if not (now.is_sampled and then.is_sampled):
        return Changes(before, None, None)
    counts = now.measure._replace(counts=True), then.measure._replace(counts=True)
    a, b = np.abs(weigh_now(counts[0])), np.abs(weigh_then(counts[1]))
    all_a, all_b = max(now.aggregator.whole(counts[0]).base, 1), max(then.aggregator.whole(counts[1]).base, 1)
    level = ALPHA / max(rows, int(np.count_nonzero(a + b)), 1)
    # A weight of n samples has a relative error of 1/√n.
    moved = _normal(after - before, after**2 / np.maximum(a, 1) + before**2 / np.maximum(b, 1)) < level
    shares = after / (now.whole.base or 1), before / factor / (then.whole.base or 1)
    errors = [
        (s * (1 - s)) ** 2 * (1 / np.maximum(n, 1) + 1 / np.maximum(all - n, 1))
        for s, n, all in zip(shares, (a, b), (all_a, all_b), strict=True)
    ]
    shifted = _normal(shares[0] - shares[1], errors[0] + errors[1]) < level
    if now.runs + then.runs > 2 and moved.any():
        runs = _runs(now, weigh_now) * now.runs, _runs(then, weigh_then) * then.runs * factor
        moved &= _student(*runs) < ALPHA / moved.sum()
    return Changes(before, moved, moved if now.work and then.work else moved & shifted)


def compare_wholes(now: Side, then: Side) -> Change:
    def weigh(side: Side) -> Weigh:
        return lambda measure: np.array([(whole := side.aggregator.whole(measure)).total - whole.idle])

    return compare(now, then, weigh(now), weigh(then))[0]


def _runs(side: Side, weigh: Weigh) -> Floats:
    data = side.profile.data
    runs = range(len(data.runs) - 1) if isinstance(data, Samples) and data.runs else [None]
    return np.array([weigh(side.measure._replace(run=run)) for run in runs])


def _normal(difference: Floats, variance: Floats) -> Floats:
    """Two-sided p-values."""
    z = np.abs(difference) / np.sqrt(np.maximum(variance, 1e-300))
    return np.array([math.erfc(each / math.sqrt(2)) for each in z.tolist()])


def _student(after: Floats, before: Floats) -> Floats:
    """Two-sided p-values of Student's test on runs, with their pooled spread."""
    freedom = len(after) + len(before) - 2
    variance = sum(((side - side.mean(0)) ** 2).sum(0) for side in (after, before)) / freedom
    # A few runs can agree by luck, so no row is taken to vary less, for its size, than all rows do together.
    # That knowledge is worth two more degrees of freedom.
    size = (after.mean(0) ** 2 + before.mean(0) ** 2) / 2
    variance, freedom = np.maximum(variance, size * np.sum(variance) / size.sum()), freedom + 2
    error = np.sqrt(variance * (1 / len(after) + 1 / len(before)))
    angle = np.arctan2(np.abs(after.mean(0) - before.mean(0)), error * math.sqrt(freedom))
    odd, term, series = freedom % 2, np.ones_like(angle), np.ones_like(angle)
    for k in range(1 + odd, freedom - 2, 2):
        term = term * k / (k + 1) * np.cos(angle) ** 2
        series += term
    inside = 2 / math.pi * (angle + np.sin(angle) * np.cos(angle) * series) if odd else np.sin(angle) * series
    outside: Floats = 1 - inside
    return outside
