"""Watches on Linux. All folders share one inotify instance, because a user may have only about a hundred."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress

from inotify_simple import Event, INotify, flags  # type: ignore[import-untyped]

from profls.system.watches import FileEvent

_WRITES = flags.MODIFY | flags.ATTRIB
_COMINGS_AND_GOINGS = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE_SELF
_MILLISECONDS_TO_NOTICE_CLOSING = 5000


class InotifyWatches:
    def __init__(self, report: Callable[[list[FileEvent]], None]) -> None:
        self._report = report
        self._inotify: INotify | None = None
        self._lock = threading.Lock()
        self._descriptors: dict[str, int] = {}
        """By folder. Two paths that lead to one folder have the same descriptor."""
        self._deaf: set[str] = set()
        self._is_closed = False

    def add(self, folder: str) -> None:
        if self._inotify is None:
            self._inotify = INotify()
            threading.Thread(target=self._listen, args=(self._inotify,), name="watches", daemon=True).start()
        with self._lock:
            self._descriptors[folder] = self._inotify.add_watch(folder, _WRITES | _COMINGS_AND_GOINGS | flags.ONLYDIR)

    def remove(self, folder: str) -> None:
        with self._lock:
            self._deaf.discard(folder)
            descriptor = self._descriptors.pop(folder, None)
            if self._inotify and descriptor is not None and descriptor not in self._descriptors.values():
                with suppress(OSError):  # The watch went with its folder.
                    self._inotify.rm_watch(descriptor)

    def deaf(self) -> set[str]:
        with self._lock:
            return set(self._deaf)

    def close(self) -> None:
        self._is_closed = True

    def _listen(self, inotify: INotify) -> None:
        with inotify:
            while not self._is_closed:
                events = inotify.read(timeout=_MILLISECONDS_TO_NOTICE_CLOSING)
                with self._lock:
                    translated = [each for event in events for each in self._translate(event)]
                if translated:
                    self._report(translated)

    def _translate(self, event: Event) -> list[FileEvent]:
        if event.mask & flags.Q_OVERFLOW:
            return [FileEvent(folder, is_write=False) for folder in self._descriptors]
        folders = [folder for folder, descriptor in self._descriptors.items() if descriptor == event.wd]
        if event.mask & flags.IGNORED:
            self._deaf.update(folders)
        paths = [os.path.join(folder, event.name) if event.name else folder for folder in folders]
        return [FileEvent(path, is_write=bool(event.mask & _WRITES)) for path in paths]
