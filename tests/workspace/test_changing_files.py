"""Profiles come, change and go while a workspace is watched."""

import os
import shutil

import pytest

from profls.workspace.choosing import MOST_PER_BURST
from profls.workspace.loading import store
from profls.workspace.loading.watched_file import GRACE_SECONDS, SETTLED_SECONDS
from tests.support.commands import annotate, marks
from tests.support.programs import APP, SPIN, cpuprofile, folded, write
from tests.support.workspaces import WHOLE, Watched


def test_the_last_good_figures_outlast_an_empty_and_a_half_written_file(root):
    write(root, {"app.js": SPIN, "run.cpuprofile": cpuprofile()})
    watched = Watched(root)
    [good] = watched.snapshot.recordings
    for content, error in (("", "empty"), (cpuprofile(samples=20)[:200], "not a whole")):
        watched.save({"run.cpuprofile": content})
        assert error in watched.snapshot.files[0].error
        assert (watched.snapshot.recordings, watched.lines) == ((good,), {2: 9e6})
    assert watched.messages == []
    watched.wait(SETTLED_SECONDS)
    watched.save({"run.cpuprofile": cpuprofile(samples=20)}, then=10)
    assert watched.lines == {2: 19e6}
    [message] = watched.messages
    assert "run.cpuprofile: not a whole" in message
    assert message.endswith("; its last good figures stay")
    assert (watched.snapshot.problem, watched.snapshot.files[0].error) == (None, None)


def test_a_growing_profile_is_shown_when_it_is_done(root):
    write(root, {"out.folded": folded()})
    watched = Watched(root)
    with (root / "out.folded").open("w") as file:
        for _ in range(30):
            file.write("main (/ci/app.py:14);parse (/ci/app.py:2) 1\nmain (/ci/app.py:14);par")
            file.flush()
            watched.wait(0.02)
            file.write("se (/ci/app.py:5) 1\n")
    watched.wait(SETTLED_SECONDS - 0.1)
    assert (watched.lines, watched.is_loading) == (WHOLE, False)
    watched.wait(0.2)
    assert (watched.lines, watched.messages) == ({2: 30, 5: 30}, [])


def test_a_profile_that_grows_for_a_minute_keeps_its_early_figures(root):
    watched = Watched(root, blocked=["out.folded"])
    watched.save({"out.folded": folded()}, then=1)
    for second in range(2, 61):
        watched.save({"out.folded": folded() * second}, then=1)
        if second == 5:  # its first load is slow, and is not given up
            watched.release("out.folded")
        assert watched.lines == (WHOLE if second >= 5 else {})
    watched.wait(SETTLED_SECONDS)
    assert watched.lines == {3: 20 * 60, 4: 80 * 60}


@pytest.mark.parametrize("slow", ["out.folded", "placing"])
def test_a_profile_that_is_rewritten_twenty_times_a_second_is_never_blank(root, slow):
    watched = Watched(root, blocked=[slow])
    for hot in range(30, 10, -1):
        watched.save({"out.folded": folded(hot)}, then=0.05)
    watched.background.running[0].name = "the first, which took all that time"
    watched.save({"out.folded": folded(50)}, then=0.05)
    assert watched.lines == {3: 20, 4: 40}
    watched.release(slow)
    assert (watched.lines, watched.was_ever_blank()) == ({3: 20, 4: 60}, False)


def test_a_renamed_profile_stays_and_a_deleted_one_goes_after_a_while(root):
    write(root, {"old.folded": folded(1)}, age=100)
    write(root, {"new.folded": folded()})
    watched = Watched(root)
    told = len(watched.snapshots)
    (root / "new.folded").rename(root / "renamed.folded")
    watched.wait(2 * GRACE_SECONDS)
    assert (watched.active, watched.lines) == ("renamed.folded", WHOLE)
    assert "old.folded" not in [snapshot.recordings[0].name for snapshot in watched.snapshots[told:]]
    (root / "renamed.folded").unlink()
    watched.wait(GRACE_SECONDS - 0.1)
    assert watched.lines == WHOLE
    watched.wait(0.2)
    assert watched.lines == {3: 20, 4: 11}


def test_a_pinned_file_that_becomes_unreadable_is_told_once(root):
    write(root, {"out.folded": folded()})
    watched = Watched(root)
    watched.pin(["out.folded"])
    watched.save({"out.folded": b"\x1f\x8b\x08 this is not gzip at all, though it starts so"}, then=10)
    assert (watched.lines, len(watched.messages)) == (WHOLE, 1)
    watched.save({"out.folded": folded(2)}, then=10)
    assert (watched.lines, len(watched.messages)) == ({3: 20, 4: 12}, 1)


def test_many_unreadable_files_are_told_in_three_messages(root):
    watched = Watched(root)
    watched.save({f"{number}.pprof": "damaged" for number in range(5)}, then=10)
    assert watched.messages[2:] == ["3 more profiles cannot be read; `profls doctor` lists them"]


def test_unrelated_files_and_a_burst_change_nothing(root):
    write(root, {"out.folded": folded()})
    watched = Watched(root)
    before = watched.snapshot
    told = len(watched.snapshots)
    others = ['{"nodes": [1], "profiles": []}', "step 1\nstep 2\n", "a;b;c\n1;2;3\n", "[1, 2", "\0\1\2"]
    write(root, {f"burst/{n}.{'json' if n % 2 else 'txt'}": others[n % 5] for n in range(1000)})
    watched.save({"node_modules/x/out.folded": folded(1), "last.folded": "other;program 5\n"})
    while watched.is_loading:
        watched.wait()
    assert (len(watched.snapshot.files), watched.active, watched.messages) == (2, "out.folded", [])
    assert all(snapshot.shows_the_same_as(before) for snapshot in watched.snapshots[told:])


def test_a_burst_of_profiles_ends_on_the_newest(root):
    write(root, {f"runs/{n}.folded": folded(n) for n in range(1, MOST_PER_BURST + 20)}, age=5)
    write(root, {"runs/last.folded": folded(5000), "profls.toml": "compare = false"})
    watched = Watched(root)
    while watched.is_loading:
        watched.wait()
    assert watched.lines == {3: 20, 4: 5010}


def test_a_weight_that_may_be_half_written_waits(root):
    write(root, {"out.folded": folded()})
    watched = Watched(root)
    watched.save({"out.folded": folded()[:-2]}, then=1)
    assert (watched.lines, watched.is_loading) == (WHOLE, False)
    watched.save({"out.folded": folded(1)})
    assert watched.lines == {3: 20, 4: 11}
    watched.save({"out.folded": folded(2)[:-1]}, then=GRACE_SECONDS + 0.1)
    assert watched.lines == {3: 20, 4: 12}


def test_older_profiles_are_dropped_when_memory_is_short(root, monkeypatch):
    monkeypatch.setattr(store, "MEMORY_BYTES", 0)
    for number in range(1, 5):
        write(root, {f"{number}.folded": folded(number)}, age=100 * number)
    watched = Watched(root)
    assert [work.name for work in watched.background.started if "." in work.name] == ["1.folded", "2.folded"]
    assert (len(watched.snapshot.files), watched.is_loading) == (4, False)


def test_source_that_appears_during_placing_is_not_missed(root):
    write(root, {"out.folded": folded(file="/ci/late.py")})
    watched = Watched(root, blocked=["placing"])
    watched.save({"late.py": APP})
    watched.release("placing")
    assert [document.path.name for document in watched.snapshot.recordings[0].placer.my_documents] == ["late.py"]


def test_a_change_of_settings_applies_at_once(root):
    write(root, {"runs/out.folded": folded()})
    watched = Watched(root)
    watched.save({"profls.toml": 'exclude = ["runs"]\nthreshold = "high"'})
    assert (watched.active, watched.snapshot.files, len(watched.messages)) == (None, (), 1)
    (root / "profls.toml").unlink()
    watched.wait()
    assert watched.lines == WHOLE


def test_a_folder_of_profiles_is_deleted_and_made_again(root):
    watched = Watched(root)
    watched.save({"a/b/out.folded": folded()})
    shutil.rmtree(root / "a")
    watched.wait()
    watched.save({"a/b/out.folded": folded(6)})
    assert (watched.lines, watched.was_ever_blank()) == ({3: 20, 4: 16}, False)


def test_two_editors_share_a_cache_that_is_then_ruined(root, cache):
    write(root, {"out.folded": folded()})
    editors = [Watched(root), Watched(root)]
    write(root, {"out.folded": folded(1)})
    for editor in editors:
        editor.wait()
        assert editor.lines == {3: 20, 4: 11}
    for file in filter(os.path.isfile, cache.rglob("*")):
        file.write_bytes(b"\x93garbage")
    assert Watched(root).lines == {3: 20, 4: 11}
    assert marks(root, "app.py") == {3: 20, 4: 11, ("parse", 1): 31}


def test_figures_survive_a_restart_after_an_edit(root):
    write(root, {"out.folded": folded()})
    Watched(root)
    write(root, {"app.py": APP.replace("    count = 0\n", "    count = 0\n    print(text)\n")})
    rows = annotate(root, "app.py")["lines"]
    assert {row["line"]: row["stale"] for row in rows if row["self"]} == {4: False, 5: False}


def test_a_new_source_file_repeats_a_search_by_name_only_if_it_has_a_sought_name(root):
    write(root, {"out.folded": "main;parse 5\n"})
    watched = Watched(root)
    watched.save({"other.py": "def unrelated(): pass\n"})
    assert [work.name for work in watched.background.started].count("placing") == 1
    watched.save({"rival.py": "def parse(): pass\n"})
    assert "ambiguous" in {each.reason for each in watched.snapshot.recordings[0].placer.unplaced}
