"""Call stacks in one layout for producers that list every frame and for those that share prefixes."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from profls.model.arrays import NONE, Bools, Groups, Ints, check_indices, lookup, offsets_of, ranges, rows_of
from profls.model.forests import nearest, preorder, subtree_ends, sum_to_root
from profls.system import limits
from profls.system.cancellation import check_cancelled

_T = TypeVar("_T", bound=np.generic)
CHUNK = 1 << 16
"""Entries handled at a time in a pass over all of them, so that temporaries stay in the processor's cache."""
_PASSES_BEFORE_INDEX = 4


class Cursor(NamedTuple):
    """Some entries, and the stack in whose run each lies."""

    entries: Ints
    owners: Ints

    def where(self, kept: Bools | Ints | slice) -> "Cursor":
        rows = rows_of(kept)
        return Cursor(self.entries[rows], self.owners[rows])


class Stacks(Struct, frozen=True, eq=False, dict=True):
    """Stack `s` is stack `parents[s]` followed by the run `frames[offsets[s]:offsets[s + 1]]`, root first.

    A list of stacks is runs without parents; a parent-pointer table is runs of one frame. Neither is expanded.
    No run is empty, and stacks are in preorder: those that extend `s` are the range from `s` to `ends[s]`.
    An *entry* is a position in `frames`.
    """

    frames: Ints
    offsets: Ints
    parents: Ints
    ends: Ints

    @staticmethod
    def build(frames: Ints, lengths: Ints, parents: Ints) -> tuple["Stacks", Ints]:
        """From runs in any order, empty ones too. Also returns the stack that each run became, or NONE."""
        check_indices(parents, len(parents), "parent stack", NONE)
        is_flat = (parents == NONE).all()
        depths = lengths if is_flat else sum_to_root(lengths.astype(np.int64), parents)
        limits.DEPTH.check(int(depths.max(initial=0)))
        check_cancelled()
        lengths, parents, became = _without_empty(lengths, parents)
        if is_flat:  # a plain list of stacks is in preorder as it is
            return Stacks._in_preorder(frames, lengths, parents), became
        position = preorder(parents)
        order = np.empty(len(position), np.intp)
        order[position] = np.arange(len(position))
        check_cancelled()
        frames = frames[ranges(offsets_of(lengths)[order], lengths[order])]
        return Stacks._in_preorder(frames, lengths[order], lookup(position, parents[order])), lookup(position, became)

    @staticmethod
    def _in_preorder(frames: Ints, lengths: Ints, parents: Ints) -> "Stacks":
        check_cancelled()
        columns = frames, parents, subtree_ends(parents)
        frames, parents, ends = (column.astype(np.int32, copy=False) for column in columns)
        return Stacks(frames, offsets_of(lengths), parents, ends)

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def leaves(self) -> Ints:
        """The innermost frame of each stack."""
        return self.frames[self.offsets[1:] - 1]

    @cached_property
    def is_flat(self) -> bool:
        return bool((self.parents == NONE).all())

    def mapped(self, by_frame: NDArray[_T]) -> NDArray[_T]:
        """For each entry, its frame's value."""
        values = np.empty(len(self.frames), by_frame.dtype)
        for start in range(0, len(self.frames), CHUNK):
            check_cancelled()
            by_frame.take(self.frames[start : start + CHUNK], out=values[start : start + CHUNK], mode="clip")
        return values

    def at(self, entries: Ints) -> Cursor:
        # Counting the runs that end before an entry is several times as fast as searching the offsets.
        (words, before), word = self._run_ends, entries >> 6
        earlier = words.take(word) << (63 - (entries & 63)).astype(np.uint64) << np.uint64(1)
        return Cursor(entries, before.take(word) + np.bitwise_count(earlier))

    @cached_property
    def _run_ends(self) -> tuple[NDArray[np.uint64], Ints]:
        """A bit for each entry, set for the last of a run; and how many are set before each word."""
        words, last = np.zeros(len(self.frames) // 64 + 1, np.uint64), self.offsets[1:] - 1
        np.add.at(words, last >> 6, np.uint64(1) << (last & 63).astype(np.uint64))
        return words, offsets_of(np.bitwise_count(words).astype(np.int64))

    def find(self, frames: Bools) -> Cursor:
        """Where these frames occur, in no order."""
        return self.look_up(frames) or self.at(np.flatnonzero(self.mapped(frames)))

    def look_up(self, frames: Bools) -> Cursor | None:
        """`find` by an index; None where a pass over all entries is quicker.

        The index takes as long to make as several passes, so it waits until questions about few frames keep coming.
        """
        if np.count_nonzero(frames) * 8 >= len(frames) or next(self._questions) < _PASSES_BEFORE_INDEX:
            return None
        return self.at(self._entries.of_each(np.flatnonzero(frames[: len(self._entries)]))[0].astype(np.intp))

    @cached_property
    def _questions(self) -> Iterator[int]:
        return count()

    @cached_property
    def _entries(self) -> Groups:
        return Groups(self.frames, int(self.frames.max(initial=0)) + 1)

    def roots(self) -> Cursor:
        owners = np.flatnonzero(self.parents == NONE)
        return Cursor(self.offsets[owners], owners)

    def callers(self, cursor: Cursor) -> tuple[Cursor, Ints]:
        """The entry that called each, and its position in the cursor. A root has none."""
        starts_run = cursor.entries == self.offsets[cursor.owners]
        owners = np.where(starts_run, self.parents[cursor.owners], cursor.owners)
        entries = np.where(starts_run, self.offsets[owners + 1], cursor.entries) - 1
        sources = np.flatnonzero(owners != NONE)
        return Cursor(entries, owners).where(sources), sources

    def callees(self, cursor: Cursor) -> tuple[Cursor, Ints]:
        """The entries that these distinct ones called, and for each its caller's position in the cursor."""
        ends_run = self.ends_run(cursor)
        within = np.flatnonzero(~ends_run)
        entries, owners = cursor.where(within if ends_run.any() else slice(None))
        entries = entries + 1
        if self.is_flat:
            return Cursor(entries, owners), within
        last = np.flatnonzero(ends_run)
        children, counts = self._children.of_each(cursor.owners[last])
        found = Cursor(np.append(entries, self.offsets[children]), np.append(owners, children))
        return found, np.append(within, np.repeat(last, counts))

    @cached_property
    def _children(self) -> Groups:
        return Groups(self.parents, len(self))

    def ends_run(self, cursor: Cursor) -> Bools:
        ends: Bools = cursor.entries + 1 == self.offsets[1:].take(cursor.owners)
        return ends

    def having(self, cursor: Cursor) -> Bools:
        """For each stack, whether it passes through one of the entries."""
        reach = np.zeros(len(self), np.int64)
        reach[cursor.owners] = self.ends[cursor.owners]
        return np.maximum.accumulate(reach) > np.arange(len(self))

    def along(self, stacks: Ints) -> Cursor:
        """The entries of these stacks, each once."""
        before = offsets_of(np.bincount(stacks, minlength=len(self)))
        owners = np.flatnonzero(before[self.ends] > before[:-1])
        lengths = self.lengths[owners]
        return Cursor(ranges(self.offsets[owners], lengths), np.repeat(owners, lengths))

    def chunks(self) -> Iterator[tuple[slice, Ints]]:
        """All entries, a few whole runs at a time, with the stack of each."""
        bounds = dict.fromkeys([*self.at(np.arange(0, len(self.frames), CHUNK)).owners.tolist(), len(self)])
        lengths = self.lengths
        for first, last in pairwise(bounds):
            check_cancelled()
            yield (
                slice(self.offsets[first], self.offsets[last]),
                np.repeat(np.arange(first, last), lengths[first:last]),
            )

    def keeping(self, entries: Bools, parents: Ints | None = None) -> tuple["Stacks", Ints]:
        """With only the marked entries; see `build`."""
        lengths = np.add.reduceat(entries, self.offsets[:-1], dtype=np.int32) if len(self) else self.lengths
        check_cancelled()
        if parents is not None:
            return Stacks.build(self.frames[entries], lengths, parents)
        check_cancelled()
        lengths, parents, became = _without_empty(lengths, self.parents)
        return Stacks._in_preorder(self.frames[entries], lengths, parents), became


def _without_empty(lengths: Ints, parents: Ints) -> tuple[Ints, Ints, Ints]:
    """The other runs in the same order, and the one that each run became."""
    filled = lengths > 0
    became = lookup(np.cumsum(filled, dtype=np.int32) - 1, nearest(filled, parents))
    return lengths[filled], lookup(became, parents[filled]), became
