"""Watches whole trees on Windows.

It uses watchdog's reader, but not its observer. That opens each file of which it hears, so that the file's writer
cannot replace it, and it holds events back for a second.
"""

import os
import queue
import threading
from collections.abc import Callable

from watchdog.observers import winapi

from profls.system.watches import FileEvent

_CHANGES = winapi.WATCHDOG_FILE_NOTIFY_FLAGS & ~winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS
_SECONDS_TO_GATHER = 0.05


class DirectoryChangeWatches:
    def __init__(self, report: Callable[[list[FileEvent]], None]) -> None:
        self._report = report
        self._readers: dict[str, winapi.DirectoryChangeReader] = {}
        self._deaf: set[str] = set()

    def add(self, folder: str) -> None:
        os.stat(folder)  # The reader opens the folder on its own thread, where an error would not reach us.
        reader = winapi.DirectoryChangeReader(folder, recursive=True, notify_filter=_CHANGES)
        try:
            reader.start()
        except queue.Empty:
            raise OSError("the watch did not start") from None
        self._readers[folder] = reader
        threading.Thread(target=self._listen, args=(folder, reader), name="watches", daemon=True).start()

    def remove(self, folder: str) -> None:
        self._deaf.discard(folder)
        if reader := self._readers.pop(folder, None):
            reader.stop()

    def deaf(self) -> set[str]:
        return self._deaf.copy()

    def close(self) -> None:
        for folder in list(self._readers):
            self.remove(folder)

    def _listen(self, folder: str, reader: winapi.DirectoryChangeReader) -> None:
        while self._readers.get(folder) is reader:
            changes = reader.get_events(_SECONDS_TO_GATHER)
            if any(change.is_removed_self for change in changes):
                self._deaf.add(folder)
            if changes:
                self._report([_event_of(change, folder) for change in changes])


def _event_of(change: winapi.WinAPINativeEvent, folder: str) -> FileEvent:
    if change.is_overflow or change.is_removed_self:
        return FileEvent(folder, is_write=False)
    return FileEvent(os.path.join(folder, change.src_path), is_write=change.is_modified or change.is_attrib)
