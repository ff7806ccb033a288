import os
import signal
import sys
import sysconfig
from pathlib import Path

import pytest

from profls.facts.stored import read_facts
from tests.support.capturing import (
    ENDLESS,
    POOL,
    WAYS_TO_STOP,
    WORK,
    names,
    profiles,
    profls,
    rows,
)
from tests.support.platforms import IS_WINDOWS, needs_fork, needs_shell, not_on_windows
from tests.support.programs import write

RECORD = ("record", "--profiler", "py-spy", "--")


@pytest.fixture
def project(tmp_path):
    write(tmp_path, {"work.py": WORK, "pool.py": POOL, "endless.py": ENDLESS})
    return tmp_path


def test_a_crash_keeps_its_status_its_streams_and_its_lines(project):
    program = "import work; print(input()); work.spin(0.7); raise ValueError('crashed')"
    done = profls(project, "record", sys.executable, "-c", program, stdin="hello\n")
    assert (done.returncode, done.stdout) == (1, "hello\n")
    assert "\nValueError: crashed" in done.stderr
    [profile] = profiles(project)
    assert profile.name.endswith(".failed.speedscope.json")
    hottest = rows(profile, "top", "--by", "line")[0]
    assert (Path(hottest["file"]).name, hottest["line"]) == ("work.py", 7)
    assert "wait_for_sampler" not in names(profile)
    assert "launch.py" not in profile.read_text()


@pytest.mark.parametrize("method", [pytest.param("fork", marks=needs_fork), "spawn"])
def test_a_pool(project, method):
    assert profls(project, *RECORD, sys.executable, "pool.py", method).returncode == 0
    [profile] = profiles(project)
    assert "in_worker" in names(profile, "callers", "spin")
    facts = read_facts(profile)
    assert (facts.profiler, set(facts.sources)) == ("py-spy", {"pool.py", "work.py"})
    assert IS_WINDOWS or facts.cpu_seconds >= 1.3  # the parent and both workers


def test_pytest(project):
    write(project, {"test_it.py": "import work\ndef test_it():\n    work.spin(0.5)\n    assert False\n"})
    done = profls(project, "record", Path(sysconfig.get_path("scripts"), "pytest"), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert (done.returncode, "1 failed" in done.stdout) == (1, True)
    assert names(*profiles(project), "callers", "spin") == ["test_it"]


@pytest.mark.parametrize("stop", WAYS_TO_STOP)
def test_sampling_goes_on_while_an_interrupted_program_cleans_up(project, stop):
    done = stop(project, *RECORD, sys.executable, "endless.py")
    assert (done.returncode, "cleaned up" in done.stdout) == (7, True)
    [profile] = profiles(project)
    assert ".failed." in profile.name
    assert "clean_up" in names(profile)


@pytest.mark.parametrize("command", ["./python", ".pyenv/shims/tool", "./poetry run python"])
@needs_shell
def test_a_launcher_that_hands_its_process_to_the_program(project, command):
    slow = f'#!/bin/sh\nsleep 0.5\nexec "{sys.executable}" "$@"\n'
    launchers = {
        "python": slow,
        ".pyenv/shims/tool": slow,
        "bin/pyenv": f'#!/bin/sh\necho "{sys.executable}"\n',
        "poetry": f"#!{sys.executable}\nimport os, sys, time\ntime.sleep(0.5)\nos.execvp(sys.argv[2], sys.argv[2:])\n",
    }
    write(project, launchers)
    for name in launchers:
        (project / name).chmod(0o755)
    path = os.pathsep.join([str(project / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]])
    done = profls(project, *RECORD, *command.split(), "-c", "import work; work.spin(0.7)", PATH=path)
    assert done.returncode == 0, done.stderr
    assert "spin" in names(*profiles(project))


@not_on_windows("there, py-spy cannot be told to stop")
def test_a_daemon_that_the_program_leaves_is_not_waited_for(project):
    program = """
import subprocess, sys, work
daemon = [sys.executable, "-c", "import time; time.sleep(600)"]
print(subprocess.Popen(daemon, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid)
work.spin(0.7)
"""
    done = profls(project, *RECORD, sys.executable, "-c", program)
    os.kill(int(done.stdout), signal.SIGKILL)
    assert done.returncode == 0, done.stderr
