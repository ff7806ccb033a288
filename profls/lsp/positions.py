"""All conversion between the client's URIs and positions and our documents, lines from 1 and columns in characters."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from profls.errors import ProflsError
from profls.present.json_types import LocationJson, PositionJson, RangeJson
from profls.queries.context import Context
from profls.queries.replies import Columns, DocumentId, Location, SourcePosition, is_notebook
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


class Positions:
    """Threads may share it."""

    def __init__(
        self, codec: PositionCodec, folders: Sequence[Folder], cell_uris: Mapping[DocumentId, str] | None = None
    ) -> None:
        self.folders = folders
        self.cell_uris = cell_uris or {}
        """Of the notebooks that are open. The client makes these up, so a closed notebook's cells have none."""
        self._cells = {unquote(uri): cell for cell, uri in self.cell_uris.items()}
        self.file_uri = lru_cache(_MOST_URIS_REMEMBERED)(self._uri)
        self._codec = codec

    def with_cells(self, notebook: Path, uris: Sequence[str]) -> "Positions":
        cell_uris = {cell: uri for cell, uri in self.cell_uris.items() if cell.path != notebook}
        cell_uris.update((DocumentId(notebook, number), uri) for number, uri in enumerate(uris, 1))
        return self if cell_uris == self.cell_uris else Positions(self._codec, self.folders, cell_uris)

    def document_of(self, uri: str) -> DocumentId | None:
        """None for what is neither a file nor a cell of one."""
        if cell := self._cells.get(unquote(uri)):
            return cell
        path = path_of(uri)
        return DocumentId(path) if path else None

    def uri(self, document: DocumentId) -> str:
        """For a cell of a closed notebook, this is the notebook's."""
        return self.cell_uris.get(document) or self.file_uri(document.path)

    def can_show(self, document: DocumentId) -> bool:
        """Whether `uri` leads to a text that has this document's lines."""
        return document in self.cell_uris or not is_notebook(document.path)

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
        document = location.document
        found = LocationJson(self.uri(document), RangeJson(start, end))
        if document.cell:
            found.notebook = self.uri(document.whole)
            found.cell = document.cell
        return found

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
