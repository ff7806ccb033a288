"""Samples that are spelled as text, read without a Python loop over those that recur.

A text is parsed once, into *packed* numbers: four bytes each. Joining those gives a column that NumPy can read.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse
from typing import Generic, TypeVar

import numpy as np

from profls.formats.common.builder import StackBuilder
from profls.model import Ints

PACKED = np.dtype("<i4")
PACKED_SIZE = PACKED.itemsize
ENTRY_BYTES = 100
"""What a dictionary spends on a text, beside the text."""

_Text = TypeVar("_Text")
_Value = TypeVar("_Value")
_MEMO_BYTES = 32 << 20
_BATCH_MEMO_BYTES = 8 << 20
"""A miss costs less in a batch, and a small memo stays in the processor's cache."""


class Memo(dict[bytes, _Value]):
    """`parse(text)` by text. It forgets when it is full, or it would come to hold the whole file."""

    def __init__(self, parse: Callable[[bytes], _Value]) -> None:
        self._parse = parse
        self._size = 0

    def __missing__(self, text: bytes) -> _Value:
        if self._size > _MEMO_BYTES:
            self.clear()
            self._size = 0
        self._size += len(text) + ENTRY_BYTES
        value = self._parse(text)
        self[text] = value
        return value

    def joined(self: "Memo[bytes]", texts: Iterable[bytes]) -> bytes:
        """The packed values of these texts, end to end. No Python code runs for a text that is known."""
        return b"".join(map(self.__getitem__, texts))


class BatchMemo(Generic[_Text]):
    """For texts that are parsed many at a time, each into a packed row of a table."""

    def __init__(self, parse: Callable[[list[_Text]], Iterable[bytes]], size_of: Callable[[_Text], int]) -> None:
        self._parse = parse
        self._size_of = size_of
        self._rows: dict[_Text, bytes] = {}
        self._size = 0

    def rows(self, texts: Sequence[_Text]) -> bytes:
        """The rows of these texts, end to end."""
        if self._size > _BATCH_MEMO_BYTES:
            self._rows = {}
            self._size = 0
        new = list(dict.fromkeys(filterfalse(self._rows.__contains__, texts)))
        self._rows.update(zip(new, self._parse(new), strict=True))
        self._size += sum(map(self._size_of, new)) + ENTRY_BYTES * len(new)
        return b"".join(map(self._rows.__getitem__, texts))


def pack(number: int) -> bytes:
    return number.to_bytes(PACKED_SIZE, "little", signed=True)


def unpack(packed: bytearray) -> Ints:
    return np.frombuffer(packed, PACKED)


class PackedStacks:
    """Numbers the distinct stacks, each given as packed frames, root first."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def number(self, packed: bytes) -> int:
        return self._numbers.setdefault(packed, len(self._numbers))

    def move_to(self, builder: StackBuilder) -> Ints:
        """Adds the stacks to the builder, forgets them, and returns the builder's id for each number."""
        lengths = np.fromiter(map(len, self._numbers), np.int64) // PACKED_SIZE
        frames = unpack(bytearray().join(self._numbers))
        self._numbers.clear()
        return builder.stacks(frames, lengths)
