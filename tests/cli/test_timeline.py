"""`profls timeline`."""

from pathlib import Path

import pytest

from tests.support.commands import ask, run
from tests.support.programs import write
from tests.support.timelines import allocations, cpuprofile, evented, perf_script

FIXTURES = Path(__file__).parents[2] / "fixtures"
TWO_THREADS = perf_script(("main", "m;a m;a - - - - - - m;b"), ("worker", "- w w w;a w;a w - - -"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"two.perf": TWO_THREADS})
    return tmp_path


def weights(*words):
    found = ask("timeline", *words)
    assert sum(sum(thread["weights"]) for thread in found["threads"]) == pytest.approx(found["total"])
    return {thread["name"]: thread["weights"] for thread in found["threads"]}


def bars(*words):
    result = run("timeline", *words)
    assert result.status == 0, result.err
    return {line.split("│")[0].strip(): line.split("│")[1] for line in result.out.splitlines() if "│" in line}


def test_spans_are_equal_and_the_last_includes_the_last_sample(folder):
    found = ask("timeline", "two.perf", "--buckets", 4, "--metric", "samples")
    assert (found["metric"], found["unit"], found["total"], found["seconds"]) == ("samples", "count", 8, 0.08)
    assert found["threads"] == [{"name": "worker", "weights": [1, 2, 2, 0]}, {"name": "main", "weights": [2, 0, 0, 1]}]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--thread", "main"], {"main": [2, 0, 0, 1]}),
        (["--time", "0.01:0.04"], {"worker": [1, 2, 0, 0], "main": [1, 0, 0, 0]}),
        (["--focus", "^a$"], {"main": [2, 0, 0, 0], "worker": [0, 1, 1, 0]}),
        (["--ignore", "^[wa]$"], {"main": [0, 0, 0, 1]}),
        (["--hide", "^w$"], {"main": [2, 0, 0, 1], "worker": [0, 1, 1, 0]}),
        (["--called-from", "w"], {"worker": [0, 1, 1, 0]}),
        (["--time", "5:6"], {}),
        (["--baseline", "two.perf"], {"worker": [1, 2, 2, 0], "main": [2, 0, 0, 1]}),
    ],
)
def test_filters_leave_the_clock_as_it_is(folder, flags, expected):
    words = ["two.perf", "--metric", "samples", *flags]
    assert weights(*words, "--buckets", 4) == expected
    assert ask("timeline", *words)["total"] == ask("top", *words)["total"]
    assert set(bars(*words)) == set(expected)


def test_each_span_has_what_its_time_range_has(folder):
    by_thread = weights("two.perf", "--buckets", 4, "--metric", "traced")
    for number, time in enumerate(["0:0.02", "0.02:0.04", "0.04:0.06", "0.06:"]):
        in_range = ask("top", "two.perf", "--metric", "traced", "--time", time)["total"]
        assert sum(each[number] for each in by_thread.values()) == in_range


def test_gaps_are_blank_and_a_traced_gap_is_pale(folder):
    assert bars("two.perf", "--buckets", 9) == {"worker": " █████   ", "main": "██      █"}
    assert bars("two.perf", "--buckets", 8, "--metric", "traced")["main"] == "███▄░░░░"
    assert bars("two.perf", "--buckets", 3, "--time", "0.04:0.07") == {"worker": "██ "}


def test_idle_time_is_in_the_total_but_is_not_drawn(folder):
    write(folder, {"a.cpuprofile": cpuprofile("f", "(idle)", "(idle)", "f", "f")})
    [thread] = ask("timeline", "a.cpuprofile", "--buckets", 4)["threads"]
    assert (thread["weights"], thread["idle"]) == ([1e7, 1e7, 1e7, 1e7], [0, 1e7, 1e7, 0])
    assert list(bars("a.cpuprofile", "--buckets", 4).values()) == ["█  █"]


def test_the_files_of_one_run_share_a_clock(folder):
    write(folder, {"CPU.20260101.101010.77.0.001.cpuprofile": cpuprofile("f", *["(idle)"] * 4)})
    write(folder, {"CPU.20260101.101010.77.1.002.cpuprofile": cpuprofile("g", "g", start=1_020_000)})
    found = weights(*sorted(folder.glob("*.cpuprofile")), "--buckets", 4, "--metric", "samples")
    assert list(found.items()) == [("worker 1", [0, 0, 1, 1]), ("main", [1, 1, 1, 2])]


def test_separate_runs_are_laid_over_each_other_and_say_so(folder):
    write(folder, {"a.cpuprofile": cpuprofile("f", "f"), "b.cpuprofile": cpuprofile("f", "f", start=900_000_000)})
    found = ask("timeline", "a.cpuprofile", "b.cpuprofile", "--buckets", 2, "--metric", "samples")
    assert (found["seconds"], found["threads"][0]["weights"]) == (0.01, [2, 2])
    assert "2 runs are laid over each other" in found["notes"][0]


def test_one_moment_is_a_timeline_without_length(folder):
    write(folder, {"one.json": evented(("O", "f", 5), ("C", "f", 9))})
    assert weights("one.json", "--buckets", 2) == {"main": [0, 4e6]}
    assert bars("one.json", "--buckets", 2) == {"main": "█░"}


def test_bytes_have_a_rate_unless_they_are_held(folder):
    write(folder, {"heap.json": allocations((0, 1000), (500, 1000), (1000, 4000), (1500, 2000), kept=True)})
    drawn = run("timeline", "heap.json", "--buckets", 4, "--metric", "bytes").out
    assert "│▂▂█▄│ 8 kB · 4 kB/s".replace(" kB", ".00 kB") in drawn
    assert "A full bar is 8.00 kB/s" in drawn
    held = run("timeline", "heap.json", "--buckets", 4, "--metric", "retained_bytes")
    assert "8.00 kB" in held.out
    assert "B/s" not in held.out


def test_many_threads_are_grouped_in_the_drawing_but_not_in_json(folder):
    threads = [(f"pool-{number}", "w w") for number in range(300)] + [("main", "m m m")]
    write(folder, {"many.perf": perf_script(*threads)})
    assert len(weights("many.perf")) == 301
    names = list(bars("many.perf"))
    assert (len(names), names[0], names[-1]) == (21, "main", "281 more: pool-#")


def test_a_name_cannot_act_on_the_terminal(folder):
    write(folder, {"odd.json": evented(("O", "f", 0), ("C", "f", 9)).replace("main", "\\u001b[2J")})
    assert list(bars("odd.json")) == ["\\x1b[2J"]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_profile_without_times_gets_no_axis(folder, flags):
    write(folder, {"out.folded": "a;b 1\n"})
    for profile in (folder / "out.folded", FIXTURES / "demo" / "wordstats.speedscope.json"):
        status, out, err = run("timeline", profile, *flags)
        assert (status, out) == (2, "")
        assert f"{profile.name} has no timestamps" in err
        assert "profls record" in err


@pytest.mark.parametrize("count", [0, 10**12])
def test_an_impossible_number_of_spans_is_refused(folder, count):
    assert run("timeline", "two.perf", "--json", "--buckets", count).status == 2


@pytest.mark.parametrize(
    ("profile", "flags"),
    [("demo/wordstats.speedscope.json", "--mode wall --profiler inside"), ("go/cpu.pprof", "--mode wall")],
)
def test_the_advice_for_getting_times_is_that_of_the_profiles_language(profile, flags):
    assert run("timeline", FIXTURES / profile).err.endswith(f"record with `profls record {flags} -- COMMAND`\n")


def test_a_range_with_a_baseline_says_what_it_is_compared_with(folder):
    out = run("top", "two.perf", "--baseline", "two.perf", "--time", "0:0.02").out
    assert "the selected part: " in out
    assert "the same seconds of the baseline" in out
