"""Whether the places of a table in the terminal are worth looking up in the workspace.

Looking them up lists all the workspace's files and parses some, which takes longer than most tables do.
"""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from profls.model.paths import base_name
from profls.queries.context import Context
from profls.queries.replies import Row

_MOST_FOLDERS_TRIED = 300
_MAY_BE_GENERATED = (".js", ".mjs", ".cjs", ".ts", ".tsx", ".jsx", ".mts", ".cts")


def needs_the_source(context: Context, rows: Iterable[Row]) -> bool:
    """False if the rows' files are all as they were recorded, or if no file near the top has one of their names."""
    view = context.active_view()
    if view is None or not context.snapshot.roots:
        return False
    root = context.snapshot.roots[0].absolute()
    files = {row.file for row in _with_descendants(rows) if row.file and not row.in_notebook}
    recorded = min(recording.started for recording in view.recordings.values())
    names = {base_name(file) for file in files if not _is_as_recorded(root, file, recorded)}
    is_a_project = root != Path(root.anchor) and root != Path(os.path.expanduser("~"))
    return bool(names) and is_a_project and any(not names.isdisjoint(found) for found in _names_by_folder(root))


def _with_descendants(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        yield row
        yield from _with_descendants(row.children or ())


def _is_as_recorded(root: Path, file: str, recorded: float) -> bool:
    if file.endswith(_MAY_BE_GENERATED) or file.startswith(("//", "\\\\")):  # a share is not looked at
        return False
    try:
        return (root / file).is_relative_to(root) and (root / file).stat().st_mtime <= recorded
    except (OSError, ValueError):
        return False


def _names_by_folder(root: Path) -> Iterator[list[str]]:
    """The folders nearer the top come first."""
    folders = [str(root)]
    for folder in islice(folders, _MOST_FOLDERS_TRIED):
        _, subfolders, files = next(os.walk(folder), ("", [], []))
        yield files
        folders += [os.path.join(folder, name) for name in subfolders if name[0] != "." and name != "node_modules"]
