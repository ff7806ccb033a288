"""What the facts of their runs add to a comparison of two recordings: the process's own time, and the work done."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Measure
from profls.analysis.sides import ProcessTime, Role, WorkKnowledge
from profls.analysis.stages import StackScales, unfiltered
from profls.facts.stored import RunFacts
from profls.model import SAMPLES, Floats, Metric, Profile, Samples
from profls.queries.replies import BeforeAndAfter, ProcessClock
from profls.queries.selection import Work
from profls.workspace.recording import Recording

_NANOSECONDS_IN_A_SECOND = 1e9


class Measured(Struct, frozen=True, eq=False, kw_only=True, weakref=True):
    work: WorkKnowledge
    clock: ProcessClock | None = None
    """What `times` are. It is None if there are none."""
    times: dict[Role, ProcessTime] = {}
    baseline_stack_scales: StackScales | None = None
    elapsed: BeforeAndAfter | None = None
    by_benchmark: dict[str, BeforeAndAfter] = {}
    commands_differ: bool = False


def measure(recordings: dict[Role, Recording], metrics: dict[Role, Metric], work: Work) -> Measured:
    from profls.queries.views import benchmarks  # slow to import, and only a comparison needs it

    current = recordings[Role.CURRENT]
    baseline = recordings[Role.BASELINE]
    facts = {role: recording.recorded_facts for role, recording in recordings.items()}
    every_run = [*facts[Role.CURRENT], *facts[Role.BASELINE]]
    has_facts = all(facts.values())

    knowledge = WorkKnowledge.GIVEN if work.current else WorkKnowledge.ASSUMED
    if not work.current and (benchmarks.runs_benchmarks(current.profile) or any(run.benchmarks for run in every_run)):
        has_stacks = isinstance(current.profile.data, Samples) and isinstance(baseline.profile.data, Samples)
        if not benchmarks.follows_the_clock(current.profile, metrics[Role.CURRENT]):
            is_same_work = has_facts and benchmarks.have_equal_iterations(every_run)
            return Measured(work=WorkKnowledge.ASSUMED if is_same_work else WorkKnowledge.LACKING)
        if has_facts and has_stacks and benchmarks.common_benchmarks(every_run):
            return _of_benchmarks(recordings, facts)
        return Measured(work=WorkKnowledge.LACKING)
    if not work.current and any(run.pid or benchmarks.is_cargo_bench(run) for run in every_run):
        return Measured(work=WorkKnowledge.LACKING)
    if not has_facts:
        return Measured(work=knowledge)

    commands_differ = any(run.command != every_run[0].command for run in every_run)
    is_time = all(_is_time_spent(recordings[role].profile, metrics[role]) for role in recordings)
    if not is_time or not all(run.elapsed_seconds for run in every_run):
        return Measured(work=knowledge, commands_differ=commands_differ)
    is_wall = current.mode == "wall"
    clock: ProcessClock = "cpu" if not is_wall and all(run.cpu_seconds for run in every_run) else "elapsed"
    times = {}
    for role, runs in facts.items():
        nanoseconds = _nanoseconds([run.cpu_seconds if clock == "cpu" else run.elapsed_seconds for run in runs])
        # Waits that overlap add up to more than the elapsed time, and are right as they are.
        weights = nanoseconds if is_wall else _weight_of_runs(recordings[role], metrics[role])
        times[role] = ProcessTime(nanoseconds, calibration=nanoseconds / weights)
    elapsed = {role: float(_nanoseconds([run.elapsed_seconds for run in runs]).mean()) for role, runs in facts.items()}
    return Measured(
        work=knowledge,
        clock=clock,
        times=times,
        elapsed=BeforeAndAfter(before=elapsed[Role.BASELINE], after=elapsed[Role.CURRENT]),
        commands_differ=commands_differ,
    )


def _of_benchmarks(recordings: dict[Role, Recording], facts: dict[Role, list[RunFacts]]) -> Measured:
    from profls.queries.views import benchmarks

    every_run = [*facts[Role.CURRENT], *facts[Role.BASELINE]]
    costs = benchmarks.IterationCosts(every_run)
    times = {}
    for role, runs in facts.items():
        nanoseconds = costs.by_run(runs, costs.names)
        # The stacks' scales compare the two sides. All that is left is how the runs of one side differ.
        weights = _weight_of_runs(recordings[role], recordings[role].profile.metric())
        times[role] = ProcessTime(
            nanoseconds, calibration=(nanoseconds / nanoseconds.mean()) / (weights / weights.mean())
        )

    def mean_of(role: Role, name: benchmarks.BenchmarkName) -> float:
        return float(costs.by_run(facts[role], [name]).mean())

    return Measured(
        work=WorkKnowledge.COUNTED,
        clock="cpu" if costs.in_cpu_time else "elapsed",
        times=times,
        baseline_stack_scales=benchmarks.scales_of_baseline_stacks(
            benchmarks.BenchmarkSide(recordings[Role.CURRENT].profile, facts[Role.CURRENT], costs),
            benchmarks.BenchmarkSide(recordings[Role.BASELINE].profile, facts[Role.BASELINE], costs),
            costs.names,
        ),
        by_benchmark={
            name.name: BeforeAndAfter(before=mean_of(Role.BASELINE, name), after=mean_of(Role.CURRENT, name))
            for name in costs.names
        },
    )


def _is_time_spent(profile: Profile, metric: Metric) -> bool:
    if metric == SAMPLES:  # the samples are of time if the profile's other metric is
        metric = profile.metric()
    return metric.unit == "nanoseconds" and metric.kind == "spent"


def _nanoseconds(seconds: Sequence[float | None]) -> Floats:
    return np.array(seconds, np.float64) * _NANOSECONDS_IN_A_SECOND


def _weight_of_runs(recording: Recording, metric: Metric) -> Floats:
    """Whatever the filters are. It is never 0."""
    aggregator = unfiltered(recording.profile)
    runs: Sequence[int | None] = range(len(recording.runs)) if len(recording.runs) > 1 else [None]
    return np.array([aggregator.whole(Measure(metric.name, run=run)).busy or 1 for run in runs])
