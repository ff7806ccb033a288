"""What counts in Go's wall mode, from samples as hooks/profile.go writes them."""

import pytest

from profls.capture.job import Job
from profls.capture.processes import ProcessTimes
from profls.capture.recorders.go.waits import WaitJudge
from profls.capture.recorders.go.wall import wall_profile
from tests.support.commands import ask

LIBRARY = ("runtime", "sync", "time", "testing", "syscall", "os", "net/http", "internal/poll")
JOIN = "runtime.main main.main sync.(*WaitGroup).Wait runtime.gopark"
IDLE_WORKER = "main.work runtime.chanrecv2 runtime.gopark"
SLEEPER = "main.nap time.Sleep runtime.gopark"


def record(folder, stacks, samples, busy_processors=0.1):
    """Each sample lasts 10 ns, and says how many goroutines had each stack."""
    for package in LIBRARY:
        (folder / "src" / package).mkdir(parents=True)
    lines = [["stack", *(f"{name}\ta.go\t1" for name in reversed(stack.split()))] for stack in stacks]
    for counts in samples:
        lines.append(["sample\t10\t2\t8", *(f"{number}\t{count}" for number, count in enumerate(counts) if count)])
    (folder / "a.wall").write_text("".join("\t".join(line) + "\n" for line in lines) + "sample\t1", newline="\n")
    job = Job(folder, print, "wall")
    job.times = ProcessTimes(elapsed_seconds=1, cpu_seconds=busy_processors)
    return wall_profile(job, [folder / "a.wall"], WaitJudge(folder, [])), job.notes


def self_weights(profile, metric):
    return {row["name"]: row["self"] for row in ask("top", profile, "--metric", metric)["rows"] if row["self"]}


@pytest.mark.parametrize(
    ("stack", "metric", "charged"),
    [
        (SLEEPER, "wall", "main.nap"),
        ("main.work os.(*File).Read syscall.Syscall", "wall", "main.work"),
        ("main.work sync.(*Mutex).Lock runtime.gopark", "wall", "main.work"),
        ("main.work net/http.Get runtime.selectgo runtime.gopark", "wall", "main.work"),
        ("main.work time.Now runtime.asyncPreempt runtime.asyncPreempt2", "wall", "time.Now"),
        ("runtime.main main.main runtime.chanrecv1 runtime.gopark", "wall", "main.main"),
        ("net/http.serverHandler.ServeHTTP a.b/c.Get runtime.selectgo runtime.gopark", "wall", "a.b/c.Get"),
        (IDLE_WORKER, "parked", "main.work"),
        ("testing.tRunner a.TestA testing.(*T).Run runtime.chanrecv1 runtime.gopark", "parked", "a.TestA"),
        ("runtime.main main.main net/http.Serve internal/poll.(*FD).Accept runtime.gopark", "parked", "main.main"),
        ("net/http.(*conn).serve internal/poll.(*FD).Read runtime.gopark", "parked", "runtime.gopark"),
    ],
)
def test_a_stack_counts_in_one_metric(tmp_path, stack, metric, charged):
    profile, _notes = record(tmp_path, [stack], [[3]])
    found = {each: self_weights(profile, each) for each in ("wall", "parked")}
    assert found == {"wall": {}, "parked": {}, metric: {charged: 30}}


def test_a_wait_for_other_goroutines_counts_only_while_none_of_them_does(tmp_path):
    profile, _notes = record(tmp_path, [JOIN, IDLE_WORKER, SLEEPER], [[1, 0, 2], [1, 1, 1], [1, 2, 0]])
    assert self_weights(profile, "wall") == {"main.nap": 30, "main.main": 10}
    assert self_weights(profile, "parked") == {"main.work": 30, "main.main": 20}


@pytest.mark.parametrize(("busy_processors", "is_doubted"), [(1, False), (1.5, True)])
def test_samples_without_a_spare_processor_are_doubted(tmp_path, busy_processors, is_doubted):
    _profile, notes = record(tmp_path, [SLEEPER], [[1]], busy_processors)
    assert any("short waits may look longer" in note for note in notes) == is_doubted
