"""Weighs rows on both sides, and gathers the evidence on which they are judged."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Measure
from profls.analysis.figures import Changes, Column
from profls.analysis.sides import Role, Side, Sides, Weigh, WorkKnowledge
from profls.analysis.significance import significance
from profls.analysis.verdicts import LESS, MORE, UNKNOWN, VERDICTS, Evidence, Judgements, Verdict, judge
from profls.model import Floats, Ints

_RESOLUTION_WITHOUT_SAMPLES = 0.002
"""As a share of a run. A tracer reports far smaller weights, but they vary too much to be judged."""
_LEAST_PART_SEEN_IN_THE_PROFILE = 0.5


class WholeChange(Struct, frozen=True, kw_only=True):
    """The whole run against its baseline."""

    before: float
    after: float
    """Both are for the same work. They are weights, or nanoseconds for each unit of work if `is_process_time`."""
    is_process_time: bool
    ratio: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    baseline_weight: float
    weight_moved: bool | None
    """By the test behind `significant`."""


class _Weighed(NamedTuple):
    side: Side
    weights: Floats
    """Of all the runs together, scaled to the current side's work."""
    evidence: Evidence


def column(sides: Sides, weigh: Weigh, rows_in_all: int = 0) -> Column:
    """`rows_in_all` is how many rows are compared in all, where these are only some of them."""
    if sides.baseline is None:
        return Column(weigh(Role.CURRENT, sides.current.measure))
    after = _weigh(sides, Role.CURRENT, weigh)
    before = _weigh(sides, Role.BASELINE, weigh)
    tested = significance(sides, after.evidence, before.evidence, rows_in_all)
    verdicts = _judge_rows(sides, after, before).verdicts
    if sides.work is WorkKnowledge.COUNTED:
        verdicts = _holding_at_both_bounds(verdicts, sides, weigh, after, before)
    return Column(after.weights, Changes(before.weights, verdicts, tested.significant if tested else None))


def _holding_at_both_bounds(verdicts: Ints, sides: Sides, weigh: Weigh, after: _Weighed, before: _Weighed) -> Ints:
    """Where the baseline's amount of work is known only within bounds, a verdict must not depend on the choice."""
    for bound in ("least", "most"):
        weights = weigh(Role.BASELINE, Measure(before.side.metric.name, bound=bound)) * sides.scale
        factors = np.divide(weights, before.weights, out=np.ones(len(weights)), where=before.weights != 0)
        evidence = Evidence(before.evidence.by_run * factors, before.evidence.samples)
        at_bound = _judge_rows(sides, after, _Weighed(before.side, weights, evidence)).verdicts
        verdicts = np.where(at_bound == verdicts, verdicts, UNKNOWN)
    return verdicts


def whole_change(sides: Sides, is_filtered: bool) -> WholeChange | None:
    """What a filter leaves is only part of the process, so it is judged as a row is."""
    if sides.baseline is None:
        return None

    def weigh(role: Role, measure: Measure) -> Floats:
        return np.array([sides.by_role[role].aggregator.whole(measure).busy])

    after = _weigh(sides, Role.CURRENT, weigh)
    before = _weigh(sides, Role.BASELINE, weigh)
    tested = significance(sides, after.evidence, before.evidence, rows_in_all=1)
    amount_after = after.weights.item()
    amount_before = before.weights.item()
    time_after = None if is_filtered else sides.current.process_time
    time_before = None if is_filtered else sides.baseline.process_time
    if time_after and time_before:
        by_run_before = time_before.nanoseconds * sides.scale * sides.baseline.runs / sides.current.runs
        judged = judge(Evidence(time_after.nanoseconds[:, None]), Evidence(by_run_before[:, None]))
        amount_after = float(time_after.nanoseconds.mean())
        amount_before = float(by_run_before.mean())
    else:
        judged = _judge_rows(sides, after, before, is_whole_run=not is_filtered)
    return WholeChange(
        before=amount_before,
        after=amount_after,
        is_process_time=time_after is not None,
        ratio=_finite(judged.ratio),
        low=_finite(judged.low),
        high=_finite(judged.high),
        verdict=VERDICTS[judged.verdicts.item()],
        baseline_weight=before.weights.item(),
        weight_moved=tested.weight_moved.item() if tested else None,
    )


def _weigh(sides: Sides, role: Role, weigh: Weigh) -> _Weighed:
    side = sides.by_role[role]
    scale = sides.scale if role is Role.BASELINE else 1
    weights = weigh(role, side.measure) * scale
    by_run = weights[None, :]
    if side.runs > 1:
        # Each run is scaled as if all the runs of its side were like it.
        runs = [weigh(role, Measure(side.metric.name, run=run)) for run in range(side.runs)]
        by_run = np.array(runs) * side.runs * scale
    samples = np.abs(weigh(role, Measure(side.metric.name, counts=True))) if side.is_sampled else None
    return _Weighed(side, weights, Evidence(by_run, samples))


def _judge_rows(sides: Sides, after: _Weighed, before: _Weighed, is_whole_run: bool = False) -> Judgements:
    is_exact = after.side.is_exact and before.side.is_exact
    resolution = max(_resolution(after.side), _resolution(before.side) * sides.scale)
    recorded = judge(
        after.evidence, before.evidence, is_exact=is_exact, resolution=resolution, is_whole_run=is_whole_run
    )
    if sides.work is WorkKnowledge.LACKING:
        unknown = np.full(len(after.weights), np.nan)
        return Judgements(recorded.ratio, unknown, unknown, verdicts=np.full(len(after.weights), UNKNOWN))
    time_after = after.side.process_time
    time_before = before.side.process_time
    if time_after is None or time_before is None:
        return recorded

    # On a busy computer a sampler's clock runs on while the program waits for a core. Calibrating takes that out.
    calibrated = judge(
        Evidence(after.evidence.by_run * time_after.calibration[:, None], after.evidence.samples),
        Evidence(before.evidence.by_run * time_before.calibration[:, None], before.evidence.samples),
        resolution=resolution * float(time_after.calibration.mean()),
    )
    # But it spreads a wait in one function over all the others. So a change must show in the recorded weights too.
    with np.errstate(all="ignore"):
        part_seen = np.log(recorded.ratio) / np.log(calibrated.ratio)
    has_appeared_or_gone = (after.weights == 0) | (before.weights == 0)
    is_agreed = recorded.verdicts == calibrated.verdicts
    is_seen = is_agreed | has_appeared_or_gone | (part_seen >= _LEAST_PART_SEEN_IN_THE_PROFILE)
    verdicts = np.where(~is_seen & np.isin(calibrated.verdicts, [LESS, MORE]), UNKNOWN, calibrated.verdicts)
    return Judgements(calibrated.ratio, calibrated.low, calibrated.high, verdicts)


def _resolution(side: Side) -> float:
    """The least weight that one run can show, scaled as `_weigh` scales a run."""
    if not side.is_sampled:
        return _RESOLUTION_WITHOUT_SAMPLES * side.whole.base
    samples = side.aggregator.whole(Measure(side.metric.name, counts=True)).base
    return side.whole.base / max(samples, 1) * side.runs


def _finite(column: Floats) -> float | None:
    value: float = column.item()
    return value if math.isfinite(value) else None
