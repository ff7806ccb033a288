"""`profls compare`, under cProfile, whose calls are exact."""

import json
import os
import signal
import subprocess
import sys

import pytest

from profls.facts.stored import read_facts
from tests.support.capturing import profiles, profls
from tests.support.commands import ask
from tests.support.platforms import needs_signals
from tests.support.programs import commit, git, write

COMPARE = ["compare", "--profiler", "cprofile", "--repeat", "1"]
APP = [sys.executable, "app.py"]


def library(calls):
    return f"def step():\n    pass\n\n\ndef work():\n    for _ in range({calls}):\n        step()\n"


@pytest.fixture
def project(tmp_path):
    """It has a commit, a stash, a staged change, an unstaged change and an untracked file."""
    root = tmp_path.resolve() / "project"
    write(root, {"app.py": "import shop\nshop.work()\nprint('done')\n", "shop.py": library(1000)}, age=60)
    write(root, {".gitignore": "__pycache__\nbuilt.py\nenv\n"})
    commit(root)
    write(root, {"shop.py": library(1)})
    git(root, "stash")
    write(root, {"shop.py": library(500)})
    git(root, "add", "shop.py")
    write(root, {"shop.py": library(10), "notes.txt": "mine"}, age=30)
    return root


@pytest.fixture
def untouched(project):
    """Call it before the command. When the test ends, it checks every file but the recordings, git's own included."""

    def state():
        files = [path for path in project.parent.rglob("*") if not {".profiles", "__pycache__"} & set(path.parts)]
        return {path: path.read_bytes() if path.is_file() else None for path in files}

    before = []
    yield lambda: before.append(state())
    assert [state()] == before


def test_it_compares_the_working_tree_with_head(project, untouched, monkeypatch):
    (project / ".gitignore").touch()  # git would note its new time in the index
    untouched()
    done = profls(project, *COMPARE, "--repeat", 2, "--metric", "calls", "--json", "--", *APP)
    assert done.returncode == 0, done.stderr
    first = json.loads(done.stdout)["rows"][0]
    assert (first["name"], first["baseline_self"], first["self"], first["verdict"]) == ("step", 2000, 20, "less")
    turns = [line.removeprefix("profls: run ") for line in done.stderr.splitlines() if line.startswith("profls: run ")]
    assert turns == ["1 of 2 at HEAD", "1 of 2 in the working tree", "2 of 2 at HEAD", "2 of 2 in the working tree"]
    assert done.stderr.count("done\n") == 4

    # The editor shows the same comparison.
    monkeypatch.chdir(project)
    [step, *_] = ask("annotate", "shop.py", "--metric", "calls")["functions"]
    assert (step["baseline_self"], step["self"]) == (2000, 20)


def test_another_revision_and_the_gate(project):
    git(project, "commit", "-am", "faster")
    write(project, {"shop.py": library(5000)}, age=10)
    done = profls(project, *COMPARE, "--against", "HEAD~1", "--metric", "calls", "--fail-slower", 10, "--", *APP)
    assert done.returncode == 1
    assert "▲ 4,000" in done.stdout
    assert profls(project, *COMPARE, "--against", "typo", "--", *APP).stderr == "profls: git knows no revision 'typo'\n"


def test_a_function_that_is_gone_is_shown_in_the_working_trees_file(project):
    write(project, {"shop.py": "def work():\n    pass\n"}, age=10)
    done = profls(project, *COMPARE, "--metric", "calls", "--json", "--", *APP)
    first = json.loads(done.stdout)["rows"][0]
    assert (first["name"], first["file"], first["verdict"]) == ("step", str(project / "shop.py"), "less")


def test_a_failing_side_leaves_nothing(project, untouched):
    write(project, {"shop.py": "raise SystemExit(3)\n"})
    untouched()
    done = profls(project, *COMPARE, "--", *APP)
    assert (done.returncode, done.stdout, profiles(project)) == (2, "", [])
    assert "in the working tree ended with status 3" in done.stderr


@needs_signals
def test_ctrl_c_leaves_nothing(project, untouched):
    write(project, {"wait.py": "import time\nprint('ready', flush=True)\ntime.sleep(60)\n"})
    untouched()
    command = [sys.executable, "-m", "profls", *COMPARE, "--", sys.executable, "wait.py"]
    with subprocess.Popen(command, cwd=project, text=True, stderr=subprocess.PIPE, start_new_session=True) as process:
        assert "ready\n" in iter(process.stderr.readline, "")
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert (process.returncode, profiles(project)) == (130, [])


def test_an_editable_install_is_refused(project):
    write(project, {"app.py": "import installed\ninstalled.work()\n", "src/installed.py": library(1000)})
    git(project, "add", "-A")
    git(project, "commit", "-m", "Move the work")
    done = profls(project, *COMPARE, "--", *APP, PYTHONPATH=str(project / "src"))
    assert (done.returncode, done.stdout) == (2, "")
    assert f"it ran today's source ({project / 'src' / 'installed.py'})" in done.stderr


def test_a_round_in_which_the_command_built_something_is_run_again(project):
    build = "import os, shop\nif not os.path.exists('app.o'):\n    shop.work()\n    open('app.o', 'w')\nshop.work()\n"
    write(project, {"app.py": build})
    git(project, "commit", "-am", "Build when needed")
    write(project, {"app.o": ""})
    done = profls(project, *COMPARE, "--metric", "calls", "--json", "--", *APP)
    assert json.loads(done.stdout)["whole"]["ratio"] == 1
    assert "does not count" in done.stderr


def test_an_edit_to_a_file_that_no_frame_names_is_an_edit(project):
    def source():
        done = profls(project, "record", "--profiler", "cprofile", "--", *APP)
        assert done.returncode == 0, done.stderr
        return read_facts(max(profiles(project), key=os.path.getmtime))

    write(project, {"settings.py": "SIZE = 1\n"})
    git(project, "add", "settings.py")
    first = source()
    git(project, "commit", "-am", "Commit what was there")
    assert source().is_same_source(first)
    write(project, {"settings.py": "SIZE = 20\n"})
    assert not source().is_same_source(first)


def test_a_program_that_was_built_from_todays_source_is_refused(project):
    write(project, {"built.py": library(10) + "work()\n"})
    for program in ("built.py", project / "built.py"):
        done = profls(project, *COMPARE, "--", sys.executable, program)
        assert (done.returncode, done.stdout) == (2, "")


def test_an_environment_inside_the_project_is_no_source(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / "env"], check=True)
    python = os.path.join("env", "Scripts" if os.name == "nt" else "bin", "python")
    for spelling in (python, project / python):
        done = profls(project, *COMPARE, "--metric", "calls", "--", spelling, "app.py")
        assert "▼ 990" in done.stdout, done.stderr
