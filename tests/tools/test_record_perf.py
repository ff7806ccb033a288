import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from profls.facts.stored import read_facts
from profls.system.running import running_process
from tests.support.capturing import PROFLS, at_terminal, interrupted, names, profiles, profls, rows
from tests.support.commands import ask
from tests.support.programs import write

PROGRAM = """#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
volatile long sum;
__attribute__((noinline)) void leaf(void) { for (long i = 0; i < 1000000; i++) sum += i; }
__attribute__((noinline)) void in_parent(void) { while (clock() < CLOCKS_PER_SEC / 3) leaf(); }
__attribute__((noinline)) void in_child(void) { while (clock() < CLOCKS_PER_SEC / 4) leaf(); }
int main(int count, char **words) {
    if (!fork()) { in_child(); return 0; }
    in_parent();
    wait(0);
    puts("ready");
    fflush(stdout);
    if (count > 1) sleep(60);
    return 3;
}
"""
C_BUILD = ["gcc", "-O1", "-g", "-pthread", "-o", "server", "server.c"]
C_SERVER = """#include <pthread.h>
#include <stdio.h>

volatile long sum;
__attribute__((noinline)) void leaf(void) { for (long i = 0; i < 1000000; i++) sum += i; }
void *spin(void *unused) { for (;;) leaf(); }
int main(void) { pthread_t thread; pthread_create(&thread, 0, spin, 0); puts("ready"); fflush(stdout); getchar(); }
"""
GO_BUILD = ["go", "build", "-o", "server", "server.go"]
GO_SERVER = """package main

import "fmt"

var sum int

func leaf() { // Go inlines this.
	for i := 0; i < 1000000; i++ { sum = (sum*31 + i) % 1000003 }
}

func spin() { for { leaf() } }

func main() { go spin(); fmt.Println("ready"); fmt.Scanln() }
"""


@pytest.fixture
def project(tmp_path):
    write(tmp_path, {"shop.c": PROGRAM})
    subprocess.run(["gcc", "-O1", "-g", "-o", "shop", "shop.c"], cwd=tmp_path, check=True)
    return tmp_path


def test_lines_and_true_callers_outlive_the_binary(project):
    done = profls(project, "record", "./shop")
    assert (done.returncode, done.stdout) == (3, "ready\n"), done.stderr
    (project / "shop").unlink()
    [profile] = profiles(project)
    assert sorted(names(profile, "callers", "leaf")) == ["in_child", "in_parent"]
    hottest = rows(profile, "top", "--by", "line")[0]
    assert (os.path.realpath(hottest["file"]), hottest["line"]) == (os.path.realpath(project / "shop.c"), 6)


@pytest.mark.parametrize("stop", [at_terminal, interrupted])
def test_ctrl_c_keeps_the_profile(project, stop):
    assert stop(project, "record", "./shop", "wait").returncode == 130
    [profile] = profiles(project)
    assert ".failed." in profile.name
    assert "leaf" in names(profile)


def test_the_times_are_the_programs_own_and_its_timer_does_not_show(project):
    assert profls(project, "record", "./shop").returncode == 3
    [profile] = profiles(project)
    facts = read_facts(profile)
    assert facts.cpu_seconds == pytest.approx(1 / 3 + 1 / 4, abs=0.05)
    assert not any("line information" in note for note in facts.notes)
    assert ask("info", profile)["threads"] and not any("Py" in name for name in names(profile))


@pytest.mark.parametrize(("flags", "remedy"), [([], "with -g."), (["-s"], "with -g, and do not strip it.")])
def test_a_build_without_lines_gets_its_setting(project, flags, remedy):
    subprocess.run(["gcc", "-O1", *flags, "-o", "shop", "shop.c"], cwd=project, check=True)
    profls(project, "record", "./shop")
    [note] = [note for note in ask("top", *profiles(project))["notes"] if "line information" in note]
    assert note.startswith("shop ") and note.endswith(remedy)


@contextmanager
def running(project, build, source):
    """A program that spins until its input is closed. It has printed its first line."""
    write(project, {build[-1]: source})
    subprocess.run(build, cwd=project, check=True)
    with subprocess.Popen(["./server"], cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        yield server
        assert server.poll() is None or server.stdin.closed
    assert server.returncode == 0


@contextmanager
def attached(project, server):
    """Yields profls and the process that its perf runs, once that is sampling."""
    command = [*PROFLS, "record", "--pid", str(server.pid)]
    with subprocess.Popen(command, cwd=project, start_new_session=True) as recorder:
        while not (timers := [each for each in psutil.Process(recorder.pid).children(True) if is_timer(each)]):
            assert recorder.poll() is None
            time.sleep(0.05)
        used = sum(psutil.Process(server.pid).cpu_times())
        while sum(psutil.Process(server.pid).cpu_times()) < used + 0.3:
            time.sleep(0.05)
        yield recorder, timers[0]


def is_timer(process):
    with suppress(psutil.Error):
        return process.cmdline()[:2] == [sys.executable, "-I"]


@pytest.mark.parametrize(
    ("build", "source", "leaf", "line", "caller"),
    [(C_BUILD, C_SERVER, "leaf", 5, "spin"), (GO_BUILD, GO_SERVER, "main.leaf", 8, "main.spin")],
    ids=["C", "Go"],
)
def test_a_running_process_is_recorded_by_line_and_goes_on(project, build, source, leaf, line, caller):
    with running(project, build, source) as server:
        done = profls(project, "record", "--pid", server.pid, "--seconds", 1)
    assert done.returncode == 0, done.stderr
    [profile] = profiles(project)
    hottest = rows(profile, "top", "--by", "line")[0]
    assert (hottest["name"], os.path.basename(hottest["file"]), hottest["line"]) == (leaf, build[-1], line)
    assert names(profile, "callers", leaf) == [caller]
    assert read_facts(profile).elapsed_seconds >= 1


@pytest.mark.parametrize("ending", ["Ctrl-C", "the process ends"])
def test_an_attachment_that_ends_early_keeps_its_profile(project, ending):
    with running(project, C_BUILD, C_SERVER) as server, attached(project, server) as (recorder, _timer):
        if ending == "Ctrl-C":
            recorder.send_signal(signal.SIGINT)
        else:
            server.stdin.close()
    assert recorder.returncode == 0
    assert names(*profiles(project))[0] == "leaf"


def test_perf_lets_go_of_the_process_if_profls_is_killed(project):
    with running(project, C_BUILD, C_SERVER) as server, attached(project, server) as (recorder, timer):
        perf = running_process(timer.ppid())
        recorder.kill()
        while perf.is_alive():
            time.sleep(0.05)


@pytest.mark.parametrize("attaches", [False, True])
def test_a_refusal_names_the_setting(project, attaches):
    write(project, {"bin/perf": "#!/bin/sh\necho 'Access to performance monitoring is limited.' >&2\nexit 255\n"})
    (project / "bin/perf").chmod(0o755)
    with running(project, C_BUILD, C_SERVER) as server:
        subject = ["--pid", server.pid] if attaches else ["./shop"]
        done = profls(project, "record", *subject, PATH=str(project / "bin"))
    assert done.returncode == 2
    assert "monitoring is limited" in done.stderr and "sysctl kernel.perf_event_paranoid=2" in done.stderr
