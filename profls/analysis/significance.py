"""The test behind the JSON key `significant` and `--fail-over`: whether a row took a different share of the run."""

from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Measure
from profls.analysis.noise import normal_test, student_test
from profls.analysis.sides import Side, Sides
from profls.analysis.verdicts import Evidence
from profls.model import Bools, Floats

ALPHA = 0.01
"""The level of each test, for all rows together."""


class Significance(NamedTuple):
    weight_moved: Bools
    significant: Bools
    """And it did not just follow the whole run, which a longer or shorter recording would explain."""


def significance(sides: Sides, after: Evidence, before: Evidence, rows_in_all: int) -> Significance | None:
    """None without sample counts."""
    if sides.baseline is None or after.samples is None or before.samples is None:
        return None
    weight_after = after.by_run.mean(axis=0)
    weight_before = before.by_run.mean(axis=0)
    rows_with_samples = int(np.count_nonzero(after.samples + before.samples))
    level = ALPHA / max(rows_in_all, rows_with_samples, 1)

    # A weight of n samples has a relative error of 1/√n.
    variance = weight_after**2 / np.maximum(after.samples, 1) + weight_before**2 / np.maximum(before.samples, 1)
    weight_moved = normal_test(weight_after - weight_before, variance) < level
    has_repeats = len(after.by_run) > 1 or len(before.by_run) > 1
    if has_repeats and weight_moved.any():
        weight_moved &= student_test(after.by_run, before.by_run) < ALPHA / np.count_nonzero(weight_moved)
    if sides.is_work_known:
        return Significance(weight_moved, significant=weight_moved)

    share_after = weight_after / (sides.current.whole.base or 1)
    share_before = weight_before / sides.scale / (sides.baseline.whole.base or 1)
    share_variance = _variance_of_share(sides.current, share_after, after.samples)
    share_variance += _variance_of_share(sides.baseline, share_before, before.samples)
    share_moved = normal_test(share_after - share_before, share_variance) < level
    return Significance(weight_moved, significant=weight_moved & share_moved)


def _variance_of_share(side: Side, share: Floats, samples: Floats) -> Floats:
    """A share is a row's weight over that plus all other weight, and each of the two has its own sampling error."""
    other_samples = max(side.aggregator.whole(Measure(side.metric.name, counts=True)).base, 1) - samples
    variance: Floats = (share * (1 - share)) ** 2 * (1 / np.maximum(samples, 1) + 1 / np.maximum(other_samples, 1))
    return variance
