"""`go run` in each mode, and `go test` in those that need profls's hook."""

import signal
import subprocess

import pytest

from profls.facts.stored import read_facts
from tests.support.capturing import at_terminal, interrupted, names, profiles, profls, rows
from tests.support.commands import ask
from tests.support.programs import write

WORK = """package main

import (
	"os"
	"sync"
	"time"
)

var signal, trace int // The hook's imports must not clash with these.
var dropped []byte
var kept [][]byte

func spin(length time.Duration) (sum int) {
	for end := time.Now().Add(length); time.Now().Before(end); {
		for i := 0; i < 1000000; i++ { sum = (sum*31 + i) % 1000003 } // spins
	}
	return sum
}

func allocate() {
	kept = make([][]byte, 4000)
	for i := range kept {
		dropped = make([]byte, 1024) // drops
		kept[i] = make([]byte, 256) // keeps
	}
}

func wait() {
	jobs := make(chan int)
	for i := 0; i < 20; i++ {
		go func() { <-jobs }() // idles
	}
	var lock sync.Mutex
	var group sync.WaitGroup
	lock.Lock()
	for i := 0; i < 2; i++ {
		group.Add(1)
		go func() {
			lock.Lock() // locks
			lock.Unlock()
			group.Done()
		}()
	}
	time.Sleep(500 * time.Millisecond) // sleeps
	lock.Unlock() // unlocks
	group.Wait()
	reader, writer, _ := os.Pipe()
	time.AfterFunc(400*time.Millisecond, func() { writer.Close() })
	reader.Read(make([]byte, 1)) // reads
	close(jobs)
}
"""
MAIN = """package main

import (
	"context"
	"fmt"
	"io"
	"os"
	signals "os/signal"
	"path/filepath"
	"time"
)

var version string

func main() {
	switch os.Args[1] {
	case "wait":
		wait()
	case "allocate":
		allocate()
	case "echo":
		io.Copy(os.Stdout, os.Stdin)
		fmt.Println(filepath.Base(os.Args[0]), os.Args[2:], version)
		spin(300 * time.Millisecond)
	case "exit":
		spin(300 * time.Millisecond)
		os.Exit(3)
	case "panic":
		spin(300 * time.Millisecond)
		panic("on line 30")
	case "hang":
		allocate()
		spin(300 * time.Millisecond)
		fmt.Println("ready")
		time.Sleep(time.Minute)
	case "shut down":
		interruption, stop := signals.NotifyContext(context.Background(), os.Interrupt)
		time.Sleep(time.Second)
		fmt.Println("ready")
		<-interruption.Done()
		stop()
		spin(300 * time.Millisecond)
		fmt.Println("cleaned up")
	}
}
"""
TESTS = """package main

import "testing"

func TestWait(t *testing.T)     { t.Run("inner", func(*testing.T) { wait() }) }
func TestAllocate(t *testing.T) { allocate() }
"""
SECOND = 10**9


@pytest.fixture
def project(tmp_path):
    files = {"go.mod": "module shop\ngo 1.16\n", "main.go": MAIN, "work.go": WORK, "work_test.go": TESTS}
    write(tmp_path, {**files, "untested/a.go": "package untested\n"})
    return tmp_path


def marked_lines(profile, metric):
    """The self weight of each line of work.go that ends in a comment, by that comment, the heaviest first."""
    marks = {number: line.partition("// ")[2] for number, line in enumerate(WORK.splitlines(), 1)}
    table = ask("top", profile, "--by", "line", "--metric", metric, "--limit", 0)["rows"]
    assert not any("profls" in row["name"] for row in table)
    own = [row for row in table if row["self"] and row["file"].endswith("work.go")]
    return {marks[row["line"]]: row["self"] for row in own if marks[row["line"]]}


@pytest.mark.parametrize(
    ("folder", "words", "printed"),
    [
        (".", ["run", "."], "shop [-v a b] "),
        (".", ["run", "-ldflags", "-X main.version=7", "main.go", "work.go"], "main [-v a b] 7"),
        ("untested", ["-C", "..", "run", "shop"], "shop [-v a b] "),
    ],
)
def test_a_program_runs_as_it_would_without_profls(project, folder, words, printed):
    done = profls(project / folder, "record", "go", *words, "echo", "-v", "a b", stdin="typed\n")
    assert (done.returncode, done.stdout) == (0, f"typed\n{printed}\n"), done.stderr
    [profile] = profiles(project / folder)
    # On a busy machine, many samples land in the runtime's code for preemption.
    hottest = rows(profile, "top", "--by", "line", "--hide", "asyncPreempt")[0]
    assert (hottest["name"], WORK.splitlines()[hottest["line"] - 1][-8:]) == ("main.spin", "// spins")
    assert read_facts(profile).elapsed_seconds >= 0.3
    assert read_facts(profile).cpu_seconds < 0.5
    assert not any("StopCPUProfile" in note for note in read_facts(profile).notes)
    assert (project / "main.go").read_text() == MAIN


@pytest.mark.parametrize(("ending", "printed"), [("exit", "exit status 3"), ("panic", "main.go:30 ")])
def test_an_exit_and_a_panic_keep_the_profile(project, ending, printed):
    done = profls(project, "record", "go", "run", ".", ending)
    assert (done.returncode, printed in done.stderr) == (1, True), done.stderr
    assert "main.spin" in names(*profiles(project))


@pytest.mark.parametrize(
    ("stop", "mode", "function"),
    [(at_terminal, "cpu", "main.spin"), (interrupted, "wall", "main.spin"), (interrupted, "memory", "main.allocate")],
)
def test_ctrl_c_keeps_the_profile(project, stop, mode, function):
    done = stop(project, "record", "--mode", mode, "go", "run", ".", "hang")
    assert f"exit status {128 + signal.SIGINT}" in done.stderr
    assert function in names(*profiles(project))


def test_a_program_that_handles_ctrl_c_may_shut_down(project):
    done = interrupted(project, "record", "go", "run", ".", "shut down")
    assert done.stdout == "cleaned up\n", done.stderr
    assert "main.spin" in names(*profiles(project))


@pytest.mark.parametrize("command", ["run . wait", "test ./... -run Wait"])
def test_wall_mode_charges_each_wait_to_its_line(project, command):
    done = profls(project, "record", "--mode", "wall", "go", *command.split())
    assert done.returncode == 0, done.stderr
    [profile] = profiles(project)
    table = ask("top", profile)
    wall = marked_lines(profile, "wall")
    assert (table["metric"], next(iter(wall))) == ("wall", "locks")
    assert wall["locks"] == pytest.approx(2 * wall["sleeps"], rel=0.3)
    assert min(wall["sleeps"], wall["reads"]) > 0.2 * SECOND
    assert sum(wall.values()) > 0.8 * table["total"]
    assert next(iter(marked_lines(profile, "parked"))) == "idles"
    assert list(marked_lines(profile, "delay")) == ["locks"]
    assert next(iter(marked_lines(profile, "mutex_delay"))) == "unlocks"


@pytest.mark.parametrize("command", ["run . allocate", "test -run Allocate"])
def test_memory_mode_charges_allocated_and_retained_bytes_to_their_lines(project, command):
    done = profls(project, "record", "--mode", "memory", "go", *command.split())
    assert done.returncode == 0, done.stderr
    [profile] = profiles(project)
    assert ask("top", profile)["metric"] == "bytes"
    assert marked_lines(profile, "bytes") == pytest.approx({"drops": 4000 * 1024, "keeps": 4000 * 256}, rel=0.35)
    retained = marked_lines(profile, "retained_bytes")
    assert retained["keeps"] == pytest.approx(4000 * 256, rel=0.35)
    assert retained.get("drops", 0) < 10_000


def test_trimmed_paths_name_the_users_files_and_not_their_overlaid_copies(project):
    assert profls(project, "record", "go", "run", "-trimpath", ".", "echo").returncode == 0
    assert set(read_facts(*profiles(project)).sources) == {"main.go", "work.go"}


def test_a_program_that_stops_the_cpu_profiler_gets_a_note(project):
    source = 'package main\nimport "runtime/pprof"\nfunc main() { spin(3e8); pprof.StopCPUProfile(); spin(1e8) }\n'
    write(project, {"main.go": source})
    assert profls(project, "record", "go", "run", ".").returncode == 0
    assert any("StopCPUProfile" in note for note in read_facts(*profiles(project)).notes)


def test_a_flag_that_would_break_the_hook_is_refused(project):
    done = profls(project, "record", "go", "run", "-cover", ".", "echo")
    assert (done.returncode, done.stdout, "leave -cover out" in done.stderr) == (2, "", True)


def test_the_block_and_the_mutex_profile_of_one_run_are_shown_together(project):
    command = ["go", "test", "-run=Wait", "-blockprofile=block.out", "-mutexprofile=mutex.out"]
    subprocess.run(command, cwd=project, check=True)
    block, mutex = (ask("top", project / name, "--metric", "delay")["total"] for name in ("block.out", "mutex.out"))
    totals = [ask("top", "--root", project, "--metric", metric)["total"] for metric in ("delay", "mutex_delay")]
    assert totals == [block, mutex]
