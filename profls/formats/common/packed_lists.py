"""Decodes the packed list of numbers that a protobuf message starts with, such as the stack of a pprof sample.

These lists are nearly all of a large file. NumPy decodes them more quickly than the protobuf library does, and lets
other threads run meanwhile. Whatever is unusual is left to the library.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profls.formats.common.message_tables import NumberLists
from profls.formats.common.wire import delimited_key
from profls.model import Bools, Ints

_CONTINUES = 0x80
"""The bit of a varint's byte that says that more bytes follow. The other seven are part of the number."""
_WORD_BYTES = 4
_IGNORED_FIELD = 15
"""No message that is read here has this field, and its key is one byte long."""


class PackedLists(NamedTuple):
    """Where each message's list lies in `data`. A message that starts otherwise has an empty one."""

    data: NDArray[np.uint8]
    starts: Ints
    sizes: Ints

    def decode(self) -> NumberLists | None:
        """None if a list is damaged, or has a number of more than four bytes."""
        last_bytes = self.data[(self.starts + self.sizes - 1)[self.sizes > 0]]
        if (last_bytes >= _CONTINUES).any():
            return None
        # A number starts after the last byte of another, which for the first in a list is that of the list's size.
        starts_number = self._is_in_a_list()
        starts_number[1:] &= self.data[:-1] < _CONTINUES
        firsts = np.flatnonzero(starts_number)
        # This view has a word at every byte, so one indexing fetches each number with the bytes that follow it.
        words = np.ndarray(len(self.data) - _WORD_BYTES + 1, "<u4", self.data, strides=(1,))
        numbers = _numbers_in(words.take(firsts, mode="clip"))
        if numbers is None:
            return None
        return NumberLists(numbers, np.diff(np.searchsorted(firsts, self.starts), append=len(firsts)))

    def _is_in_a_list(self) -> Bools:
        """For each byte."""
        bounds = np.column_stack((self.starts, self.starts + self.sizes)).ravel()
        stretches = np.diff(bounds, prepend=0, append=len(self.data))  # outside a list and inside one, in turns
        return np.repeat(np.arange(len(stretches)) % 2 == 1, stretches)


def take_leading_lists(messages: bytearray, starts: Ints, sizes: Ints, field: int) -> PackedLists:
    """Finds the field where it comes first in a message, and renames it there, so that a parser passes over it.

    At least three bytes must follow the last message.
    """
    data = np.frombuffer(messages, np.uint8)
    key, low, high = (data.take(starts + offset, mode="clip").astype(np.int64) for offset in range(3))
    # The list's size is a varint, here of one byte or two.
    is_short = low < _CONTINUES
    list_sizes = np.where(is_short, low, low - _CONTINUES + high * _CONTINUES)
    header_sizes = np.where(is_short, 2, 3)
    is_taken = (key == delimited_key(field)) & (is_short | (high < _CONTINUES)) & (header_sizes + list_sizes <= sizes)
    data[starts[is_taken]] = delimited_key(_IGNORED_FIELD)
    return PackedLists(data, np.where(is_taken, starts + header_sizes, starts), np.where(is_taken, list_sizes, 0))


def _numbers_in(words: NDArray[np.uint32]) -> Ints | None:
    """The varint that each word starts with, or None if one goes on past its word. It overwrites the words."""
    # With these bits set, a word is all ones up to the top bit of its number's last byte. Adding 1 flips just those.
    filled = words | 0x7F7F7F7F
    if filled.max(initial=0) == 0xFFFFFFFF:
        return None
    filled ^= filled + 1
    words &= filled
    # Close the gaps between the groups of seven bits: within each half, and then between the halves.
    upper = words & 0x7F007F00
    upper >>= 1
    words &= 0x007F007F
    words |= upper
    np.right_shift(words, 16, out=upper)
    upper <<= 14
    words &= 0x3FFF
    words |= upper
    return words.view(np.int32)
