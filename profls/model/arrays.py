"""Small operations on columns of numbers, which NumPy lacks or does slowly."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from profls.errors import ProflsError

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]

NONE = -1
"""In a column of indices: no row."""

HALF_BITS = 32
LOW_HALF = (1 << HALF_BITS) - 1


class Pairs(NamedTuple):
    high: Ints
    low: Ints


def pack_pairs(high: Ints, low: Ints) -> Ints:
    """Each pair as one 64-bit number, which sorts by `high` and then by `low`.

    NumPy sorts one column, or finds its distinct values, many times as fast as it does two.
    `high` must fit in 32 signed bits. `low` must be from 0 to 2**32 - 1, so add 1 to a column that may hold NONE.
    """
    packed = high.astype(np.int64)
    packed <<= HALF_BITS
    packed |= low
    return packed


def unpack_pairs(packed: Ints) -> Pairs:
    """The inverse of `pack_pairs`."""
    return Pairs(high=packed >> HALF_BITS, low=packed & LOW_HALF)


class GroupedRows(NamedTuple):
    rows: Ints
    """The rows of some keys, end to end."""
    counts: Ints
    """How many rows each key has."""


class Groups:
    """An index of a column: the rows that have each key below `size`, in order."""

    def __init__(self, keys: Ints, size: int) -> None:
        # Sorting the pairs (key, row) is far quicker than `argsort` of the keys.
        pairs = pack_pairs(keys, np.arange(len(keys), dtype=np.int32))
        pairs.sort()
        self._rows = pairs.astype(np.int32)  # the cast keeps the low half
        lowest_pairs = pack_pairs(np.arange(size + 1), np.zeros(size + 1, np.int32))
        self._offsets = np.searchsorted(pairs, lowest_pairs).astype(np.int32)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, key: int) -> Ints:
        return self._rows[self._offsets[key] : self._offsets[key + 1]]

    def of_each(self, keys: Ints) -> GroupedRows:
        starts = self._offsets[keys]
        counts = self._offsets[keys + 1] - starts
        return GroupedRows(self._rows[ranges(starts, counts)], counts)


def offsets_of(lengths: Ints) -> Ints:
    """Of lists that lie end to end: where each starts, and then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def rows_of(kept: Bools | Ints | slice) -> Ints | slice:
    """A mask as an index that is quicker to apply to several columns, and copies nothing where it keeps all."""
    if isinstance(kept, slice) or kept.dtype != np.bool_:
        return kept  # type: ignore[return-value]
    return slice(None) if kept.all() else np.flatnonzero(kept)


def renumbered(kept: Bools) -> Ints:
    """For each kept row, its index once the others are dropped. The values of the others mean nothing."""
    return np.cumsum(kept, dtype=np.int32) - 1


def lookup(table: Ints, indices: Ints) -> Ints:
    """`table[indices]`, where NONE stays NONE."""
    # As an index, NONE is the last row.
    return np.append(table, table.dtype.type(NONE))[indices]


def sum_by(keys: Ints, weights: Floats, size: int) -> Floats:
    """The sum of the weights for each key below `size`, leaving out those of NONE."""
    sums = np.zeros(size + 1)
    np.add.at(sums, keys, weights)  # NONE is the spare one at the end
    return sums[:-1]


class DistinctRows(NamedTuple):
    firsts: Ints
    """The first row of each kind, in order."""
    kinds: Ints
    """For each row, the index in `firsts` of the row that it equals."""


def distinct_rows(*columns: Ints) -> DistinctRows:
    """Like `np.unique` along an axis, but far quicker, and in the order in which the rows first occur."""
    order = np.lexsort(columns)  # it is stable, so equal rows come together with the first in front
    starts_kind = np.arange(len(order)) == 0
    for column in columns:
        starts_kind[1:] |= np.diff(column[order]) != 0
    first_equal_row = np.empty_like(order)
    first_equal_row[order] = order[starts_kind][np.cumsum(starts_kind) - 1]
    is_first = first_equal_row == np.arange(len(order))
    return DistinctRows(firsts=np.flatnonzero(is_first), kinds=(np.cumsum(is_first) - 1)[first_equal_row])


def check_indices(indices: Ints, size: int, what: str, lowest: int = 0) -> None:
    if len(indices) and (indices.min() < lowest or indices.max() >= size):
        raise ProflsError(f"it refers to a {what} that it does not define")
