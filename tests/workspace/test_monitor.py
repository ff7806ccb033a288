"""The monitor, with its real thread, watches and worker."""

import pytest

from profls.system import watches
from profls.system.watches import start_watches
from profls.workspace.discovery import polling
from profls.workspace.monitor import Monitor
from profls.workspace.snapshot import Pins
from tests.support.programs import folded, write
from tests.support.workspaces import WHOLE, Notes, lines_of, wait_for


@pytest.fixture
def start(root):
    monitors = []

    def start(notes):
        monitors.append(Monitor([root], {}, notes))
        return monitors[-1]

    yield start
    for monitor in monitors:
        monitor.close()


def refuse_to_watch(*_, **__):
    raise OSError(28, "inotify watch limit reached")


def refusing_watches(report):
    refusing = start_watches(report)
    refusing.add = refuse_to_watch
    return refusing


def watches_that_lose_events(_report):
    return start_watches(lambda _events: None)


@pytest.mark.parametrize("faulty_watches", [refusing_watches, watches_that_lose_events])
def test_polling_takes_over_from_watches_that_fail_or_lose_events(root, start, monkeypatch, faulty_watches):
    monkeypatch.setattr(watches, "start_watches", faulty_watches)
    monkeypatch.setattr(polling, "_LEAST_SECONDS", 0.01)
    monkeypatch.setattr(polling, "_SHARE_OF_A_CORE", 1)
    notes = Notes()
    start(notes)
    wait_for(lambda: not notes.is_loading)
    for hot in (1, 11):
        write(root, {"new/out.folded": folded(hot)})
        wait_for(lambda hot=hot: lines_of(notes.snapshots[-1]) == {3: 20, 4: 10 + hot})


def test_requests_are_answered_and_a_cancelled_one_does_no_harm(root, start):
    write(root, {"a.folded": folded(), "b.folded": folded(1)})
    notes = Notes()
    monitor = start(notes)
    monitor.pin(Pins((root / "b.folded",))).cancel()
    monitor.configure([root], {"threshold": 7})
    snapshot = monitor.pin(Pins((root / "a.folded",))).result(15)
    assert snapshot in notes.snapshots
    assert (lines_of(snapshot), snapshot.settings.threshold) == (WHOLE, 7)
    assert monitor.recording_of([root / "b.folded"]).result(15).name == "b.folded"
