"""Source text, split into lines the way editors count them."""

import stat
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from profls.system.decoding import decode
from profls.system.files import read_shared

MAX_BYTES = 32 << 20
_FILES_REMEMBERED = 1024


class _FileVersion(NamedTuple):
    modified: int
    changed: int
    size: int


def read_text(path: Path) -> str | None:
    """The file's text, or None if it is missing, unreadable, too large or no regular file."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            return None
        if status.st_size == 0:  # Reading could block: the files of /proc have this size too.
            return ""
        return _read(path, _FileVersion(modified=status.st_mtime_ns, changed=status.st_ctime_ns, size=status.st_size))
    except (OSError, ValueError):
        return None


def normalise(text: str) -> str:
    """The text with LF alone as its line ending, so that `split("\\n")` agrees with editors and with tree-sitter."""
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@lru_cache(maxsize=_FILES_REMEMBERED)
def _read(path: Path, _version: _FileVersion) -> str:
    """Cached, so that the recordings of one program share their text."""
    return normalise(decode(read_shared(path)))
