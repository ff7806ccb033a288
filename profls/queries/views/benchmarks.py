"""Compares runs of Go's benchmarks for each iteration. They run for a fixed time, so a faster one just does more."""

import re
from collections.abc import Sequence
from statistics import fmean, geometric_mean
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Measure
from profls.analysis.stack_aggregator import StackAggregator
from profls.analysis.stages import unfiltered
from profls.facts.stored import RunFacts
from profls.model import Bools, Floats, Profile

_RUNS_A_BENCHMARK = "testing.(*B).runN"
_RUNS_A_TEST = "testing.tRunner"


class BenchmarkName(NamedTuple):
    package: str
    name: str

    @property
    def function(self) -> str:
        return self.name.partition("/")[0]


def runs_benchmarks(profile: Profile) -> bool:
    return any(function.name == _RUNS_A_BENCHMARK for function in profile.functions)


def common_benchmarks(runs: Sequence[RunFacts]) -> list[BenchmarkName]:
    names = [{BenchmarkName(each.package, each.name) for each in run.benchmarks} for run in runs]
    return sorted(set.intersection(*names))


def nanoseconds_per_iteration(run: RunFacts, names: Sequence[BenchmarkName]) -> float:
    """The geometric mean over the benchmarks, as benchstat takes it, in CPU time where that is known."""
    printed = [
        fmean(each.nanoseconds_per_iteration for each in run.benchmarks if (each.package, each.name) == name)
        for name in names
    ]
    # Go prints time on the clock, which a busy computer stretches.
    cores_used = run.cpu_seconds / run.elapsed_seconds if run.cpu_seconds and run.elapsed_seconds else 1
    return geometric_mean(printed) * cores_used


def scales_of_baseline_stacks(
    current: Profile, current_runs: Sequence[RunFacts], baseline: Profile, baseline_runs: Sequence[RunFacts]
) -> Floats:
    """For each stack of the baseline, what brings it to as many iterations of its benchmark as a current run did.

    The iterations that Go prints leave out its trial rounds, so they are worked out from the time that each one took.
    """
    names = common_benchmarks([*current_runs, *baseline_runs])
    after = _StackTimes(current, len(current_runs))
    before = _StackTimes(baseline, len(baseline_runs))
    scales = np.ones(len(before.by_stack))
    in_a_benchmark = np.zeros(len(scales), np.bool_)
    for function in dict.fromkeys(name.function for name in names):
        own = [name for name in names if name.function == function]
        cost_after = fmean(nanoseconds_per_iteration(run, own) for run in current_runs)
        cost_before = fmean(nanoseconds_per_iteration(run, own) for run in baseline_runs)
        function_or_closure = rf"\.{re.escape(function)}(\.|-|$)"
        stacks_before = before.stacks_with(function_or_closure)
        iterations_after = after.by_stack[after.stacks_with(function_or_closure)].sum() / cost_after
        iterations_before = before.by_stack[stacks_before].sum() / cost_before
        if iterations_after and iterations_before:
            scales[stacks_before] = iterations_after / iterations_before
            in_a_benchmark |= stacks_before

    # The rest, such as collecting garbage, follows the benchmarks as a whole. But a test does the same work each time.
    if in_a_benchmark.any():
        overall = np.average(scales[in_a_benchmark], weights=before.by_stack[in_a_benchmark])
    else:
        cost_after = fmean(nanoseconds_per_iteration(run, names) for run in current_runs)
        cost_before = fmean(nanoseconds_per_iteration(run, names) for run in baseline_runs)
        overall = (after.by_stack.sum() / cost_after) / ((before.by_stack.sum() or 1) / cost_before)
    scales[~in_a_benchmark & ~before.stacks_with(f"^{re.escape(_RUNS_A_TEST)}$")] = overall
    return scales


class _StackTimes:
    def __init__(self, profile: Profile, runs: int) -> None:
        aggregator = unfiltered(profile)
        assert isinstance(aggregator, StackAggregator)
        self._profile = profile
        self._stacks = aggregator.stacks
        self.by_stack = aggregator.stack_weights(Measure(profile.default_metric)) / runs
        """In an average run."""

    def stacks_with(self, pattern: str) -> Bools:
        search = re.compile(pattern).search
        is_match = np.array([search(function.name) is not None for function in self._profile.functions], np.bool_)
        return self._stacks.having(self._stacks.find(is_match[self._profile.frames.function]))
