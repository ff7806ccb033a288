"""Tells whether a file has changed, without reading it."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

if sys.platform == "win32":
    from profls.system import windows


class Stamp(NamedTuple):
    """Changes whenever a file's content may have."""

    modified: float
    size: int
    changed: int
    inode: int


def stamp_of(path: str | Path) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return Stamp(modified=status.st_mtime, size=status.st_size, changed=status.st_ctime_ns, inode=status.st_ino)


def stamp_at_a_glance(path: str) -> Stamp | None:
    """For files that other programs may be replacing. Compare it only with others of its kind.

    On Windows, `os.stat` opens the file for a moment, in which nobody can replace it.
    """
    if sys.platform == "win32":
        attributes = windows.attributes_of(path)
        if attributes is None:
            return None
        if not attributes.is_link:
            return Stamp(modified=attributes.modified, size=attributes.size, changed=0, inode=0)
    return stamp_of(path)
