"""The default baseline of a recorded run."""

import shutil
import sys

import pytest

from profls.cli import main
from tests.support.commands import ask, run
from tests.support.programs import write
from tests.support.recorded import EDITED, SOURCE, Runs, stacks


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Runs(tmp_path.resolve())


def hot_before(*profiles):
    return next(row for row in ask("top", *profiles, "--previous")["rows"] if row["name"] == "hot")["baseline_self"]


def test_it_is_every_run_from_before_the_edit_with_no_editor_and_no_profile_named(runs):
    for hot in (900, 1000, 1100):
        runs.add(stacks(hot))
    assert "there is no run from before an edit" in run("top", "--previous").err
    runs.edit(EDITED)
    newest = runs.add(stacks(100))
    assert hot_before() == hot_before(newest) == 1000
    runs.add(stacks(110))
    assert hot_before() == 1000


def test_runs_from_before_an_earlier_edit_are_left_out(runs):
    runs.add(stacks(5000))
    runs.edit(SOURCE + "# faster\n")
    runs.add(stacks(1000))
    runs.edit(EDITED)
    runs.add(stacks(100))
    assert hot_before() == 1000


@pytest.mark.parametrize(
    "facts",
    [{"command": ("python", "app.py", "--large")}, {"status": 1}, {"interrupted": True}, {"profiler": "cprofile"}],
)
def test_other_work_is_left_out(runs, facts):
    runs.add(stacks(1000))
    runs.add(stacks(7000), **facts)
    ask("annotate", "app.py")  # this shows the run, as an editor would
    runs.edit(EDITED)
    runs.add(stacks(100))
    assert hot_before() == 1000


def test_a_deleted_run_is_left_out(runs):
    runs.add(stacks(1000))
    deleted = runs.add(stacks(7000))
    ask("annotate", "app.py")
    deleted.unlink()
    runs.edit(EDITED)
    runs.add(stacks(100))
    assert hot_before() == 1000


def test_a_series_is_shown_together(runs):
    runs.add(stacks(1000))
    runs.edit(EDITED)
    for hot in (90, 100, 110):
        runs.add(stacks(hot), series="one")
    [hot] = [row for row in ask("top", "--previous")["rows"] if row["name"] == "hot"]
    assert (hot["self"], hot["baseline_self"], hot["verdict"]) == (300, 3000, "less")


def test_the_baseline_keeps_its_lines_although_nothing_saw_the_old_text(runs):
    runs.add(stacks(1000))
    runs.edit("import os\n" + SOURCE)
    runs.add("main (app.py:11);hot (app.py:3) 100\nmain (app.py:12);steady (app.py:7) 500\n")
    lines = {row["line"]: row["baseline_self"] for row in ask("annotate", "app.py")["lines"] if row["self"]}
    assert lines == {3: 1000, 7: 500}


def test_a_moved_project_keeps_its_baseline(runs, tmp_path_factory, monkeypatch):
    runs.add(stacks(1000))
    runs.edit(EDITED)
    runs.add(stacks(100))
    monkeypatch.chdir(runs.root.parent)  # Windows does not let the current folder be moved.
    monkeypatch.chdir(shutil.move(runs.root, tmp_path_factory.mktemp("elsewhere") / "project"))
    assert hot_before() == 1000


def test_a_second_record_prints_the_comparison_although_it_overwrote_the_first(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for calls in (1000, 10):
        write(tmp_path, {"app.py": f"def step():\n    pass\n\nfor _ in range({calls}):\n    step()\n"}, age=5)
        assert main(["record", "--profiler", "cprofile", "--output", "out.prof", sys.executable, "app.py"]) == 0
        assert ("Against out.prof, the whole run" in capfd.readouterr().err) == (calls == 10)
    rows = {row["name"]: row for row in ask("top", "--previous", "--metric", "calls")["rows"]}
    assert (rows["step"]["baseline_self"], rows["step"]["self"]) == (1000, 10)
