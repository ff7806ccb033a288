"""Compares runs of Go's benchmarks for each iteration. They run for a fixed time, so a faster one just does more."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath
from statistics import fmean, geometric_mean
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Measure
from profls.analysis.stack_aggregator import StackAggregator
from profls.analysis.stages import StackScales, unfiltered
from profls.facts.stored import Benchmark, RunFacts
from profls.model import Bools, Floats, Metric, Profile

_RUNS_A_BENCHMARK = "testing.(*B).runN"
_RUNS_A_TEST = "testing.tRunner"
_LEAST_PART_OF_AN_EVEN_SHARE = 0.2
"""Sub-benchmarks run for about as long as each other. A closure with far less time is none of them."""


class BenchmarkName(NamedTuple):
    package: str
    name: str

    @property
    def function(self) -> str:
        return self.name.partition("/")[0]


def runs_benchmarks(profile: Profile) -> bool:
    return any(function.name == _RUNS_A_BENCHMARK for function in profile.functions)


def is_cargo_bench(run: RunFacts) -> bool:
    """Rust's harnesses also run for a fixed time, but their iterations are not among the facts."""
    words = list(takewhile(lambda word: word != "--", run.command))
    return any(PurePath(word).name == "cargo" for word in words) and "bench" in words


def common_benchmarks(runs: Sequence[RunFacts]) -> list[BenchmarkName]:
    names = [{BenchmarkName(each.package, each.name) for each in run.benchmarks} for run in runs]
    return sorted(set.intersection(*names))


def follows_the_clock(profile: Profile, metric: Metric) -> bool:
    """Go's ns/op says nothing of bytes, nor of one kind of wait."""
    return profile.metric().unit != "bytes" and metric.kind != "waited"


def have_equal_iterations(runs: Sequence[RunFacts]) -> bool:
    """As with -benchtime=100x. Such runs did the same work, so they need no scaling."""
    counts = {tuple((each.package, each.name, each.iterations) for each in run.benchmarks) for run in runs}
    return len(counts) == 1 and all(counts)


class IterationCosts:
    """What an iteration took, of each benchmark that all the runs have."""

    def __init__(self, runs: Sequence[RunFacts]) -> None:
        self.names = common_benchmarks(runs)
        # Go prints time on the clock, which a busy computer stretches.
        self.in_cpu_time = {name for name in self.names if all(_has_cpu_time(run, name) for run in runs)}

    def by_run(self, runs: Sequence[RunFacts], names: Sequence[BenchmarkName]) -> Floats:
        """In nanoseconds. Of several benchmarks it is the geometric mean, as benchstat takes it."""
        return np.array([geometric_mean(self._nanoseconds(run, name) for name in names) for run in runs])

    def _nanoseconds(self, run: RunFacts, name: BenchmarkName) -> float:
        if name not in self.in_cpu_time:
            return fmean(each.nanoseconds_per_iteration for each in _results(run, name))
        return fmean(each.nanoseconds_per_iteration * (each.cores_used or 1) for each in _results(run, name))


def _results(run: RunFacts, name: BenchmarkName) -> list[Benchmark]:
    return [each for each in run.benchmarks if (each.package, each.name) == name]


def _has_cpu_time(run: RunFacts, name: BenchmarkName) -> bool:
    return all(each.cores_used for each in _results(run, name))


class BenchmarkSide:
    def __init__(self, profile: Profile, runs: Sequence[RunFacts], costs: IterationCosts) -> None:
        aggregator = unfiltered(profile)
        assert isinstance(aggregator, StackAggregator)
        self._profile = profile
        self._runs = runs
        self._costs = costs
        self._stacks = aggregator.stacks
        self.by_stack = aggregator.stack_weights(Measure(profile.default_metric)) / len(runs)
        """In an average run."""

    def cost(self, names: Sequence[BenchmarkName]) -> float:
        return float(self._costs.by_run(self._runs, names).mean())

    def stacks_with(self, pattern: str) -> Bools:
        search = re.compile(pattern).search
        is_match = np.array([search(function.name) is not None for function in self._profile.functions], np.bool_)
        return self._stacks.having(self._stacks.find(is_match[self._profile.frames.function]))

    def stacks_by_sub_benchmark(self, function: str) -> dict[BenchmarkName, Bools]:
        """Empty unless each has a closure of its own. Go numbers closures in the order in which they then run."""
        printed = dict.fromkeys(BenchmarkName(each.package, each.name) for each in self._runs[0].benchmarks)
        names = [name for name in printed if name.function == function]
        closure = rf"\.{re.escape(function)}\.func"
        found = [re.search(rf"{closure}(\d+)$", each.name) for each in self._profile.functions]
        numbers = sorted({int(each[1]) for each in found if each})
        has_subs = all(name.name != function for name in names)
        if not has_subs or len(numbers) != len(names) or len({name.package for name in names}) > 1:
            return {}
        stacks = [self.stacks_with(f"{closure}{number}$") for number in numbers]
        times = [self.by_stack[each].sum() for each in stacks]
        is_nested = (np.sum(stacks, axis=0) > 1).any()
        if is_nested or min(times) < _LEAST_PART_OF_AN_EVEN_SHARE * fmean(times):
            return {}
        return dict(zip(names, stacks, strict=True))


class _Part(NamedTuple):
    """Some benchmarks whose stacks cannot be told apart."""

    names: list[BenchmarkName]
    stacks_after: Bools
    stacks_before: Bools


def scales_of_baseline_stacks(after: BenchmarkSide, before: BenchmarkSide, names: list[BenchmarkName]) -> StackScales:
    """For each stack of the baseline, what brings it to as many iterations of its benchmark as a current run did.

    The iterations that Go prints leave out its trial rounds, so they are worked out from the time that each one took.
    """
    count = len(before.by_stack)
    scales = StackScales(likeliest=np.ones(count), least=np.ones(count), most=np.ones(count))
    in_a_benchmark = np.zeros(count, np.bool_)

    def scale(part: _Part) -> None:
        time_after = after.by_stack[part.stacks_after].sum()
        time_before = before.by_stack[part.stacks_before].sum()
        if not time_after or not time_before:
            return
        time_ratio = time_after / time_before
        speed_ups = [before.cost([name]) / after.cost([name]) for name in part.names]
        scales.likeliest[part.stacks_before] = time_ratio * before.cost(part.names) / after.cost(part.names)
        scales.least[part.stacks_before] = time_ratio * min(speed_ups)
        scales.most[part.stacks_before] = time_ratio * max(speed_ups)
        in_a_benchmark[part.stacks_before] = True

    for function in dict.fromkeys(name.function for name in names):
        for part in _parts_of(function, after, before, names):
            scale(part)
    if not in_a_benchmark.any():
        scale(_Part(names, _outside_tests(after), _outside_tests(before)))

    # The rest, such as collecting garbage, follows the benchmarks as a whole. But a test does the same work each time.
    rest = _outside_tests(before) & ~in_a_benchmark
    if in_a_benchmark.any():
        for factors in (scales.likeliest, scales.least, scales.most):
            factors[rest] = np.average(factors[in_a_benchmark], weights=before.by_stack[in_a_benchmark])
    return scales


def _parts_of(function: str, after: BenchmarkSide, before: BenchmarkSide, names: list[BenchmarkName]) -> list[_Part]:
    own = [name for name in names if name.function == function]
    closures_after = after.stacks_by_sub_benchmark(function)
    closures_before = before.stacks_by_sub_benchmark(function)
    if closures_after and closures_before:
        return [_Part([name], closures_after[name], closures_before[name]) for name in own]
    function_or_closure = rf"\.{re.escape(function)}(\.|-|$)"
    return [_Part(own, after.stacks_with(function_or_closure), before.stacks_with(function_or_closure))]


def _outside_tests(side: BenchmarkSide) -> Bools:
    return ~side.stacks_with(f"^{re.escape(_RUNS_A_TEST)}$")
