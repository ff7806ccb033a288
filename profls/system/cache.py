"""A disposable store. Whatever goes wrong with it, the answer is that nothing is stored."""

import hashlib
import logging
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

VERSION = "v1"
MAX_BYTES = 512 << 20
_T = TypeVar("_T")
_log = logging.getLogger(__name__)


def folder() -> Path:
    import platformdirs

    return Path(os.environ.get("PROFLS_CACHE") or platformdirs.user_cache_path("profls", appauthor=False)) / VERSION


def digest(content: bytes) -> str:
    return hashlib.sha1(content, usedforsecurity=False).hexdigest()


def blob_path(key: str) -> Path:
    return folder() / "blobs" / key


def put_blob(content: bytes) -> str:
    """Store content under its digest, which is returned."""
    key = digest(content)
    if get_blob(key) is None:
        _write(blob_path(key), content)
    return key


def get_blob(key: str) -> bytes | None:
    content = _read(blob_path(key)) if key.isalnum() else None
    return content if content is not None and digest(content) == key else None


def put_text(name: str, text: str) -> Path | None:
    """Store text in a file with this very name, for an editor to open. Returns None if it cannot be written."""
    content = text.encode(errors="replace")
    # A folder for each content, so that two editors do not overwrite each other's text.
    path = folder() / "texts" / digest(content) / name
    _write(path, content)
    return path if _read(path) == content else None


def put_record(name: str, record: object) -> None:
    _write(_record_path(name), msgspec.msgpack.encode(record))


def get_record(name: str, type: type[_T]) -> _T | None:
    try:
        return msgspec.msgpack.decode(_read(_record_path(name)) or b"", type=type)
    except ValueError:
        return None


def trim() -> None:
    """Remove what was used longest ago until the cache is within its bound."""
    with suppress(OSError):
        entries = [
            (path.stat(), path) for kind in ("blobs", "records", "texts/*") for path in folder().glob(f"{kind}/*")
        ]
        size = 0
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            if (size := size + max(status.st_size, 4096)) > MAX_BYTES:
                path.unlink(missing_ok=True)


def _record_path(name: str) -> Path:
    return folder() / "records" / digest(os.fsencode(name))


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        os.utime(path)
    with suppress(OSError):
        return path.read_bytes()
    return None


def _write(path: Path, content: bytes) -> None:
    """Atomically, since two editors may share the cache."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, temporary = tempfile.mkstemp(dir=path.parent)
        try:
            with open(handle, "wb") as file:
                file.write(content)
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        _log.info("cannot write to the cache: %s", error)
