"""Takes the frames of a recorded cell to the lines of its notebook's script."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from profls.documents.identity import DocumentId
from profls.documents.notebook import Cell, script_of, script_text
from profls.documents.notebook_outline import NotebookOutline
from profls.languages.names import Name
from profls.placement.notebooks.compiled import compiled_parts
from profls.placement.profiled_text import ProfiledText
from profls.placement.visits import Visit

_TOP_LEVEL_STATEMENT = re.compile(r"<cell line: \d+>")
"""IPython 8.1 to 8.4 name top-level code so."""


class RecordedCell(NamedTuple):
    """A cell in the notebook as it ran."""

    notebook: DocumentId
    number: int
    part: int
    """0 for the whole cell, and 1 for the body of its cell magic."""
    script_lines: tuple[int, ...]
    """For each line of the recorded file, its line in the script."""
    starts_with_comment: bool
    is_timed: bool
    """It is the body of `%%time`."""
    has_equals: bool = False
    """Later cells had the same text, and so the same file."""

    def script_line(self, recorded: int) -> int:
        """0 stands for a line that is unknown."""
        return self.script_lines[recorded - 1] if 0 < recorded <= len(self.script_lines) else 0

    def moved(self, visits: Sequence[Visit]) -> list[Visit]:
        return [self._moved(visit) for visit in visits]

    def _moved(self, visit: Visit) -> Visit:
        name = visit.name
        if _TOP_LEVEL_STATEMENT.fullmatch(visit.recorded_name):
            name = Name(visit.recorded_name, kind="top level")
        lines = {}
        for frame, line in visit.lines.items():
            # Top-level code starts on line 1, whatever stands there.
            lines[frame] = 0 if line == 1 and self.starts_with_comment else self.script_line(line)
        quoted = {self.script_line(line): text for line, text in visit.quoted.items()}
        return replace(visit, name=name, start=self.script_line(visit.start), lines=lines, quoted=quoted)


def timed_cell_defining(visit: Visit, cells: Iterable[RecordedCell], scripts: ProfiledText) -> RecordedCell | None:
    """For a function of `<timed exec>`: the only timed cell in which a function of its name has all its lines."""
    homes = set()
    for cell in cells:
        if not cell.is_timed:
            continue
        outline = NotebookOutline(scripts.text(cell.notebook) or "")
        lines = [cell.script_line(line) for line in (visit.start, *visit.lines.values()) if line]
        for index in outline.definitions_named(visit.name.simple) if visit.name.kind == "named" else ():
            if lines and all(map(outline.definitions[index].holds, lines)):
                homes.add(cell)
    return homes.pop() if len(homes) == 1 else None


def recorded_cells(notebook: DocumentId, cells: Sequence[Cell]) -> dict[str, RecordedCell]:
    """By hash. The kernel does not tell equal cells apart, so the first stands for all."""
    script = script_of(script_text(cells))

    found: dict[str, RecordedCell] = {}
    for number, cell in enumerate(cells, 1):
        for part, code in enumerate(compiled_parts(cell.code)):
            first_line = script.lines_of(number)[code.lines[0] - 1] if code.lines else ""
            lines = tuple(script.lines_above(number) + line for line in code.lines)
            recorded = RecordedCell(notebook, number, part, lines, first_line.lstrip().startswith("#"), code.is_timed)
            for hash in code.hashes:
                found[hash] = found[hash]._replace(has_equals=True) if hash in found else recorded
    return found
