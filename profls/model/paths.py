"""Paths as profiles record them, which may be those of another operating system."""

import re
from collections.abc import Sequence

TYPESCRIPT_FILE = re.compile(r"\.([cm]?ts|tsx)([?#].*)?$")
JAVASCRIPT_FILE = re.compile(r"\.[cm]?js([?#].*)?$")
"""These two match the end of such a path or URL."""


def components(path: str) -> list[str]:
    """Split at slashes of both kinds."""
    return path.replace("\\", "/").split("/")


def base_name(path: str) -> str:
    return components(path)[-1]


def shared_ending(one: Sequence[str], other: Sequence[str]) -> int:
    """How many trailing components two paths have in common."""
    count = 0
    for part, other_part in zip(reversed(one), reversed(other), strict=False):
        if part != other_part:
            break
        count += 1
    return count
