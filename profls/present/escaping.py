"""Keeps text from a profile text, wherever it is shown."""

import re

# Control characters, line separators, overrides of writing direction, and what UTF-8 cannot encode.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, most: int | None = None) -> str:
    """For a terminal or a label: what would act on the display is spelled out."""
    if most and len(text) > most:
        text = text[: most - 1] + "…"
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def code(text: str) -> str:
    """A Markdown code span, in which nothing is markup."""
    text = plain(text, 200) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def markdown(text: str) -> str:
    """For Markdown prose and table cells."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|:(?=//)|(?<=www)\.", r"\\\g<0>", plain(text, 600))


def message(text: str) -> str:
    """For a notification, in which VS Code would make a link of `[a](b)`."""
    return plain(text, 2000).replace("](", "] (")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
