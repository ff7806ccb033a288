"""`drop_frames` and `keep_frames`: a profile's own patterns for frames to leave out, such as an allocator's."""

import re

import numpy as np

from profls.formats.common.base_builder import Builder
from profls.formats.common.message_tables import NumberLists
from profls.model import Bools, Ints
from profls.model.arrays import offsets_of, ranges

# Together, these four bound the work of a match.
_LONGEST_NAME = 500
"""Only this many characters of a name are tested."""
_LONGEST_PATTERN = 20_000
_MOST_REPEATS = 2
"""Of `*`, `+` and `{`, in one alternative of the whole pattern."""
_MOST_CHOICES = 8
"""Of `?`, and of `|` within a group, in one alternative of the whole pattern."""

_ESCAPE_OR_CLASS = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
_REPEATED_OR_SPECIAL_GROUP = r"\)[*+{]|\(\?"
_ADDRESS = r"(^|\+)0x[0-9a-f]+$"
_PARENTHESES = r"\(anonymous namespace\)|operator\(\)|\("


class Pruner:
    def __init__(self, dropped: Bools) -> None:
        self._dropped = dropped
        """By frame."""

    @staticmethod
    def of(builder: Builder, drop: str, keep: str) -> "Pruner | None":
        """For the frames that the builder has so far. None if there is nothing to apply."""
        if not drop:
            return None
        drops = _compile(drop)
        keeps = _compile(keep)
        if not (drops and keeps):
            builder.warn("its drop_frames pattern is invalid or too intricate to apply, so all frames are kept")
            return None
        names = (_simplified(function.name) for function in builder.functions)
        dropped = [bool(name and drops.fullmatch(name) and not keeps.fullmatch(name)) for name in names]
        return Pruner(np.array(dropped, np.bool_)[builder.frames().function])

    def prune(self, stacks: NumberLists) -> NumberLists:
        """End each stack, given root first, before the first dropped frame that lies below a kept one."""
        is_dropped = self._dropped[stacks.values]
        offsets = offsets_of(stacks.lengths)
        starts = offsets[:-1]
        first_kept = _next(~is_dropped, starts)
        ends = np.minimum(_next(is_dropped, first_kept), offsets[1:])
        lengths = ends - starts
        return NumberLists(stacks.values[ranges(starts, lengths)], lengths)


def _next(wanted: Bools, starts: Ints) -> Ints:
    """From each start, the next position that is wanted, or the end."""
    positions = np.append(np.flatnonzero(wanted), len(wanted))
    return positions[np.searchsorted(positions, starts)]


def _simplified(name: str) -> str:
    """The name without its parameters, as the pprof tool tests it. Empty for a mere address."""
    if re.search(_ADDRESS, name):
        return ""
    name = name.removeprefix(".")[:_LONGEST_NAME]
    for found in re.finditer(_PARENTHESES, name):
        if found[0] == "(":
            return name[: found.start()]
    return name


def _compile(pattern: str) -> re.Pattern[str] | None:
    """The patterns are written for RE2. Python's engine backtracks, so it is given only plain alternatives."""
    if len(pattern) > _LONGEST_PATTERN or "[:" in pattern:  # Python lacks classes such as [:alpha:]
        return None
    operators = re.sub(_ESCAPE_OR_CLASS, "x", pattern).replace("(?:", "(")
    if re.search(_REPEATED_OR_SPECIAL_GROUP, operators) or _branches_too_often(operators):
        return None
    try:
        return re.compile(pattern)
    except re.error:
        return None


def _branches_too_often(operators: str) -> bool:
    depth = 0
    repeats = 0
    choices = 0
    for operator in operators:
        if operator == "(":
            depth += 1
        elif operator == ")":
            depth -= 1
        elif operator == "|" and depth == 0:
            repeats = 0
            choices = 0
        elif operator in "*+{":
            repeats += 1
        elif operator == "?" or (operator == "|" and depth > 0):
            choices += 1
        if repeats > _MOST_REPEATS or choices > _MOST_CHOICES:
            return True
    return False
