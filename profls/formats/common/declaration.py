"""What each format declares about itself, in the `__init__` of its package."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from profls.formats.common.head import Head


class RoughSignature(Struct, frozen=True):
    """A rough test of a file's first 16 KiB, after gzip is undone, for editors that have not started the server.

    A wrong match only starts the server, and a missed one hides a profile, so a signature leans towards matching.
    """

    content: Literal["bytes", "json", "text"]
    """What to search. "bytes" is any file, with each byte as one character (Latin-1).

    The other two are decoded text without a NUL: "json" if it starts with `{"` or `[{`, and "text" otherwise.
    """
    pattern: str
    """A regular expression that needs no flags, and means the same in Python and in JavaScript."""


def json_keys(*keys: str) -> RoughSignature:
    """Matches JSON that has any of these keys."""
    return RoughSignature("json", rf'"({"|".join(keys)})"\s*:')


class Format(Struct, frozen=True, kw_only=True):
    name: str
    detect: Callable[[Head], bool]
    """The exact test of a file's content. It runs on every file of a workspace, so it must be quick."""
    reader: str
    """The module that has `read(source: ProfileStream) -> Profile`. It is imported when a file needs it."""
    signatures: tuple[RoughSignature, ...]
    suffixes: tuple[str, ...] = ()
    """Endings of file names that nearly always mean a profile. Detection does not depend on them."""
