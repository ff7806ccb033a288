"""Has the operating system report changes in the few folders where profiles are likeliest to appear.

A recursive watch costs a kernel watch for each folder, and can spin after its queue overflows. So each folder is
watched by itself, and polling covers the rest.
"""

import logging
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from heapq import nsmallest
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from profls.workspace.discovery.scanner import Scanner
from profls.workspace.discovery.skipping import may_be_profile
from profls.workspace.discovery.stamps import stamp_of

_MOST_WATCHES = 16
_RENEWAL_SECONDS = 0.2
"""A watch that has gone deaf is renewed only if it is this old, or one that always fails would keep a core busy."""
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Watch:
    inode: int | None
    started: float
    handle: ObservedWatch | None
    """None for a folder that cannot be watched."""


class Watcher(events.FileSystemEventHandler):
    def __init__(self, report: Callable[[list[str]], None]) -> None:
        """`report` is called, on any thread, with paths to which something has happened."""
        self._report = report
        self._watches: dict[str, _Watch] = {}
        self._shallowest: list[str] = []
        self._folder_count = 0
        self._scanner: Scanner | None = None
        self._observer = Observer()
        self._observer.start()

    def follow(self, scanner: Scanner, profiles: Iterable[Path]) -> None:
        """Watch the roots, then the folders of these profiles, then the shallowest folders."""
        if scanner is not self._scanner or len(scanner.folders) != self._folder_count:
            self._scanner = scanner
            self._folder_count = len(scanner.folders)
            self._shallowest = nsmallest(_MOST_WATCHES, scanner.folders, key=lambda folder: folder.count(os.sep))
        folders = [*map(str, scanner.roots), *map(os.path.dirname, profiles), *self._shallowest]
        wanted = {folder: _inode(folder) for folder in list(dict.fromkeys(folders))[:_MOST_WATCHES]}
        # A watch goes deaf when its folder is deleted, even if another of that name is made.
        deaf = {str(emitter.watch.path) for emitter in self._observer.emitters if not emitter.is_alive()}
        for folder, watch in list(self._watches.items()):
            needs_renewal = folder in deaf and time.monotonic() - watch.started > _RENEWAL_SECONDS
            if folder not in wanted or wanted[folder] != watch.inode or needs_renewal:
                del self._watches[folder]
                if watch.handle:
                    self._observer.unschedule(watch.handle)
        for folder in wanted.keys() - self._watches.keys():
            self._watches[folder] = _Watch(wanted[folder], time.monotonic(), self._schedule(folder))

    def close(self) -> None:
        self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        if isinstance(event, events.FileModifiedEvent | events.FileAttribEvent):
            # Source is read afresh when it is needed, so only writes to profiles and settings matter.
            paths = [path for path in paths if may_be_profile(path) or path.endswith(".toml")]
        self._report(paths)

    def _schedule(self, folder: str) -> ObservedWatch | None:
        try:
            handle = self._observer.schedule(self, folder, event_filter=_EVENTS)
        except OSError as error:
            _log.info("polling %s, which cannot be watched: %s", folder, error)
            return None
        self._report([folder])  # for what was written before the watch began
        return handle


def _inode(folder: str) -> int | None:
    stamp = stamp_of(folder)
    return stamp.inode if stamp else None
