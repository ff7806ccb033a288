"""Tells whether a file has changed, without reading it."""

import os
from pathlib import Path
from typing import NamedTuple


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
