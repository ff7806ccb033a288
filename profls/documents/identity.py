"""What identifies a piece of source text."""

from pathlib import Path
from typing import NamedTuple


class DocumentId(NamedTuple):
    path: Path
    """Absolute, and without symbolic links."""
    cell: int | None = None
    """The number of a notebook's cell, from 1. None is the whole file."""
