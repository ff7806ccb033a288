"""Bounds on what a profile may ask of this machine.

They are raised through the environment and not through settings, so that no file in a workspace can lift them.
"""

import os

from msgspec import Struct

from profls.errors import ProflsError


class Limit(Struct, frozen=True):
    variable: str
    default: int
    what: str
    """What is counted, for the error message."""

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable, str(self.default))
        if not text.isdecimal():
            raise ProflsError(f"{self.variable} must be a whole number, not {text!r}")
        return int(text)

    def check(self, amount: int) -> None:
        if amount > self.value:
            raise ProflsError(f"over the limit of {self.value:,} {self.what}; set {self.variable} to raise it")


SIZE = Limit("PROFLS_MAX_BYTES", 2 << 30, "bytes after decompression")
DEPTH = Limit("PROFLS_MAX_DEPTH", 100_000, "frames in a stack")
NAME = Limit("PROFLS_MAX_NAME", 1 << 16, "characters in a name")
LINE = Limit("PROFLS_MAX_LINE", 64 << 20, "bytes in a line of text")
