"""Long JSON lists of numbers as arrays, without keeping a Python object for each number."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.model import NONE, Floats, Ints

ABSENT = msgspec.Raw(b"[]")

_CHUNK = 1 << 17  # small enough for the temporaries to stay in the processor's cache
_WORD = 8
_PADDING = b" " * _WORD


def indices(column: Sequence[int | None]) -> Ints:
    """Null is NONE."""
    try:
        return np.fromiter(column, np.int64, len(column))
    except TypeError:
        return np.array([NONE if index is None else index for index in column], np.int64)


def numbers(column: Sequence[float | None]) -> Floats:
    """Null is NaN."""
    return np.fromiter(column, np.float64, len(column))


def parse_indices(raw: msgspec.Raw, what: str) -> Ints:
    parts = (indices(part) if isinstance(part, list) else part for part in _parts(raw, list[int | None], what))
    return np.concatenate([indices([]), *parts])


def parse_numbers(raw: msgspec.Raw, what: str) -> Floats:
    """A null column is an empty one."""
    raw = ABSENT if raw == msgspec.Raw(b"null") else raw
    parts = (numbers(part) if isinstance(part, list) else part for part in _parts(raw, list[float | None], what))
    return np.concatenate([numbers([]), *parts])


def _parts(raw: msgspec.Raw, type: object, what: str) -> Iterator[Ints | list[Any]]:
    """Of a list: an array for a stretch of bare digits, and what the general decoder makes of any other."""
    text, decoder = memoryview(raw), msgspec.json.Decoder(type)
    wrong = ProflsError(f"its {what} are not a list of numbers")
    if text[0] != ord("["):
        raise wrong
    for chunk in _chunks(text[1:-1]):
        bare = _parse_bare(chunk)
        try:
            yield decoder.decode(b"".join((b"[", chunk, b"]"))) if bare is None else bare
        except msgspec.DecodeError:
            raise wrong from None


def _parse_bare(chunk: memoryview) -> Ints | None:
    if bytes(chunk[:99]).translate(None, b"0123456789,"):  # its start usually tells
        return None
    text = b"".join((b",", chunk, b",", _PADDING))
    codes = np.frombuffer(text, np.uint8)[:-_WORD]
    gaps = np.flatnonzero(codes - ord("0") > 9)
    widths = np.diff(gaps) - 1
    if len(gaps) != np.count_nonzero(codes == ord(",")) or widths.max() > _WORD:
        return None
    return _decimals(text, gaps[:-1] + 1, widths)


def _chunks(text: memoryview) -> Iterator[memoryview]:
    """Cut at commas, which are left out."""
    start = 0
    while start < len(text):
        comma = re.compile(b",").search(text, start + _CHUNK)
        end = comma.start() if comma else len(text)
        yield text[start:end]
        start = end + 1


def parse_index_lists(raw: msgspec.Raw) -> tuple[Ints, Ints]:
    """The indices end to end, and the length of each list."""
    if parsed := _parse_plain(memoryview(raw)):
        return parsed
    # Unusual or wrong: the general decoder reads it, or says what is the matter.
    lists = msgspec.json.decode(raw, type=list[list[int]], strict=False)
    return np.fromiter(chain.from_iterable(lists), np.int32), np.fromiter(map(len, lists), np.int64)


def _parse_plain(text: memoryview) -> tuple[Ints, Ints] | None:
    """Of valid JSON; None unless it has the right shape and every number is a few bare digits."""
    found, before, opens = [], [], []
    count = 0
    for part in _chunks(text):
        chunk = b"".join((b",", part, _PADDING))
        codes = np.frombuffer(chunk, np.uint8)
        gaps = np.flatnonzero(codes - ord("0") > 9)
        marks = codes[gaps]
        if marks.tobytes().translate(None, b"[], \t\r\n"):
            return None
        widths = np.diff(gaps) - 1
        filled = widths > 0
        if widths.max() > _WORD:
            return None
        starts = gaps[:-1][filled] + 1
        found.append(_decimals(chunk, starts, widths[filled]))
        brackets = np.flatnonzero(marks >= ord("["))
        before.append(count + np.searchsorted(starts, gaps[brackets]))
        opens.append(marks[brackets] == ord("["))
        count += len(starts)
    inner, bounds = np.concatenate(opens)[1:-1], np.concatenate(before)[1:-1]
    lengths = bounds[1::2] - bounds[::2]
    if text[0] != ord("[") or not inner[::2].all() or inner[1::2].any() or lengths.sum() != count:
        return None
    return np.concatenate(found), lengths


def _decimals(text: bytes, starts: Ints, widths: Ints) -> Ints:
    """Loads each number as one 64-bit word, and joins its digits in pairs, then fours, then eights."""
    words = np.ndarray(len(text) - _WORD + 1, "<u8", text, strides=(1,))[starts]
    words <<= (8 * (_WORD - widths)).view(np.uint64)  # pushes out what follows the number
    for digits, mask in ((1, 0x0F0F0F0F0F0F0F0F), (2, 0x00FF00FF00FF00FF), (4, 0x0000FFFF0000FFFF)):
        words &= mask
        words *= (10**digits << 8 * digits) + 1
        words >>= 8 * digits
    return words.astype(np.int32)
