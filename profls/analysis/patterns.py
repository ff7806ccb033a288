"""Matches a user's regular expression against functions, and refuses one that takes too long."""

import re
import time
from collections.abc import Callable

import numpy as np

from profls.errors import ProflsError
from profls.model import Bools, Profile
from profls.system.cancellation import check_cancelled

_SECONDS_WITH_THE_GIL = 0.005
_SECONDS_FOR_ONE_NAME = 0.1
_SECONDS_FOR_ALL_NAMES = 1.0
_MORE_SECONDS_FOR_EACH_FUNCTION = 50e-6
_ESCAPE_OR_LONE_BRACE = re.compile(r"\\[NpP]\{[^}]*\}|\\.|\{(?!\d*,?\d*\})", re.DOTALL)


def frames_matching(profile: Profile, pattern: str) -> Bools:
    """The frames whose function's name, or whose binary, holds a match."""
    matches = _matcher(pattern)
    seconds = _SECONDS_FOR_ALL_NAMES + _MORE_SECONDS_FOR_EACH_FUNCTION * len(profile.functions)
    deadline = time.thread_time() + seconds
    matching = []
    for function in profile.functions:
        check_cancelled()
        if time.thread_time() > deadline:
            raise _too_slow(pattern)
        matching.append(matches(function.name) or (function.binary is not None and matches(function.binary)))
    return np.array(matching, np.bool_)[profile.frames.function]


def _matcher(pattern: str) -> Callable[[str], bool]:
    import regex  # the standard `re` has no time-out; imported here because most queries have no pattern

    try:
        compiled = regex.compile(_with_literal_braces(pattern))
    except (regex.error, OverflowError, RecursionError) as error:
        raise ProflsError(f"{pattern!r} is not a regular expression: {error}") from None

    def matches(text: str) -> bool:
        # Letting other threads run costs more than a usual match does, so only a slow match is repeated that way.
        try:
            return compiled.search(text, timeout=_SECONDS_WITH_THE_GIL, concurrent=False) is not None
        except TimeoutError:
            check_cancelled()
        try:
            return compiled.search(text, timeout=_SECONDS_FOR_ONE_NAME, concurrent=True) is not None
        except TimeoutError:
            raise _too_slow(pattern) from None

    return matches


def _with_literal_braces(pattern: str) -> str:
    """A brace that starts no repeat stands for itself. `regex` would take Rust's `{impl#0}` as fuzziness."""
    return _ESCAPE_OR_LONE_BRACE.sub(lambda found: r"\{" if found[0] == "{" else found[0], pattern)


def _too_slow(pattern: str) -> ProflsError:
    return ProflsError(
        f"the pattern '{pattern}' takes too long to match, because it backtracks; "
        "avoid a repeat inside a repeat, such as (a+)+"
    )
