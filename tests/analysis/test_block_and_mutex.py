"""Go's block and mutex profiles both call their metric `delay`, but mean different things by it."""

import pytest

from tests.support.commands import ask, run
from tests.support.proto import message

SECOND = 10**9
A_DATE = 1_700_000_000 * SECOND


@pytest.fixture
def profile(tmp_path):
    def write(name, leaf, delay, seconds=0):
        strings = ("", "contentions", "count", "delay", "nanoseconds", leaf)
        content = message(
            (1, (message((1, 1), (2, 2)), message((1, 3), (2, 4)))),
            (2, message((1, [1]), (2, [1, delay]))),
            (4, message((1, 1), (4, message((1, 1), (2, 7))))),
            (5, message((1, 1), (2, 5))),
            (6, strings),
            (9, A_DATE + int(seconds * SECOND)),
        )
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


def totals(*arguments):
    return [ask("top", *arguments, "--metric", metric)["total"] for metric in ("delay", "mutex_delay")]


def test_the_two_of_one_run_are_two_metrics(profile):
    mutex = profile("mutex", "sync.(*Mutex).Unlock", 30)
    block = profile("block", "sync.(*Mutex).Lock", 500, seconds=0.01)
    assert totals(mutex, block) == [500, 30]
    assert ask("top", mutex, block)["total"] == 500


def test_a_mutex_profile_alone_keeps_its_name(profile):
    table = ask("top", profile("mutex", "sync.(*Mutex).Unlock", 30))
    assert (table["metric"], table["total"]) == ("delay", 30)


def test_runs_are_added_metric_by_metric(profile):
    files = [
        profile(f"{leaf}{seconds}", f"sync.(*Mutex).{leaf}", delay, seconds)
        for leaf, delay in (("Lock", 500), ("Unlock", 30))
        for seconds in (0, 60)
    ]
    assert totals(*files) == [1000, 60]


def test_the_two_of_different_runs_are_neither_added_nor_compared(profile):
    mutex = profile("mutex", "sync.(*Mutex).Unlock", 30)
    block = profile("block", "sync.(*Mutex).Lock", 500, seconds=60)
    metrics = {each["name"]: each["total"] for each in ask("info", block, mutex)["metrics"]}
    assert (metrics["delay"], metrics["mutex_delay"]) == (500, 30)
    for arguments in ([block, "--baseline", mutex], [mutex, "--baseline", block]):
        done = run("top", *arguments)
        assert (done.status, "delay (nanoseconds)" in done.err) == (2, True)


def test_a_mutex_profile_is_compared_with_the_mutex_profile_of_a_run_that_has_both(profile):
    both = [profile("block", "sync.(*Mutex).Lock", 500), profile("mutex", "sync.(*Mutex).Unlock", 30)]
    later = profile("later", "sync.(*Mutex).Unlock", 40, seconds=60)
    table = ask("top", later, "--baseline", both[0], "--baseline", both[1])
    assert {row["name"]: row["baseline_self"] for row in table["rows"]} == {"sync.(*Mutex).Unlock": 30}
