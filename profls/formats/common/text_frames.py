"""Turns the text of many stacks into their frames at once.

Looking each frame's text up in a dictionary would be most of the time that a text format takes. So NumPy guesses
from a hash which known text it is, and compares the two byte for byte. Only a wrong guess reaches the dictionary.
"""

from array import array
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profls.formats.common.text_stacks import ENTRY_BYTES, PACKED_SIZE, unpack
from profls.model import Ints
from profls.model.arrays import offsets_of, ranges

# NumPy handles each text as a *row*: its bytes, padded with zeros to one width, and read as 64-bit words.
_WORD = 8
_WIDTH_STEP = 16
WIDEST = 256
"""Longer texts are few for their bytes, and go to the dictionary."""
_PERCENT_IN_A_ROW = 98
"""The width is chosen to hold this many of the first texts."""
_TOO_LONG = -1
"""In place of the length of a text that no row can hold. No text has this length, so every guess of it is wrong."""
_BATCH = 4096
"""Texts at a time, so that their rows stay in the processor's cache."""
_SLOT_BITS = 20
_HASH_FACTOR = 0x9E3779B97F4A7C15
"""2**64 divided by the golden ratio. Multiplying by it spreads any difference over the high bits."""
_MOST_BYTES = 64 << 20


class _FrameTexts(NamedTuple):
    """Where the text of each frame lies. The stacks are in their own order, and each is root first."""

    starts: Ints
    ends: Ints
    counts: Ints
    """How many frames each stack has."""


class TextFrames:
    def __init__(self, parse: Callable[[bytes], bytes], separator: bytes, leaf_first: bool = False) -> None:
        """`parse` gives the packed frames, root first, of the text between two separators."""
        self._parse = parse
        self._separator = separator
        self._leaf_first = leaf_first
        self._known: KnownTexts | None = None

    def packed(self, stacks: Sequence[bytes]) -> list[bytes]:
        """The packed frames of each, root first."""
        if not stacks:
            return []
        if self._leaf_first:
            stacks = stacks[::-1]  # `_find_frames` reverses all frames, which restores the order of the stacks
        text = self._separator.join([*stacks, bytes(WIDEST)])  # the padding lets a row start at the last frame
        frames = self._find_frames(text, stacks)

        # It forgets when it is full, or it could come to hold the whole file.
        if self._known is None or self._known.size > _MOST_BYTES:
            lengths = np.sort(frames.ends - frames.starts)
            usual_length = int(lengths[len(lengths) * _PERCENT_IN_A_ROW // 100])
            self._known = KnownTexts(self._parse, usual_length)
        batches = (slice(first, first + _BATCH) for first in range(0, len(frames.starts), _BATCH))
        numbers = [self._known.numbers(text, frames.starts[batch], frames.ends[batch]) for batch in batches]
        return self._known.packed_stacks(np.concatenate(numbers), frames.counts)

    def _find_frames(self, text: bytes, stacks: Sequence[bytes]) -> _FrameTexts:
        separator = self._separator
        codes = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(codes == separator[0])
        for offset in range(1, len(separator)):
            ends = ends[codes[ends + offset] == separator[offset]]
        starts = np.append(0, ends[:-1] + len(separator))
        stack_offsets = offsets_of(np.fromiter(map(len, stacks), np.int64) + len(separator))
        counts = np.diff(np.searchsorted(starts, stack_offsets))
        if self._leaf_first:
            return _FrameTexts(starts=starts[::-1], ends=ends[::-1], counts=counts[::-1])
        return _FrameTexts(starts=starts, ends=ends, counts=counts)


class KnownTexts(dict[bytes, int]):
    """Numbers the texts, and keeps the row and the frames of each."""

    def __init__(self, parse: Callable[[bytes], bytes], usual_length: int) -> None:
        width = min((usual_length // _WIDTH_STEP + 1) * _WIDTH_STEP, WIDEST)
        self.size = 0
        """About how many bytes of memory the texts take."""
        self._parse = parse
        self._width = width
        self._words = width // _WORD
        self._masks = (np.tri(width + 1, width, -1, np.uint8) * 0xFF).view(np.uint64)
        """For each length, the mask that keeps that many bytes of a row."""
        self._factors = np.cumprod(np.full(self._words, _HASH_FACTOR, np.uint64))
        self._guesses = np.zeros(1 << _SLOT_BITS, np.int32)
        """For each slot, the number of the text that last fell into it."""
        self._rows = bytearray()
        self._lengths = array("q")
        self._frames = bytearray()
        self._frame_offsets = array("q", [0])
        self.__missing__(b"")  # every slot starts with the guess 0, so a text must have that number

    def __missing__(self, text: bytes) -> int:
        self._frames += self._parse(text)
        self._frame_offsets.append(len(self._frames) // PACKED_SIZE)
        self._rows += text[: self._width].ljust(self._width, b"\0")
        self._lengths.append(len(text) if len(text) <= self._width else _TOO_LONG)
        self.size += len(text) + self._width + ENTRY_BYTES
        number = len(self)
        self[text] = number
        return number

    def numbers(self, text: bytes, starts: Ints, ends: Ints) -> Ints:
        """The number of each of these parts of the text, which must go on for `WIDEST` bytes after the last."""
        lengths = ends - starts
        rows = self._rows_at(text, starts, lengths)
        slots = self._slots_of(rows)
        numbers: Ints = self._guesses.take(slots)

        is_wrong = np.asarray(self._lengths).take(numbers) != lengths
        differs = np.frombuffer(self._rows, np.uint64).reshape(-1, self._words).take(numbers, axis=0) != rows
        is_wrong[np.flatnonzero(differs) // self._words] = True  # few words differ, so this is quicker than `any`

        wrong = np.flatnonzero(is_wrong)
        bounds = zip(starts[wrong].tolist(), ends[wrong].tolist(), strict=True)
        numbers[wrong] = [self[text[start:end]] for start, end in bounds]
        self._guesses[slots[wrong]] = numbers[wrong]
        return numbers

    def packed_stacks(self, numbers: Ints, texts_per_stack: Ints) -> list[bytes]:
        """The packed frames of each stack. A text may stand for any number of frames."""
        offsets = np.asarray(self._frame_offsets)
        starts = offsets.take(numbers)
        counts = offsets.take(numbers + 1) - starts
        packed = unpack(self._frames).take(ranges(starts, counts)).tobytes()
        bounds = offsets_of(counts)[offsets_of(texts_per_stack)] * PACKED_SIZE
        return [packed[start:end] for start, end in pairwise(bounds.tolist())]

    def _rows_at(self, text: bytes, starts: Ints, lengths: Ints) -> NDArray[np.uint64]:
        # This view has an item of the row's width at every byte of the text, so one indexing copies all rows.
        windows = np.ndarray(len(text) - self._width + 1, f"V{self._width}", text, strides=(1,))
        rows: NDArray[np.uint64] = windows[starts].view(np.uint64).reshape(-1, self._words)
        rows &= self._masks.take(lengths, axis=0, mode="clip")
        return rows

    def _slots_of(self, rows: NDArray[np.uint64]) -> Ints:
        """Hashes each row as a polynomial in its words, mixes the two halves, and keeps the top bits."""
        hashes = rows @ self._factors
        mixed = (hashes ^ (hashes >> 32)) * self._factors[0]
        slots: Ints = (mixed >> (64 - _SLOT_BITS)).view(np.int64)
        return slots
