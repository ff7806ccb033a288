"""Before and after: which rows meet, and the test behind `significant` and `--fail-over`."""

import json

import numpy as np
import pytest

from profls.analysis.merge import merge_runs
from profls.analysis.noise import student_test
from profls.formats.common.builder import StackBuilder
from profls.model import SAMPLES
from tests.support.commands import ask, run
from tests.support.programs import APP, folded, write
from tests.support.stacks import tables_of

FUNCTIONS, SIZE = 200, 20_000
SHARES = np.append(0.005, 0.995 * (zipf := 1 / np.arange(1, FUNCTIONS)) / zipf.sum())


def flagged(after, before):
    def side(runs):
        profiles = {}
        for number, counts in enumerate(runs):
            builder = StackBuilder("test")
            frames = [builder.frame(builder.function(f"f{n}")) for n in range(FUNCTIONS)]
            builder.samples(builder.stacks(frames, [1] * FUNCTIONS), {SAMPLES: counts})
            profiles[number] = builder.finish(SAMPLES, [SAMPLES])
        return merge_runs(profiles)

    return {row.group.name for row in tables_of(side(after), side(before)).top() if row.figures.self_change.significant}


def test_two_runs_of_one_program_flag_nothing():
    rng = np.random.default_rng(1)
    assert sum(not flagged([rng.multinomial(SIZE, SHARES)], [rng.multinomial(SIZE, SHARES)]) for _ in range(100)) >= 95


def test_half_a_percent_that_triples_is_found():
    rng, grown = np.random.default_rng(2), np.append(0.015, SHARES[1:] * 0.985 / 0.995)
    assert all(flagged([rng.multinomial(SIZE, grown)], [rng.multinomial(SIZE, SHARES)]) >= {"f0"} for _ in range(20))


def test_several_runs_use_their_spread():
    rng = np.random.default_rng(3)

    def runs(count, factor=1):
        """Each function's cost varies by 15% from run to run, besides sampling."""
        costs = SIZE * SHARES * np.where(np.arange(FUNCTIONS) == 1, factor, 1)
        return [rng.poisson(costs * rng.lognormal(0, 0.15, FUNCTIONS)) for _ in range(count)]

    assert sum(bool(flagged(runs(1), runs(1))) for _ in range(20)) > 15
    assert sum(not flagged(runs(4), runs(4)) for _ in range(50)) >= 45
    assert sum("f1" in flagged(runs(4, factor=3), runs(4)) for _ in range(20)) >= 18


@pytest.mark.parametrize(("runs", "t"), [(2, 2.776), (3, 2.447)])
def test_students_distribution_against_its_table(runs, t):
    """5% points for 4 and 6 degrees of freedom."""
    before = np.linspace(-1, 1, runs)[:, None]
    assert student_test(before + t * before.std(ddof=1) * (2 / runs) ** 0.5, before) == pytest.approx(0.05, abs=1e-4)


@pytest.fixture
def gate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def gate(before, after, *more):
        for name, (hot, cold) in (("before", before), ("after", after)):
            write(tmp_path, {name: f"main;hot {hot}\nmain;cold {cold}\n"})
        return run("top", "after", "--baseline", "before", "--fail-over", 5, *more)

    return gate


def test_the_gate(gate):
    assert gate((1000, 1000), (2000, 1000)).err == "profls: hot grew from 50.0% to 66.7% self\n"
    assert gate((1000, 1000), (2000, 1000)).status == 1
    assert gate((10, 10), (20, 10)).status == 0
    assert gate((100_000, 100_000), (105_000, 100_000)).status == 0


def test_a_faster_program_is_no_regression(gate):
    result = gate((9000, 1000), (1000, 1020))
    assert result.status == 0
    assert result.out.startswith("Against before, the whole run: 10,000 samples → 2,020 samples (-79.8%)")
    assert "how much runs vary is unknown" in result.out
    assert "▲" not in result.out


def test_a_timed_benchmark_is_compared_by_its_work(gate):
    assert gate((9000, 1000), (5000, 5000)).status == 1
    assert gate((9000, 1000), (5000, 5000), "--work", 500, "--baseline-work", 100).status == 0


def test_rows_match_across_roots_and_moved_lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"app.py": APP, "before": folded(500, "/old/app.py")})
    assert "record again" in run("top", "before", "--previous").err
    write(tmp_path, {"app.py": "import os\n" + APP})
    write(tmp_path, {"after": folded(50, "/new/app.py", shift=1)})
    for baseline in (["--baseline", "before"], ["--previous"]):
        rows = ask("top", "after", "--by", "line", "--limit", 2, *baseline)["rows"]
        assert [(row["line"], row["self"], row["baseline_self"]) for row in rows] == [(5, 60, 510), (4, 20, 20)]
    [main] = ask("tree", "after", "--baseline", "before")["rows"]
    assert [(row["total"], row["baseline_total"]) for row in main["children"]] == [(50, 500), (30, 30)]


def v8(*functions):
    """Each is (name, line, column, samples, microseconds a sample)."""
    nodes, samples, deltas = [], [], [0]
    for id, (name, line, column, count, gap) in enumerate(functions, 1):
        frame = {"functionName": name, "url": "/ci/a.js", "lineNumber": line, "columnNumber": column}
        nodes.append({"id": id, "callFrame": frame})
        samples, deltas = samples + [id] * count, deltas + [gap] * count
    return json.dumps({"nodes": nodes, "startTime": 0, "endTime": 1, "samples": samples, "timeDeltas": deltas[:-1]})


@pytest.mark.parametrize(
    "after",
    [
        [("", 2, 4, 1, 1), ("", 11, 4, 900, 1), ("", 21, 4, 100, 1)],
        [("", 10, 4, 900, 1), ("", 30, 9, 100, 1)],
        [("", 14, 8, 900, 1), ("", 27, 2, 100, 1)],
    ],
)
def test_closures_are_not_taken_for_each_other(tmp_path, after):
    write(tmp_path, {"before": v8(("", 10, 4, 900, 1), ("", 20, 4, 100, 1)), "after": v8(*after)})
    hottest = ask("top", tmp_path / "after", "--baseline", tmp_path / "before", "--fail-over", 1, "--metric", "samples")
    assert hottest["rows"][0]["baseline_self"] == (None if after[0][2] == 8 else 900)


def test_a_row_without_a_baseline_comes_last_by_change(tmp_path):
    before = v8(("", 10, 4, 900, 1), ("", 20, 4, 100, 1), ("scan", 30, 4, 400, 1))
    write(tmp_path, {"before": before, "after": v8(("", 15, 8, 900, 1), ("scan", 30, 4, 100, 1))})
    table = ask("top", tmp_path / "after", "--baseline", tmp_path / "before", "--sort=change", "--metric=samples")
    assert (table["rows"][0]["name"], table["rows"][-1]["baseline_self"]) == ("scan", None)


def test_a_longer_wait_is_a_regression_although_its_samples_are_as_many(tmp_path):
    for name, gap in (("before", 1000), ("after", 10_000)):
        write(tmp_path, {name: v8(("wait", 1, 1, 500, gap), ("work", 5, 1, 500, 1000))})
    assert run("top", tmp_path / "after", "--baseline", tmp_path / "before", "--fail-over", 5).status == 1


def test_the_gate_does_not_pass_on_nothing(gate):
    for flags in (["--module", "typo"], ["--by", "line"], ["--focus", "typo"]):
        assert gate((1000, 1000), (3000, 1000), *flags).status == 2


def test_what_was_optimised_away_leads_the_table(gate):
    gate((9000, 1000), (1, 1000))
    assert ask("top", "after", "--baseline", "before", "--limit", 1)["rows"][0]["name"] == "hot"
