"""Opens and inspects the user's files without getting in the way of the programs that write them.

Windows refuses to rename a file that Python has open, and to replace a file that anybody has open in any way.
"""

import io
import os
import stat
import sys
import time
from pathlib import Path

if sys.platform == "win32":
    from profls.system import windows

QUIET_SECONDS_BEFORE_PEEKING = 1.0 if sys.platform == "win32" else 0.0
"""How long a file that is probably no profile must have been left alone before the server opens it."""
_SECONDS_TO_WAIT_FOR_OTHERS = 2.0 if sys.platform == "win32" else 0.0
_SECONDS_BETWEEN_TRIES = 0.05


def open_shared(path: Path) -> io.BufferedReader:
    """For reading. Other programs may rename or delete the file meanwhile."""
    if sys.platform == "win32":
        return open(path, "rb", opener=windows.open_shared)
    return open(path, "rb")


def read_shared(path: Path) -> bytes:
    with open_shared(path) as file:
        return file.read()


def read_start(path: bytes, size: int) -> bytes:
    """The first `size` bytes. For many small files, since it takes half the time of `read_shared`."""
    if sys.platform == "win32":
        with open_shared(Path(os.fsdecode(path))) as file:
            return file.read(size)
    descriptor = os.open(path, os.O_RDONLY)
    try:
        content = os.read(descriptor, size)
        while len(content) < size and (rest := os.read(descriptor, size - len(content))):
            content += rest
        return content
    finally:
        os.close(descriptor)


def replace_patiently(new: Path, old: Path) -> None:
    """Raises PermissionError if `old` stays open. A virus scanner or an indexer lets go of it within moments."""
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_OTHERS
    while True:
        try:
            new.replace(old)
            return
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(_SECONDS_BETWEEN_TRIES)


def is_link(entry: os.DirEntry[str]) -> bool:
    """Whether the entry is a symbolic link or one of Windows' junctions, which Python takes for plain folders."""
    if sys.platform == "win32" and entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return entry.is_symlink()


def link_folder(link: Path, target: Path) -> None:
    """On Windows it makes a junction, because a symbolic link needs a privilege that few users have."""
    if sys.platform == "win32":
        windows.make_junction(link, target)
    else:
        link.symlink_to(target)


def is_marked_executable(path: Path) -> bool:
    """Windows has no such mark, and would pass every file."""
    return sys.platform != "win32" and os.access(path, os.X_OK)


def last_changed_or_renamed(path: Path) -> float:
    """Raises OSError. Windows notes a rename only in the time of the folder."""
    changed = path.stat().st_ctime
    if sys.platform == "win32":
        return max(changed, path.parent.stat().st_mtime)
    return changed
