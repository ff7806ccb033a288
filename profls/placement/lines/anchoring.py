"""The result of a line rule: where the frames of one recorded function lie in one text."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class Fit(Enum):
    """What a recorded function tells about whether this text is the one that ran."""

    FITS = auto()
    MISFITS = auto()
    UNTOLD = auto()


class UnparsedFunction(NamedTuple):
    """A function that no grammar found, known by its recorded name and start."""

    name: str
    line: int


@dataclass(frozen=True)
class Anchoring:
    fit: Fit
    lines: Mapping[int, int] = field(default_factory=dict)
    """The line of each frame that has one."""
    definitions: Mapping[int, int] = field(default_factory=dict)
    """The function of each frame that has one, as an index into the outline's definitions."""
    unparsed: Mapping[int, UnparsedFunction] = field(default_factory=dict)
    """The function of each frame whose function is not among those definitions."""
    inlined: Set[int] = frozenset()
    """The frames whose line is that of code which V8 inlined into their function."""
    explains_name: bool = False
    """The text has this function, although under no such name."""
