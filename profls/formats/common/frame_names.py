"""What producers write into the name of a frame, beside the function."""

import re
from typing import NamedTuple

_PYTHON = "py::"
_V8 = ("JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:")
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


def split_group(text: str) -> tuple[str, str | None]:
    """`name (group)` as its two parts, either of which may hold parentheses. `f(int)` has no group."""
    if not text.endswith(")"):
        return text, None
    start = close = len(text) - 1
    while (start := text.rfind("(", 0, start)) >= 0 and (close := text.rfind(")", 0, close)) > start:
        pass  # each inner `)` takes one more `(`
    if start < 0 or text[start - 1 : start] not in " \t":
        return text, None
    return text[:start].rstrip(), text[start + 1 : -1]
