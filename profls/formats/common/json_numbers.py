"""Long JSON lists of numbers as arrays, without keeping a Python object for each number.

NumPy reads *bare* numbers, which are up to eight digits and nothing else. msgspec's decoder reads all others.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from profls.errors import ProflsError
from profls.model import NONE, Floats, Ints

ABSENT = msgspec.Raw(b"[]")

_NULL = msgspec.Raw(b"null")
_COMMA = re.compile(b",")
_CHUNK = 1 << 17
"""Bytes at a time, so that the temporaries stay in the processor's cache."""
_GLANCE = 99
"""The first bytes of a chunk usually show if its numbers are not bare."""
_WORD = 8
"""A bare number is loaded as one word of this many bytes."""
_PADDING = b" " * _WORD
# For each number of digits that are joined already, the mask that keeps the groups to be joined next.
_GROUP_MASKS = {1: 0x0F0F0F0F0F0F0F0F, 2: 0x00FF00FF00FF00FF, 4: 0x0000FFFF0000FFFF}


class IndexLists(NamedTuple):
    indices: Ints
    """Of all lists, end to end."""
    lengths: Ints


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
    parts = [indices([])]
    for part in _parts(raw, list[int | None], what):
        parts.append(indices(part) if isinstance(part, list) else part)
    return np.concatenate(parts)


def parse_numbers(raw: msgspec.Raw, what: str) -> Floats:
    """A null column is an empty one."""
    if raw == _NULL:
        return numbers([])
    parts: list[Floats | Ints] = [numbers([])]
    for part in _parts(raw, list[float | None], what):
        parts.append(numbers(part) if isinstance(part, list) else part)
    return np.concatenate(parts, dtype=np.float64)


def parse_index_lists(raw: msgspec.Raw) -> IndexLists:
    """Of a list of lists."""
    parsed = _parse_bare_lists(memoryview(raw))
    if parsed is not None:
        return parsed
    # The text is unusual or wrong. The general decoder reads it, or says what is the matter.
    lists = msgspec.json.decode(raw, type=list[list[int]], strict=False)
    return IndexLists(np.fromiter(chain.from_iterable(lists), np.int32), np.fromiter(map(len, lists), np.int64))


def _parts(raw: msgspec.Raw, type: object, what: str) -> Iterator[Ints | list[Any]]:
    """For each chunk of a list: an array if its numbers are bare, and otherwise a list of this type."""
    text = memoryview(raw)
    decoder = msgspec.json.Decoder(type)
    wrong = ProflsError(f"its {what} are not a list of numbers")
    if text[0] != ord("["):
        raise wrong
    for chunk in _chunks(text[1:-1]):
        bare = _parse_bare(chunk)
        if bare is not None:
            yield bare
            continue
        try:
            yield decoder.decode(b"".join((b"[", chunk, b"]")))
        except msgspec.DecodeError:
            raise wrong from None


def _chunks(text: memoryview) -> Iterator[memoryview]:
    """Cut at commas, which are left out."""
    start = 0
    while start < len(text):
        comma = _COMMA.search(text, start + _CHUNK)
        end = comma.start() if comma else len(text)
        yield text[start:end]
        start = end + 1


def _parse_bare(chunk: memoryview) -> Ints | None:
    """None unless the chunk is nothing but bare numbers and commas."""
    if _has_other_than(b"0123456789,", bytes(chunk[:_GLANCE])):
        return None
    text = b"".join((b",", chunk, b",", _PADDING))
    codes = np.frombuffer(text, np.uint8)[:-_WORD]
    gaps = _other_than_digits(codes)
    widths = np.diff(gaps) - 1
    if len(gaps) != np.count_nonzero(codes == ord(",")) or widths.max() > _WORD:
        return None
    return _decimals(text, gaps[:-1] + 1, widths)


def _parse_bare_lists(text: memoryview) -> IndexLists | None:
    """Of valid JSON. None unless it is a list of lists of bare numbers."""
    found = []
    count = 0
    # These two have an item for each bracket.
    numbers_before = []
    is_opening = []
    for part in _chunks(text):
        chunk = b"".join((b",", part, _PADDING))
        codes = np.frombuffer(chunk, np.uint8)
        gaps = _other_than_digits(codes)
        marks = codes[gaps]
        widths = np.diff(gaps) - 1
        if _has_other_than(b"[], \t\r\n", marks.tobytes()) or widths.max() > _WORD:
            return None
        is_number = widths > 0
        starts = gaps[:-1][is_number] + 1
        found.append(_decimals(chunk, starts, widths[is_number]))
        brackets = np.flatnonzero(marks >= ord("["))  # commas and spaces have lower codes
        numbers_before.append(count + np.searchsorted(starts, gaps[brackets]))
        is_opening.append(marks[brackets] == ord("["))
        count += len(starts)
    # Within the outer pair, the brackets must open and close in turn, and have every number between them.
    inner_is_opening = np.concatenate(is_opening)[1:-1]
    bounds = np.concatenate(numbers_before)[1:-1]
    lengths = bounds[1::2] - bounds[::2]
    take_turns = inner_is_opening[::2].all() and not inner_is_opening[1::2].any()
    if text[0] != ord("[") or not take_turns or lengths.sum() != count:
        return None
    return IndexLists(np.concatenate(found), lengths)


def _has_other_than(allowed: bytes, text: bytes) -> bool:
    return bool(text.translate(None, delete=allowed))


def _other_than_digits(codes: NDArray[np.uint8]) -> Ints:
    """Their offsets. A code below that of "0" wraps round to a high one, so one comparison is enough."""
    return np.flatnonzero(codes - ord("0") > 9)


def _decimals(text: bytes, starts: Ints, widths: Ints) -> Ints:
    """Loads each number as one 64-bit word, and joins its digits in pairs, then fours, then eights.

    That is three multiplications for each number, where a digit at a time would take eight passes.
    """
    # This view has a word at every byte of the text, so one indexing loads all numbers.
    words = np.ndarray(len(text) - _WORD + 1, "<u8", text, strides=(1,))[starts]
    words <<= (8 * (_WORD - widths)).view(np.uint64)  # pushes out what follows the number
    for digits, mask in _GROUP_MASKS.items():
        group_bits = 8 * digits
        words &= mask
        words *= (10**digits << group_bits) + 1  # adds each group, scaled up, to the group after it
        words >>= group_bits
    return words.astype(np.int32)
