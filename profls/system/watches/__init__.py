"""Has the operating system report changes in folders."""

import sys
from collections.abc import Callable
from typing import NamedTuple, Protocol

COVERS_WHOLE_TREES = sys.platform == "win32"
"""Whether a watch reports on all the folders below its own.

On Windows, the folders above a watched one cannot be renamed, so only a workspace's top folders may be watched.
On Linux, a whole tree would cost a kernel watch for each folder.
"""


class FileEvent(NamedTuple):
    path: str
    is_write: bool
    """The file's content or attributes have changed. Any other event is of something that came, went or moved."""


class Watches(Protocol):
    def add(self, folder: str) -> None:
        """Raises OSError if the folder cannot be watched."""

    def remove(self, folder: str) -> None:
        """It does nothing for a folder that is not watched."""

    def deaf(self) -> set[str]:
        """The folders whose watch has ended by itself, as it does when its folder is deleted."""

    def close(self) -> None: ...


def start_watches(report: Callable[[list[FileEvent]], None]) -> Watches:
    """`report` is called on another thread. When events were lost, it is given the watched folders themselves."""
    # watchdog has no wheels for Linux with musl, and no dependency marker can tell musl from glibc.
    if sys.platform == "linux":
        from profls.system.watches.by_inotify import InotifyWatches

        return InotifyWatches(report)
    if sys.platform == "win32":
        from profls.system.watches.by_directory_changes import DirectoryChangeWatches

        return DirectoryChangeWatches(report)
    from profls.system.watches.by_watchdog import WatchdogWatches

    return WatchdogWatches(report)
