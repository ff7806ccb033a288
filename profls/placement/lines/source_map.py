"""Source maps: from a position in generated JavaScript to one in the text it was made from."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import msgspec
import numpy as np

from profls.documents.text import normalise
from profls.languages.names import Name
from profls.model import Ints
from profls.placement.lines.anchors import Anchors
from profls.placement.visits import Visit

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


class _Offset(msgspec.Struct):
    line: int
    column: int


class _Section(msgspec.Struct):
    offset: _Offset
    map: "_Map"


class _Map(msgspec.Struct, rename="camel"):
    mappings: str = ""
    sources: list[str | None] = []
    sources_content: list[str | None] | None = None
    source_root: str | None = None
    sections: list[_Section] = []


class SourceMap:
    def __init__(self, text: str, folder: Path) -> None:
        self.sources: list[str] = []
        """Each as a producer might have recorded it: a path on this machine, or a URL."""
        self.contents: dict[str, str] = {}
        top = msgspec.json.decode(text, type=_Map)
        parts = []
        for section in top.sections or [_Section(_Offset(0, 0), top)]:
            rows = _decode(section.map.mappings)
            rows = rows[rows[:, 2] < len(section.map.sources)]
            rows[rows[:, 0] == 0, 1] += section.offset.column
            rows[:, 0] += section.offset.line
            rows[rows[:, 2] >= 0, 2] += len(self.sources)
            parts.append(rows)
            root = section.map.source_root
            names = [f"{root.removesuffix('/')}/{name}" if root else name or "" for name in section.map.sources]
            names = [name if "://" in name else os.path.normpath(folder / unquote(name)) for name in names]
            self.sources += names
            contents = zip(names, section.map.sources_content or (), strict=False)
            self.contents |= {name: normalise(content) for name, content in contents if content}
        rows = np.concatenate(parts)
        self._rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]

    @staticmethod
    def of(path: Path, text: str, read: Callable[[Path], str | None]) -> "SourceMap | None":
        """The map that a generated file names, or that lies beside it. A remote one is not fetched."""
        marker = text.rfind("# sourceMappingURL=")
        url = text[marker:].split("=", 1)[1].split("\n")[0].strip() if marker >= 0 else f"{path.name}.map"
        try:
            if url.startswith("data:"):
                header, _, data = url.partition(",")
                return SourceMap(base64.b64decode(data).decode() if "base64" in header else unquote(data), path.parent)
            if re.match(r"[/\\]{2}|[a-z]+:", url):
                url = f"{path.name}.map"
            file = Path(os.path.normpath(path.parent / unquote(url.split("?")[0])))
            content = read(file)
            return SourceMap(content, file.parent) if content else None
        except (ValueError, OverflowError, RecursionError):
            return None

    def translate(self, visits: Sequence[Visit], generated: Anchors) -> dict[str, list[Visit]]:
        """The visits to each original source, given how these lie in the generated text."""
        found = defaultdict(list)
        for visit in visits:
            by_source: dict[str, dict[int, int]] = defaultdict(dict)
            start = None
            if visit.name.kind != "top level":  # a function that the compiler made up is known by its first line
                start = self._position(visit.start, visit.column) or self._position(visit.start + 1, 1)
            # A map for another build would give plausible but wrong places: then only the name is left to go by.
            trusted = generated.doubtful.isdisjoint(visit.lines)
            for frame in visit.lines:
                place = self._line(generated.lines.get(frame, 0), generated) if trusted else None
                if place and (start is None or place[0] == start[0]):
                    by_source[place[0]][frame] = place[1]
                elif start:
                    by_source[start[0]][frame] = 0
            for source, lines in by_source.items():
                if start and trusted:
                    name = Name(visit.name.simple, (), "any")
                    found[source].append(Visit(visit.recorded_name, name, start[1], start[2], lines))
                elif trusted or len(visit.name.simple) > 2:
                    found[source].append(replace(visit, start=0, column=0, lines=lines, ticks=None))
        return found

    def _segments(self, line: int) -> Ints:
        first, last = np.searchsorted(self._rows[:, 0], [line - 1, line])
        return self._rows[first:last]

    def _position(self, line: int, column: int) -> tuple[str, int, int] | None:
        segments = self._segments(line)
        if not len(segments):
            return None
        nearest = max(int(np.searchsorted(segments[:, 1], column - 1, "right")) - 1, 0)
        _, _, source, original_line, original_column = segments[nearest].tolist()
        return (self.sources[source], original_line + 1, original_column + 1) if source >= 0 else None

    def _line(self, line: int, generated: Anchors) -> tuple[str, int] | None:
        """A tick has no column, so it can be placed only if its line was not made of many."""
        segments = self._segments(line)
        segments = segments[segments[:, 2] >= 0]
        if not len(segments):
            return None
        is_one = (segments[:, 2:4] == segments[0, 2:4]).all() or generated.outline.lines[line - 1][:1].isspace()
        return (self.sources[segments[0, 2]], int(segments[0, 3]) + 1) if is_one else None


def _decode(mappings: str) -> Ints:
    """Rows of generated line and column, source (-1 for none), original line and column; all 0-based."""
    text = np.frombuffer(mappings.encode("ascii"), np.uint8)
    digit_of = np.full(256, -1)
    digit_of[list(_ALPHABET)] = np.arange(64)
    is_digit = digit_of[text] >= 0
    digits = digit_of[text[is_digit]]
    if not len(digits):
        return np.zeros((0, 5), np.int64)
    # Each number is base-32 digits, lowest first, with bit 5 set on all but its last; its lowest bit is the sign.
    starts = np.flatnonzero(np.append(True, digits[:-1] < 32))
    place = np.arange(len(digits)) - np.repeat(starts, np.diff(starts, append=len(digits)))
    raw = np.add.reduceat((digits & 31) << np.minimum(5 * place, 35), starts)
    numbers = np.append(np.where(raw & 1, -(raw >> 1), raw >> 1), [0, 0, 0])
    firsts = np.flatnonzero(np.diff(np.cumsum(~is_digit)[is_digit][starts], prepend=-1))
    has_source = np.diff(firsts, append=len(starts)) >= 4
    lines = np.cumsum(text == ord(";"))[is_digit][starts[firsts]]
    # All fields are differences from the segment before; the generated column starts again on each line.
    columns = np.cumsum(numbers[firsts])
    line_starts = np.searchsorted(lines, lines)
    columns -= (columns - numbers[firsts])[line_starts]
    source, line, column = (np.cumsum(numbers[firsts + field] * has_source) for field in (1, 2, 3))
    return np.stack([lines, columns, np.where(has_source, source, -1), line, column], axis=1)
