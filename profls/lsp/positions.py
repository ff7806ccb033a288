"""All conversion between the client's URIs and positions and our paths, 1-based lines and character columns."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from profls.errors import ProflsError
from profls.queries.texts import Texts
from profls.queries.view import Location


def path_of(uri: str) -> Path | None:
    """None for what is not a file, such as an untitled buffer."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(os.path.realpath(path)) if path and "\0" not in path else None


def file_of(uri: str) -> Path:
    if (path := path_of(uri)) is None:
        raise ProflsError(f"{uri} is not a file on this machine")
    return path


@dataclass(frozen=True)
class Positions:
    codec: PositionCodec
    texts: Texts
    folders: tuple[tuple[Path, Path], ...]
    """Each workspace folder without links, and as the client spells it."""

    def uri(self, path: Path) -> str:
        return self._uris(path)

    @cached_property
    def _uris(self) -> Callable[[Path], str]:
        @lru_cache(maxsize=4096)
        def uri(path: Path) -> str:
            spelled = (own / path.relative_to(real) for real, own in self.folders if path.is_relative_to(real))
            return from_fs_path(str(next(spelled, path))) or path.as_uri()

        return uri

    def position(self, lines: Sequence[str], line: int, column: int | None = None) -> types.Position:
        """Without a column, the end of the line."""
        return types.Position(line - 1, self._units(lines[line - 1][:column] if 0 < line <= len(lines) else ""))

    def range(self, lines: Sequence[str], line: int, columns: tuple[int, int]) -> types.Range:
        return types.Range(self.position(lines, line, columns[0]), self.position(lines, line, columns[1]))

    def location(self, location: Location) -> dict[str, Any]:
        """A function's name, or a line without its indentation. As JSON, which is far quicker in a long table."""
        lines, place = self.texts.lines(location.path), location.place
        text = lines[place.line - 1] if place.line <= len(lines) else ""
        first, last = place.columns if place.name else (len(text) - len(text.lstrip()), len(text))
        start = {"line": place.line - 1, "character": self._units(text[:first])}
        end = {"line": place.line - 1, "character": self._units(text[:last])}
        return {"uri": self.uri(location.path), "range": {"start": start, "end": end}}

    def range_of(self, location: Location) -> types.Range:
        return types.Range(*(types.Position(**end) for end in self.location(location)["range"].values()))

    def _units(self, text: str) -> int:
        return len(text) if text.isascii() else self.codec.client_num_units(text)

    def line_and_column(self, lines: Sequence[str], position: types.Position) -> tuple[int, int]:
        text = lines[position.line] if position.line < len(lines) else ""
        if text.isascii():
            return position.line + 1, min(position.character, len(text))
        return position.line + 1, self.codec.position_from_client_units(
            [text], types.Position(0, position.character)
        ).character
