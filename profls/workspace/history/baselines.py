"""Finds, in the background, the earlier runs with which each shown recording is compared."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from profls.workspace.background import Alarm, Background
from profls.workspace.project import Project
from profls.workspace.recording import Recording

BASELINE_SECONDS = 1.0
"""New figures wait this long for their baseline, so that both appear together."""
_log = logging.getLogger(__name__)


@dataclass
class _BaselineSearch:
    future: Future[Recording | None] | None = None
    """None unless the search is running."""
    history_version: int | None = None
    """Of the history that was last searched to the end; None until then."""
    running_version: int = 0
    baseline: Recording | None = None


class Baselines:
    def __init__(self, project: Project, background: Background, alarm: Alarm) -> None:
        self._alarm = alarm
        self._incomplete_since: float | None = None
        self._project = project
        self._background = background
        self._searches: dict[Recording, _BaselineSearch] = {}

    @property
    def found(self) -> dict[Recording, Recording]:
        return {recording: search.baseline for recording, search in self._searches.items() if search.baseline}

    @property
    def is_busy(self) -> bool:
        return any(search.future for search in self._searches.values())

    @property
    def is_complete(self) -> bool:
        """Whether every recording has been searched for at least once."""
        return all(search.history_version is not None for search in self._searches.values())

    def is_worth_waiting_for(self) -> bool:
        if self._incomplete_since is None:
            return False
        return not self._alarm.has_come(self._incomplete_since + BASELINE_SECONDS)

    def advance(self, recordings: Sequence[Recording], may_repeat: bool) -> None:
        """Search for these recordings alone. With `may_repeat`, search again where more runs are known by now."""
        for recording in self._searches.keys() - set(recordings):
            if future := self._searches.pop(recording).future:
                future.cancel()
        for recording in recordings:
            search = self._searches.setdefault(recording, _BaselineSearch())
            _collect(search)
            is_first = search.history_version is None
            is_outdated = search.history_version != self._project.history.version
            if search.future is None and (is_first or (is_outdated and may_repeat)):
                self._start(recording, search)
                _collect(search)  # a single command's jobs end at once
        if self.is_complete:
            self._incomplete_since = None
        elif self._incomplete_since is None:
            self._incomplete_since = self._alarm.now()

    def _start(self, recording: Recording, search: _BaselineSearch) -> None:
        history = self._project.history
        sources = self._project.sources()
        search.running_version = history.version
        search.future = self._background.run(lambda: history.baseline(recording, sources))


def _collect(search: _BaselineSearch) -> None:
    future = search.future
    if future is None or not future.done():
        return
    search.future = None
    search.history_version = search.running_version
    if error := future.exception():
        _log.error("looking for earlier runs", exc_info=error)
    # The same runs keep their Recording, and so all that has been computed from it.
    elif _digests(future.result()) != _digests(search.baseline):
        search.baseline = future.result()


def _digests(recording: Recording | None) -> list[str]:
    return [file.digest for file in recording.files] if recording else []
