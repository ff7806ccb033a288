"""Turns bytes into text: as UTF-8, unless a byte-order mark says UTF-16. No other encoding is guessed."""

import webencodings


def decode(content: bytes) -> str:
    """A byte that is not valid becomes U+FFFD."""
    text, _encoding = webencodings.decode(content, "utf-8")
    return text
