"""What perf and the tools that fold its output write into a frame's name."""

import re

_V8 = ("JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:")
# A function's name may hold spaces ("get size") and so may a path, so prefer what plainly starts a path.
_PATHS = (r" (file://|node:|/|[A-Za-z]:\\)", r" (?=\S+$)()")


def jit_position(name: str) -> tuple[str | None, int, int]:
    """The file, line and column at which a JIT's function starts, as far as its name tells."""
    if name.startswith("py::"):
        return name[4:].partition(":")[2] or None, 0, 0
    if name.startswith(_V8) and (end := re.search(r":(\d{1,9})(?::(\d{1,9}))?$", name)):
        for pattern in _PATHS:
            if start := re.search(pattern, name[: end.start()]):
                return name[start.start(1) : end.start()], int(end[1]), int(end[2] or 0)
    return None, 0, 0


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
