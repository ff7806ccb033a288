"""The functions of a notebook. Each cell is parsed alone, so that an open bracket in one does not spoil the next."""

from functools import lru_cache
from pathlib import Path

from profls.documents.definition import TreePoint
from profls.documents.identity import is_notebook
from profls.documents.magics import as_plain_python
from profls.documents.notebook import script_of
from profls.documents.outline import Outline
from profls.documents.patching import PatchedOutline, patched
from profls.languages import language_of

_PYTHON = language_of(Path("cell.py"))
_CELLS_REMEMBERED = 1024


def outline_of(path: Path, text: str, earlier: Outline | None = None) -> Outline:
    """For a file of any kind. `earlier` is the outline of a similar text."""
    if is_notebook(path):
        return NotebookOutline(text)
    if earlier and (without_parsing := patched(earlier, text)):
        return without_parsing
    return Outline(text, language_of(path), earlier.parsed if isinstance(earlier, PatchedOutline) else earlier)


class NotebookOutline(Outline):
    """Of a notebook's script."""

    def __init__(self, text: str) -> None:
        super().__init__(text, language=None)
        self.script = script_of(text)
        self.cells = {number: _outline_of_cell(cell.code) for number, cell in enumerate(self.script.cells, 1)}
        self.definitions_above: dict[int, int] = {}
        """For each cell, the index that its first definition has in `definitions`."""
        for number, cell in self.cells.items():
            self.language = cell.language
            self.definitions_above[number] = len(self.definitions)
            self.definitions += [each.moved(self.script.lines_above(number)) for each in cell.definitions]
            self.scopes |= cell.scopes

    def _is_quoted(self, start: TreePoint, end: TreePoint) -> bool:
        cell, line = self.script.in_cell(start.row + 1)
        if cell not in self.cells or not line:
            return False
        return self.cells[cell]._is_quoted(TreePoint(line - 1, start.column), TreePoint(line - 1, end.column))


@lru_cache(maxsize=_CELLS_REMEMBERED)
def _outline_of_cell(code: str) -> Outline:
    return Outline(code, _PYTHON, parsed_as=as_plain_python(code))
