"""Reads many whole numbers out of a text at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profls.model import Bools, Ints

_MOST_DIGITS = 18
"""So many fit in 64 bits."""


class Decimals(NamedTuple):
    values: Ints
    is_valid: Bools
    """Whether the text is plain digits, and not too many. The other values mean nothing."""


def decimals(codes: NDArray[np.uint8], starts: Ints, ends: Ints) -> Decimals:
    """Of these parts of a text. It takes one digit at a time from all the numbers that have one left."""
    lengths = ends - starts
    digits = codes.take(starts) - ord("0")  # any other character gives more than 9
    is_valid = (digits <= 9) & (lengths > 0) & (lengths <= _MOST_DIGITS)
    values = digits.astype(np.int64)
    rows = np.flatnonzero(is_valid & (lengths > 1))
    place = 1
    while len(rows):
        digits = codes.take(starts.take(rows) + place) - ord("0")
        is_valid[rows[digits > 9]] = False
        values[rows] = values.take(rows) * 10 + digits
        place += 1
        rows = rows[lengths.take(rows) > place]
    return Decimals(values, is_valid)
