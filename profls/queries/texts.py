"""The text of each file as it is now: an editor's buffer, else the disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from profls.documents.outline import Outline
from profls.documents.text import normalise, read_text
from profls.languages import language_of

_MOST_OUTLINES = 64


class Texts:
    def __init__(self) -> None:
        self._buffers: dict[Path, str] = {}
        self._outlines: dict[Path, Outline] = {}
        self._moment: dict[Path, Outline] | None = None

    def open(self, path: Path, text: str) -> None:
        self._buffers[path] = normalise(text)

    def close(self, path: Path) -> None:
        self._buffers.pop(path, None)

    @contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """Look at each file once, for an answer that has many places in it."""
        self._moment = {}
        try:
            yield
        finally:
            self._moment = None

    def outline(self, path: Path, similar: Outline | None = None) -> Outline:
        if self._moment is None:
            return self._current(path, similar)
        return self._moment.get(path) or self._moment.setdefault(path, self._current(path, similar))

    def lines(self, path: Path) -> list[str]:
        """Without parsing."""
        outline = self._moment and self._moment.get(path)
        return outline.lines if outline else self._text(path).split("\n")

    def _text(self, path: Path) -> str:
        return self._buffers[path] if path in self._buffers else read_text(path) or ""

    def _current(self, path: Path, similar: Outline | None) -> Outline:
        text = self._text(path)
        outline = self._outlines.pop(path, similar)
        if outline is None or outline.text != text:
            outline = Outline(text, language_of(path), outline)
        self._outlines[path] = outline
        if len(self._outlines) > _MOST_OUTLINES:
            del self._outlines[next(iter(self._outlines))]
        return outline
