"""What identifies a piece of source text."""

from pathlib import Path
from typing import NamedTuple

NOTEBOOK_SUFFIX = ".ipynb"


class DocumentId(NamedTuple):
    path: Path
    """Absolute, and without symbolic links."""
    cell: int | None = None
    """The number of a notebook's cell in today's text, from 1. None is the whole file.

    Only requests and replies name a cell. Everything between them works on the whole notebook.
    """

    @property
    def whole(self) -> "DocumentId":
        return self if self.cell is None else DocumentId(self.path)

    @property
    def is_whole_notebook(self) -> bool:
        return self.cell is None and is_notebook(self.path)


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == NOTEBOOK_SUFFIX
