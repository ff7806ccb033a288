"""Turns the text of many stacks into their frames at once.

Looking each frame's text up in a dictionary would be most of the time that a text format takes. So NumPy guesses
from a hash which known text it is, and compares the two byte for byte. Only a wrong guess reaches the dictionary.
"""

from array import array
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from profls.formats.common.text_stacks import ENTRY_BYTES, unpack
from profls.model import Ints
from profls.model.arrays import offsets_of, ranges

_WIDEST = 256
"""Longer texts are few for their bytes, and go to the dictionary."""
_BATCH = 4096
_SLOT_BITS = 20
_MOST_BYTES = 64 << 20


class TextFrames:
    def __init__(self, parse: Callable[[bytes], bytes], separator: bytes, leaf_first: bool = False) -> None:
        """`parse` gives the packed frames, root first, of the text between two separators."""
        self._parse, self._separator, self._order = parse, separator, slice(None, None, -1 if leaf_first else 1)
        self._known: _Known | None = None

    def packed(self, stacks: Sequence[bytes]) -> list[bytes]:
        """The packed frames of each, root first."""
        if not stacks:
            return []
        # Going backwards through the stacks in reverse takes each root first, and all in their own order.
        step, order = len(self._separator), self._order
        text = self._separator.join([*stacks[order], bytes(_WIDEST)])
        codes = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(codes == self._separator[0])
        for offset in range(1, step):
            ends = ends[codes[ends + offset] == self._separator[offset]]
        starts = np.append(0, ends[:-1] + step)
        firsts = np.searchsorted(starts, offsets_of(np.fromiter(map(len, stacks[order]), np.int64) + step))
        starts, ends, counts = starts[order], ends[order], np.diff(firsts)[order]

        # It forgets when it is full, or it could come to hold the whole file.
        if self._known is None or self._known.size > _MOST_BYTES:
            self._known = _Known(self._parse, width=int(np.sort(ends - starts)[len(ends) * 98 // 100]))
        batches = (slice(start, start + _BATCH) for start in range(0, len(ends), _BATCH))
        numbers = np.concatenate([self._known.numbers(text, starts[batch], ends[batch]) for batch in batches])
        frames, offsets = self._known.frames(numbers)
        bounds = offsets[offsets_of(counts)].tolist()
        return [frames[start:end] for start, end in pairwise(bounds)]


class _Known(dict[bytes, int]):
    """Numbers the texts, and keeps their frames."""

    def __init__(self, parse: Callable[[bytes], bytes], width: int) -> None:
        self.size = 0
        self._parse = parse
        self._width = width = min(width // 16 * 16 + 16, _WIDEST)
        self._masks = (np.tri(width + 1, width, -1, np.uint8) * 255).view(np.uint64)
        """For each length, what keeps that many bytes of a row."""
        self._factors = np.cumprod(np.full(width // 8, 0x9E3779B97F4A7C15, np.uint64))
        self._guesses = np.zeros(1 << _SLOT_BITS, np.int32)
        self._rows, self._lengths = bytearray(), array("q")
        self._frames, self._offsets = bytearray(), array("q", [0])
        self.__missing__(b"")  # the first guess

    def __missing__(self, text: bytes) -> int:
        self._frames += self._parse(text)
        self._offsets.append(len(self._frames) // 4)
        self._rows += text[: self._width].ljust(self._width, b"\0")
        self._lengths.append(len(text) if len(text) <= self._width else -1)
        self.size += len(text) + self._width + ENTRY_BYTES
        number = self[text] = len(self)
        return number

    def numbers(self, text: bytes, starts: Ints, ends: Ints) -> Ints:
        lengths, words = ends - starts, len(self._factors)
        windows = np.ndarray(len(text) - self._width + 1, f"V{self._width}", text, strides=(1,))
        rows = windows[starts].view(np.uint64).reshape(-1, words)
        rows &= self._masks.take(lengths, axis=0, mode="clip")
        hashes = rows @ self._factors
        slots = ((hashes ^ hashes >> 32) * self._factors[0] >> 64 - _SLOT_BITS).view(np.int64)
        numbers: Ints = self._guesses.take(slots)
        is_wrong = np.asarray(self._lengths).take(numbers) != lengths
        differs = np.frombuffer(self._rows, np.uint64).reshape(-1, words).take(numbers, axis=0) != rows
        is_wrong[np.flatnonzero(differs) // words] = True
        wrong = np.flatnonzero(is_wrong)
        spans = zip(starts[wrong].tolist(), ends[wrong].tolist(), strict=True)
        numbers[wrong] = self._guesses[slots[wrong]] = [self[text[start:end]] for start, end in spans]
        return numbers

    def frames(self, numbers: Ints) -> tuple[bytes, Ints]:
        """The packed frames of these texts, end to end, and the offset of each one's."""
        offsets = np.asarray(self._offsets)
        starts = offsets.take(numbers)
        counts = offsets.take(numbers + 1) - starts
        return unpack(self._frames).take(ranges(starts, counts)).tobytes(), 4 * offsets_of(counts)
