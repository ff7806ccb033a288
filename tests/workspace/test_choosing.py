"""Which of a workspace's profiles is shown."""

import shutil
from pathlib import Path

from msgspec.structs import replace

from profls.formats import read_profile
from profls.model import Span
from profls.workspace.choosing import ReadFile, choose_recordings
from profls.workspace.loading.loaded import Loaded
from profls.workspace.loading.runs import group_runs
from tests.support.commands import annotate, ask, marks
from tests.support.figures import FIXTURES
from tests.support.programs import APP, SPIN, commit, cpuprofile, folded, write


def active(root):
    return sorted(
        each["path"].replace("\\", "/").rsplit("/", 1)[1]
        for each in ask("doctor", "--root", root)["profiles"]
        if each["active"]
    )


def test_the_newest_wins_unless_it_is_committed_or_reaches_no_source(tmp_path):
    write(tmp_path, {"app.py": APP, "committed.folded": folded(1)})
    commit(tmp_path)
    write(tmp_path, {"older.folded": folded(2)}, age=200)
    write(tmp_path, {"newer.folded": folded(3)}, age=100)
    write(tmp_path, {"elsewhere.folded": folded(file="/ci/other.py")})
    assert active(tmp_path) == ["newer.folded"]
    write(tmp_path, {"committed.folded": folded(4)})
    assert active(tmp_path) == ["committed.folded"]


def test_each_language_shows_its_own_newest(tmp_path):
    write(tmp_path, {"app.py": APP, "tool.py": APP, "tool.folded": folded(file="/ci/tool.py")}, age=200)
    write(tmp_path, {"app.folded": folded()}, age=100)
    write(tmp_path, {"app.js": SPIN, "run.cpuprofile": cpuprofile()})
    assert active(tmp_path) == ["run.cpuprofile"]
    assert marks(tmp_path, "app.py")[4] == 80
    assert marks(tmp_path, "tool.py") == {}


def test_nodes_workers_are_merged_and_its_runs_are_not(tmp_path):
    def name(pid, thread):
        return f"CPU.20260101.120000.{pid}.{thread}.001.cpuprofile"

    write(tmp_path, {"app.js": SPIN, name(7, 0): cpuprofile(samples=101, start=1e6)}, age=100)
    write(tmp_path, {name(8, 0): cpuprofile(samples=11, start=101e6), name(8, 1): cpuprofile(samples=21, start=102e6)})
    shutil.copy(tmp_path / name(8, 1), tmp_path / "copy.cpuprofile")
    (tmp_path / name(8, 1)).touch()
    assert active(tmp_path) == [name(8, 0), name(8, 1)]
    assert annotate(tmp_path, "app.js")["total"] == 30e6


def test_equal_modification_times_prove_nothing(tmp_path):
    write(tmp_path, {"app.js": SPIN, "a.cpuprofile": cpuprofile(start=1e6), "b.cpuprofile": cpuprofile(start=2e6)})
    assert len(active(tmp_path)) == 1
    write(tmp_path, {"b.cpuprofile": cpuprofile(start=1.005e6)})
    assert len(active(tmp_path)) == 2


def test_a_heap_profile_adds_metrics_to_the_cpu_profile_of_its_run(tmp_path):
    shutil.copytree(FIXTURES / "go", tmp_path, dirs_exist_ok=True)
    assert len(active(tmp_path)) == 2
    assert annotate(tmp_path, "main.go")["metric"] == "cpu"
    assert ask("annotate", tmp_path / "main.go", "--root", tmp_path, "--metric", "alloc_space")["lines"]


def test_what_is_not_searched(tmp_path):
    places = ["node_modules/p.folded", "env/lib/p.folded", "testdata/deep/p.folded", "p.py"]
    write(tmp_path, dict.fromkeys(places, folded()) | {"env/pyvenv.cfg": "", "counts.txt": "apples 3\npears 4\n"})
    write(tmp_path, {"profls.toml": 'exclude = ["testdata"]'})
    assert ask("doctor", "--root", tmp_path)["profiles"] == []


def test_a_snapshot_joins_one_run_and_ties_no_two_together():
    def file(name, start, end):
        profile = read_profile(FIXTURES / "go" / f"{name}.pprof")
        return Loaded(Path(f"{name}{start}"), end, replace(profile, span=Span(start, end)))

    files = [file("heap", 11.1, 11.1), file("cpu", 10.6, 11.0), file("cpu", 10.0, 10.5)]
    assert group_runs(files) == [files[:2], files[2:]]


def test_only_cargos_incremental_folder_is_skipped(tmp_path):
    write(tmp_path, {"src/incremental/app.py": APP, "out.folded": folded(file="/ci/src/incremental/app.py")})
    write(tmp_path, {"target/debug/incremental/p.folded": folded(1), "target/debug/.fingerprint/crate": ""})
    assert marks(tmp_path, "src/incremental/app.py")[4] == 80
    assert len(ask("doctor", "--root", tmp_path)["profiles"]) == 1


def test_recordings_are_chosen_without_looking_at_any_file():
    profile = replace(read_profile(FIXTURES / "go" / "cpu.pprof"), span=None)

    def file(name, modified, digest, **state):
        return ReadFile(Loaded(Path(name), modified, profile, known_digest=digest), **state)

    deleted = file("before renaming", 3, "a", is_deleted=True)
    renamed = file("renamed", 3, "a")
    older = file("older", 2, "b")
    committed = file("committed", 4, "c", is_committed=True)
    plans = choose_recordings([deleted, renamed, older, committed], pins=[older, committed])
    assert [plan.files for plan in plans.found] == [[renamed.loaded], [older.loaded], [committed.loaded]]
    assert [plan.is_committed for plan in plans.found] == [False, False, True]
    assert (plans.pinned.runs, plans.pinned.is_committed) == (((older.loaded,), (committed.loaded,)), False)
