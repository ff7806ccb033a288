"""The results of placement: where frames lie in today's text, and why some lie nowhere."""

from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

Reason: TypeAlias = Literal[
    "built in", "library", "missing", "ambiguous", "different", "no symbols", "no file", "no cell"
]


class Columns(NamedTuple):
    """A stretch of one line, in characters from 0. `end` is the first character after it."""

    start: int
    end: int


class LineSpan(NamedTuple):
    """Lines count from 1, and `last` is included."""

    first: int
    last: int


class Place(NamedTuple):
    """A line or a function in today's text. Only a function has a name, columns, a span and a scope."""

    line: int
    stale: bool
    """The text here differs, or may differ, from the text that was profiled."""
    name: str = ""
    columns: Columns = Columns(0, 0)
    """Where the function's name stands on `line`."""
    span: LineSpan = LineSpan(0, 0)
    scope: str = ""
    """The name of the class, or of whatever else the function is defined in."""
    cell: int | None = None
    """Only a reply has this. The lines then count within that cell of a notebook."""


class Places(NamedTuple):
    """The places in one text, by the keys of a `FilePlacement`. A line or function that was deleted has none."""

    lines: dict[int, Place]
    functions: dict[int, Place]


class Unplaced(NamedTuple):
    """Why some frames reached no file."""

    what: str
    """A recorded path, a binary or a function's name."""
    reason: Reason
    candidates: tuple[Path, ...] = ()
