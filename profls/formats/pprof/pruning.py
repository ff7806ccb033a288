"""`drop_frames` and `keep_frames`: a profile's own word on frames to leave out, such as an allocator's."""

import re

import numpy as np

from profls.formats.common.base_builder import Builder
from profls.formats.common.messages import Lists
from profls.model import Ints
from profls.model.arrays import Bools, offsets_of, ranges

_LONGEST_TESTED = 500
"""Characters of a name. With `_compile`, this bounds the work of a match."""


class Pruner:
    def __init__(self, dropped: Bools) -> None:
        self._dropped = dropped

    @staticmethod
    def of(builder: Builder, drop: str, keep: str) -> "Pruner | None":
        """For the frames that the builder has now."""
        if not drop:
            return None
        drops, keeps = _compile(drop), _compile(keep)
        if not (drops and keeps):
            builder.warn("its drop_frames pattern is invalid or too intricate to apply, so all frames are kept")
            return None
        names = (_simplified(function.name) for function in builder.functions)
        dropped = [bool(name and drops.fullmatch(name) and not keeps.fullmatch(name)) for name in names]
        return Pruner(np.array(dropped, np.bool_)[builder.frames().function])

    def prune(self, stacks: Lists) -> Lists:
        """End each stack, given root first, before the first dropped frame that lies below a kept one."""
        dropped, offsets = self._dropped[stacks.values], offsets_of(stacks.lengths)
        starts, ends = offsets[:-1], offsets[1:]
        lengths = np.minimum(_next(dropped, _next(~dropped, starts)), ends) - starts
        return Lists(stacks.values[ranges(starts, lengths)], lengths)


def _next(wanted: Bools, starts: Ints) -> Ints:
    """From each start, the next position that is wanted, or the end."""
    positions = np.append(np.flatnonzero(wanted), len(wanted))
    return positions[np.searchsorted(positions, starts)]


def _simplified(name: str) -> str:
    """The name without its parameters, as the pprof tool tests it. Empty for a mere address."""
    if re.search(r"(^|\+)0x[0-9a-f]+$", name):
        return ""
    name = name.removeprefix(".")[:_LONGEST_TESTED]
    brackets = re.finditer(r"\(anonymous namespace\)|operator\(\)|\(", name)
    return name[: next((bracket.start() for bracket in brackets if bracket[0] == "("), None)]


def _compile(pattern: str) -> re.Pattern[str] | None:
    """They are written for RE2. Python's engine backtracks, so it is given only plain alternatives."""
    operators = re.sub(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", "x", pattern[:20_000]).replace("(?:", "(")
    if len(pattern) > 20_000 or "[:" in pattern or re.search(r"\)[*+{]|\(\?", operators):
        return None
    depth = repeats = choices = 0
    for operator in operators:
        depth += (operator == "(") - (operator == ")")
        if operator == "|" and not depth:
            repeats = choices = 0
        repeats += operator in "*+{"
        choices += operator in "?|" and (operator == "?" or depth > 0)
        if repeats > 2 or choices > 8:
            return None
    try:
        return re.compile(pattern)
    except re.error:
        return None
