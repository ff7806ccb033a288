"""The names that Jupyter's Python kernel gives to the cells that it runs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

TIMED_FILES = frozenset({"<timed exec>", "<timed eval>"})
"""Those of all code that `%time` and `%%time` run."""
TIMED_MARK = " (timed)"
"""After a cell's path or hash, this stands for the code that the cell timed."""
_BY_IPYKERNEL = r"(?P<kernel>(?:.*[/\\])?ipykernel_\d+[/\\])?(?P<number>\d{1,10})\.py"
_BY_IPYTHON = r"<ipython-input-\d+-(?P<sha1>[0-9a-f]{12})>"
_CELL_FILE = re.compile(f"(?:{_BY_IPYKERNEL}|{_BY_IPYTHON})(?P<timed>{re.escape(TIMED_MARK)})?")


class CellFile(NamedTuple):
    hash: str
    """Of the cell's text."""
    kernel: str
    """The folder that the cells of one kernel share, if it was recorded."""
    is_certain: bool
    """A bare name such as `123.py`, which some producers keep, may also be an ordinary file's."""


def cell_file(recorded: str | None) -> CellFile | None:
    """None for a path that is no cell's."""
    found = _CELL_FILE.fullmatch(recorded or "")
    if found is None:
        return None
    is_certain = bool(found["kernel"] or found["sha1"])
    hash = (found["number"] or found["sha1"]) + (found["timed"] or "")
    return CellFile(hash=hash, kernel=found["kernel"] or "", is_certain=is_certain)


def cell_files(recorded_paths: Iterable[str]) -> dict[str, CellFile]:
    return {recorded: file for recorded in recorded_paths if (file := cell_file(recorded))}
