"""The start of a file, which is all that detection may look at."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

HEAD_SIZE = 1 << 16

_JSON_START = rb'\s*(\{\s*"|\[\s*[{\]])'
_JSON_TOKEN = rb'(?s)"(?P<text>(?:[^"\\]|\\.)*)"?(?P<colon>\s*:)?|(?P<opening>[{\[])|(?P<closing>[}\]])'


class Head(Struct, frozen=True, dict=True, kw_only=True):
    data: bytes
    """The start of the content: decompressed, and in UTF-8 if it had a byte order mark."""
    is_whole: bool
    """`data` is all of the content."""
    asked: bool
    """The user named this file. If not, it may be anything in a workspace, and a test must be sure."""
    name: str
    tail: bytes = b""
    """The last bytes of the file as they are stored, unless `is_whole`."""

    @cached_property
    def lines(self) -> list[str]:
        """The complete lines that are not blank. A first line that fills the head counts as complete."""
        lines = re.split(r"[\r\n]", self.data[:HEAD_SIZE].decode(errors="replace"))
        if not self.is_whole and len(lines) > 1:
            lines.pop()
        return [line.rstrip() for line in lines if line.strip()]

    @cached_property
    def is_json(self) -> bool:
        return re.match(_JSON_START, self.data) is not None

    def contains(self, pattern: bytes) -> bool:
        """Whether a regular expression matches near the start or the end of the file."""
        return any(re.search(pattern, part) for part in (self.data, self.tail))

    def has_keys(self, *keys: str) -> bool:
        """Whether it is JSON that has all these keys, at any depth, near its start or its end."""
        return self.is_json and all(self._has_key(key) for key in keys)

    def has_top_key(self, *keys: str) -> bool:
        """Whether one of these is a key of the outermost object. A report that embeds a profile is not a profile."""
        if self.asked and self.is_whole:
            return True  # the user named the file, so its reader has the last word
        return any(key in keys for key in _top_keys(self.data[:HEAD_SIZE]))

    def _has_key(self, key: str) -> bool:
        quoted = f'"{key}"'.encode()
        # The plain search is far quicker than the pattern, and usually fails.
        return any(quoted in part and re.search(quoted + rb"\s*:", part) for part in (self.data, self.tail))


def _top_keys(data: bytes) -> Iterator[str]:
    depth = 0
    for token in re.finditer(_JSON_TOKEN, data):
        if token["opening"]:
            depth += 1
        elif token["closing"]:
            depth -= 1
        elif token["colon"] and depth == 1:
            yield token["text"].decode(errors="replace")
