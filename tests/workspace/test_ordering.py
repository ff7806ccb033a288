"""What waits for what, shown with loads and jobs that do not end until the test lets them."""

import pytest

from profls.errors import ProflsError
from profls.workspace.history.baselines import BASELINE_SECONDS
from profls.workspace.loading.store import NEXT_PART_SECONDS, SLOW_SECONDS
from profls.workspace.loading.watched_file import REPLACED_SECONDS
from profls.workspace.snapshot import Pins
from tests.support.programs import APP, SPIN, cpuprofile, folded, write
from tests.support.workspaces import WHOLE, Watched


def worker_files(count):
    return {f"CPU.20260101.120000.7.{n}.001.cpuprofile": cpuprofile(start=1e6 + n) for n in range(count)}


@pytest.mark.parametrize("age", [0, 50])
def test_a_small_profile_saved_during_a_large_ones_load_shows_at_once(root, age):
    write(root, {"large.folded": folded(1)}, age=20)
    watched = Watched(root, blocked=["large.folded"])
    watched.save({"small.folded": folded()}, age=age)
    assert (watched.lines, watched.running, watched.is_loading) == (WHOLE, ["large.folded"], True)
    watched.release("large.folded")
    assert (watched.active, watched.is_loading) == ("large.folded" if age else "small.folded", False)


def test_the_oldest_of_several_large_loads_makes_way(root):
    watched = Watched(root, blocked=["1.folded", "2.folded", "3.folded"])
    for number in (1, 2, 3):
        watched.save({f"{number}.folded": folded(number)}, age=100 - number)
    assert watched.running == ["2.folded", "3.folded"]
    watched.save({"small.folded": folded()})
    assert watched.lines == WHOLE


def test_an_older_profile_is_not_shown_first_unless_the_newest_is_very_slow(root):
    write(root, {"old.folded": folded()}, age=100)
    write(root, {"new.folded": folded(1)}, age=20)
    watched = Watched(root, blocked=["new.folded"])
    watched.wait(SLOW_SECONDS - 0.1)
    assert (watched.active, watched.running) == (None, ["new.folded"])
    watched.wait(0.1)
    assert watched.active == "old.folded"


def test_the_newest_profile_does_not_wait_for_older_ones(root):
    write(root, {"old.folded": folded(1)}, age=100)
    write(root, {"new.folded": folded()}, age=20)
    watched = Watched(root, blocked=["old.folded"])
    assert (watched.active, watched.is_loading) == ("new.folded", True)


def test_a_small_profile_does_not_wait_for_a_large_one_to_be_placed(root):
    write(root, {"large.folded": folded(1)}, age=20)
    watched = Watched(root, blocked=["placing"])
    [placing] = watched.background.running
    placing.name = "placing the large one"
    watched.background.blocked = {placing.name}
    watched.save({"small.folded": folded()})
    assert (watched.lines, watched.running) == (WHOLE, [placing.name])


def test_a_load_is_stopped_when_its_file_changes_or_goes(root):
    write(root, {"out.folded": folded()})
    watched = Watched(root)
    watched.background.blocked.add("out.folded")
    watched.save({"out.folded": folded(1)})
    [first] = watched.background.running
    watched.save({"out.folded": folded(2)})
    [second] = watched.background.running
    (root / "out.folded").unlink()
    watched.wait()
    assert (first.future.cancelled(), second.future.cancelled(), watched.lines) == (True, True, WHOLE)


def test_a_first_load_is_stopped_when_its_file_has_been_replaced(root):
    write(root, {"out.folded": folded(1) * 10})
    watched = Watched(root, blocked=["out.folded"])
    [first] = watched.background.running
    first.name = "the large version"
    watched.background.blocked = {first.name}
    watched.save({"out.folded": folded()}, then=REPLACED_SECONDS + 0.01)
    assert (first.future.cancelled(), watched.lines) == (True, WHOLE)


def test_the_workers_of_a_run_are_merged_once(root):
    write(root, {"app.js": SPIN} | worker_files(30))
    watched = Watched(root)
    assert [len(recording.files) for recording in watched.shown] == [30]
    assert [work.name for work in watched.background.started].count("placing") == 1


def test_a_slow_part_of_a_run_is_not_waited_for(root):
    slow, quick = worker_files(2).items()
    write(root, dict([slow]), age=3)
    write(root, dict([quick]) | {"app.js": SPIN}, age=2)
    watched = Watched(root, blocked=[slow[0]])
    assert watched.active is None
    watched.wait(NEXT_PART_SECONDS)
    watched.release(slow[0])
    assert [len(recording.files) for recording in watched.shown] == [1, 2]


def test_figures_wait_for_their_baseline_but_not_for_long(root):
    write(root, {"out.folded": folded()}, age=100)
    watched = Watched(root)
    write(root, {"app.py": APP + "# changed\n"}, age=50)
    watched.background.blocked.add("baseline")
    watched.save({"out.folded": folded(1)})
    assert watched.lines == WHOLE
    watched.wait(BASELINE_SECONDS)
    assert (watched.lines, watched.snapshot.baselines, watched.is_loading) == ({3: 20, 4: 11}, {}, True)
    watched.release("baseline")
    [baseline] = watched.snapshot.baselines.values()
    assert (baseline.key, watched.is_loading) == (watched.shown[0].key, False)


def test_a_small_profile_saved_while_a_large_pin_loads_shows_at_once(root):
    write(root, {"../large.folded": folded(1)})
    watched = Watched(root, blocked=["large.folded"])
    pinned = watched.pin(["../large.folded"])
    watched.save({"small.folded": folded()})
    assert (watched.lines, len(watched.snapshot.files), pinned.done()) == (WHOLE, 1, False)
    watched.release("large.folded")
    assert pinned.result(0) is watched.told_when_answered
    assert (pinned.result(0).recordings[0].name, watched.active) == ("large.folded", "large.folded")


def test_a_pin_and_its_baseline_take_effect_together(root):
    write(root, {"../a.folded": folded(1), "../b.folded": folded(2), "out.folded": folded()})
    watched = Watched(root, blocked=["b.folded"])
    pinned = watched.pin(["../a.folded"], baseline=["../b.folded"])
    assert (watched.active, watched.snapshot.pins) == ("out.folded", Pins())
    watched.release("b.folded")
    [(recording, baseline)] = pinned.result(0).baselines.items()
    assert (recording.name, baseline.name) == ("a.folded", "b.folded")


def test_pins_take_effect_in_the_order_in_which_they_were_asked_for(root):
    write(root, {"../a.folded": folded(1), "../b.folded": folded(2)})
    watched = Watched(root, blocked=["a.folded"])
    futures = [watched.pin(["../a.folded"]), watched.pin(["../b.folded"])]
    watched.release("a.folded")
    assert [future.result(0).recordings[0] for future in futures] == watched.shown
    assert watched.active == "b.folded"


def test_a_cancelled_request_stops_its_load_and_changes_nothing(root):
    write(root, {"../large.folded": folded(1), "out.folded": folded()})
    watched = Watched(root, blocked=["large.folded"])
    for ask in (lambda: watched.pin(["../large.folded"]), lambda: watched.recording_of("../large.folded")):
        future = ask()
        assert watched.running == ["large.folded"]
        future.cancel()
        watched.wait()
        assert (watched.running, watched.snapshot.pins, watched.is_loading) == ([], Pins(), False)
    assert watched.pin(["out.folded"]).result(0).pins.profiles == (root / "out.folded",)


@pytest.mark.parametrize(
    ("name", "error"), [("missing", "No such file"), ("empty", "is empty"), ("src", "no profile in this folder")]
)
def test_a_pin_that_cannot_be_shown_changes_nothing(root, name, error):
    write(root, {"out.folded": folded(), "empty": "", "src/a.py": ""})
    watched = Watched(root)
    before = watched.snapshot
    for future in (watched.pin([name]), watched.pin(baseline=[name]), watched.recording_of(name)):
        with pytest.raises(ProflsError, match=error):
            future.result(0)
    assert (watched.snapshot, watched.is_loading) == (before, False)


def test_asking_twice_for_a_recording_gives_the_same_one(root):
    write(root, {"a.folded": folded(1), "b.folded": folded(2)})
    watched = Watched(root)
    first = watched.recording_of("a.folded", "b.folded").result(0)
    assert watched.recording_of("a.folded", "b.folded").result(0) is first
