"""Keeps a workspace up to date on a thread of its own.

Recursive watches cost a kernel watch for each folder and can spin after an overflow. So only a few folders are
watched, each by itself, for speed; polling, at a rate that bounds its cost, is what makes it correct.
"""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from heapq import nsmallest
from pathlib import Path
from typing import Any, Protocol, TypeVar

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from profls.workspace.discovery.scanner import may_be_profile, stamp_of
from profls.workspace.loading.worker import Worker
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot
from profls.workspace.workspace import Workspace

_MOST_WATCHES = 16
_POLL_SECONDS, _POLL_SHARE = 0.5, 0.003
"""The least time between polls, and the share of a core that they may take."""
_THOROUGH_EVERY = 20
_EVENTS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileAttribEvent, events.FileMovedEvent),
    *(events.FileDeletedEvent, events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
    events.EventsLostEvent,
]
_T = TypeVar("_T")
_log = logging.getLogger(__name__)


class Listener(Protocol):
    """Called on the monitor's thread."""

    def on_snapshot(self, snapshot: Snapshot, is_loading: bool) -> None: ...

    def on_loading(self, path: Path) -> None: ...

    def on_message(self, message: str) -> None: ...


class Monitor(events.FileSystemEventHandler):
    def __init__(self, roots: Sequence[Path], editor_settings: Mapping[str, Any], listener: Listener) -> None:
        self._listener = listener
        self._worker, self._observer = Worker(), Observer()
        self._watches: dict[str, tuple[int, ObservedWatch | None]] = {}
        self._watched_state: object = None
        self._inbox: queue.SimpleQueue[str | Callable[[Workspace], None] | None] = queue.SimpleQueue()
        self._told: tuple[Snapshot, bool] | None = None
        self._observer.start()
        threading.Thread(target=self._run, args=(roots, editor_settings), name="monitor", daemon=True).start()

    def call(self, action: Callable[[Workspace], _T]) -> Future[_T]:
        """Do something to the workspace, on its thread."""
        future: Future[_T] = Future()

        def run(workspace: Workspace) -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(action(workspace))
                except Exception as error:
                    future.set_exception(error)

        self._inbox.put(run)
        return future

    def configure(self, roots: Sequence[Path], editor_settings: Mapping[str, Any]) -> None:
        self.call(lambda workspace: workspace.configure(roots, editor_settings))

    def pin(self, pins: Pins) -> Future[Snapshot]:
        """Show these profiles. The listener is told of the snapshot before the future resolves."""

        def pin_and_tell(workspace: Workspace) -> Snapshot:
            snapshot = workspace.pin(pins)
            self._told = snapshot, workspace.is_behind
            self._listener.on_snapshot(*self._told)
            return snapshot

        return self.call(pin_and_tell)

    def recording_of(self, paths: Sequence[Path]) -> Future[Recording]:
        return self.call(lambda workspace: workspace.recording_of(paths))

    def look_at(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._inbox.put(path)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        is_write = isinstance(event, events.FileModifiedEvent | events.FileAttribEvent)
        self.look_at(path for path in paths if not is_write or may_be_profile(path) or path.endswith(".toml"))

    def close(self) -> None:
        self._inbox.put(None)
        self._worker.close()

    def _run(self, roots: Sequence[Path], editor_settings: Mapping[str, Any]) -> None:
        workspace = Workspace(roots, self._worker.load, editor_settings, self._on_loading)
        next_poll, polls, wait = time.monotonic() + _POLL_SECONDS, 0, 0.0
        while (items := self._receive(wait)) is not None:
            started = time.thread_time()
            is_polling = time.monotonic() >= next_poll
            try:
                workspace.scanner.look_at({item for item in items if isinstance(item, str)})
                if is_polling:
                    polls += 1
                    workspace.scanner.poll(thorough=polls % _THOROUGH_EVERY == 0)
                    next_poll = time.monotonic() + max(_POLL_SECONDS, (time.thread_time() - started) / _POLL_SHARE)
                for action in filter(callable, items):
                    action(workspace)
                self._refresh(workspace)
                wait = 0 if workspace.scanner.is_behind else min(workspace.library.wait, next_poll - time.monotonic())
            except Exception:
                _log.exception("refreshing the workspace")
                wait = _POLL_SECONDS
        self._observer.stop()

    def _receive(self, seconds: float) -> list[str | Callable[[Workspace], None]] | None:
        """All that has arrived, after waiting this long for the first; None once closed."""
        items = []
        with suppress(queue.Empty):
            items.append(self._inbox.get(timeout=max(seconds, 0)))
            time.sleep(0.01)  # a write comes as several events
            items += [self._inbox.get_nowait() for _ in range(self._inbox.qsize())]
        return None if None in items else [item for item in items if item]

    def _refresh(self, workspace: Workspace) -> None:
        snapshot = workspace.refresh(0.3, patient=True)
        if not self._told or self._told[0] is not snapshot or self._told[1] != workspace.is_behind:
            self._told = snapshot, workspace.is_behind
            self._listener.on_snapshot(*self._told)
        for message in workspace.take_messages():
            self._listener.on_message(message)
        self._watch(workspace, snapshot)

    def _on_loading(self, path: Path) -> None:
        self._told = None
        self._listener.on_loading(path)

    def _watch(self, workspace: Workspace, snapshot: Snapshot) -> None:
        """The roots, the folders of the newest profiles, then the shallowest folders."""
        state = snapshot, len(workspace.scanner.folders), [self._inode(folder) for folder in self._watches]
        if self._watched_state == state:
            return
        shallow = nsmallest(_MOST_WATCHES, workspace.scanner.folders, key=lambda folder: folder.count(os.sep))
        folders = [*map(str, workspace.roots), *(str(file.path.parent) for file in snapshot.files), *shallow]
        # A watch goes deaf when its folder is deleted, even if another of that name is made.
        wanted = {folder: self._inode(folder) for folder in list(dict.fromkeys(folders))[:_MOST_WATCHES]}
        for folder, (inode, watch) in list(self._watches.items()):
            if wanted.get(folder) != inode or folder in self._deaf():
                del self._watches[folder]
                if watch:
                    self._observer.unschedule(watch)
        for folder in wanted.keys() - self._watches.keys():
            try:
                watch = self._observer.schedule(self, folder, event_filter=_EVENTS)
                self.look_at([folder])  # for what was written before the watch began
            except OSError as error:
                _log.info("polling %s, which cannot be watched: %s", folder, error)
                watch = None
            self._watches[folder] = wanted[folder], watch
        self._watched_state = snapshot, state[1], [self._inode(folder) for folder in self._watches]

    def _deaf(self) -> set[str]:
        return {str(emitter.watch.path) for emitter in self._observer.emitters if not emitter.is_alive()}

    @staticmethod
    def _inode(folder: str) -> int:
        stamp = stamp_of(folder)
        return stamp.inode if stamp else 0
