"""The facts that `record` keeps beside a profile, and `--repeat`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from profls.capture import record
from profls.capture.commands import without_environment_values
from profls.capture.destination import Destination
from profls.capture.recorders import py_spy
from profls.capture.touched_files import own_files
from profls.cli import main
from profls.facts.earlier import runs_of_the_same_command
from profls.facts.stored import read_facts
from profls.system import cache
from tests.support.capturing import WORK, interrupted, profiles
from tests.support.platforms import IS_WINDOWS, needs_signals, not_on_windows, skip_without_git
from tests.support.programs import write

APP = [sys.executable, "app.py"]
RECORD = ["record", "--profiler", "cprofile"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    write(tmp_path, {"work.py": WORK, "app.py": "import work\nwork.spin(0.05)\n", "unused.py": ""})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(command=APP, output=None, tell=print, **options):
    return record.record_run(command, Destination(output, "app"), record.Method(profiler="cprofile"), tell, **options)


def git(*words):
    skip_without_git()
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout.strip()


def test_a_run_keeps_what_ran_and_for_how_long(project, monkeypatch):
    monkeypatch.setattr(py_spy, "find", lambda: None)
    assert main(["record", *APP]) == 0
    [profile] = profiles(project)
    facts = read_facts(profile)
    assert (facts.command, facts.folder) == (tuple(APP), os.path.realpath(project))
    assert (facts.mode, facts.profiler, facts.status, facts.revision) == ("cpu", "cprofile", 0, None)
    assert facts.profile_sha1 == cache.file_digest(profile)
    assert facts.elapsed_seconds >= 0.05
    assert facts.cpu_seconds is None if IS_WINDOWS else facts.cpu_seconds >= 0.05
    assert set(facts.sources) == {"app.py", "work.py"}
    assert facts.sources["work.py"].text == WORK


def test_a_committed_file_needs_no_text_and_the_workspace_is_gits(project, monkeypatch):
    git("init")
    git("add", "work.py")
    git("commit", "-m", "Add the work")
    (project / "below").mkdir()
    monkeypatch.chdir("below")
    facts = run([sys.executable, "../app.py"]).facts
    assert facts.revision == git("rev-parse", "HEAD")
    assert facts.sources["../work.py"].text is None
    assert facts.sources["../app.py"].text.startswith("import work")


def test_dependencies_are_local_files_but_no_sources(project):
    write(
        project,
        {"site-packages/library.py": "x = 1", "app.py": "import sys\nsys.path.append('site-packages')\nimport library"},
    )
    outcome = run()
    assert project.resolve() / "site-packages/library.py" in outcome.local_files
    assert set(outcome.facts.sources) == {"app.py"}


def test_own_files_have_their_source_maps_and_no_environment(tmp_path):
    write(tmp_path, dict.fromkeys(["a.js", "a.js.map", "b.js", "py/pyvenv.cfg", "py/bin/tool"], ""))
    files = [tmp_path / "a.js", tmp_path / "b.js", tmp_path / "py/bin/tool", tmp_path.parent / "outside.js"]
    assert {path.name for path in own_files(files, tmp_path)} == {"a.js", "a.js.map", "b.js"}


def test_an_overwritten_output_gets_new_facts_that_list_a_file_gone_cold(project):
    first = run(output=Path("out.prof"))
    write(project, {"app.py": "print()"})
    second = run(output=Path("out.prof"))
    assert read_facts(project / "out.prof") == second.facts
    assert set(second.facts.sources) == {"app.py", "work.py"}
    assert [each.facts for each in runs_of_the_same_command(second.facts)] == [second.facts, first.facts]


def test_a_failed_run_has_facts(project):
    assert read_facts(run([sys.executable, "-c", "exit(3)"]).path).status == 3


@not_on_windows("Windows has no env")
def test_no_environment_value_is_stored(project):
    outcome = run(["env", "KEY=s3cret", *APP, "size=3"])
    assert "s3cret" not in Path(f"{outcome.path}.facts").read_text()
    assert outcome.facts.command[2:] == (*APP, "size=3")
    assert outcome.facts.command != without_environment_values(["env", "KEY=other", *APP, "size=3"])
    assert "s3cret" not in str(without_environment_values(["nice", "env", "-u", "X", "A=1", "env", "B=s3cret", *APP]))


def test_the_profile_outlives_facts_that_cannot_be_written(project):
    (project / "out.prof.facts").mkdir()
    told = []
    assert run(output=Path("out.prof"), tell=told.append, quiet=True).path.is_file()
    assert told == ["out.prof.facts could not be written; the profile is kept without its facts"]


def test_the_profile_outlives_facts_that_cannot_be_gathered(project, monkeypatch, capfd):
    run(output=Path("out.prof"))
    monkeypatch.setattr(record, "with_sources", lambda *_: (project / "gone").stat())
    assert run(output=Path("out.prof")).path.is_file()
    assert read_facts(project / "out.prof") is None
    assert "could not be gathered" in capfd.readouterr().out


def test_repeated_runs_are_one_series(project, capfd):
    assert main([*RECORD, "--repeat", "3", "--output", "x.prof", *APP]) == 0
    [series] = {read_facts(project / name).series for name in ("x.prof", "x-2.prof", "x-3.prof")}
    assert series
    assert "run 3 of 3" in capfd.readouterr().err


def test_a_series_stops_at_the_first_failure(project):
    write(project, {"app.py": "import os\nif os.path.exists('ran'):\n    exit(4)\nos.mkdir('ran')"})
    assert main([*RECORD, "--repeat", "5", *APP]) == 4
    assert sorted(read_facts(path).status for path in profiles(project)) == [0, 4]


@needs_signals
def test_a_series_stops_at_ctrl_c_although_the_program_ends_well(project):
    program = (
        "import time\ntry:\n    print('ready', flush=True)\n    time.sleep(60)\nexcept KeyboardInterrupt:\n    pass"
    )
    assert interrupted(project, *RECORD, "--repeat", "3", sys.executable, "-c", program).returncode == 130
    [profile] = profiles(project)
    assert read_facts(profile).interrupted
