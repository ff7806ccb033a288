"""Reads source maps, which take a position in generated JavaScript to one in the text that it was made from."""

import base64
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
import numpy as np

from profls.documents.text import normalise
from profls.model import NONE, Ints

_URL_MARKER = "# sourceMappingURL="
_REMOTE_URL = re.compile(r"[/\\]{2}|[a-z]+:")

# A map is a list of segments. Decoded, each is a row with these columns, which all count from 0.
_LINE = 0
_COLUMN = 1
_SOURCE = 2
_ORIGINAL_LINE = 3
_ORIGINAL_COLUMN = 4
_ROW_WIDTH = 5

# In the text of a map, a segment with a source has these many numbers: all of the columns above but the line.
_NUMBERS_WITH_SOURCE = 4
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_DIGIT_BITS = 5
_CONTINUES = 1 << _DIGIT_BITS
# A valid number has 32 bits. Limiting the shift keeps a damaged one from overflowing.
_MOST_SHIFT = 35


class _SectionOffset(msgspec.Struct):
    line: int
    column: int


class _MapSection(msgspec.Struct):
    offset: _SectionOffset
    map: "_MapFile"


class _MapFile(msgspec.Struct, rename="camel"):
    mappings: str = ""
    sources: list[str | None] = []
    sources_content: list[str | None] | None = None
    source_root: str | None = None
    sections: list[_MapSection] = []


class OriginalPosition(NamedTuple):
    """The line and the column count from 1."""

    source: str
    line: int
    column: int


class SourceMap:
    def __init__(self, text: str, folder: Path) -> None:
        self.sources: list[str] = []
        """Each as a producer might have recorded it: a path on this machine, or a URL."""
        self.contents: dict[str, str] = {}
        """The texts of the sources that the map includes."""
        whole = msgspec.json.decode(text, type=_MapFile)
        sections = whole.sections or [_MapSection(_SectionOffset(line=0, column=0), whole)]
        segments = np.concatenate([self._read_section(section, folder) for section in sections])
        self._segments = segments[np.lexsort((segments[:, _COLUMN], segments[:, _LINE]))]

    def _read_section(self, section: _MapSection, folder: Path) -> Ints:
        """Add the section's sources, and return its segments as those of the whole map."""
        segments = _decode_segments(section.map.mappings)
        segments = segments[segments[:, _SOURCE] < len(section.map.sources)]
        segments[segments[:, _LINE] == 0, _COLUMN] += section.offset.column
        segments[:, _LINE] += section.offset.line
        segments[segments[:, _SOURCE] >= 0, _SOURCE] += len(self.sources)

        sources = [_source_path(name, section.map.source_root, folder) for name in section.map.sources]
        self.sources += sources
        for source, content in zip(sources, section.map.sources_content or (), strict=False):
            if content:
                self.contents[source] = normalise(content)
        return segments

    def position(self, line: int, column: int) -> OriginalPosition | None:
        """Where a generated position comes from. Lines and columns count from 1."""
        segments = self._on_line(line)
        if not len(segments):
            return None
        at_or_before = int(np.searchsorted(segments[:, _COLUMN], column - 1, "right")) - 1
        segment = segments[max(at_or_before, 0)]
        return self._original(segment) if segment[_SOURCE] >= 0 else None

    def position_of_line(self, line: int, is_indented: bool) -> OriginalPosition | None:
        """Where a whole generated line comes from.

        None if it was made of several lines, as a minified one is. An indented line is not minified.
        """
        segments = self._on_line(line)
        segments = segments[segments[:, _SOURCE] >= 0]
        if not len(segments):
            return None
        origins = segments[:, [_SOURCE, _ORIGINAL_LINE]]
        has_one_origin = (origins == origins[0]).all()
        return self._original(segments[0]) if has_one_origin or is_indented else None

    def _on_line(self, line: int) -> Ints:
        first, end = np.searchsorted(self._segments[:, _LINE], [line - 1, line])
        return self._segments[first:end]

    def _original(self, segment: Ints) -> OriginalPosition:
        return OriginalPosition(
            source=self.sources[segment[_SOURCE]],
            line=int(segment[_ORIGINAL_LINE]) + 1,
            column=int(segment[_ORIGINAL_COLUMN]) + 1,
        )


def find_source_map(path: Path, text: str, read: Callable[[Path], str | None]) -> SourceMap | None:
    """The map that a generated file names, or that lies beside it. A remote one is not fetched."""
    beside = f"{path.name}.map"
    _, marker, after_marker = text.rpartition(_URL_MARKER)
    url = after_marker.split("\n")[0].strip() if marker else beside
    try:
        if url.startswith("data:"):
            header, _, data = url.partition(",")
            return SourceMap(base64.b64decode(data).decode() if "base64" in header else unquote(data), path.parent)
        if _REMOTE_URL.match(url):
            url = beside
        file = Path(os.path.normpath(path.parent / unquote(url.split("?")[0])))
        content = read(file)
        return SourceMap(content, file.parent) if content else None
    except (ValueError, OverflowError, RecursionError):
        return None


def _source_path(name: str | None, root: str | None, folder: Path) -> str:
    source = f"{root.removesuffix('/')}/{name}" if root else name or ""
    return source if "://" in source else os.path.normpath(folder / unquote(source))


def _decode_segments(mappings: str) -> Ints:
    """A row for each segment. Its source is NONE if it has none.

    A bundle's map has millions of segments, so each step works on all of them at once. In the text, `;` ends a line
    and `,` ends a segment. Each number is the difference from the same number of the segment before.
    """
    text = np.frombuffer(mappings.encode("ascii"), np.uint8)
    digit_of_byte = np.full(256, NONE)
    digit_of_byte[list(_ALPHABET)] = np.arange(len(_ALPHABET))
    is_digit = digit_of_byte[text] != NONE
    digits = digit_of_byte[text[is_digit]]
    if not len(digits):
        return np.zeros((0, _ROW_WIDTH), np.int64)
    first_digits = np.flatnonzero(np.append(True, digits[:-1] < _CONTINUES))
    numbers = _decode_numbers(digits, first_digits)

    # Numbers with as many separators before them are of one segment.
    separators_before = np.cumsum(~is_digit)[is_digit][first_digits]
    first_numbers = np.flatnonzero(np.diff(separators_before, prepend=-1))
    has_source = np.diff(first_numbers, append=len(numbers)) >= _NUMBERS_WITH_SOURCE
    lines = np.cumsum(text == ord(";"))[is_digit][first_digits[first_numbers]]

    # The generated column starts again on each line, so the sum over the lines before is taken off.
    column_steps = numbers[first_numbers]
    columns = np.cumsum(column_steps)
    first_on_line = np.searchsorted(lines, lines)
    columns -= (columns - column_steps)[first_on_line]

    def running_sum(position_in_segment: int) -> Ints:
        steps = numbers.take(first_numbers + position_in_segment, mode="clip")
        return np.cumsum(np.where(has_source, steps, 0))

    sources = np.where(has_source, running_sum(1), NONE)
    return np.stack([lines, columns, sources, running_sum(2), running_sum(3)], axis=1)


def _decode_numbers(digits: Ints, first_digits: Ints) -> Ints:
    """A number's digits come lowest first, and all but the last have the bit `_CONTINUES`. Bit 0 is its sign."""
    digit_counts = np.diff(first_digits, append=len(digits))
    places = np.arange(len(digits)) - np.repeat(first_digits, digit_counts)
    values = (digits & (_CONTINUES - 1)) << np.minimum(_DIGIT_BITS * places, _MOST_SHIFT)
    with_sign = np.add.reduceat(values, first_digits)
    magnitudes = with_sign >> 1
    return np.where(with_sign & 1, -magnitudes, magnitudes)
