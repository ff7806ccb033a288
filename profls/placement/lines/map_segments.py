"""Decodes the `mappings` of a source map, which are a list of segments.

In the text, `;` ends a line and `,` ends a segment. Each number is the difference from the same number of the segment
before. A bundle's map has millions of segments, so each step works on a whole piece of the text at once.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from profls.model import NONE, Bools, Ints
from profls.model.arrays import rows_of

# In the text, a segment with a source has these many numbers: all of its columns but the line.
_NUMBERS_WITH_SOURCE = 4
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_DIGIT_OF_BYTE = np.full(256, NONE, np.int8)
_DIGIT_OF_BYTE[list(_ALPHABET)] = np.arange(len(_ALPHABET))
_DIGIT_BITS = 5
_CONTINUES = 1 << _DIGIT_BITS
_MOST_DIGITS = 8
"""A valid number has 32 bits, and so fewer digits. Any more are ignored."""
_PIECE_SIZE = 1 << 17
"""Characters at a time, so that what is made from them stays in the processor's cache."""
_END_OF_A_SEGMENT = re.compile(r"[,;]")
_STORED = np.iinfo(np.int32)


class MapSegments(NamedTuple):
    """A row for each segment. All count from 0."""

    line: Ints
    column: Ints
    source: Ints
    """NONE if it has none."""
    original_line: Ints
    original_column: Ints

    def where(self, kept: Bools | Ints | slice) -> "MapSegments":
        rows = rows_of(kept)
        return MapSegments._make(column[rows] for column in self)


class SegmentTable:
    """Collects segments in columns that are allocated once, and of half the width that decoding needs."""

    def __init__(self, most: int) -> None:
        self._columns = MapSegments._make(np.empty(most, _STORED.dtype) for _ in MapSegments._fields)
        self._size = 0

    def extend(self, segments: MapSegments) -> None:
        end = self._size + len(segments.line)
        for column, values in zip(self._columns, segments, strict=True):
            column[self._size : end] = values.clip(_STORED.min, _STORED.max)
        self._size = end

    def in_order(self) -> MapSegments:
        """Of their generated positions. Nearly every map has them so already."""
        segments = self._columns.where(slice(self._size))
        lines = segments.line
        goes_back = (lines[1:] == lines[:-1]) & (segments.column[1:] < segments.column[:-1])
        if goes_back.any() or (lines[1:] < lines[:-1]).any():
            order = np.lexsort((segments.column, lines))
            for column in segments:
                column[:] = column[order]
        return segments


def most_segments(mappings: str) -> int:
    """Each has a digit, and all but the last have a separator."""
    if re.search(r"[^A-Za-z0-9+/,;]", mappings):  # any other character separates too
        return len(mappings) // 2 + 1
    return min(mappings.count(",") + mappings.count(";"), len(mappings) // 2) + 1


def decode_mappings(mappings: str) -> Iterator[MapSegments]:
    """One piece after another."""
    decoder = _MappingsDecoder()
    start = 0
    while start < len(mappings):
        separator = _END_OF_A_SEGMENT.search(mappings, start + _PIECE_SIZE)
        end = separator.end() if separator else len(mappings)
        yield decoder.decode(mappings[start:end].encode("ascii"))
        start = end


class _MappingsDecoder:
    """Carries the sums from one piece to the next."""

    def __init__(self) -> None:
        self._line = 0
        self._column = 0
        self._sums = dict.fromkeys(range(1, _NUMBERS_WITH_SOURCE), 0)
        """By the number's position in a segment."""

    def decode(self, piece: bytes) -> MapSegments:
        text = np.frombuffer(b"," + piece + b",", np.uint8)
        digits = _DIGIT_OF_BYTE.take(text)
        # A number starts after a separator, or after a digit that does not continue.
        first_digits = np.flatnonzero((digits[1:] != NONE) & (digits[:-1] < _CONTINUES)) + 1
        numbers = _decode_numbers(digits, first_digits)
        first_numbers = np.flatnonzero(digits.take(first_digits - 1) == NONE)
        has_source = np.diff(first_numbers, append=len(numbers)) >= _NUMBERS_WITH_SOURCE

        # The generated column starts again on each line, so the sum over the lines before is taken off.
        first_on_line = np.searchsorted(first_digits.take(first_numbers), np.flatnonzero(text == ord(";")))
        segments_per_line = np.diff(first_on_line, prepend=0, append=len(first_numbers))
        sums = np.cumsum(np.append(self._column, numbers.take(first_numbers)))
        before_each_line = np.append(0, sums.take(first_on_line))
        columns = sums[1:] - np.repeat(before_each_line, segments_per_line)
        lines = np.repeat(self._line + np.arange(len(segments_per_line)), segments_per_line)
        self._column = int(sums[-1] - before_each_line[-1])
        self._line += len(first_on_line)

        def running_sum(position: int) -> Ints:
            steps = numbers.take(first_numbers + position, mode="clip") * has_source
            sums = np.cumsum(np.append(self._sums[position], steps))
            self._sums[position] = int(sums[-1])
            return sums[1:]

        return MapSegments(lines, columns, np.where(has_source, running_sum(1), NONE), running_sum(2), running_sum(3))


def _decode_numbers(digits: Ints, first_digits: Ints) -> Ints:
    """A number's digits come lowest first, and all but the last have the bit `_CONTINUES`. Bit 0 is its sign."""
    firsts = digits.take(first_digits)
    with_sign = (firsts & (_CONTINUES - 1)).astype(np.int64)
    rows = np.flatnonzero(firsts >= _CONTINUES)
    for place in range(1, _MOST_DIGITS):
        following = digits.take(first_digits.take(rows) + place)
        with_sign[rows] |= (following.clip(0) & (_CONTINUES - 1)).astype(np.int64) << (_DIGIT_BITS * place)
        rows = rows[following >= _CONTINUES]
    magnitudes = with_sign >> 1
    return np.where(with_sign & 1, -magnitudes, magnitudes)
