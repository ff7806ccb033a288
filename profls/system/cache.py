"""A disposable store. Whatever goes wrong with it, the answer is that nothing is stored.

It holds blobs, which are named by their content; records, which are looked up by a name; and texts for an editor.
"""

import hashlib
import io
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from profls.system.files import open_shared, read_shared

VERSION = "v1"
MAX_BYTES = 512 << 20
MAX_ENTRY_BYTES = MAX_BYTES // 4
"""A larger entry is not stored, since it would push out too much else."""
_TRIMS_PER_FILLING = 32
"""Trimming looks at every entry, so a process does it only after writing 1/32 of the bound."""
_BLOCK_BYTES = 4096
"""The least room that a file takes on disk."""
_T = TypeVar("_T")
_log = logging.getLogger(__name__)
_room_left: dict[Path, int] = {}
"""For each cache folder, how many bytes this process may write before it trims again."""


def folder() -> Path:
    if chosen := os.environ.get("PROFLS_CACHE"):
        return Path(chosen, VERSION)
    import platformdirs

    with suppress(RuntimeError):
        usual = platformdirs.user_cache_path("profls", appauthor=False)
        if usual.is_absolute():
            return usual / VERSION
    return Path(os.devnull, VERSION)  # the user has no home folder, and every write here fails


def digest(content: bytes) -> str:
    return hashlib.sha1(content, usedforsecurity=False).hexdigest()


def file_digest(path: Path) -> str:
    """The digest of a file's content, which is read in pieces. Raises OSError."""
    with open_shared(path) as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(usedforsecurity=False)).hexdigest()


def blob_path(key: str) -> Path:
    return folder() / "blobs" / key


def put_blob(content: bytes) -> str:
    """Store content under its digest, which is returned."""
    key = digest(content)
    if get_blob(key) is None:
        _write(blob_path(key), io.BytesIO(content))
    return key


def put_file(path: Path, key: str) -> bool:
    """Store a copy of a file whose digest should be `key`. Returns whether the cache then has that content."""
    if _holds(key):
        return True
    with suppress(OSError), open_shared(path) as file:
        _write(blob_path(key), file)
    if _holds(key):
        return True
    _remove(blob_path(key))  # the file was rewritten after its digest was taken
    return False


def get_blob(key: str) -> bytes | None:
    content = _read(blob_path(key)) if key.isalnum() else None
    if content is None or digest(content) != key:
        return None
    return content


def put_text(name: str, text: str) -> Path | None:
    """Store text in a file with this very name, for an editor to open. Returns None if it cannot be written."""
    content = text.encode(errors="replace")
    # A folder for each content, so that two editors do not overwrite each other's text.
    path = folder() / "texts" / digest(content) / name
    _write(path, io.BytesIO(content))
    return path if _read(path) == content else None


def put_record(name: str, record: object) -> None:
    _write(_record_path(name), io.BytesIO(msgspec.msgpack.encode(record)))


def get_record(name: str, type: type[_T]) -> _T | None:
    try:
        return msgspec.msgpack.decode(_read(_record_path(name)) or b"", type=type)
    except ValueError:
        return None


def trim() -> None:
    """Keep the entries that were used last, as far as they fit, and remove the others."""
    entries: dict[Path, os.stat_result] = {}
    for pattern in ("blobs/*", "records/*", "texts/*/*"):
        with suppress(OSError):
            for path in folder().glob(pattern):
                with suppress(OSError):  # another process may have removed it
                    entries[path] = path.stat()
    spare = MAX_BYTES // _TRIMS_PER_FILLING
    _room_left[folder()] = spare
    room = MAX_BYTES - spare
    for path in sorted(entries, key=lambda path: entries[path].st_mtime, reverse=True):
        size = max(entries[path].st_size, _BLOCK_BYTES)
        if size <= room:
            room -= size
        else:
            _remove(path)


def _record_path(name: str) -> Path:
    return folder() / "records" / digest(os.fsencode(name))


def _holds(key: str) -> bool:
    _mark_as_used(blob_path(key))
    try:
        return file_digest(blob_path(key)) == key
    except OSError:
        return False


def _mark_as_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def _read(path: Path) -> bytes | None:
    _mark_as_used(path)
    try:
        return read_shared(path)
    except OSError:
        return None


def _write(path: Path, content: BinaryIO) -> None:
    """Atomically, since two editors may share the cache."""
    try:
        size = content.seek(0, os.SEEK_END)
        if size > MAX_ENTRY_BYTES:
            return
        content.seek(0)
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, temporary = tempfile.mkstemp(dir=path.parent)
        try:
            with open(handle, "wb") as file:
                shutil.copyfileobj(content, file)
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        _log.info("cannot write to the cache: %s", error)
    else:
        _count_written(size)


def _count_written(size: int) -> None:
    """The first write of a process always trims, since nothing is known of what earlier ones left."""
    here = folder()
    _room_left[here] = _room_left.get(here, 0) - max(size, _BLOCK_BYTES)
    if _room_left[here] < 0:
        trim()


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
        if path.parent.parent.name == "texts":
            path.parent.rmdir()
