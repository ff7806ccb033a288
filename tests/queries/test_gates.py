"""`--fail-slower`, `--sort change`, and the verdicts in JSON."""

import marshal

import pytest

from tests.support.commands import ask, run
from tests.support.programs import write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def stacks(**weights):
    return "".join(f"main;{name} {weight}\n" for name, weight in weights.items())


def verdicts(*words):
    return {row["name"]: row["verdict"] for row in ask(*words)["rows"]}


def test_a_program_that_is_slower_throughout_fails_although_no_share_grew(folder):
    write(folder, {"old": stacks(a=300, b=100), "new": stacks(a=1050, b=350)})
    compared = ["top", "new", "--baseline", "old"]
    assert run(*compared, "--fail-over", 2).status == 0
    failed = run(*compared, "--fail-slower", 10)
    assert (failed.status, "+250.0%" in failed.err) == (1, True)
    assert run(*compared, "--fail-slower", 300).status == 0
    assert run("top", "old", "--baseline", "new", "--fail-slower", 0).status == 0
    assert verdicts(*compared) == {"a": "more", "b": "more", "main": "more"}
    assert ask(*compared)["whole"] == {"ratio": 3.5, "low": None, "high": None, "verdict": "more"}


def test_what_cannot_be_told_does_not_fail_and_says_how_to_tell(folder):
    write(folder, {"old": stacks(a=100), "new": stacks(a=120)})
    result = run("top", "new", "--baseline", "old", "--fail-slower", 5)
    assert result.status == 0
    assert "too few runs to tell" in result.out and "--repeat" in result.out
    assert "≈" not in result.out


def test_the_gate_does_not_pass_on_nothing(folder):
    write(folder, {"old": stacks(a=100), "new": stacks(a=900)})
    assert run("top", "new", "--fail-slower", 5).status == 2
    assert run("top", "new", "--sort", "change").status == 2
    assert run("top", "new", "--baseline", "old", "--focus", "typo", "--fail-slower", 5).status == 2


def test_sorting_by_change_puts_the_changed_work_before_its_callers_and_the_heavy_rest(folder):
    write(folder, {"old": stacks(heavy=5000, gone=900, grown=200), "new": stacks(heavy=5100, grown=600)})
    assert list(verdicts("top", "new", "--baseline", "old", "--sort", "change"))[:2] == ["gone", "grown"]


def test_instructions_are_exact(folder):
    for name, count in (("old", 1_000_000), ("new", 1_030_000)):
        write(folder, {name: f"# callgrind format\nevents: Ir\nfl=a.c\nfn=grown\n3 {count}\nfn=kept\n9 1000\n"})
    assert verdicts("top", "new", "--baseline", "old") == {"grown": "more", "kept": "same"}
    assert run("top", "new", "--baseline", "old", "--fail-slower", 2).status == 1
    assert run("top", "new", "--baseline", "old", "--fail-slower", 4).status == 0


def pstats(calls, seconds):
    return marshal.dumps({("app.py", 1, "work"): (calls, calls, seconds, seconds, {})})


def test_a_tracers_calls_are_exact_and_its_times_are_judged_by_their_runs(folder):
    write(folder, {f"old/{n}": pstats(100, seconds) for n, seconds in enumerate([1.0, 1.02, 0.98])})
    write(folder, {f"new/{n}": pstats(101, seconds) for n, seconds in enumerate([1.21, 1.2, 1.19])})
    write(folder, {f"wild/{n}": pstats(100, seconds) for n, seconds in enumerate([0.7, 1.2, 1.7])})
    assert verdicts("top", "new", "--baseline", "old") == {"work": "more"}
    assert verdicts("top", "wild", "--baseline", "old") == {"work": "unknown"}
    assert verdicts("top", "new/0", "--baseline", "old/0", "--metric", "calls") == {"work": "more"}
    assert verdicts("top", "wild", "--baseline", "old/0", "--metric", "calls") == {"work": "same"}
