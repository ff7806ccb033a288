"""Keeps text from a profile text, wherever it is shown."""

import re
from collections.abc import Sequence

# Control characters, line separators, overrides of writing direction, and what UTF-8 cannot encode.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Markdown's punctuation, an underscore at the edge of a word, and what would turn an address into a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|:(?=//)|(?<=www)\.")
_MENTION = re.compile(r"(\S*(?:@|#\d)\S*)")
_SHORTEST_FENCE = 3
_LONGEST_CODE_SPAN = 200
_LONGEST_PROSE = 600
_LONGEST_MESSAGE = 2000


def plain(text: str, longest: int | None = None) -> str:
    """For a terminal or a label. A character that would act on the display is spelled out, as in `\\x1b`."""
    if longest and len(text) > longest:
        text = text[: longest - 1] + "…"
    return _UNSAFE.sub(lambda found: ascii(found[0]).strip("'"), text)


def code(text: str) -> str:
    """A Markdown code span, in which nothing is markup."""
    text = plain(text, _LONGEST_CODE_SPAN) or " "
    if "`" not in text:
        return f"`{text}`"
    longest_run = max(len(run) for run in re.findall("`+", text))
    fence = "`" * (longest_run + 1)
    return f"{fence} {text} {fence}"


def markdown(text: str) -> str:
    """For Markdown prose and table cells."""
    return _MARKUP.sub(r"\\\g<0>", plain(text, _LONGEST_PROSE))


def prose_for_a_forge(text: str) -> str:
    """For Markdown that is pasted into a pull request, where `@name` would notify someone and `#1` would be a link."""
    pieces = _MENTION.split(plain(text, _LONGEST_PROSE))
    return "".join(code(piece) if index % 2 else markdown(piece) for index, piece in enumerate(pieces))


def code_in_a_cell(text: str) -> str:
    """In a Markdown table, a pipe ends the cell even within a code span."""
    return code(text).replace("|", "\\|")


def code_block(lines: Sequence[str]) -> str:
    text = "\n".join(map(plain, lines))
    fence = "`" * max([_SHORTEST_FENCE, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def message(text: str) -> str:
    """For a notification, in which VS Code would make a link of `[a](b)`."""
    return plain(text, _LONGEST_MESSAGE).replace("](", "] (")
