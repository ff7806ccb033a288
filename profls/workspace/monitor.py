"""Keeps a workspace up to date, on a thread of its own. No method makes its caller wait."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeAlias

from profls.workspace.background import Concurrently
from profls.workspace.discovery.polling import Poller
from profls.workspace.discovery.watching import Watcher
from profls.workspace.history.kept_baseline import KeptBaseline
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot
from profls.workspace.telling import Listener
from profls.workspace.workspace import Workspace

__all__ = ["Listener", "Monitor"]

_EVENTS_SECONDS = 0.003
"""One write comes as several events, so the monitor waits this long for the rest."""
_SCANNING_PAUSE_SECONDS = 0.05
"""The pause between two rounds of identifying files, in which the profiles that were found get on."""
_QUEUE_SECONDS = 0.05
"""Each round looks at every profile file, so queued loads are taken in several at a time."""
_RETRY_SECONDS = 0.5
_log = logging.getLogger(__name__)


class _Signal(Enum):
    WORK_ENDED = auto()
    CLOSE = auto()


_Action: TypeAlias = Callable[[Workspace], None]


@dataclass
class _Mail:
    """All that arrived while the monitor slept."""

    paths: set[str] = field(default_factory=set)
    actions: list[_Action] = field(default_factory=list)
    signals: set[_Signal] = field(default_factory=set)


class Monitor:
    def __init__(self, roots: Sequence[Path], editor_settings: Mapping[str, Any], listener: Listener) -> None:
        self._inbox: queue.SimpleQueue[str | _Action | _Signal] = queue.SimpleQueue()
        self._background = Concurrently(on_done=self._wake)
        threading.Thread(target=self._run, args=(roots, editor_settings, listener), name="monitor", daemon=True).start()

    def configure(self, roots: Sequence[Path], editor_settings: Mapping[str, Any]) -> None:
        self._inbox.put(lambda workspace: workspace.project.configure(roots, editor_settings))

    def look_at(self, paths: Iterable[str]) -> None:
        """Something happened to these files or folders."""
        for path in paths:
            self._inbox.put(path)

    def pin(self, pins: Pins, kept_baseline: KeptBaseline | None = None) -> Future[Snapshot]:
        """Show these profiles. The listener is told of the snapshot before the future resolves.

        If they cannot be shown, the future gets a ProflsError and nothing changes. Nor does anything change if the
        future is cancelled in time.
        """
        future: Future[Snapshot] = Future()
        future.add_done_callback(lambda _: self._wake())
        self._inbox.put(lambda workspace: workspace.pin(pins, future, kept_baseline))
        return future

    def undo_pins(self, change: Future[Snapshot]) -> Future[Snapshot]:
        """Take back the latest `pin`, if it took effect. No file is read again, since it may have changed or gone."""
        future: Future[Snapshot] = Future()
        self._inbox.put(lambda workspace: workspace.undo_pins(change, future))
        return future

    def keep_pins(self) -> None:
        """The latest `pin` will not be taken back."""
        self._inbox.put(lambda workspace: workspace.keep_pins())

    def recording_of(self, paths: Sequence[Path]) -> Future[Recording]:
        """One recording of these files or folders. What is shown does not change."""
        future: Future[Recording] = Future()
        future.add_done_callback(lambda _: self._wake())
        self._inbox.put(lambda workspace: workspace.recording_of(paths, future))
        return future

    def close(self) -> None:
        self._inbox.put(_Signal.CLOSE)
        self._background.close()

    def _wake(self) -> None:
        self._inbox.put(_Signal.WORK_ENDED)

    def _run(self, roots: Sequence[Path], editor_settings: Mapping[str, Any], listener: Listener) -> None:
        workspace = Workspace(roots, editor_settings, listener, self._background)
        watcher = Watcher(self.look_at)
        poller = Poller(self._background.now)
        mail = _Mail()
        while _Signal.CLOSE not in mail.signals:
            try:
                _handle(mail, workspace, poller)
                profiles = (file.path for file in workspace.snapshot.files)
                watcher.follow(workspace.project.scanner, profiles)
                seconds = min(workspace.alarm.seconds_left(), poller.seconds_left())
                if workspace.project.scanner.is_behind:
                    seconds = min(seconds, _SCANNING_PAUSE_SECONDS)
                elif workspace.project.scanner.awaits_quiet:
                    seconds = min(seconds, _RETRY_SECONDS)
            except Exception:
                _log.exception("refreshing the workspace")
                seconds = _RETRY_SECONDS
            if workspace.has_queued_loads:
                time.sleep(_QUEUE_SECONDS)
            mail = self._receive(seconds)
        watcher.close()

    def _receive(self, seconds: float) -> _Mail:
        """Wait this long for something to arrive."""
        mail = _Mail()
        try:
            items = [self._inbox.get(timeout=seconds)]
        except queue.Empty:
            return mail
        if isinstance(items[0], str):
            time.sleep(_EVENTS_SECONDS)
        items += [self._inbox.get_nowait() for _ in range(self._inbox.qsize())]
        for item in items:
            if isinstance(item, str):
                mail.paths.add(item)
            elif isinstance(item, _Signal):
                mail.signals.add(item)
            else:
                mail.actions.append(item)
        return mail


def _handle(mail: _Mail, workspace: Workspace, poller: Poller) -> None:
    for action in mail.actions:
        try:
            action(workspace)
        except Exception:  # somebody may be waiting for the next one
            _log.exception("changing the workspace")
    has_polled = poller.poll_if_due(workspace.project.scanner)
    workspace.project.scanner.look_at(mail.paths)
    if mail.signals and not (mail.paths or mail.actions or has_polled):
        workspace.advance()  # nothing says that the disk has changed
    else:
        workspace.refresh()
