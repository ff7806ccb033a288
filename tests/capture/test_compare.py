"""`profls compare`, under cProfile, whose calls are exact."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.capturing import profiles, profls
from tests.support.commands import ask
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


def test_a_failing_side_leaves_nothing(project, untouched):
    write(project, {"shop.py": "raise SystemExit(3)\n"})
    untouched()
    done = profls(project, *COMPARE, "--", *APP)
    assert (done.returncode, done.stdout, profiles(project)) == (2, "", [])
    assert "in the working tree ended with status 3" in done.stderr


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
