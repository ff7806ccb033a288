"""What Julia's `Profile.print` writes, as a tree or as a flat table."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head

TREE_HEADER = r"\s*Overhead ╎ \[\+additional indent\] Count File:Line;? +Function\s*"
FLAT_HEADER = r"\s*Count +Overhead +File +Line +Function\s*"
COLOURS = r"\x1b\[[\d;]*m|\x1b\]8;[^\x1b\x07]*(?:\x1b\\|\x07)"
"""What makes text coloured, or a link, on a terminal."""
_MOST_LINES_ABOVE = 3
"""With `groupby`, the flat table has its thread and its task above it."""


def _is_julia(head: Head) -> bool:
    if b"Overhead " not in head.data:
        return False
    lines = head.lines if head.asked else head.lines[:_MOST_LINES_ABOVE]
    return any(re.fullmatch(f"{TREE_HEADER}|{FLAT_HEADER}", re.sub(COLOURS, "", line)) for line in lines)


JULIA = Format(
    name="julia",
    detect=_is_julia,
    reader="profls.formats.julia.reader",
    signatures=(RoughSignature("text", r"\[\+additional indent\] Count|Count +Overhead +File +Line"),),
)
