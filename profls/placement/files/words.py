"""Which source files could define some names. An index in the cache saves reading every file for each recording.

The index has a hash of each word in each file. Once a file has been parsed, it has only those of the file's
definitions. A file whose entry is missing or out of date is read again, so the index only ever saves time.
"""

import os
import re
import stat
import string
import sys
import time
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, TypeAlias
from zlib import crc32

import msgspec
import numpy as np
from numpy.typing import NDArray

from profls import __version__
from profls.documents.text import MAX_BYTES
from profls.system import cache
from profls.system.cancellation import check_cancelled
from profls.system.decoding import decode
from profls.system.files import read_start
from profls.system.helpers import helped_by

Key: TypeAlias = int
"""The hash of a word. A file that defines a name has the name's key."""
Examine: TypeAlias = Callable[[str, set[Key]], Iterable[str] | None]
"""Looks at a file that has these keys. Returns the names of all its definitions, if it came to know them."""

_LAYOUT = 2
"""Raise it when a page's layout or the keys change."""
_FILES_PER_PAGE = 2048
_MOST_PAGES = 64
_LEAST_PAGES_FOR_A_HELPER = 4
"""Fewer new pages are made in about the time that another process takes to start."""
_MOST_BYTES_PER_PAGE = 2 << 20
"""So an index takes at most 128 MiB. The files that find no room are read each time."""
_CLOCK_TICK_SECONDS = 2
"""A file that is newer could change again and keep its times, so it gets no entry."""
_WORD = re.compile(r"\w+", re.ASCII)
_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_ALL_ELSE_TO_SPACES = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
KEY_OF_ODD_NAMES = crc32(b" ")
"""It stands for operators, and for all names outside ASCII, which a file may spell in any encoding."""
_BYTES_PER_ENTRY = 16
"""Besides its path and its keys."""


class _Entry(msgspec.Struct, array_like=True, gc=False):
    path: bytes
    stamp: int | None
    """Changes with the file's content. None if that cannot be relied on."""
    keys: bytes
    """An array of 32-bit keys."""
    is_too_large: bool = False


class _PagePlan(NamedTuple):
    """The files that belong on a page, and the name of its record in the cache."""

    name: bytes
    paths: list[bytes]

    @property
    def record(self) -> str:
        return os.fsdecode(self.name)


class _Page(NamedTuple):
    """A part of the index, as the cache has it."""

    entries: bytes
    checksum: int
    """A damaged key would hide a definition."""


def key_of(name: str) -> Key:
    """That of its longest word, since a name such as `operator+` or `print.cart` is no single word."""
    words = _WORD.findall(name)
    if not words or not name.isascii():
        return KEY_OF_ODD_NAMES
    return crc32(max(words, key=len).encode())


def keys_among(text: str, keys: Container[Key]) -> set[Key]:
    """Those that the text has."""
    return {key for key in array("I", _keys_in(text.encode(errors="replace"))) if key in keys}


def search(roots: Sequence[Path], paths: Sequence[str], keys: Collection[Key], examine: Examine) -> list[str]:
    """Examine each of the workspace's source files that has some of the keys. Returns those too large to be read."""
    too_large = []
    wanted = np.array(list(keys), np.uint32)
    plans = deque(
        _PagePlan(os.fsencode(f"words {_LAYOUT} {__version__} {number} {' '.join(map(str, roots))}"), own_paths)
        for number, own_paths in enumerate(_in_pages(paths))
    )
    new = [plan for plan in plans if not cache.has_record(plan.record)]
    needs_help = len(new) >= _LEAST_PAGES_FOR_A_HELPER
    # The helper makes pages from the last one backwards. Whenever it has none ready, one is made here from the front.
    with helped_by(make_pages, msgspec.msgpack.encode(new[::-1])) if needs_help else nullcontext():
        while plans:
            plan = plans.pop() if cache.has_record(plans[-1].record) else plans.popleft()
            entries = _search_page(plan, wanted, examine)
            too_large += [os.fsdecode(entry.path) for entry in entries if entry.is_too_large]
    return too_large


def make_pages() -> None:
    """The helper's process. The search checks its pages as it does any, so nothing depends on it."""
    searcher = os.getppid()
    for plan in msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[_PagePlan]):
        page = _page_of(_current_entry(path, kept=None) for path in plan.paths)
        if cache.has_record(plan.record) or os.getppid() != searcher:  # the search has come this far, or has died
            return
        cache.put_record(plan.record, page)


def _search_page(plan: _PagePlan, wanted: NDArray[np.uint32], examine: Examine) -> list[_Entry]:
    stored = cache.get_record(plan.record, _Page)
    kept = {entry.path: entry for entry in _entries_of(stored)}
    entries = []
    for path in plan.paths:
        check_cancelled()
        entries.append(_current_entry(path, kept.get(path)))
    for index, found in _keys_found(entries, wanted).items():
        check_cancelled()
        names = examine(os.fsdecode(entries[index].path), found)
        if names is not None:
            entries[index].keys = _packed(map(key_of, names))
    page = _page_of(entries)
    if page != stored:
        cache.put_record(plan.record, page)
    return entries


def _in_pages(paths: Sequence[str]) -> list[list[bytes]]:
    """By a hash of the folder, so that a file keeps its page, and files that lie together are read together."""
    count = 1
    while count < _MOST_PAGES and count * _FILES_PER_PAGE < len(paths):
        count *= 2
    pages: list[list[bytes]] = [[] for _ in range(count)]
    separator = os.fsencode(os.sep)
    for path in sorted(map(os.fsencode, paths)):
        folder, _, _ = path.rpartition(separator)
        pages[crc32(folder) % count].append(path)
    return pages


def _current_entry(path: bytes, kept: _Entry | None) -> _Entry:
    try:
        status = os.stat(path)
        stamp = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        if kept and kept.stamp == stamp:
            return kept
        is_readable = stat.S_ISREG(status.st_mode) and 0 < status.st_size <= MAX_BYTES
        content = read_start(path, status.st_size) if is_readable else b""
    except OSError:
        return _Entry(path, None, b"")
    is_recent = abs(time.time() - status.st_mtime) < _CLOCK_TICK_SECONDS
    return _Entry(path, None if is_recent else stamp, _keys_in(content), is_too_large=status.st_size > MAX_BYTES)


def _keys_in(content: bytes) -> bytes:
    odd_names = []
    if not content.isascii():
        content = decode(content).encode("ascii", "replace")
        odd_names = [KEY_OF_ODD_NAMES]
    words = set(content.translate(_ALL_ELSE_TO_SPACES).split())
    return _packed([*map(crc32, words), *odd_names])


def _packed(keys: Iterable[Key]) -> bytes:
    return array("I", keys).tobytes()


def _keys_found(entries: Sequence[_Entry], wanted: NDArray[np.uint32]) -> dict[int, set[Key]]:
    """The wanted keys that each entry has, by the entry's index. Entries with none are left out."""
    keys = np.frombuffer(b"".join(entry.keys for entry in entries), np.uint32)
    ends = np.cumsum([len(entry.keys) // keys.itemsize for entry in entries])
    positions = np.flatnonzero(np.isin(keys, wanted))
    owners = np.searchsorted(ends, positions, side="right")
    found = defaultdict(set)
    for index, key in zip(owners.tolist(), keys[positions].tolist(), strict=True):
        found[index].add(key)
    return found


def _entries_of(page: _Page | None) -> list[_Entry]:
    if page is None or crc32(page.entries) != page.checksum or not page.entries:
        return []
    return msgspec.msgpack.decode(page.entries, type=list[_Entry])


def _page_of(entries: Iterable[_Entry]) -> _Page:
    kept = []
    room = _MOST_BYTES_PER_PAGE
    for entry in entries:
        size = _BYTES_PER_ENTRY + len(entry.path) + len(entry.keys)
        if entry.stamp is not None and size <= room:
            kept.append(entry)
            room -= size
    encoded = msgspec.msgpack.encode(kept)
    return _Page(encoded, crc32(encoded))
