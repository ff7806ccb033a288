"""All conversion between the client's URIs and positions and our documents, lines from 1 and columns in characters."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from profls.errors import ProflsError
from profls.present.json_types import LocationJson, PositionJson, RangeJson
from profls.queries.context import Context
from profls.queries.replies import Columns, DocumentId, Location, SourcePosition
from profls.system.names import as_editors_spell, real_path

_MOST_URIS_REMEMBERED = 4096


class Folder(NamedTuple):
    """A workspace folder."""

    real: Path
    """Without symbolic links."""
    spelled: Path
    """As the client spells it."""


def path_of(uri: str) -> Path | None:
    """None for what is not a file, such as an untitled buffer."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return real_path(path) if path and "\0" not in path else None


def file_of(uri: str) -> Path:
    path = path_of(uri)
    if path is None:
        raise ProflsError(f"{uri} is not a file on this machine")
    return path


def document_of(uri: str) -> DocumentId | None:
    path = path_of(uri)
    return DocumentId(path) if path else None


class Positions:
    """Threads may share it."""

    def __init__(self, codec: PositionCodec, folders: Sequence[Folder]) -> None:
        self.folders = folders
        self.uri = lru_cache(_MOST_URIS_REMEMBERED)(self._uri)
        self._codec = codec

    def end_of_line(self, line: int, text: str) -> types.Position:
        return types.Position(line - 1, self._units(text))

    def range(self, line: int, text: str, columns: Columns) -> types.Range:
        start = types.Position(line - 1, self._units(text[: columns.start]))
        end = types.Position(line - 1, self._units(text[: columns.end]))
        return types.Range(start, end)

    def range_of(self, location: Location) -> types.Range:
        return self.range(location.line, location.line_text, location.columns)

    def location_json(self, location: Location) -> LocationJson:
        """In a long table, this is far quicker than lsprotocol's types."""
        start = PositionJson(location.line - 1, self._units(location.line_text[: location.columns.start]))
        end = PositionJson(location.line - 1, self._units(location.line_text[: location.columns.end]))
        return LocationJson(self.uri(location.document.path), RangeJson(start, end))

    def in_source(self, context: Context, document: DocumentId, position: types.Position) -> SourcePosition:
        """It may read the document from disk, so call it from a query's thread."""
        lines = context.documents.reader().lines(document)
        text = lines[position.line] if position.line < len(lines) else ""
        if text.isascii():
            column = min(position.character, len(text))
        else:
            column = self._codec.position_from_client_units([text], types.Position(0, position.character)).character
        return SourcePosition(document, position.line + 1, column)

    def _uri(self, path: Path) -> str:
        for folder in self.folders:
            if path.is_relative_to(folder.real):
                path = folder.spelled / path.relative_to(folder.real)
                break
        return from_fs_path(as_editors_spell(path)) or path.as_uri()

    def _units(self, text: str) -> int:
        return len(text) if text.isascii() else self._codec.client_num_units(text)
