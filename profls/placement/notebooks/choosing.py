"""Decides which notebook each recorded cell belongs to, among versions of notebooks that may have run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from profls.documents.cell_matching import match_cells
from profls.documents.magics import magics_in
from profls.documents.notebook import Cell
from profls.model.cell_files import CellFile
from profls.placement.notebooks.compiled import compiled_parts


class NotebookVersion(NamedTuple):
    path: Path
    cells: tuple[Cell, ...]


class _NotebookRank(NamedTuple):
    """The first field that differs decides."""

    cells_found: int
    has_run_in_kernel: bool
    is_near: bool


class NotebookChoice:
    """Versions are offered in rounds, the likeliest first. A later round gets only the cells that are still missing."""

    def __init__(self, files: Mapping[str, CellFile], near: Path | None = None) -> None:
        """`files` is by recorded path. Between notebooks that fit equally, one in the folder `near` is taken."""
        self.missing = dict(files)
        self.homes: dict[str, Path] = {}
        """The notebook of each recorded path that has been found."""
        self.rivals: dict[str, tuple[Path, ...]] = {}
        """For each recorded path that several notebooks fit equally, those notebooks."""
        self.notebooks: dict[Path, tuple[Cell, ...]] = {}
        """Each chosen notebook as it ran. It has all the cells that `homes` gives to it."""
        self._rival_versions: dict[Path, tuple[Cell, ...]] = {}
        self._near = near
        self._notebooks_of_kernel: dict[str, set[Path]] = defaultdict(set)
        self._all_hashes = {file.hash for file in files.values()}

    @property
    def notebooks_and_rivals(self) -> dict[Path, tuple[Cell, ...]]:
        """What a later choice must be offered to come out the same. Without its rivals, a notebook would win."""
        return self._rival_versions | self.notebooks

    def offer(self, versions: Iterable[NotebookVersion]) -> None:
        """The versions are not read if nothing is missing."""
        if not self.missing:
            return
        hashes = {version: hashes_of(version.cells) for version in versions}
        by_kernel: dict[str, dict[str, CellFile]] = defaultdict(dict)
        for recorded, file in self.missing.items():
            by_kernel[file.kernel][recorded] = file
        for kernel, files in by_kernel.items():
            self._choose_for_kernel(kernel, files, hashes)

    def _choose_for_kernel(
        self, kernel: str, files: dict[str, CellFile], hashes: Mapping[NotebookVersion, set[str]]
    ) -> None:
        """A kernel serves one notebook, so the one with most of its cells also gets those that others have too."""

        def cells_in(version: NotebookVersion) -> list[str]:
            return [recorded for recorded, file in files.items() if file.hash in hashes[version]]

        known = self._notebooks_of_kernel[kernel]
        while files:
            ranks = {
                version: _NotebookRank(len(found), version.path in known, version.path.parent == self._near)
                for version in hashes
                if (found := cells_in(version)) and self._may_have_run_in(kernel, version)
            }
            if not ranks:
                return
            best = max(ranks, key=ranks.__getitem__)
            found = cells_in(best)
            equals = [each for each in ranks if ranks[each] == ranks[best] and cells_in(each) == found]
            paths = {each.path for each in equals}
            if len(paths) == 1:
                self._take(best, {files[recorded].hash for recorded in found})
                known.add(best.path)
            else:
                self._rival_versions.update((each.path, each.cells) for each in equals)
            for recorded in found:
                del files[recorded]
                del self.missing[recorded]
                if len(paths) == 1:
                    self.homes[recorded] = best.path
                else:
                    self.rivals[recorded] = tuple(sorted(paths))

    def _may_have_run_in(self, kernel: str, version: NotebookVersion) -> bool:
        """Once a kernel's notebook is known, a cell that it has lost must not go to another that has the same cell."""
        known = self._notebooks_of_kernel[kernel]
        if not kernel or not known or version.path in known:
            return True
        return any(_runs(self.notebooks[path], version.path) or _runs(version.cells, path) for path in known)

    def _take(self, version: NotebookVersion, hashes: set[str]) -> None:
        chosen = self.notebooks.setdefault(version.path, version.cells)
        lacking = hashes - hashes_of(chosen)
        ran = [cell for cell in version.cells if hashes_of([cell]) & lacking]
        self.notebooks[version.path] = with_cells_that_ran(chosen, ran, self._all_hashes)


def _runs(cells: Iterable[Cell], notebook: Path) -> bool:
    commands = [magic.command for cell in cells for magic in magics_in(cell.code)]
    return any(command.startswith("%run") and notebook.name in command for command in commands)


def hashes_of(cells: Iterable[Cell]) -> set[str]:
    return {hash for cell in cells for part in compiled_parts(cell.code) for hash in part.hashes}


def with_cells_that_ran(cells: Sequence[Cell], ran: Sequence[Cell], recorded_hashes: set[str]) -> tuple[Cell, ...]:
    """Each cell of `ran` takes the place of the cell that it is a version of, unless that one was recorded too."""
    replaceable = tuple(Cell() if hashes_of([cell]) & recorded_hashes else cell for cell in cells)
    places = match_cells(tuple(ran), replaceable)
    merged = list(cells)
    for index, cell in enumerate(ran):
        if index in places:
            merged[places[index]] = cell
        else:
            merged.append(cell)
    return tuple(merged)
