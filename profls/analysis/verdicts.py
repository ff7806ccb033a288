"""Decides whether a weight became less or more, stayed the same, or cannot be told. docs/compare.md gives the method.

Every verdict that profls shows comes from `judge`. It looks at one row at a time, so a function gets the same verdict
in every table, lens and hover.
"""

import math
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from profls.analysis.noise import student_quantile
from profls.model import Floats, Ints

Verdict: TypeAlias = Literal["unknown", "same", "less", "more"]
VERDICTS: tuple[Verdict, ...] = ("unknown", "same", "less", "more")
UNKNOWN, SAME, LESS, MORE = range(len(VERDICTS))
"""Indices into VERDICTS, for columns."""

_LEAST_CHANGE = math.log(1.02)
"""The interval must lie wholly beyond this, for less or more."""
_LITTLE = math.log(1.10)
"""The interval must lie wholly within this, for same."""

_DEVIATIONS_FOR_95_PERCENT = 1.96
_DEVIATIONS_OF_SAMPLING_NOISE = 3.5
"""A table has hundreds of rows. Sampling alone moves one of them this far in about one table in ten."""
_SPREAD_OF_SINGLE_RUNS = 0.10
"""With one run a side, runs are assumed to vary by this much."""
_LEAST_SPREAD_OF_THREE_RUNS = 0.04
"""A few runs can agree by luck, so their spread is taken to be at least this, divided by its degrees of freedom."""
_LEAST_FREEDOM = 2
"""With one degree of freedom Student's factor is 12.7, and a second baseline run would hide what one run shows."""
_HALF_A_SAMPLE = 0.5
_ROUNDING = 1e-12
_RANGES_THAT_CHANCE_EXPLAINS = 2


class Evidence(Struct, frozen=True, eq=False):
    """What one side knows of some rows."""

    by_run: Floats
    """One line of weights for each run, all for the same amount of work."""
    samples: Floats | None = None
    """For each row, its samples in all the runs. None if the weights were not sampled."""


class Judgements(Struct, frozen=True, eq=False):
    ratio: Floats
    """Current over baseline. It is not finite where the baseline has no weight."""
    low: Floats
    high: Floats
    """The ratio's 95% interval. It is NaN with one run a side, where it would rest on an assumption."""
    verdicts: Ints


def judge(
    after: Evidence, before: Evidence, *, is_exact: bool = False, resolution: float = 0, is_whole_run: bool = False
) -> Judgements:
    """`resolution` is the least weight that a run can show. It keeps a row without weight from having no ratio."""
    if is_exact:
        return _judge_counts(after.by_run, before.by_run)
    mean_after = after.by_run.mean(axis=0)
    mean_before = before.by_run.mean(axis=0)
    with np.errstate(all="ignore"):  # a weight that is negative or unknown gives NaN, and so no verdict
        ratio = mean_after / mean_before

        # Runs differ by a factor and not by an amount, so everything from here on is a logarithm.
        padding = resolution / 2
        padding_of_mean = padding / min(len(after.by_run), len(before.by_run))
        change = np.log((mean_after + padding_of_mean) / (mean_before + padding_of_mean))
        sampling_error = np.sqrt(_sampling_variance(after) + _sampling_variance(before))
        margin = _margin(np.log(after.by_run + padding), np.log(before.by_run + padding), sampling_error)

        deviations = _DEVIATIONS_FOR_95_PERCENT if is_whole_run else _DEVIATIONS_OF_SAMPLING_NOISE
        is_beyond_sampling = np.abs(change) > _sampling_margin(deviations, sampling_error)
        has_changed = is_beyond_sampling & (np.abs(change) - margin > _LEAST_CHANGE)
        is_little = np.abs(change) + margin < _LITTLE
        verdicts = np.select([has_changed & (change < 0), has_changed, is_little], [LESS, MORE, SAME], UNKNOWN)
        has_repeats = len(after.by_run) > 1 or len(before.by_run) > 1
        factor = np.exp(margin) if has_repeats else np.nan
        return Judgements(ratio, low=ratio / factor, high=ratio * factor, verdicts=verdicts)


def _judge_counts(after: Floats, before: Floats) -> Judgements:
    """A count has no error of measurement. But a program may not do quite the same each time, as its runs then show."""
    mean_after = after.mean(axis=0)
    mean_before = before.mean(axis=0)
    change = mean_after - mean_before
    margin = _RANGES_THAT_CHANCE_EXPLAINS * (np.ptp(after, axis=0) + np.ptp(before, axis=0))
    has_changed = np.abs(change) > margin + _ROUNDING * np.abs(mean_before)
    is_little = np.abs(change) + margin <= math.expm1(_LITTLE) * np.abs(mean_before)
    verdicts = np.select([has_changed & (change < 0), has_changed, is_little], [LESS, MORE, SAME], UNKNOWN)
    with np.errstate(all="ignore"):
        low = np.maximum(mean_after - margin, 0) / mean_before
        high = (mean_after + margin) / mean_before
        return Judgements(mean_after / mean_before, low=low, high=high, verdicts=verdicts)


def _sampling_variance(side: Evidence) -> Floats:
    """A weight that is made of n samples has a relative error of 1/√n."""
    if side.samples is None:
        return np.zeros(side.by_run.shape[1])
    return 1 / np.maximum(side.samples, _HALF_A_SAMPLE)


def _sampling_margin(deviations: float, sampling_error: Floats) -> Floats:
    """Half the width of Wilson's interval for two counts, as a logarithm of their ratio.

    For large counts this is `deviations * sampling_error`, which would be far too wide where one count is near 0.
    """
    margin: Floats = 2 * np.arcsinh(deviations * sampling_error / 2)
    return margin


def _margin(after: Floats, before: Floats, sampling_error: Floats) -> Floats:
    """Half the width of the 95% interval: by the spread of the runs, but no less than is known beforehand."""
    freedom = len(after) + len(before) - 2
    error_of_unit_spread = math.sqrt(1 / len(after) + 1 / len(before))
    from_sampling = _sampling_margin(_DEVIATIONS_FOR_95_PERCENT, sampling_error)
    if freedom == 0:
        assumed: Floats = np.hypot(
            from_sampling, _DEVIATIONS_FOR_95_PERCENT * _SPREAD_OF_SINGLE_RUNS * error_of_unit_spread
        )
        return assumed
    squares = ((after - after.mean(axis=0)) ** 2).sum(axis=0) + ((before - before.mean(axis=0)) ** 2).sum(axis=0)
    spread = np.sqrt(squares / freedom)
    factor = student_quantile(max(freedom, _LEAST_FREEDOM)) * error_of_unit_spread
    least = np.hypot(from_sampling, factor * _LEAST_SPREAD_OF_THREE_RUNS / freedom)
    margin: Floats = np.maximum(factor * spread, least)
    return margin
