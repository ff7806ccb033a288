"""Jupyter notebooks, and the one text that stands for a whole notebook.

That text is the notebook's *script*: each cell's code, below a line that marks the start of the cell. So a notebook is
placed, kept and compared as any file is, and its outputs play no part.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from profls.documents.text import normalise
from profls.system.decoding import decode
from profls.system.files import read_shared
from profls.system.stamps import Stamp, stamp_of

_MOST_BYTES = 512 << 20
"""Pictures among the outputs make notebooks far larger than other source files."""
_NOTEBOOKS_REMEMBERED = 1024
_SCRIPTS_REMEMBERED = 16
_CELL_MARK = "#\x1e"
"""A comment that starts with ASCII's record separator. The cell's id follows it."""


class Cell(Struct, frozen=True, omit_defaults=True):
    """It is stored in the facts of a run and in the cache."""

    code: str = ""
    """Exactly as the notebook has it. It is empty for a cell of prose."""
    id: str = ""
    """Notebooks older than format 4.5 have none."""


class CellLine(NamedTuple):
    """Both count from 1. Line 0 is the cell's mark in the script."""

    cell: int
    line: int


class _StoredCell(Struct):
    cell_type: str = ""
    source: str | list[str] = ""
    id: str | None = None


class _StoredNotebook(Struct):
    cells: list[_StoredCell]


def read_cells(path: Path) -> tuple[Cell, ...] | None:
    """None if the file is missing, unreadable, too large or no notebook."""
    stamp = stamp_of(path)
    try:
        return _read_cells(path, stamp) if stamp and 0 < stamp.size <= _MOST_BYTES else None
    except OSError:
        return None


def cells_in(notebook_text: str) -> tuple[Cell, ...] | None:
    """None if the text is not that of a notebook in format 4."""
    try:
        notebook = _decoded(notebook_text)
    except (ValueError, RecursionError):
        return None
    return tuple(
        Cell(code=_storable("".join(cell.source)) if cell.cell_type == "code" else "", id=_storable(cell.id or ""))
        for cell in notebook.cells
    )


def _decoded(notebook_text: str) -> _StoredNotebook:
    try:
        return msgspec.json.decode(notebook_text, type=_StoredNotebook)
    except msgspec.DecodeError:  # Python writes NaN and lone surrogates into outputs, and only `json` reads those.
        return msgspec.convert(json.loads(notebook_text), _StoredNotebook)


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


@lru_cache(maxsize=_NOTEBOOKS_REMEMBERED)
def _read_cells(path: Path, _stamp: Stamp) -> tuple[Cell, ...] | None:
    return cells_in(decode(read_shared(path)))


def script_text(cells: Iterable[Cell]) -> str:
    parts = []
    for cell in cells:
        parts.append(_CELL_MARK + "".join(cell.id.split()))
        parts.append(normalise(cell.code).replace(_CELL_MARK, "# "))
    return "\n".join(parts)


class Script:
    """Goes between the lines of a script and the lines of its cells. Cells count from 1."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._marks = [line for line, each in enumerate(self._lines, 1) if each.startswith(_CELL_MARK)]
        self.numbers = range(1, len(self._marks) + 1)
        self.cells = tuple(
            Cell(code="\n".join(self.lines_of(number)), id=self._lines[mark - 1].removeprefix(_CELL_MARK))
            for number, mark in zip(self.numbers, self._marks, strict=True)
        )

    def lines_above(self, cell: int) -> int:
        """Adding this to a line of the cell gives its line in the script. A cell that is not there is past the end."""
        return self._marks[cell - 1] if cell in self.numbers else len(self._lines) + 1

    def lines_of(self, cell: int) -> list[str]:
        return self._lines[self.lines_above(cell) : self.lines_above(cell + 1) - 1]

    def in_cell(self, line: int) -> CellLine:
        cell = bisect_right(self._marks, line)
        return CellLine(cell, line - self.lines_above(cell))


@lru_cache(maxsize=_SCRIPTS_REMEMBERED)
def script_of(text: str) -> Script:
    return Script(text)
