"""Chooses the few folders to watch: those where profiles are likeliest to appear. Polling covers the rest."""

import logging
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from heapq import nsmallest
from pathlib import Path

from profls.system import watches
from profls.system.stamps import stamp_of
from profls.workspace.discovery.scanner import Scanner
from profls.workspace.discovery.skipping import may_be_profile

_MOST_WATCHES = 16
_RENEWAL_SECONDS = 0.2
"""A watch that has gone deaf is renewed only if it is this old, or one that always fails would keep a core busy."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Watch:
    inode: int | None
    started: float


class Watcher:
    def __init__(self, report: Callable[[list[str]], None]) -> None:
        """`report` is called, on any thread, with paths to which something has happened."""
        self._report = report
        self._watched: dict[str, _Watch] = {}
        """It includes the folders that could not be watched, so that they are not tried again and again."""
        self._shallowest: list[str] = []
        self._folder_count = 0
        self._scanner: Scanner | None = None
        self._watches = watches.start_watches(self._on_events)

    def follow(self, scanner: Scanner, profiles: Iterable[Path]) -> None:
        wanted = {folder: _inode(folder) for folder in self._folders_to_watch(scanner, profiles)}
        # A watch goes deaf when its folder is deleted, even if another of that name is made.
        deaf = self._watches.deaf()
        for folder, watch in list(self._watched.items()):
            needs_renewal = folder in deaf and time.monotonic() - watch.started > _RENEWAL_SECONDS
            if folder not in wanted or wanted[folder] != watch.inode or needs_renewal:
                del self._watched[folder]
                self._watches.remove(folder)
        for folder in wanted.keys() - self._watched.keys():
            self._watched[folder] = _Watch(wanted[folder], time.monotonic())
            self._start_watch(folder)

    def close(self) -> None:
        self._watches.close()

    def _folders_to_watch(self, scanner: Scanner, profiles: Iterable[Path]) -> list[str]:
        """The roots, then the folders of these profiles, then the shallowest folders."""
        if scanner is not self._scanner or len(scanner.folders) != self._folder_count:
            self._scanner = scanner
            self._folder_count = len(scanner.folders)
            self._shallowest = nsmallest(_MOST_WATCHES, scanner.folders, key=lambda folder: folder.count(os.sep))
        if watches.COVERS_WHOLE_TREES:
            return [str(root) for root in scanner.roots if set(root.parents).isdisjoint(scanner.roots)]
        folders = [*map(str, scanner.roots), *map(os.path.dirname, profiles), *self._shallowest]
        return list(dict.fromkeys(folders))[:_MOST_WATCHES]

    def _on_events(self, events: list[watches.FileEvent]) -> None:
        self._report([event.path for event in events if self._matters(event)])

    def _matters(self, event: watches.FileEvent) -> bool:
        if watches.COVERS_WHOLE_TREES and self._scanner:
            # Such a watch also reports on the folders that are not searched, such as .git and node_modules.
            searched = self._scanner.folders
            if event.path not in searched and os.path.dirname(event.path) not in searched:
                return False
        # Source is read afresh when it is needed, so only writes to profiles and settings matter.
        return not event.is_write or may_be_profile(event.path) or event.path.endswith(".toml")

    def _start_watch(self, folder: str) -> None:
        try:
            self._watches.add(folder)
        except OSError as error:
            _log.info("polling %s, which cannot be watched: %s", folder, error)
        else:
            self._report([folder])  # for what was written before the watch began


def _inode(folder: str) -> int | None:
    stamp = stamp_of(folder)
    return stamp.inode if stamp else None
