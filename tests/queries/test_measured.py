"""Comparisons that go by the facts of their runs: the process's own time, and the work that it did."""

import pytest

from profls.capture.pprof_writer import PprofWriter, SourceFrame
from profls.facts.stored import Benchmark, path_of_facts
from profls.formats.common.metrics import DELAY
from profls.model import BYTES
from tests.support.commands import ask, run
from tests.support.recorded import EDITED, Runs, timed


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Runs(tmp_path.resolve())


def add_three(runs, hot, stretch=1):
    for jitter in (0.99, 1, 1.01):
        cpu = (hot + 500) / 100 * jitter
        profile = timed(hot, stretch=stretch * jitter)
        runs.add(profile, "json", cpu_seconds=cpu, elapsed_seconds=cpu * stretch, series=f"{hot} {stretch}")


def compared(*flags):
    table = ask("top", "--previous", *flags)
    return table, {row["name"]: row["verdict"] for row in table["rows"]}


def test_a_busy_computer_is_no_regression(runs):
    add_three(runs, hot=1000)
    runs.edit(EDITED)
    add_three(runs, hot=1000, stretch=2.5)
    table, verdicts = compared("--fail-slower", 1)
    assert table["whole"]["verdict"] == "same"
    assert table["whole"]["low"] < 1 < table["whole"]["high"]
    assert verdicts == {"main": "same", "hot": "same", "steady": "same"}
    assert any("Elapsed time went from 15 s to 37.5 s" in note for note in table["notes"])


def test_a_gain_shows_although_the_computer_became_busy(runs):
    add_three(runs, hot=1000)
    runs.edit(EDITED)
    add_three(runs, hot=250, stretch=2.5)
    table, verdicts = compared("--sort", "change")
    assert (table["whole"]["verdict"], table["whole"]["ratio"]) == ("less", pytest.approx(0.5))
    assert (verdicts["hot"], verdicts["steady"]) == ("less", "same")
    assert table["rows"][0]["name"] == "hot"
    assert "▲" not in run("top", "--previous").out


def add_benchmarks(runs, **nanoseconds):
    """Each benchmark runs for 1,000 samples, however fast it is."""
    profile = "".join(f"testing.(*B).runN;shop.{name};shop.in{name} 1000\n" for name in nanoseconds)
    results = [
        Benchmark(package="shop", name=name, iterations=10**9 // each, nanoseconds_per_iteration=each)
        for name, each in nanoseconds.items()
    ]
    return runs.add(profile, benchmarks=tuple(results), cpu_seconds=2, elapsed_seconds=2)


def test_each_benchmark_is_compared_for_as_many_iterations(runs):
    before = add_benchmarks(runs, BenchmarkSum=4000, BenchmarkSort=900)
    after = add_benchmarks(runs, BenchmarkSum=1000, BenchmarkSort=900)
    table = ask("top", after, "--baseline", before)
    assert (table["whole"]["verdict"], table["whole"]["ratio"]) == ("less", pytest.approx(0.5))
    rows = {row["name"]: (row["baseline_self"], row["verdict"]) for row in table["rows"]}
    assert rows["shop.inBenchmarkSum"] == (pytest.approx(4000), "less")
    assert rows["shop.inBenchmarkSort"] == (pytest.approx(1000), "unknown")


def add_sub_benchmarks(runs, closures, **nanoseconds):
    stacks = [
        f"testing.(*B).runN;shop.BenchmarkAll.func{number};shop.{name} 1000\n"
        for number, name in zip(closures, nanoseconds, strict=True)
    ]
    results = [
        Benchmark(package="shop", name=f"BenchmarkAll/{name}", iterations=1, nanoseconds_per_iteration=each)
        for name, each in nanoseconds.items()
    ]
    return runs.add("".join(stacks), benchmarks=tuple(results))


@pytest.mark.parametrize(
    ("closures", "sort_after", "verdicts"),
    [([1, 2], 900, ("less", "unknown")), ([1, 1], 900, ("unknown", "unknown")), ([1, 1], 300, ("less", "less"))],
    ids=["a closure each", "one closure", "one closure, and both are faster"],
)
def test_a_sub_benchmark_lends_no_arrow_to_another(runs, closures, sort_after, verdicts):
    before = add_sub_benchmarks(runs, closures, sum=8000, sort=900)
    after = add_sub_benchmarks(runs, closures, sum=1000, sort=sort_after)
    rows = {row["name"]: row["verdict"] for row in ask("top", after, "--baseline", before)["rows"]}
    assert (rows["shop.sum"], rows["shop.sort"]) == verdicts


def test_a_benchmark_is_judged_by_its_own_cpu_time_and_not_by_that_of_the_tests(runs):
    def add(nanoseconds, cores_used, elapsed):
        result = Benchmark(
            package="shop",
            name="BenchmarkSum",
            iterations=1,
            nanoseconds_per_iteration=nanoseconds,
            cores_used=cores_used,
        )
        profile = "testing.(*B).runN;shop.BenchmarkSum 1000\n"
        return runs.add(profile, benchmarks=(result,), cpu_seconds=1, elapsed_seconds=elapsed)

    before = add(100, cores_used=1, elapsed=1)
    after = add(400, cores_used=0.5, elapsed=30)
    assert ask("top", after, "--baseline", before)["whole"]["ratio"] == pytest.approx(2)


@pytest.mark.parametrize("metric", [BYTES, DELAY])
@pytest.mark.parametrize(("iterations", "verdict"), [(100, "more"), (200, "unknown")])
def test_bytes_and_waits_of_a_benchmark_are_not_judged_by_its_speed(runs, metric, iterations, verdict):
    def add_three(weight, iterations, nanoseconds):
        result = Benchmark(package="a", name="BenchmarkA", iterations=iterations, nanoseconds_per_iteration=nanoseconds)
        for jitter in (0, 1, 2):
            writer = PprofWriter([metric])
            writer.add((SourceFrame("testing.(*B).runN"), SourceFrame("a.BenchmarkA")), {metric: weight + jitter})
            staged = writer.write(runs.root / "staged")
            runs.add(staged.read_bytes(), "pprof", benchmarks=(result,), series=str(weight))
            staged.unlink()

    add_three(10**9, iterations=100, nanoseconds=4000)
    runs.edit(EDITED)
    add_three(2 * 10**9, iterations=iterations, nanoseconds=1000)
    assert compared()[0]["whole"]["verdict"] == verdict


@pytest.mark.parametrize(("command", "verdict"), [("cargo bench", "unknown"), ("cargo run -- bench", "more")])
def test_cargos_benchmarks_are_not_judged_by_how_long_they_ran(runs, command, verdict):
    before, after = (
        runs.add(timed(hot), "json", command=tuple(command.split()), cpu_seconds=hot, elapsed_seconds=hot)
        for hot in (1000, 4000)
    )
    assert ask("top", after, "--baseline", before)["whole"]["verdict"] == verdict


def test_a_benchmark_without_its_iterations_gets_no_verdict(runs):
    before = add_benchmarks(runs, BenchmarkSum=4000)
    after = add_benchmarks(runs, BenchmarkSum=1000)
    path_of_facts(before).unlink()
    table = ask("top", after, "--baseline", before)
    assert {table["whole"]["verdict"], *(row["verdict"] for row in table["rows"])} == {"unknown"}
    assert run("top", after, "--baseline", before, "--fail-slower", 5).status == 2
    assert ask("top", after, "--baseline", before, "--work", 4, "--baseline-work", 1)["whole"]["verdict"] == "less"


def test_a_filtered_comparison_is_not_called_the_whole_run_and_says_why_its_ratio_differs(runs):
    add_three(runs, hot=1000)
    runs.edit(EDITED)
    add_three(runs, hot=1000, stretch=2.5)
    table, _verdicts = compared("--focus", "hot")
    assert table["summary"].startswith("selected part: 30 s → 75 s (+0.0% in CPU time, ")
