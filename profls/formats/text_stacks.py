"""Stacks that are spelled as text, read without a Python loop over their frames.

A frame's text is parsed once, into its *packed* id; a stack is then `b"".join(map(memo.__getitem__, texts))`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from profls.formats.builder import StackBuilder
from profls.model import Ints

_Text = TypeVar("_Text")
_Value = TypeVar("_Value")
_MEMO_BYTES = 32 << 20
_ENTRY_BYTES = 100


class Memo(dict[bytes, _Value]):
    """`parse(text)` by text. It forgets when it is full, or it would come to hold the whole file."""

    def __init__(self, parse: Callable[[bytes], _Value]) -> None:
        self._parse = parse
        self._size = 0

    def __missing__(self, text: bytes) -> _Value:
        if self._size > _MEMO_BYTES:
            self.clear()
            self._size = 0
        self._size += len(text) + _ENTRY_BYTES
        value = self[text] = self._parse(text)
        return value


class BatchMemo(Generic[_Text, _Value]):
    """A `Memo` for what is parsed many texts at a time."""

    def __init__(self, parse: Callable[[list[_Text]], Iterable[_Value]], size_of: Callable[[_Text], int]) -> None:
        self._parse, self._size_of = parse, size_of
        self._values: dict[_Text, _Value] = {}
        self._size = 0

    def __call__(self, texts: Sequence[_Text]) -> Iterator[_Value]:
        if self._size > _MEMO_BYTES // 4:  # a miss costs less here, and a small memo stays in the processor's cache
            self._values, self._size = {}, 0
        new = [text for text in dict.fromkeys(texts) if text not in self._values]
        self._values.update(zip(new, self._parse(new), strict=True))
        self._size += sum(map(self._size_of, new)) + _ENTRY_BYTES * len(new)
        return map(self._values.__getitem__, texts)


def pack(frame: int) -> bytes:
    return frame.to_bytes(4, "little", signed=True)


class PackedStacks:
    """Numbers the distinct stacks, each given as packed frames, root first."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def number(self, packed: bytes) -> int:
        return self._numbers.setdefault(packed, len(self._numbers))

    def move_to(self, builder: StackBuilder) -> Ints:
        """The builder's stack id for each number."""
        lengths = np.fromiter(map(len, self._numbers), np.int64) // 4
        frames = np.frombuffer(bytearray().join(self._numbers), "<i4")
        self._numbers.clear()
        return builder.stacks(frames, lengths)
