"""The statistical tests. Each takes one column a row, and gives two-sided p-values."""

import math
from functools import cache

import numpy as np

from profls.model import Floats

_LEAST_VARIANCE = 1e-300
_FREEDOM_FROM_POOLING = 2
_ONE_IN_TWENTY = 0.05
_LARGEST_QUANTILE = 13.0
_HALVINGS = 20


def normal_test(difference: Floats, variance: Floats) -> Floats:
    deviations = np.abs(difference) / np.sqrt(np.maximum(variance, _LEAST_VARIANCE))
    return np.array([math.erfc(each / math.sqrt(2)) for each in deviations.tolist()])


def student_test(after: Floats, before: Floats) -> Floats:
    """Student's test with pooled spread. `after` and `before` have one line for each run."""
    mean_after = after.mean(axis=0)
    mean_before = before.mean(axis=0)
    freedom = len(after) + len(before) - 2
    squares = ((after - mean_after) ** 2).sum(axis=0) + ((before - mean_before) ** 2).sum(axis=0)
    variance = squares / freedom

    # A few runs can agree by luck, so no row is taken to vary less, for its size, than all rows do together.
    # That knowledge is worth two more degrees of freedom.
    size = (mean_after**2 + mean_before**2) / 2
    variance = np.maximum(variance, size * variance.sum() / size.sum())
    freedom += _FREEDOM_FROM_POOLING

    error = np.sqrt(variance * (1 / len(after) + 1 / len(before)))
    return _student_tails(np.abs(mean_after - mean_before), error, freedom)


def _student_tails(difference: Floats, error: Floats, freedom: int) -> Floats:
    """The chance of a t beyond difference / error. For a whole number of degrees of freedom it is a finite series."""
    angle = np.arctan2(difference, error * math.sqrt(freedom))
    is_odd = freedom % 2 == 1
    term = np.ones_like(angle)
    series = np.ones_like(angle)
    for step in range(2 if is_odd else 1, freedom - 2, 2):
        term = term * step / (step + 1) * np.cos(angle) ** 2
        series += term
    inside: Floats = np.sin(angle) * series
    if is_odd:
        inside = 2 / math.pi * (angle + np.cos(angle) * inside)
    return 1 - inside


@cache
def student_quantile(freedom: int) -> float:
    """The t that is passed by chance one time in twenty, found by halving."""
    low = 0.0
    high = _LARGEST_QUANTILE
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if _student_tails(np.array([middle]), np.ones(1), freedom).item() > _ONE_IN_TWENTY:
            low = middle
        else:
            high = middle
    return high
