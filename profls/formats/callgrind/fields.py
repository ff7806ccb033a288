"""The numbers on many lines of a callgrind file, read without a Python loop over the lines."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profls.formats.common.digits import decimals
from profls.model import Bools, Floats, Ints

_WORD_BYTES = 8


class FieldNumbers(NamedTuple):
    values: Floats
    is_valid: Bools


class LineFields:
    """The words of some lines. A *field* is the index of a word among those of all lines."""

    def __init__(self, text: bytes) -> None:
        """No line may be indented. Empty ones are left out."""
        self.text = b"".join([b"\n", text, b"\n" * _WORD_BYTES])
        self.codes = codes = np.frombuffer(self.text, np.uint8)
        is_space = (codes == ord(" ")) | (codes - ord("\t") <= ord("\r") - ord("\t"))
        self.starts: Ints = np.flatnonzero(is_space[:-1] > is_space[1:])
        is_first = codes.take(self.starts) == ord("\n")
        self.starts += 1
        self.ends: Ints = np.flatnonzero(is_space[:-1] < is_space[1:])
        self.ends += 1
        self.firsts: Ints = np.flatnonzero(is_first)
        """For each line, its first field."""
        self.counts: Ints = np.diff(self.firsts, append=len(self.starts))
        """For each line, how many fields it has."""

    def words_at(self, offsets: Ints) -> NDArray[np.uint64]:
        """The eight bytes that start at each offset, as one number."""
        return np.ndarray(len(self.codes) - _WORD_BYTES + 1, "<u8", self.codes, strides=(1,))[offsets]

    def numbers(self, starts: Ints, ends: Ints, zero: str = "") -> FieldNumbers:
        """Of these parts of the text: decimal or hexadecimal, perhaps with a sign. `zero` alone stands for 0."""
        first_bytes = self.codes.take(starts)
        is_negative = first_bytes == ord("-")
        plain = decimals(self.codes, starts + (is_negative | (first_bytes == ord("+"))), ends)
        values = plain.values.astype(np.float64)
        is_valid = plain.is_valid
        np.negative(values, out=values, where=is_negative)
        if zero:
            is_zero = (first_bytes == ord(zero)) & (ends - starts == 1)
            values *= ~is_zero
            is_valid |= is_zero
        for row in np.flatnonzero(~is_valid).tolist():
            text = self.text[starts[row] : ends[row]]
            try:
                values[row] = int(text, 16 if b"x" in text else 10)
            except ValueError:
                continue
            is_valid[row] = True
        return FieldNumbers(values, is_valid)
