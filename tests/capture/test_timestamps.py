"""What `record` keeps of when its samples were taken."""

import sys

import pytest

from profls.capture.hooks.python.sample_log import LoggedTrack
from profls.capture.job import Job
from profls.capture.pprof_writer import SourceFrame
from profls.capture.python import garbage, sampled
from profls.capture.python.tracks import SampledTrack, Tick
from profls.capture.recorders.go.waits import WaitJudge
from profls.capture.recorders.go.wall import wall_profile
from profls.capture.recorders.java import events, saving
from profls.capture.recorders.java.events import FlightRecording, JavaCall, ListedEvent, ListedStack
from tests.support.capturing import profiles, profls
from tests.support.commands import ask, run
from tests.support.programs import write

NEW_YEAR = 1_767_225_600 * 10**9
MILLISECOND = 10**6
WORK = (SourceFrame("work", "app.py", 3),)


def weights(profile, spans, *flags):
    return {each["name"]: each["weights"] for each in ask("timeline", profile, "--buckets", spans, *flags)["threads"]}


def track(process, *starts):
    found = SampledTrack(LoggedTrack(process, "1", "MainThread", is_main=True), epoch=NEW_YEAR / 1e9)
    for start in starts:
        found.add(WORK, 0.01, start)
    return found


def test_a_python_program_is_recorded_in_the_order_of_time(tmp_path):
    program = "from time import sleep\ndef first(): sleep(0.3)\ndef second(): sleep(0.3)\nfirst()\nsecond()\n"
    write(tmp_path, {"app.py": program})
    done = profls(tmp_path, "record", "--mode", "wall", "--profiler", "inside", sys.executable, "app.py")
    assert done.returncode == 0, done.stderr
    [profile] = profiles(tmp_path)
    first, second = (weights(profile, 200, "--focus", f"^{name}$")["MainThread"] for name in ("first", "second"))
    spans_of_first, spans_of_second = ([span for span, weight in enumerate(each) if weight] for each in (first, second))
    assert spans_of_first[-1] <= spans_of_second[0]


def test_the_main_threads_of_two_processes_stay_apart(tmp_path):
    profile = sampled.profile_of(Job(tmp_path, print, "cpu"), [track(7, 5, 5.01), track(8, 6)])
    assert weights(profile, 2, "--metric", "samples") == {"MainThread (7)": [2, 0], "MainThread (8)": [0, 1]}
    assert ask("top", profile, "--thread", "MainThread")["total"] == 30 * MILLISECOND


def test_tasks_get_no_times_beside_threads_that_have_none(tmp_path):
    of_py_spy = SampledTrack(LoggedTrack(7, "2", "MainThread", is_main=True))
    of_py_spy.add(WORK, 0.01)
    profile = sampled.profile_of(Job(tmp_path, print, "wall"), [of_py_spy, track(7, 5)])
    assert ask("top", profile)["total"] == 20 * MILLISECOND
    assert run("timeline", profile).status == 2


def test_garbage_collection_is_put_where_it_ran():
    only = track(7, 5, 5.01, 5.02, 5.03)
    garbage.add_to_tracks([only], {garbage.Trigger(7, "work", 3): [Tick(5.011, 0.019)]})
    starts = {stay.stack[-1].name: [tick.start for tick in stay.ticks] for stay in only.stays}
    assert starts == {"<GC>": [5.01, 5.02], "work": [5, 5.03]}


def test_a_range_has_its_part_of_a_long_wait_in_java(tmp_path):
    listed = [
        ListedEvent("jdk.ThreadSleep", NEW_YEAR, 1000 * MILLISECOND, 1, "main", 1),
        ListedEvent(events.EXECUTION, NEW_YEAR + 900 * MILLISECOND, 0, 2, "worker", 1),
    ]
    stacks = [ListedStack(), ListedStack(calls=(JavaCall("nap", "App", 1),))]
    profile = saving.save(Job(tmp_path, print, "wall"), [FlightRecording(events=listed, stacks=stacks)])
    assert ask("top", profile, "--time", "0.3:0.5")["total"] == 200 * MILLISECOND
    assert weights(profile, 2) == {"main": [500 * MILLISECOND] * 2, "worker": [0, 10 * MILLISECOND]}


@pytest.mark.parametrize("goroutines", [1, 50])
def test_go_counts_its_goroutines_through_time(tmp_path, goroutines):
    sample = f"sample\t{10 * MILLISECOND}\t2\t8"
    busy = f"{sample}\t0\t{goroutines}"
    lines = [f"start\t{NEW_YEAR}", "stack\tmain.work\ta.go\t1", busy, busy, sample, sample, sample, busy, busy]
    write(tmp_path, {"a.wall": "".join(f"{line}\n" for line in lines)})
    (tmp_path / "src").mkdir()
    profile = wall_profile(Job(tmp_path, print, "wall"), [tmp_path / "a.wall"], WaitJudge(tmp_path, []))
    assert weights(profile, 3, "--metric", "samples") == {"(all)": [2 * goroutines, 0, 2 * goroutines]}
    assert "│██   ██│" in run("timeline", profile, "--buckets", 7).out
