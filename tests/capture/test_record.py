"""What `record` does with only Python at hand. The other profilers are in tools/."""

import errno
import os
import pstats
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from profls.capture import recorders
from profls.capture.processes import output_of
from profls.capture.recorder import recorder_named, recorders_for
from profls.capture.recorders import py_spy
from profls.cli import main
from tests.support import capturing
from tests.support.capturing import ENDLESS, POOL, WAYS_TO_STOP, WORK, at_terminal, interrupted, names, profiles, profls
from tests.support.platforms import IS_WINDOWS, needs_fork, needs_shell, needs_signals, not_under_wine, only_on_windows
from tests.support.programs import write

RECORD = ("record", "--profiler", "cprofile")
PYTHON = ["tachyon", "py-spy", "cprofile", "inside", "memray", "tracemalloc"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    write(tmp_path, {"work.py": WORK, "pool.py": POOL, "endless.py": ENDLESS})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def chosen(command):
    return [recorder.name for recorder in recorders_for(command)]


def calls(profile, name):
    return sum(entry[1] for key, entry in pstats.Stats(str(profile)).stats.items() if key[2] == name)


@pytest.mark.parametrize(
    ("command", "profilers"),
    [
        ("python3.12 app.py", PYTHON),
        ("venv/Scripts/python.exe app.py", PYTHON),
        ("pytest -x", PYTHON),
        ("uv run app.py", PYTHON),
        ("node app.js", ["node"]),
        ("npm.cmd run bench", ["node"]),
        ("go test ./...", ["go"]),
        ("go -C api test", ["go"]),
        ("go run .", ["go"]),
        ("go build test", ["perf"]),
        ("./pythonic", ["perf"]),
        (f"env A=b {sys.executable} app.py", PYTHON),
    ],
)
def test_the_command_chooses_the_profiler(command, profilers):
    assert chosen(command.split()) == profilers


@pytest.mark.parametrize(
    ("start", "profilers"),
    [
        ("#!/usr/bin/env -S python3 -u\n", PYTHON),
        ('#!/bin/sh\n\'\'\'exec\' "/long path/python" "$0" "$@"\n', PYTHON),
        ("#!/usr/bin/env node\n", ["node"]),
        ("#!/bin/sh\npython app.py\n", ["perf"]),
    ],
)
def test_a_script_is_known_by_its_first_line(tmp_path, start, profilers):
    write(tmp_path, {"tool": start})
    assert chosen([str(tmp_path / "tool")]) == profilers


def test_a_scripts_own_name_counts_before_its_interpreter(tmp_path):
    (tmp_path / "npm").write_text("#!/usr/bin/python3\n")
    assert chosen([str(tmp_path / "npm")]) == ["node"]


@pytest.mark.parametrize("name", recorders.NAMES)
def test_each_recorder_is_registered_under_its_own_name(name):
    assert recorder_named(name).name == name


def test_the_command_line_starts_without_importing_any_recorder_or_server():
    code = "import sys; from profls.cli.options import parser; parser(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    imported = {module for module in modules if module.startswith("profls.capture.")}
    assert imported == {"profls.capture.modes", "profls.capture.recorders", "profls.capture.servers"}


def test_the_program_keeps_its_streams_and_the_top_functions_follow(project):
    program = "import sys, work; work.spin(0.05); print(input(), sys.argv[1:]); print('aside', file=sys.stderr)"
    done = profls(project, *RECORD, "--", sys.executable, "-c", program, "--output", "--", stdin="hello\n")
    assert (done.returncode, done.stdout) == (0, "hello ['--output', '--']\n")
    assert done.stderr.index("profls: running") < done.stderr.index("\naside") < done.stderr.rindex(" total ")
    [profile] = profiles(project)
    assert ".failed." not in profile.name
    assert (project / ".profiles/.gitignore").read_text() == "*\n"


def test_each_run_has_a_new_file_and_a_failed_one_is_marked(project):
    for status in (0, 0, 3):
        assert profls(project, *RECORD, sys.executable, "-c", f"exit({status})").returncode == status
    assert sorted(".failed." in path.name for path in profiles(project)) == [False, False, True]


def test_a_named_output_is_marked_by_a_sibling_until_a_good_run(project):
    for status, files in ((3, ["my.prof", "my.prof.facts", "my.prof.failed"]), (0, ["my.prof", "my.prof.facts"])):
        profls(project, *RECORD, "--output", "out/my.prof", "--", sys.executable, "-c", f"exit({status})")
        assert sorted(os.listdir(project / "out")) == files
    assert not (project / ".profiles").exists()


def test_a_killed_program_passes_its_status_and_leaves_the_previous_file(project):
    (project / "my.prof").write_text("earlier")
    done = profls(project, *RECORD, "-o", "my.prof", sys.executable, "-c", "import os; os.kill(os.getpid(), 9)")
    assert done.returncode == (9 if IS_WINDOWS else 137)
    assert "wrote no profile" in done.stderr
    assert (project / "my.prof").read_text() == "earlier"


def test_a_failing_pytest_fails(project):
    write(project, {"test_it.py": "import work\ndef test_it():\n    work.spin(0.01)\n    assert False\n"})
    done = profls(project, *RECORD, sys.executable, "-m", "pytest", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert done.returncode == 1
    [profile] = profiles(project)
    assert ".failed." in profile.name
    assert calls(profile, "test_it") == 1


@pytest.mark.parametrize(
    "method", ["spawn", *(pytest.param(method, marks=needs_fork) for method in ("fork", "forkserver"))]
)
def test_the_workers_of_a_pool_are_each_counted_once(project, method):
    write(project, {"pool.py": POOL.replace("0.6", "0.01")})
    assert profls(project, *RECORD, sys.executable, "pool.py", method).returncode == 0
    [profile] = profiles(project)
    assert (calls(profile, "in_worker"), calls(profile, "before_pool")) == (2, 1)
    assert b"sitecustomize.py" not in profile.read_bytes()


@needs_fork
def test_a_child_that_is_terminated_as_it_starts_ends(project):
    program = """
import os, signal, time
for _ in range(5):
    if not (child := os.fork()):
        time.sleep(5)
        os._exit(0)
    os.kill(child, signal.SIGTERM)
    assert os.waitpid(child, 0)[1] == signal.SIGTERM
"""
    assert profls(project, *RECORD, sys.executable, "-c", program).returncode == 0


@needs_fork
def test_a_terminated_child_ends_although_the_signal_did_not_interrupt_its_wait(project):
    program = """
import os, signal, sys, time
reading, writing = os.pipe()
if not (child := os.fork()):
    signal.siginterrupt(signal.SIGTERM, False)
    signal.alarm(20)
    os.read(reading, 1)
time.sleep(0.3)
os.kill(child, signal.SIGTERM)
time.sleep(0.05)
# From Python 3.12, another thread's calls would spoil the program's totals.
assert len(sys._current_frames()) == 1
assert os.waitpid(child, 0)[1] == signal.SIGTERM
"""
    assert profls(project, *RECORD, sys.executable, "-c", program).returncode == 0


def test_the_users_own_sitecustomize_still_runs(project):
    write(project, {"site/sitecustomize.py": "print('customised')"})
    done = profls(project, *RECORD, sys.executable, "-c", "pass", PYTHONPATH=str(project / "site"))
    assert done.stdout == "customised\n" * 2  # in profls, and in the program


@pytest.mark.parametrize("stop", WAYS_TO_STOP)
def test_an_interrupted_program_cleans_up_and_its_profile_is_kept(project, stop):
    # cProfile sees every call, so the program need not run long enough to be sampled.
    write(project, {"endless.py": ENDLESS.replace("0.3", "0.01").replace("0.5", "0.01")})
    done = stop(project, *RECORD, sys.executable, "endless.py")
    assert (done.returncode, "cleaned up" in done.stdout) == (7, True)
    [profile] = profiles(project)
    assert ".failed." in profile.name
    assert "clean_up" in names(profile)


@pytest.mark.parametrize(
    ("found", "remedy"),
    [(None, "pip install"), pytest.param("./refusing", "Permission Denied", marks=needs_shell)],
)
def test_without_py_spy_the_program_runs_once_under_cprofile(project, monkeypatch, capfd, found, remedy):
    # As py-spy does, it starts its child before it finds that it may not attach.
    write(
        project,
        {"refusing": '#!/bin/sh\nshift 7\n"$@" &\nsleep 0.2\necho "Error: Permission Denied"\nkill -9 $!\nexit 1'},
    )
    (project / "refusing").chmod(0o755)
    monkeypatch.setattr(py_spy, "find", lambda: found)
    assert main(["record", "--", sys.executable, "-c", "print('ran')"]) == 0
    out, err = capfd.readouterr()
    assert out == f"ran{os.linesep}"
    assert remedy in err and "using cProfile" in err
    assert main(["record", "--profiler", "py-spy", "--", sys.executable, "-c", "print('ran')"]) == 2
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give the command"),
        (["--", "no-such-program"], "there is no such program"),
        (["--", "work.py"], "put its interpreter before it"),
        (["--output", ".", sys.executable], "must name a regular file"),
        (["--output", "work.py/out", sys.executable], "work.py"),
        (["--profiler", "perf", sys.executable], "perf is not on PATH"),
        (["--profiler", "go", sys.executable], "needs a `go run` or `go test` command"),
        (["--profiler", "cprofile", sys.executable, "-I", "-c", "pass"], "ignores PYTHONPATH"),
    ],
)
def test_what_cannot_be_recorded_is_explained(project, monkeypatch, capfd, arguments, message):
    monkeypatch.setenv("PATH", str(project / "nothing"))
    assert main(["record", *arguments]) == 2
    assert message in capfd.readouterr().err
    assert not profiles(project)


@needs_signals
def test_the_third_interruption_kills_a_program_that_will_not_stop(project):
    program = """
import os, signal, time
def again(*_):
    print("asked", flush=True)
    os.kill(os.getppid(), signal.SIGINT)
signal.signal(signal.SIGINT, again)
print("ready", flush=True)
while True:
    time.sleep(0.01)
"""
    done = interrupted(project, *RECORD, sys.executable, "-c", program)
    assert (done.returncode, done.stdout) == (137, "asked\n" * 2)


def test_a_program_that_does_not_handle_ctrl_c_passes_its_status_on(project):
    write(project, {"app.py": "import work; print('ready', flush=True); work.spin(60)"})
    done = at_terminal(project, *RECORD, sys.executable, "app.py")
    assert done.returncode == (0xC000013A if IS_WINDOWS else 130)
    assert "OverflowError" not in done.stderr
    assert len(profiles(project)) == 1


@only_on_windows("elsewhere, a test above sends the signals")
def test_the_third_ctrl_c_kills_a_program_that_will_not_stop(project):
    program = """
import signal, time
signal.signal(signal.SIGINT, lambda *_: None)
for _ in range(3):
    print("ready", flush=True)
    time.sleep(1)
time.sleep(60)
print("survived")
"""
    write(project, {"stubborn.py": program})
    done = at_terminal(project, *RECORD, sys.executable, "stubborn.py")
    assert done.returncode != 0
    assert "survived" not in done.stdout


@only_on_windows("elsewhere, tests/tools records Node")
def test_ctrl_c_stops_a_busy_node_program_and_keeps_its_profile(project):
    program = "function spin(ms) { const end = Date.now() + ms; while (Date.now() < end); }\n"
    write(project, {"busy.js": program + "spin(500); fs = require('fs'); fs.writeSync(1, 'ready\\n'); spin(60000);"})
    assert at_terminal(project, "record", "node", "busy.js").returncode == 130
    [profile] = profiles(project)
    assert "spin" in names(profile)


SAMPLER = """
import json, subprocess, sys
launcher = subprocess.Popen(sys.argv[sys.argv.index("--") + 1 :], close_fds=False)
print("Sampling process", flush=True)
try:
    launcher.wait()
except KeyboardInterrupt:
    pass
thread = {"type": "sampled", "name": "Process 0 Thread 1", "unit": "seconds", "samples": [[0]], "weights": [1]}
profile = {"$schema": "speedscope.app/file-format-schema.json", "shared": {"frames": [{"name": "sampled"}]}}
with open(sys.argv[sys.argv.index("--output") + 1], "w") as file:
    json.dump(profile | {"profiles": [thread | {"startValue": 0, "endValue": 1}]}, file)
"""


@pytest.fixture
def stand_in_for_py_spy(project, monkeypatch):
    """Wine cannot run py-spy. With Python in its place, `py-spy record` runs the script `record`."""
    write(project, {"record": SAMPLER})
    code = "import sys, profls.capture.recorders.py_spy as p, profls.__main__ as m; p.find = lambda: sys.executable"
    monkeypatch.setattr(capturing, "PROFLS", [sys.executable, "-c", f"{code}; m.run()"])


def test_under_a_sampler_the_program_keeps_its_streams_and_its_status(project, stand_in_for_py_spy):
    done = profls(project, "record", sys.executable, "-c", "print(input()); exit(3)", stdin="hello\n")
    assert (done.returncode, done.stdout) == (3, "hello\n"), done.stderr
    assert names(*profiles(project)) == ["sampled"]


@not_under_wine("Wine sends Ctrl-C to no process of a new group, even one that has switched it on again")
def test_ctrl_c_reaches_the_program_and_not_its_sampler(project, stand_in_for_py_spy):
    done = at_terminal(project, "record", "--profiler", "py-spy", sys.executable, "endless.py")
    assert (done.returncode, "cleaned up" in done.stdout) == (7, True), done.stderr
    assert names(*profiles(project)) == ["sampled"]


def test_a_bare_python_is_the_one_first_on_path(project, monkeypatch):
    venv.create(project / "env")
    scripts = project / "env" / ("Scripts" if IS_WINDOWS else "bin")
    monkeypatch.setenv("PATH", f"{scripts}{os.pathsep}{os.environ['PATH']}")
    started = output_of(["python", "-c", "import sys; print(sys.executable)"])
    assert Path(os.fsdecode(started).strip()).parent.samefile(scripts)


def test_a_path_needs_no_windows_extension(project):
    assert profls(project, *RECORD, sys.executable.removesuffix(".exe"), "-c", "import work").returncode == 0


def test_a_program_may_run_cprofile_itself(project):
    program = """
import cProfile, pstats, work
work.in_worker(0)
with cProfile.Profile() as own:
    work.spin(0)
print([key[2] for key in pstats.Stats(own).stats if key[0].endswith("work.py")])
"""
    done = profls(project, *RECORD, sys.executable, "-c", program)
    assert (done.returncode, done.stdout) == (0, "['spin']\n")
    assert "started a cProfile of its own" in done.stderr
    [profile] = profiles(project)
    assert (calls(profile, "in_worker"), ".failed." in profile.name) == (1, True)


@pytest.mark.parametrize("seconds", [0.05, 60], ids=["ended", "still running"])
def test_threads_get_a_warning_where_cprofile_mixes_them(project, seconds):
    thread = f"threading.Thread(target=work.spin, args=({seconds},), daemon=True)"
    program = f"import threading, work; t = {thread}; t.start(); t.join(0.5)"
    done = profls(project, *RECORD, sys.executable, "-c", program)
    assert done.returncode == 0
    assert ("several threads ran" in done.stderr) == (sys.version_info >= (3, 12))


@pytest.fixture
def hold_open(monkeypatch):
    """On Windows it really opens the file. Elsewhere that would stop nobody, so it imitates Windows' refusal."""
    replace = Path.replace

    def hold(held):
        def refuse(path, target):
            if Path(target).absolute() == held:
                raise PermissionError(errno.EACCES, "Access is denied")
            return replace(path, target)

        if not IS_WINDOWS:
            monkeypatch.setattr(Path, "replace", refuse)
        return held.open("rb")

    return hold


@pytest.mark.parametrize("status", [0, 3])
def test_a_recording_whose_destination_is_open_is_kept_under_another_name(project, hold_open, capfd, status):
    assert main([*RECORD, "-o", "out/my.prof", sys.executable, "-c", "pass"]) == 0
    before = {path: path.read_bytes() for path in (project / "out").iterdir()}
    with hold_open(project / "out/my.prof"):
        program = f"import work; work.spin(0); exit({status})"
        assert main([*RECORD, "-o", "out/my.prof", sys.executable, "-c", program]) == (status or 2)
    assert {path: path.read_bytes() for path in before} == before
    kept, its_facts = sorted(set((project / "out").iterdir()) - set(before))
    assert (calls(kept, "spin"), its_facts.name, ".failed." in kept.name) == (1, f"{kept.name}.facts", status != 0)
    messages = capfd.readouterr().err
    assert "my.prof could not be replaced" in messages
    assert kept.name in messages
