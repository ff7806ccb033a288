"""Protobuf messages of one type as a table, whichever way they are encoded. A field is read for all rows at once."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from profls.errors import ProflsError
from profls.model import Ints
from profls.model.arrays import check_indices, offsets_of

_Row = TypeVar("_Row")
_Item = TypeVar("_Item")

BATCH = 2048
"""Messages at a time where a column is large: what is made from them then stays in the processor's cache."""


class DistinctItems(NamedTuple, Generic[_Item]):
    items: list[_Item]
    indices: Ints
    """For each row, which of `items` it has."""


class NumberLists(NamedTuple):
    """A list of numbers for each row, end to end."""

    values: Ints
    lengths: Ints

    @staticmethod
    def concatenate(parts: Sequence["NumberLists"]) -> "NumberLists":
        nothing = np.zeros(0, np.int64)
        values = np.concatenate([nothing, *(part.values for part in parts)])
        lengths = np.concatenate([nothing, *(part.lengths for part in parts)])
        return NumberLists(values, lengths)

    def lasts(self, absent: int = 0) -> Ints:
        """The last number of each list. In protobuf, that is the value of a field that is not repeated."""
        return np.where(self.lengths > 0, np.append(absent, self.values)[np.cumsum(self.lengths)], absent)

    def followed_by(self, later: "NumberLists") -> "NumberLists":
        """Each list with its counterpart appended."""
        if not len(later.values):
            return self
        positions = np.repeat(np.cumsum(self.lengths), later.lengths)
        values = self.values.astype(np.result_type(self.values, later.values), copy=False)
        return NumberLists(np.insert(values, positions, later.values), self.lengths + later.lengths)

    def distinct(self) -> DistinctItems[list[int]]:
        if not len(self.values):
            return DistinctItems([[]], np.zeros(len(self.lengths), np.int64))
        # As bytes, the lists are cut out and compared without a Python loop.
        values = self.values.astype(np.int64)
        data = values.tobytes()
        offsets = (offsets_of(self.lengths) * values.itemsize).tolist()
        slices = map(slice, offsets, offsets[1:])
        found = distinct(list(map(data.__getitem__, slices)))
        return DistinctItems([np.frombuffer(item, np.int64).tolist() for item in found.items], found.indices)


def distinct(rows: Sequence[bytes]) -> DistinctItems[bytes]:
    ids: dict[bytes, int] = defaultdict(count().__next__)  # a new key gets the next index
    indices = np.fromiter(map(ids.__getitem__, rows), np.int64, len(rows))
    return DistinctItems(list(ids), indices)


def pick(table: Sequence[_Item], indices: Ints, what: str = "string") -> list[_Item]:
    """The items at indices that come from a file, and so are checked."""
    check_indices(indices, len(table), what)
    return [table[index] for index in indices.tolist()]


class MessageTable(ABC, Generic[_Row]):
    """Rows that are still encoded. A subclass decodes one encoding. Unsigned numbers come out as int64."""

    empty_row: _Row

    def __init__(self, rows: Sequence[_Row], counts: Ints | None = None) -> None:
        self.rows = rows
        self.counts = np.array([len(rows)]) if counts is None else counts
        """How many of these rows belong to each row of the table that they came from."""

    def __len__(self) -> int:
        return len(self.rows)

    @abstractmethod
    def lists(self, field: str) -> NumberLists:
        """For each row, the numbers in a repeated field."""

    @abstractmethod
    def children(self, field: str) -> Self:
        """The messages in a repeated field of all rows."""

    @abstractmethod
    def strings(self, field: str) -> list[str]:
        """The rows of `children(field)`, where those are strings."""

    @abstractmethod
    def of(self, rows: Sequence[_Row], counts: Ints | None = None) -> Self:
        """Other rows in the same encoding."""

    def numbers(self, field: str, absent: int = 0) -> Ints:
        """For each row, the number in a field that is not repeated."""
        return self.lists(field).lasts(absent)

    def columns(self, *fields: str) -> list[Ints]:
        """`numbers` of each field."""
        return [self.numbers(field) for field in fields]

    def texts(self, field: str) -> list[str | None]:
        """For each row, the string in a field that is not repeated."""
        strings = self.strings(field)
        counts = self.children(field).counts
        lasts = np.cumsum(counts) - 1
        return [strings[last] if own else None for own, last in zip(counts, lasts, strict=True)]

    def child(self, field: str) -> Self:
        """For each row, the message in a field that is not repeated."""
        children = self.children(field)
        if (children.counts > 1).any():
            raise ProflsError(f"it has more than one {field}, as when files are joined end to end")
        rows = iter(children.rows)
        return self.of([next(rows) if own else self.empty_row for own in children.counts.tolist()])

    def take(self, indices: Sequence[int]) -> Self:
        return self.of([self.rows[index] for index in indices])

    def batches(self, size: int = BATCH) -> Iterator[Self]:
        return (self.of(self.rows[start : start + size]) for start in range(0, len(self), size))

    @property
    def owners(self) -> Ints:
        """For each row, the row that it came from."""
        return np.repeat(np.arange(len(self.counts)), self.counts)
