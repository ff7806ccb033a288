"""Compares a text that has unreadable characters with one that has not.

Files are read as UTF-8, so in one of a legacy encoding, `é` becomes U+FFFD. An editor or a profile has the true `é`.
No encoding is guessed. Instead, any run of characters outside ASCII matches any other such run. Runs are compared
and not single characters, because one character may become several, and some bytes form valid UTF-8 by chance.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

UNREADABLE = "\ufffd"

_RUN = re.compile(r"[^\x00-\x7f]+")
# In Shift JIS, GBK and Big5, the second byte of a character may be one of ASCII's, from `@` to `~`.
_EAST_ASIAN = re.compile("[\u3000-\uffef]")
_RUN_WITH_SECOND_BYTES = re.compile(f"{UNREADABLE}[@-~{UNREADABLE}]*")

_MOST_CANDIDATES = 100
# Each keystroke compares the same lines again.
_LINES_REMEMBERED = 1 << 14


def could_be(damaged: str, intact: str) -> bool:
    """Whether reading `intact` in the wrong encoding could give `damaged`."""
    if _EAST_ASIAN.search(intact):
        return _differs_by_second_bytes(_blurred(damaged), _blurred(intact))
    return _blurred(damaged) == _blurred(intact)


def common_spellings(damaged: Iterable[str], intact: Iterable[str]) -> dict[str, str]:
    """A spelling for each string that is not ASCII. Two strings that could be one get the same spelling."""
    intact_spellings = {text: _blurred(text) for text in intact if not text.isascii()}
    damaged_spellings = {text: _blurred(text) for text in damaged if not text.isascii()}
    if any(_EAST_ASIAN.search(text) for text in intact_spellings):
        damaged_spellings = _without_second_bytes(damaged_spellings, dict.fromkeys(intact_spellings.values()))
    return damaged_spellings | intact_spellings


@lru_cache(maxsize=_LINES_REMEMBERED)
def _blurred(text: str) -> str:
    """The text with one U+FFFD for each run of characters outside ASCII."""
    return _RUN.sub(UNREADABLE, text)


def _without_second_bytes(spellings: dict[str, str], intact: Collection[str]) -> dict[str, str]:
    """Replace each blurred spelling with the intact one that it could be, if there is one."""
    candidates = defaultdict(list)
    for spelling in intact:
        candidates[_RUN_WITH_SECOND_BYTES.sub(UNREADABLE, spelling)].append(spelling)
    replaced = dict(spellings)
    for text, spelling in spellings.items():
        if spelling in intact:
            continue
        for candidate in candidates[_RUN_WITH_SECOND_BYTES.sub(UNREADABLE, spelling)][:_MOST_CANDIDATES]:
            if _differs_by_second_bytes(spelling, candidate):
                replaced[text] = candidate
                break
    return replaced


@lru_cache(maxsize=_LINES_REMEMBERED)
def _differs_by_second_bytes(damaged: str, intact: str) -> bool:
    """Whether leaving out some second bytes turns one blurred text into the other.

    It tracks every length of `intact` that the characters so far could match. A pattern would backtrack.
    """
    lengths = {0}
    previous = ""
    for character in damaged:
        longer = {length + 1 for length in lengths if intact.startswith(character, length)}
        is_second_byte = previous == UNREADABLE and "@" <= character <= "~"
        if is_second_byte or character == UNREADABLE:
            # It may belong to the run that has just been matched.
            longer |= {length for length in lengths if intact.endswith(UNREADABLE, 0, length)}
        lengths = longer
        previous = character
    return len(intact) in lengths
