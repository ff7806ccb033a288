import json

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from tests.support.figures import FIXTURES, callers, figures, read, total

SOURCE = [  # text, first line of its definition, percent
    ("class Shop:", 1, 0),
    ("    def work(self):", 2, 0),
    ("        a()", 2, 40),
    ("        b()", 2, 20),
    ("def main():", 5, 0),
    ("    [Shop().work() for _ in x]", 5, 30),
    ("main()", 0, 10),
]
MAIN = ["<module>:7", "main:6", "main.<locals>.<listcomp>:6"]
STACKS = [([*MAIN, "Shop.work:3"], 0.3), (["<module>:7", "Shop.work:3"], 0.1), (MAIN, 0.5), (MAIN[:1], 0.1)]


def row(line, text, percent):
    kinds = {
        "n_cpu_percent_python": percent / 2,
        "n_cpu_percent_c": percent / 4,
        "n_sys_percent": percent / 4,
    }
    return {"lineno": line, "line": text, "n_malloc_mb": percent / 10, **kinds}


def report(stacks=STACKS, has_starts=True, **more):
    lines = [
        row(line, text + "\n", percent) | ({"start_function_line": start} if has_starts else {})
        for line, (text, start, percent) in enumerate(SOURCE, 1)
    ]
    files = {"/my app/a.py": {"lines": lines, "functions": [row(2, "Shop.work", 60), row(5, "main", 30)]}}
    stacks = [([f"/my app/a.py {frame};" for frame in stack], {"cpu_samples": w}) for stack, w in stacks]
    return json.dumps({"elapsed_time_sec": 100e-9, "files": files, "stacks": stacks, **more})


def test_self_from_rows_and_callers_from_stacks(tmp_path):
    profile = read(tmp_path, report())
    assert figures(profile) == {
        "<module>": (10, 100),
        "main": (30, 75),
        "main.<locals>.<listcomp>": (0, 45),
        "Shop.work": (60, 60),
    }
    assert callers(profile, "Shop.work") == {"main.<locals>.<listcomp>": 45, "<module>": 15}
    assert figures(profile, by="line")["/my app/a.py", 4] == (20, 20)  # no stack ends there
    assert [metric.name for metric in profile.metrics] == ["time"]
    assert not profile.warnings


@pytest.mark.parametrize("has_starts", [True, False])
def test_without_stacks(tmp_path, has_starts):
    profile = read(tmp_path, report([], has_starts, memory=True))
    assert figures(profile) == {"Shop.work": (60, 60), "main": (30, 30), "<module>": (10, 10)}
    assert {f.name: f.line for f in profile.functions} == {"Shop.work": 2, "main": 5, "<module>": 0}
    assert total(profile, "bytes") == 10 * 2**20
    with pytest.raises(ProflsError, match="who calls whom"):
        callers(profile, "main")


def test_a_metric_without_stacks_is_warned_of(tmp_path):
    profile = read(tmp_path, report(memory=True))
    assert total(profile, "bytes") == 10 * 2**20
    assert "bytes but no stack" in profile.warnings[0]


@pytest.mark.parametrize("text", [report()[:-40], report(elapsed_time_sec="1"), report([(["main"], 1)])], ids=range(3))
def test_refusals(tmp_path, text):
    with pytest.raises(ProflsError, match="valid scalene"):
        read(tmp_path, text)


def test_recording():
    path = FIXTURES / "scalene/primes.json.gz"
    profile = read_profile(path)
    assert sniff(path) == "scalene"
    assert total(profile) == pytest.approx(2.11934948e9)
    assert figures(profile)["<module>"][1] == pytest.approx(total(profile))
    assert list(callers(profile, "Sieve.is_prime")) == ["count.<locals>.<listcomp>"]
    assert figures(profile, "bytes")["main"][0] == pytest.approx(64 << 20, rel=1e-3)
    assert profile.span.end - profile.span.start == pytest.approx(2.119, abs=1e-3)
    assert not profile.warnings
