"""Goes between a notebook's script, on which figures are placed, and its cells, which requests and replies name."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from profls.analysis.sides import Role
from profls.documents.identity import DocumentId, is_notebook
from profls.documents.notebook import script_of
from profls.documents.store import DocumentReader
from profls.model.cell_files import cell_files
from profls.placement.places import LineSpan, Place
from profls.queries.replies import Heading, SourcePosition
from profls.workspace.recording import Recording

if TYPE_CHECKING:
    from profls.queries.views.locator import Locator


def in_whole_document(position: SourcePosition, reader: DocumentReader) -> SourcePosition:
    """A position in a cell becomes one in the script. Any other stays as it is."""
    document = position.document
    if not is_notebook(document.path):
        return position
    script = reader.script(document)
    is_in_cell = document.cell is not None and position.line <= len(script.lines_of(document.cell))
    line = script.lines_above(document.cell) + position.line if document.cell and is_in_cell else 0
    return SourcePosition(document.whole, line, position.column)


def in_its_cell(document: DocumentId, place: Place, reader: DocumentReader) -> Place:
    """A place in a script becomes one in a cell. Any other stays as it is, as does the start of the notebook."""
    if not document.is_whole_notebook:
        return place
    script = reader.script(document)
    cell, line = script.in_cell(place.line)
    if line <= 0:
        return place
    above = script.lines_above(cell)
    span = LineSpan(place.span.first - above, place.span.last - above) if place.name else place.span
    return place._replace(cell=cell, line=line, span=span)


def cell_of_today(locator: "Locator", recorded: str, role: Role) -> DocumentId | None:
    """The cell that a recorded path means. If that cell has been deleted, its whole notebook."""
    placer = locator.view.recordings[role].placer
    cell = placer.cells.get(recorded)
    if cell is None:
        return None
    today = _matching_cells(placer.profiled_text.text(cell.notebook), locator.reader.text(cell.notebook))
    return cell.notebook._replace(cell=today.get(cell.number))


def renamed_cells(current: Recording, baseline: Recording) -> dict[str, str]:
    """An edit gives a cell another path. This has the current path for those of the baseline."""
    old_files = cell_files(baseline.profile.frames.files)
    new_files = cell_files(current.profile.frames.files)
    if not old_files or not new_files:
        return {}
    by_hash = {file.hash: path for path, file in new_files.items() if file.is_certain}
    renamed = {path: by_hash[file.hash] for path, file in old_files.items() if file.hash in by_hash}
    by_place = {
        (cell.notebook, cell.number, cell.part): path
        for path, cell in current.placer.cells.items()
        if path not in renamed.values()
    }
    for path, cell in baseline.placer.cells.items():
        old_text = baseline.placer.profiled_text.text(cell.notebook)
        number = _matching_cells(old_text, current.placer.profiled_text.text(cell.notebook)).get(cell.number, 0)
        if path not in renamed and (new_path := by_place.get((cell.notebook, number, cell.part))):
            renamed[path] = new_path
    return renamed


def with_notes_on_equal_cells(heading: Heading, document: DocumentId, locator: "Locator") -> Heading:
    """`document` may be a cell, a whole notebook or any other file."""
    if not is_notebook(document.path):
        return heading
    notes = []
    for recorded, cell in locator.view.recording.placer.cells.items():
        today = cell_of_today(locator, recorded, Role.CURRENT) if cell.has_equals else None
        if today and today.cell and document in (today, today.whole):
            notes.append(
                f"Cell {today.cell} also has the figures of the other cells that had the same text, "
                "because the kernel does not tell those apart."
            )
    return replace(heading, caveats=[*heading.caveats, *dict.fromkeys(notes)])


def _matching_cells(old_script: str | None, new_script: str | None) -> dict[int, int]:
    """By the cells' numbers."""
    from profls.documents.cell_matching import match_cells  # a plain table compares no texts

    pairs = match_cells(script_of(old_script or "").cells, script_of(new_script or "").cells)
    return {before + 1: after + 1 for before, after in pairs.items()}
