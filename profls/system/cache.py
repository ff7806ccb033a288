"""A disposable store. Whatever goes wrong with it, the answer is that nothing is stored.

It holds blobs, which are named by their content; records, which are looked up by a name; and texts for an editor.
Decoded profiles have a bound of their own, so that they never push out what cannot be made again.
"""

import hashlib
import io
import logging
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from profls.system.files import open_shared, read_shared, read_start
from profls.system.libraries import is_installed

VERSION = "v1"
MAX_BYTES = 512 << 20
MAX_ENTRY_BYTES = MAX_BYTES // 4
"""A larger entry is not stored, since it would push out too much else."""
MAX_DECODED_BYTES = 512 << 20
"""One entry may take half of this."""
_CHECKSUM_BYTES = 4
_PIECE_BYTES = 1 << 19
"""A piece of this size is still in the processor's cache when its checksum is taken."""
_TRIMS_PER_FILLING = 32
"""Trimming looks at every entry, so a process does it only after writing 1/32 of the bound."""
_BLOCK_BYTES = 4096
"""The least room that a file takes on disk."""
_FOR_THE_OWNER_ALONE = 0o600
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


def put_blobs(contents: Iterable[bytes]) -> None:
    """As `put_blob` for each, in a third of the time. A blob that is read half-written fails its digest."""
    blobs = str(folder() / "blobs")
    written = 0
    try:
        os.makedirs(blobs, exist_ok=True)
        for content in contents:
            if len(content) <= MAX_ENTRY_BYTES and _write_unless_stored(os.path.join(blobs, digest(content)), content):
                written += max(len(content), _BLOCK_BYTES)
    except OSError as error:
        _log.info("cannot write to the cache: %s", error)
    if written:
        _count_written(written)


def _write_unless_stored(path: str, content: bytes) -> bool:
    with suppress(FileNotFoundError):
        if read_start(os.fsencode(path), len(content) + 1) == content:
            os.utime(path)
            return False
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, _FOR_THE_OWNER_ALONE)) as file:
        file.write(content)
    return True


def put_file(path: Path, key: str) -> bool:
    """Store a copy of a file whose digest should be `key`. Returns whether the cache then has that content."""
    if _holds(key):
        return True
    with suppress(OSError), open_shared(path) as file:
        _write(blob_path(key), file)
    if _holds(key):
        return True
    remove(blob_path(key))  # the file was rewritten after its digest was taken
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


def has_record(name: str) -> bool:
    return os.path.isfile(_record_path(name))


def get_record(name: str, type: type[_T]) -> _T | None:
    try:
        return msgspec.msgpack.decode(_read(_record_path(name)) or b"", type=type)
    except ValueError:
        return None


def decoded_path(key: str) -> Path:
    return folder() / "decoded" / key


def put_decoded(path: Path, pieces: Sequence[bytes | memoryview]) -> None:
    """Store the pieces end to end, and then a checksum of them and of the entry's name."""
    size = sum(map(len, pieces)) + _CHECKSUM_BYTES
    if size > MAX_DECODED_BYTES // 2:
        return
    _keep_last_used(path.parent, ["*"], room=MAX_DECODED_BYTES - size)
    crc32 = _quickest_crc32()
    checksum = crc32(path.name.encode(), 0)
    try:
        with _replacing(path) as file:
            for piece in pieces:
                checksum = crc32(piece, checksum)
                file.write(piece)
            file.write(checksum.to_bytes(_CHECKSUM_BYTES))
    except OSError as error:
        _log.info("cannot write to the cache: %s", error)
    _keep_last_used(path.parent, ["*"], room=MAX_DECODED_BYTES)  # another process may have written meanwhile


def get_decoded(path: Path) -> memoryview | None:
    """What `put_decoded` stored. A damaged entry is removed."""
    import numpy as np

    _mark_as_used(path)
    crc32 = _quickest_crc32()
    checksum = crc32(path.name.encode(), 0)
    try:
        if not path.is_file():
            return None
        with open_shared(path) as file:
            size = min(os.fstat(file.fileno()).st_size, MAX_DECODED_BYTES)
            # Unlike a bytearray, this is not first filled with zeros, and it gets the system's large pages.
            content = np.empty(max(size - _CHECKSUM_BYTES, 0), np.uint8).data
            for start in range(0, len(content), _PIECE_BYTES):
                piece = content[start : start + _PIECE_BYTES]
                file.readinto(piece)
                checksum = crc32(piece, checksum)
            is_whole = file.read(_CHECKSUM_BYTES) == checksum.to_bytes(_CHECKSUM_BYTES)
    except OSError:
        return None
    if not is_whole:
        remove(path)
        return None
    return content


def _quickest_crc32() -> Callable[[bytes | memoryview, int], int]:
    if not is_installed("isal"):
        return zlib.crc32
    from isal import isal_zlib

    return isal_zlib.crc32


def trim() -> None:
    spare = MAX_BYTES // _TRIMS_PER_FILLING
    _room_left[folder()] = spare
    _keep_last_used(folder(), ["blobs/*", "records/*", "texts/*/*"], room=MAX_BYTES - spare)


def _keep_last_used(parent: Path, patterns: Iterable[str], room: int) -> None:
    """Keep the entries that were used last, as far as they fit, and remove the others."""
    entries: dict[Path, os.stat_result] = {}
    for pattern in patterns:
        with suppress(OSError):
            for path in parent.glob(pattern):
                with suppress(OSError):  # another process may have removed it
                    entries[path] = path.stat()
    for path in sorted(entries, key=lambda path: entries[path].st_mtime, reverse=True):
        size = max(entries[path].st_size, _BLOCK_BYTES)
        if size <= room:
            room -= size
        else:
            remove(path)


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
    try:
        size = content.seek(0, os.SEEK_END)
        if size > MAX_ENTRY_BYTES:
            return
        content.seek(0)
        with _replacing(path) as file:
            shutil.copyfileobj(content, file)
    except OSError as error:
        _log.info("cannot write to the cache: %s", error)
    else:
        _count_written(size)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes this name only once it is whole, since two editors may share the cache."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, temporary = tempfile.mkstemp(dir=path.parent)
    try:
        with open(handle, "wb") as file:
            yield file
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _count_written(size: int) -> None:
    """The first write of a process always trims, since nothing is known of what earlier ones left."""
    here = folder()
    _room_left[here] = _room_left.get(here, 0) - max(size, _BLOCK_BYTES)
    if _room_left[here] < 0:
        trim()


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
        if path.parent.parent.name == "texts":
            path.parent.rmdir()
