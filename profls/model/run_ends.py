"""Finds the run in which an entry lies, several times as fast as a binary search of the runs' offsets."""

import numpy as np

from profls.model.arrays import Ints, offsets_of

_WORD_SHIFT = 6
"""An entry's word is `entry >> 6`, because a word has 64 bits."""
_LAST_BIT = 63
"""An entry's bit in its word is `entry & 63`."""


class RunEnds:
    """A bit for each entry, which is set for the last entry of a run. No run may be empty."""

    def __init__(self, offsets: Ints) -> None:
        last_entries = offsets[1:] - 1
        bits = np.uint64(1) << (last_entries & _LAST_BIT).astype(np.uint64)
        self._words = np.zeros((offsets[-1] >> _WORD_SHIFT) + 1, np.uint64)
        np.add.at(self._words, last_entries >> _WORD_SHIFT, bits)
        self._set_before_word = offsets_of(np.bitwise_count(self._words).astype(np.int64))

    def count_before(self, entries: Ints) -> Ints:
        """How many runs end before each entry, which is the number of its own run."""
        words = entries >> _WORD_SHIFT
        # This pushes out the entry's own bit and all later ones. It takes two shifts, because one of 64 is undefined.
        earlier_bits = self._words.take(words) << (_LAST_BIT - (entries & _LAST_BIT)).astype(np.uint64) << np.uint64(1)
        counts: Ints = self._set_before_word.take(words) + np.bitwise_count(earlier_bits)
        return counts
