"""The one function that says less, more, same or unknown. The simulations are the evidence for docs/compare.md."""

from collections import Counter

import numpy as np
import pytest

from profls.analysis.noise import student_quantile
from profls.analysis.verdicts import VERDICTS, Evidence, judge

TRIALS = 2000


def verdict(after, before, sampled=False, **options):
    def side(runs):
        by_run = np.array(runs, np.float64)[:, None]
        return Evidence(by_run, by_run.sum(axis=0) if sampled else None)

    return VERDICTS[judge(side(after), side(before), resolution=1, **options).verdicts.item()]


def simulated(ratio, runs, spread, samples=200):
    """The share of each verdict, for runs that vary by `spread` besides sampling."""
    random = np.random.default_rng(1)

    def side(mean):
        by_run = random.poisson(mean * random.lognormal(0, spread, (runs, TRIALS))).astype(np.float64)
        return Evidence(by_run, by_run.sum(axis=0))

    found = judge(side(samples * ratio), side(samples), resolution=1, is_whole_run=True).verdicts
    return Counter({name: np.mean(found == number) for number, name in enumerate(VERDICTS)})


@pytest.mark.parametrize(("runs", "spread"), [(1, 0.05), (3, 0.02), (3, 0.1), (3, 0.3), (10, 0.3)])
def test_without_a_change_at_most_one_in_twenty_is_called_one(runs, spread):
    found = simulated(1, runs, spread)
    assert found["less"] + found["more"] <= 0.05


@pytest.mark.parametrize(("runs", "spread"), [(1, 0.05), (3, 0.02), (3, 0.1), (10, 0.3)])
@pytest.mark.parametrize(("ratio", "right", "wrong"), [(2, "more", "less"), (0.5, "less", "more")])
def test_a_twofold_change_is_found_and_never_denied(runs, spread, ratio, right, wrong):
    found = simulated(ratio, runs, spread, samples=400)
    assert found[right] >= 0.95
    assert found[wrong] == found["same"] == 0


def test_same_needs_evidence():
    assert verdict([5000], [5000], sampled=True) == "unknown"
    assert verdict([10, 10, 10], [10, 10, 10], sampled=True) == "unknown"
    assert verdict([800, 1000, 1200], [1200, 1000, 800]) == "unknown"
    assert verdict([1000, 1010, 990], [1005, 995, 1000], sampled=True) == "same"


@pytest.mark.parametrize("before", [[324], [324, 301], [324, 301, 350], [324, 260, 350, 390, 310]])
def test_more_baseline_runs_do_not_hide_a_large_change(before):
    assert verdict([5], before, sampled=True) == "less"
    assert verdict([0], before, sampled=True) == "less"
    assert verdict([1000], before, sampled=True) == "more"


def test_a_count_needs_no_test_unless_its_runs_differ():
    assert verdict([1001], [1000], is_exact=True) == "more"
    assert verdict([1000], [1000], is_exact=True) == "same"
    assert verdict([1], [0], is_exact=True) == "more"
    assert verdict([9900, 9902], [10_000, 10_001], is_exact=True) == "less"
    assert verdict([10_001, 10_004], [10_000, 10_003], is_exact=True) == "same"
    assert verdict([900, 1300], [1000, 1100], is_exact=True) == "unknown"


def test_an_unknown_or_negative_weight_has_no_verdict():
    assert verdict([100], [np.nan]) == verdict([100], [np.nan], is_exact=True) == verdict([-100], [300]) == "unknown"


@pytest.mark.parametrize(("freedom", "t"), [(2, 4.303), (3, 3.182), (4, 2.776), (9, 2.262), (120, 1.980)])
def test_students_quantile_against_its_table(freedom, t):
    assert student_quantile(freedom) == pytest.approx(t, abs=1e-3)


@pytest.mark.parametrize("runs", [1, 3, 10])
def test_a_function_that_vanishes_or_appears_has_changed_unless_it_had_few_samples(runs):
    assert verdict([0] * runs, [30] * runs, sampled=True) == "less"
    assert verdict([30] * runs, [0] * runs, sampled=True) == "more"
    assert verdict([0] * runs, [1] * runs, sampled=True) == "unknown"
