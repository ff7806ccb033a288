"""Follows lines and functions from one version of a notebook to another.

Cells are matched first, and each pair is compared as two files are. What is left has gone to another cell, as when a
cell is split or two are joined.
"""

from typing import TypeAlias

from profls.documents.cell_matching import match_cells
from profls.documents.edits import Edits, Moved
from profls.documents.line_matching import match_equal_lines
from profls.documents.notebook_outline import NotebookOutline
from profls.documents.outline import Outline
from profls.documents.patching import PatchedEdits, PatchedOutline


def edits_between(old: Outline, new: Outline) -> "AnyEdits":
    """For files of any kind."""
    if isinstance(old, NotebookOutline) and isinstance(new, NotebookOutline):
        return NotebookEdits(old, new)
    if isinstance(new, PatchedOutline) and not old.has_unreadable:
        return PatchedEdits(old, new)
    return Edits(old, new)


class NotebookEdits:
    """It answers as `Edits` does, in the lines and definitions of the two scripts."""

    def __init__(self, old: NotebookOutline, new: NotebookOutline) -> None:
        self.definitions: dict[int, Moved] = {}
        self._lines: dict[int, Moved] = {}
        self._old = old
        self._new = new
        for before, after in match_cells(old.script.cells, new.script.cells).items():
            self._follow_cell(before + 1, after + 1)
        self._follow_lines_to_other_cells()
        self._follow_functions_to_other_cells()

    def line(self, line: int) -> Moved | None:
        return self._lines.get(line)

    def _follow_cell(self, before: int, after: int) -> None:
        old = self._old
        new = self._new
        edits = Edits(old.cells[before], new.cells[after])
        for line in range(1, len(old.cells[before].lines) + 1):
            if moved := edits.line(line):
                to = new.script.lines_above(after) + moved.to
                self._lines[old.script.lines_above(before) + line] = Moved(to, moved.changed)
        for index, moved in edits.definitions.items():
            to = new.definitions_above[after] + moved.to
            self.definitions[old.definitions_above[before] + index] = Moved(to, moved.changed)

    def _follow_lines_to_other_cells(self) -> None:
        old = self._old
        new = self._new
        taken = {moved.to for moved in self._lines.values()}
        old_lines = [line for line in range(1, len(old.lines) + 1) if line not in self._lines and old.is_code(line)]
        new_lines = [line for line in range(1, len(new.lines) + 1) if line not in taken and new.is_code(line)]
        for before, after in match_equal_lines(old, new, old_lines, new_lines).items():
            if _name_of_owner(old, before) == _name_of_owner(new, after):
                self._lines[before] = Moved(after, changed=old.lines[before - 1] != new.lines[after - 1])

    def _follow_functions_to_other_cells(self) -> None:
        """A function goes where the line of its name went."""
        old = self._old
        new = self._new
        taken = {moved.to for moved in self.definitions.values()}
        for before, definition in enumerate(old.definitions):
            moved = self.line(definition.line)
            if before in self.definitions or moved is None:
                continue
            for after in new.definitions_named(definition.name):
                if after not in taken and new.definitions[after].line == moved.to:
                    self.definitions[before] = Moved(after, old.body(definition) != new.body(new.definitions[after]))
                    taken.add(after)
                    break


def _name_of_owner(outline: Outline, line: int) -> str | None:
    owner = outline.owners[line]
    return None if owner is None else outline.definitions[owner].name


AnyEdits: TypeAlias = Edits | NotebookEdits | PatchedEdits
