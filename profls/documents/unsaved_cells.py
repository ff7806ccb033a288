"""Remembers notebooks as they were when an editor ran their cells.

A cell often runs before it is saved. A profile then names it by a hash that fits no file.
"""

from pathlib import Path

from profls.documents.notebook import Cell
from profls.system import cache

_MOST_VERSIONS = 20


def remember_version_that_ran(notebook: Path, cells: tuple[Cell, ...]) -> None:
    known = versions_that_ran(notebook)
    if cells not in known:
        cache.put_record(_record_name(notebook), [cells, *known][:_MOST_VERSIONS])


def versions_that_ran(notebook: Path) -> list[tuple[Cell, ...]]:
    """The newest first."""
    return cache.get_record(_record_name(notebook), list[tuple[Cell, ...]]) or []


def _record_name(notebook: Path) -> str:
    return f"cells that ran {notebook!r}"
