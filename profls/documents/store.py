"""The text of each document as it is now: the editor's buffer if there is one, otherwise the file on disk."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from cachetools import LRUCache

from profls.documents.identity import DocumentId, is_notebook
from profls.documents.notebook import Script, read_cells, script_of, script_text
from profls.documents.text import normalise, read_text

if TYPE_CHECKING:
    from profls.documents.outline import Outline

_MOST_OUTLINES = 64


def saved_text(document: DocumentId) -> str | None:
    """The document's text on disk, or None if it cannot be read. A notebook's text is its script."""
    if is_notebook(document.path):
        cells = read_cells(document.path)
        return None if cells is None else script_text(cells)
    return read_text(document.path)


class _OutlineCache:
    """The latest outline of each recently used document. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: LRUCache[DocumentId, Outline] = LRUCache(_MOST_OUTLINES)

    def outline(self, document: DocumentId, text: str, similar: "Outline | None") -> "Outline":
        # This import loads tree-sitter, which commands that show no source do not need.
        from profls.documents.notebook_outline import outline_of

        with self._lock:
            outline = self._latest.get(document, similar)
        if outline is None or outline.text != text:
            outline = outline_of(document.path, text, earlier=outline)
        with self._lock:
            # Another thread may have parsed the same text meanwhile. Places are cached by outline, so share one.
            latest = self._latest.get(document)
            if latest is not None and latest.text == text:
                return latest
            self._latest[document] = outline
        return outline


@dataclass(frozen=True, eq=False)
class Documents:
    """The editor's open buffers at one moment.

    The copies that `with_text` and `without` return share one cache of outlines, so that each version of a document
    is parsed incrementally from the one before.
    """

    _buffers: Mapping[DocumentId, str] = field(default_factory=dict)
    _outlines: _OutlineCache = field(default_factory=_OutlineCache)

    def with_text(self, document: DocumentId, text: str) -> "Documents":
        return replace(self, _buffers={**self._buffers, document: normalise(text)})

    def without(self, document: DocumentId) -> "Documents":
        buffers = dict(self._buffers)
        buffers.pop(document, None)
        return replace(self, _buffers=buffers)

    def reader(self) -> "DocumentReader":
        return DocumentReader(self._buffers, self._outlines)


class DocumentReader:
    """Reads documents for one request, on one thread.

    It looks at each document once, so all parts of a reply agree even if a file is saved meanwhile.
    """

    def __init__(self, buffers: Mapping[DocumentId, str], cache: _OutlineCache) -> None:
        self._cache = cache
        self._texts = dict(buffers)
        self._lines: dict[DocumentId, list[str]] = {}
        self._outlines: dict[DocumentId, Outline] = {}

    def text(self, document: DocumentId) -> str:
        """A document that cannot be read is empty."""
        if document not in self._texts:
            self._texts[document] = saved_text(document) or ""
        return self._texts[document]

    def script(self, notebook: DocumentId) -> Script:
        return script_of(self.text(notebook.whole))

    def lines(self, document: DocumentId) -> list[str]:
        """The lines of the document, which may be a cell. It is not parsed for this."""
        if document.cell:
            return self.script(document).lines_of(document.cell)
        if document in self._outlines:
            return self._outlines[document].lines
        if document not in self._lines:
            self._lines[document] = self.text(document).split("\n")
        return self._lines[document]

    def outline(self, document: DocumentId, similar: "Outline | None" = None) -> "Outline":
        """`similar` is an outline to start from, in case no earlier version of the document is cached."""
        if document not in self._outlines:
            self._outlines[document] = self._cache.outline(document, self.text(document), similar)
        return self._outlines[document]
