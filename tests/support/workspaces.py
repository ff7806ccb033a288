"""A workspace in this process, whose clock, loads and jobs the test controls."""

import os
import time
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from profls.analysis.aggregator import Measure
from profls.analysis.stages import unfiltered
from profls.errors import ProflsError
from profls.workspace.loading.loaded import load
from profls.workspace.snapshot import Pins
from profls.workspace.workspace import Workspace
from tests.support.programs import write

WHOLE = {3: 20, 4: 80}
"""The self weights of `folded()` by line."""
MOMENT = 0.04
"""Long enough for a saved file to be read."""


def wait_for(check, seconds=15):
    """For tests with real threads. The time-out only ends a failing test."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def lines_of(snapshot):
    """The active recording's self weights, by recorded line."""
    if not snapshot.recordings:
        return {}
    profile = snapshot.recordings[0].profile
    weights = np.bincount(profile.frames.line, unfiltered(profile).self_weights(Measure(profile.default_metric)))
    return {line: weight for line, weight in enumerate(weights.tolist()) if weight}


class Notes:
    """A listener that writes down what it is told."""

    def __init__(self):
        self.snapshots = []
        self.messages = []
        self.is_loading = True

    def on_snapshot(self, snapshot, is_loading):
        self.snapshots.append(snapshot)
        self.is_loading = is_loading

    def on_loading(self, path):
        self.is_loading = True

    def on_message(self, message):
        self.messages.append(message)


@dataclass
class Work:
    name: str
    job: Any
    future: Future


class FakeBackground:
    """A load is named after its file. Other jobs are named "placing" or "baseline", and a blocked name never ends."""

    def __init__(self):
        self.time = 1000.0
        self.blocked = set()
        self.started = []
        self._is_in_job = False

    def now(self):
        return self.time

    def load(self, path, roots):
        outcome = Future()
        self._finish(Work(path.name, partial(load_whole, path, roots), outcome))  # the file is read as it is now
        return outcome if self._is_in_job else self._add(path.name, outcome.result)

    def run(self, job):
        return self._add("baseline" if job.__qualname__.startswith("Baselines") else "placing", job)

    @property
    def running(self):
        return [work for work in self.started if not work.future.done()]

    def finish_one(self):
        work = next((work for work in self.running if work.name not in self.blocked), None)
        if work:
            self._is_in_job = True
            self._finish(work)
            self._is_in_job = False
        return work is not None

    def _add(self, name, job):
        self.started.append(Work(name, job, Future()))
        return self.started[-1].future

    def _finish(self, work):
        try:
            work.future.set_result(work.job())
        except ProflsError as error:
            work.future.set_exception(error)


def load_whole(path, roots):
    loaded = load(path, roots)
    assert loaded.digest  # a worker takes the digest before the file can change
    return loaded


class Watched(Notes):
    """Does for a workspace what the monitor does: it wakes for changes, for work that ends and for the alarm."""

    def __init__(self, root, blocked=()):
        super().__init__()
        self.root = root
        self.background = FakeBackground()
        self.background.blocked.update(blocked)
        self.workspace = Workspace([root], {}, self, self.background)
        self.wait()

    def wait(self, seconds=MOMENT):
        end = self.background.time + seconds
        self.workspace.project.scanner.poll()
        while True:
            self.workspace.refresh()
            while self.background.finish_one():
                self.workspace.advance()
            alarm = self.background.time + self.workspace.alarm.seconds_left()
            self.background.time = min(alarm + 1e-9, end)
            if alarm >= end:
                return

    def save(self, files, age=0, then=MOMENT):
        write(self.root, files)
        for name in files:  # two saves may fall within one tick of the file system's clock
            os.utime(self.root / name, (time.time() - age,) * 2)
        self.wait(then)

    def release(self, name):
        self.background.blocked.remove(name)
        self.wait()

    def pin(self, profiles=None, baseline=None):
        def paths(names):
            return None if names is None else tuple(self.root / name for name in names)

        future = Future()
        future.add_done_callback(lambda _: setattr(self, "told_when_answered", self.snapshot))
        self.workspace.pin(Pins(paths(profiles), paths(baseline)), future)
        self.wait()
        return future

    def recording_of(self, *names):
        future = Future()
        self.workspace.recording_of([self.root / name for name in names], future)
        self.wait()
        return future

    @property
    def snapshot(self):
        return self.snapshots[-1]

    @property
    def lines(self):
        return lines_of(self.snapshot)

    @property
    def active(self):
        return self.snapshot.recordings[0].name if self.snapshot.recordings else None

    @property
    def running(self):
        return [work.name for work in self.background.running]

    @property
    def shown(self):
        """Every recording that has been active, in order."""
        return list(dict.fromkeys(snapshot.recordings[0] for snapshot in self.snapshots if snapshot.recordings))

    def was_ever_blank(self):
        """Since figures first appeared."""
        has_figures = [bool(snapshot.recordings) for snapshot in self.snapshots]
        return not all(has_figures[has_figures.index(True) :])
