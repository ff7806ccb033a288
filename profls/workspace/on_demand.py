"""A workspace that is brought up to date when it is asked, so that an answer is never of an older recording."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from cachetools import LRUCache

from profls.errors import ProflsError
from profls.workspace.background import AtOnce
from profls.workspace.discovery.polling import Poller
from profls.workspace.history.by_facts import load_runs, uncounted_repeats
from profls.workspace.loading.loaded import load
from profls.workspace.once import OnlyMessages
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Content, Snapshot
from profls.workspace.workspace import Workspace

_log = logging.getLogger(__name__)


class OnDemandWorkspace:
    """For one thread. What has not changed on disk is not read again."""

    def __init__(self, root: Path) -> None:
        self._workspace = Workspace([root], {}, OnlyMessages(_log.warning), AtOnce(load), is_live=False)
        self._poller = Poller(time.monotonic)
        self._pooled: LRUCache[tuple[Recording, Content], Recording] = LRUCache(1)

    def snapshot(self) -> Snapshot:
        self._workspace.project.scanner.poll()
        self._workspace.refresh()
        return self._workspace.snapshot

    def look_around(self) -> float:
        """Returns the seconds until next time. A new recording must be placed before its source is edited."""
        if self._poller.poll_if_due(self._workspace.project.scanner):
            self._workspace.refresh()
        return self._poller.seconds_left()

    def recording_of(self, paths: Sequence[Path]) -> Recording:
        recording: Future[Recording] = Future()
        self._workspace.recording_of(paths, recording)
        self._workspace.refresh()
        if not recording.done():
            recording.cancel()
            raise ProflsError(f"{paths[0].name} could not be read; it may still be being written")
        return recording.result()

    def earlier_runs_of(self, recording: Recording) -> Recording | None:
        project = self._workspace.project
        return project.history.baseline(recording, project.sources())

    def with_its_repeats(self, recording: Recording, baseline: Recording) -> Recording:
        """With the other runs since the last edit, just as an automatic baseline has the runs before that."""
        repeats = uncounted_repeats(recording, baseline)
        if not repeats:
            return recording
        key = recording, tuple(run.facts.profile_sha1 for run in repeats)
        if key not in self._pooled:
            project = self._workspace.project
            runs = load_runs(repeats, lambda path: load(path, project.roots))
            self._pooled[key] = Recording([*recording.runs, *runs], project.sources)
        return self._pooled[key]
