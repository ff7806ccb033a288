"""The places where a version of a notebook may be found, and the order in which they are tried."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from profls.documents.identity import NOTEBOOK_SUFFIX
from profls.documents.notebook import cells_in, read_cells
from profls.documents.unsaved_cells import versions_that_ran
from profls.model.cell_files import CellFile
from profls.placement.files.index import SourceIndex
from profls.placement.notebooks.choosing import NotebookChoice, NotebookVersion
from profls.placement.profiled_text import ProfiledText
from profls.system import git
from profls.system.cancellation import check_cancelled
from profls.system.names import real_path

_AUTOSAVED_COPIES = ".ipynb_checkpoints"
_MOST_NOTEBOOKS_SOUGHT_IN_GIT = 20


def notebooks_in(sources: SourceIndex) -> list[Path]:
    paths = sources.with_suffixes((NOTEBOOK_SUFFIX,))
    return sorted({real_path(path) for path in paths if _AUTOSAVED_COPIES not in path.parts})


def find_notebooks(files: Mapping[str, CellFile], paths: list[Path], profiled_text: ProfiledText) -> NotebookChoice:
    """The chosen notebooks are kept as they ran, since an edit changes the hash by which a cell is found."""
    choice = NotebookChoice(files, near=profiled_text.folder)
    choice.offer(
        NotebookVersion(path, cells) for path, cells in profiled_text.notebooks_that_ran.items() if path.is_file()
    )
    choice.offer(
        NotebookVersion(path, cells) for path, cells in profiled_text.kept_notebooks().items() if path in paths
    )
    choice.offer(_of_today(paths))
    if any(file.is_certain for file in choice.missing.values()):
        likely = list(choice.notebooks) or paths
        if len(likely) <= _MOST_NOTEBOOKS_SOUGHT_IN_GIT:
            choice.offer(_in_git(likely, profiled_text.recorded_at))
    profiled_text.keep_notebooks(choice.notebooks_and_rivals)
    return choice


def saved_versions(paths: Iterable[Path]) -> Iterator[NotebookVersion]:
    for path in paths:
        check_cancelled()
        if cells := read_cells(path):
            yield NotebookVersion(path, cells)


def _of_today(paths: list[Path]) -> Iterator[NotebookVersion]:
    yield from saved_versions(paths)
    for path in paths:
        yield from (NotebookVersion(path, cells) for cells in versions_that_ran(path))


def _in_git(paths: list[Path], recorded_at: float) -> Iterator[NotebookVersion]:
    for path in paths:
        check_cancelled()
        for commit in git.commits_around(path, recorded_at):
            if cells := cells_in(git.text_at(path, commit) or ""):
                yield NotebookVersion(path, cells)
