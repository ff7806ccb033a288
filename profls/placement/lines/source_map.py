"""Reads source maps, which take a position in generated JavaScript to one in the text that it was made from."""

import base64
import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from profls.documents.text import normalise
from profls.placement.lines.map_segments import MapSegments, SegmentTable, decode_mappings, most_segments

_URL_MARKER = "# sourceMappingURL="
_REMOTE_URL = re.compile(r"[/\\]{2}|[a-z]+:")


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
        table = SegmentTable(sum(most_segments(section.map.mappings) for section in sections))
        for section in sections:
            self._read_section(section, folder, table)
        self._segments = table.in_order()

    def _read_section(self, section: _MapSection, folder: Path, table: SegmentTable) -> None:
        """Add the section's sources, and its segments as those of the whole map."""
        for segments in decode_mappings(section.map.mappings):
            segments = segments.where(segments.source < len(section.map.sources))
            segments.column[segments.line == 0] += section.offset.column
            segments.line[:] += section.offset.line
            segments.source[segments.source >= 0] += len(self.sources)
            table.extend(segments)

        sources = [_source_path(name, section.map.source_root, folder) for name in section.map.sources]
        self.sources += sources
        for source, content in zip(sources, section.map.sources_content or (), strict=False):
            if content:
                self.contents[source] = normalise(content)

    def position(self, line: int, column: int) -> OriginalPosition | None:
        """Where a generated position comes from. Lines and columns count from 1."""
        segments = self._on_line(line)
        if not len(segments.line):
            return None
        at_or_before = max(bisect_right(segments.column, column - 1) - 1, 0)
        return self._original(segments, at_or_before) if segments.source[at_or_before] >= 0 else None

    def position_of_line(self, line: int, is_indented: bool) -> OriginalPosition | None:
        """Where a whole generated line comes from.

        None if it was made of several lines, as a minified one is. An indented line is not minified.
        """
        segments = self._on_line(line)
        has_source = segments.source >= 0
        if not has_source.any():
            return None
        first = int(has_source.argmax())
        differs = (segments.source != segments.source[first]) | (
            segments.original_line != segments.original_line[first]
        )
        has_one_origin = not (has_source & differs).any()
        return self._original(segments, first) if has_one_origin or is_indented else None

    def _on_line(self, line: int) -> MapSegments:
        # `np.searchsorted` would first copy the whole column, to widen its numbers.
        lines = self._segments.line
        return self._segments.where(slice(bisect_left(lines, line - 1), bisect_left(lines, line)))

    def _original(self, segments: MapSegments, row: int) -> OriginalPosition:
        return OriginalPosition(
            source=self.sources[segments.source[row]],
            line=int(segments.original_line[row]) + 1,
            column=int(segments.original_column[row]) + 1,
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
