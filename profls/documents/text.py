"""Source text, split into lines the way editors count them."""

import stat
from functools import lru_cache
from pathlib import Path

MAX_BYTES = 32 << 20


def read_text(path: Path) -> str | None:
    """The file's text, or None if it is not there to be read."""
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode) and 0 < status.st_size <= MAX_BYTES:
            return _read(path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        return "" if stat.S_ISREG(status.st_mode) and not status.st_size else None
    except (OSError, ValueError):
        return None


def decode(content: bytes) -> str:
    return normalise(content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace"))


def normalise(text: str) -> str:
    """With LF alone as the line ending, so that `split("\\n")` agrees with editors and with tree-sitter."""
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@lru_cache(maxsize=1024)
def _read(path: Path, _version: tuple[int, ...]) -> str:
    """Cached, so that the recordings of one program share their text."""
    return decode(path.read_bytes())
