"""What a live kernel knows of its notebook. The notebook's file may lag behind, since a cell can run unsaved."""

import secrets
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from profls.documents.identity import NOTEBOOK_SUFFIX, is_notebook
from profls.documents.notebook import Cell, read_cells
from profls.model.cell_files import cell_files
from profls.model.profile import Profile
from profls.placement.notebooks.choosing import hashes_of, with_cells_that_ran
from profls.placement.notebooks.compiled import ipykernel_hash
from profls.placement.notebooks.versions import saved_versions
from profls.system.names import real_path

_BYTES_OF_A_NAME = 4
_FEWEST_CELLS_AS_PROOF = 2
"""One is not enough, since many notebooks have the cell `%load_ext profls`."""


class KernelCell(NamedTuple):
    code: str
    id: str | None
    """What the editor calls the cell. In JupyterLab it is the notebook's id, and in VS Code a URI."""


class Kernel:
    def __init__(self, folder: Path, named_notebooks: Callable[[], Iterable[object]]) -> None:
        """It started in `folder`. `named_notebooks` gives what editors have left behind as the notebook's path."""
        self.folder = real_path(folder)
        self._named_notebooks = named_notebooks
        self._ids: dict[str, str | None] = {}
        """By the code of each cell that has run."""
        self._names: dict[str, str] = {}

    def note(self, cell: KernelCell) -> None:
        self._ids[cell.code] = cell.id

    def notebook(self, running: KernelCell) -> Path | None:
        """If no editor has said which it is, the one in the kernel's folder that has most of the cells that ran."""
        for name in self._named_notebooks():
            if isinstance(name, str) and is_notebook(path := self.folder / name) and path.is_file():
                return real_path(path)
        scores = {}
        for version in saved_versions(self.folder.glob(f"*{NOTEBOOK_SUFFIX}")):
            codes = {cell.code for cell in version.cells}
            cells_that_ran = len(codes & self._ids.keys())
            if cells_that_ran >= _FEWEST_CELLS_AS_PROOF or running.code in codes:
                scores[version.path] = (cells_that_ran, running.code in codes)
        best = [path for path, score in scores.items() if score == max(scores.values())]
        return real_path(best[0]) if len(best) == 1 else None

    def cells_as_they_ran(self, notebook: Path, profile: Profile, running: KernelCell) -> tuple[Cell, ...]:
        """The saved cells, and in their places the unsaved ones that the profile names."""
        saved = read_cells(notebook) or ()
        recorded = {file.hash for file in cell_files(profile.frames.files).values()} | hashes_of([Cell(running.code)])
        lacking = recorded - hashes_of(saved)
        saved_ids = {cell.id for cell in saved}
        ran = [Cell(code, id if id and id in saved_ids else "") for code, id in self._ids.items()]
        return with_cells_that_ran(saved, [cell for cell in ran if hashes_of([cell]) & lacking], recorded)

    def name_of(self, cell: KernelCell, notebook: Path | None) -> str:
        """The same name for all runs of one cell, whatever its edits, so that they are compared with each other."""
        key = cell.id or cell.code
        if key not in self._names:
            saved = (read_cells(notebook) if notebook else None) or ()
            # A cell's number would not do in the place of an id, since another cell may have it next time.
            names = [
                each.id or ipykernel_hash(each.code) for each in saved if each.id == cell.id or each.code == cell.code
            ]
            self._names[key] = names[0] if len(names) == 1 else secrets.token_hex(_BYTES_OF_A_NAME)
        return self._names[key]
