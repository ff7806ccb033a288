"""Tells the lines of a callgrind file apart."""

import re
from enum import IntEnum

import numpy as np

from profls.formats.callgrind.fields import LineFields
from profls.model import Ints


class LineKind(IntEnum):
    OTHER = 0
    """A header, or a line that cannot be read."""
    IGNORED = 1
    COST = 2
    CALLS = 3
    # These select a name.
    BINARY = 4
    FILE = 5
    FUNCTION = 6
    CALLEE_BINARY = 7
    CALLEE_FILE = 8
    CALLEE = 9
    JUMP_FILE = 10
    JUMP_FUNCTION = 11


_NAME_KINDS = {
    "ob": LineKind.BINARY,
    **dict.fromkeys(("fl", "fi", "fe"), LineKind.FILE),
    "fn": LineKind.FUNCTION,
    "cob": LineKind.CALLEE_BINARY,
    **dict.fromkeys(("cfi", "cfl"), LineKind.CALLEE_FILE),
    "cfn": LineKind.CALLEE,
    "jfi": LineKind.JUMP_FILE,
    "jfn": LineKind.JUMP_FUNCTION,
}
_KINDS_OF_KEYS = {**_NAME_KINDS, "calls": LineKind.CALLS, "jump": LineKind.IGNORED, "jcnd": LineKind.IGNORED}
_KINDS_OF_FIRST_BYTES = np.full(256, LineKind.OTHER, np.int8)
_KINDS_OF_FIRST_BYTES[list(b"0123456789+-*")] = LineKind.COST
_KINDS_OF_FIRST_BYTES[list(b"#=")] = LineKind.IGNORED  # Xdebug rules off its runs with `====`
_INDENT = re.compile(rb"(?m)^[ \t\v\f]+")


class LineBlock:
    """Whole lines, without the empty ones."""

    def __init__(self, text: bytes) -> None:
        if _may_be_indented(text):
            text = _INDENT.sub(b"", text)
        self.fields = fields = LineFields(text)
        self._starts = fields.starts.take(fields.firsts)
        self.kinds: Ints = _KINDS_OF_FIRST_BYTES.take(fields.codes.take(self._starts))
        """A `LineKind` for each line."""
        self.value_starts = self._starts.copy()
        """For each line, the offset after its `key=`."""
        undecided = np.flatnonzero(self.kinds == LineKind.OTHER)
        heads = fields.words_at(self._starts.take(undecided))
        for key, kind in _KINDS_OF_KEYS.items():
            prefix = f"{key}=".encode()
            mask = int.from_bytes(b"\xff" * len(prefix), "little")
            lines = undecided[heads & mask == int.from_bytes(prefix, "little")]
            self.kinds[lines] = kind
            self.value_starts[lines] += len(prefix)

    def lines_of(self, kind: LineKind) -> Ints:
        return np.flatnonzero(self.kinds == kind.value)

    def ends(self, lines: Ints) -> Ints:
        fields = self.fields
        return fields.ends.take(fields.firsts.take(lines) + fields.counts.take(lines) - 1)

    def texts(self, starts: Ints, ends: Ints) -> list[str]:
        parts = map(self.fields.text.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        return b"\n".join([*parts, b""]).decode(errors="replace").split("\n")[:-1]


def _may_be_indented(text: bytes) -> bool:
    codes = np.frombuffer(b"\n" + text, np.uint8)
    is_line_feed = codes == ord("\n")
    return bool((is_line_feed[:-1] & ~is_line_feed[1:] & (codes[1:] <= ord(" "))).any())
