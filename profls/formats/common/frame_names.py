"""What producers write into the name of a frame, beside the function."""

import re
from typing import NamedTuple

_PYTHON = "py::"
_V8 = ("JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:")
_TIER_MARKS = "~^+*'"
_LINE_AND_COLUMN = r":(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?$"
# A function's name may hold spaces ("get size") and so may a path, so prefer what plainly starts a path.
_SPACES_BEFORE_A_PATH = (r" (?=file://|node:|/|[A-Za-z]:\\)", r" (?=\S+$)")


class JitPosition(NamedTuple):
    """Where a function starts. 0 is unknown."""

    file: str
    line: int = 0
    column: int = 0


def jit_position(name: str) -> JitPosition | None:
    """From the name that CPython or V8 gives a function in a map for perf."""
    if name.startswith(_PYTHON):
        _function, _, file = name.removeprefix(_PYTHON).partition(":")
        return JitPosition(file) if file else None
    if name.startswith(_V8) and (numbers := re.search(_LINE_AND_COLUMN, name)):
        text = name[: numbers.start()]
        for pattern in _SPACES_BEFORE_A_PATH:
            if space := re.search(pattern, text):
                return JitPosition(text[space.end() :], int(numbers["line"]), int(numbers["column"] or 0))
    return None


def without_tier(name: str) -> str | None:
    """One spelling for all the names that V8's compilers give a function. None for any other name."""
    if not name.startswith(_V8):
        return None
    _kind, _, rest = name.partition(":")
    return f"JS:{rest.lstrip(_TIER_MARKS)}"


class GroupedName(NamedTuple):
    name: str
    group: str | None
    """What stood in parentheses after the name: a source position or a binary."""


def split_group(text: str) -> GroupedName:
    """`name (group)` as its two parts. Both may hold parentheses: `f(int) (app (old)/f.c:3)`. `f(int)` has no group."""
    if not text.endswith(")"):
        return GroupedName(text, None)
    start = _opening_of_last(text)
    if start == 0 or (start > 0 and text[start - 1] in " \t"):
        return GroupedName(text[:start].rstrip(), text[start + 1 : -1])
    # A path may hold a parenthesis that has no partner.
    name, opening, group = text[:-1].rpartition(" (")
    if opening and text.count("(") != text.count(")"):
        return GroupedName(name, group)
    return GroupedName(text, None)


def _opening_of_last(text: str) -> int:
    """The offset of the `(` that the text's last character closes, or -1."""
    opening = len(text) - 1
    closing = len(text) - 1
    while True:
        opening = text.rfind("(", 0, opening)
        closing = text.rfind(")", 0, closing)
        if opening < 0 or closing < opening:
            return opening
        # A `)` lies between, so this `(` is that one's, and the search goes on.
