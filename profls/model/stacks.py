"""Call stacks in one layout for producers that list every frame and for those that share prefixes."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from profls.model.arrays import (
    NONE,
    Bools,
    Groups,
    Ints,
    check_indices,
    lookup,
    offsets_of,
    ranges,
    renumbered,
    rows_of,
)
from profls.model.forests import nearest, preorder, subtree_ends, sum_to_root
from profls.model.run_ends import RunEnds
from profls.system import limits
from profls.system.cancellation import check_cancelled

_T = TypeVar("_T", bound=np.generic)
CHUNK = 1 << 16
"""Entries handled at a time in a pass over all of them, so that temporaries stay in the processor's cache."""
_PASSES_BEFORE_INDEX = 4
_MOST_FOR_INDEX = 1 / 8
"""A search for this share of the frames, or more, is quicker by a pass over all entries than by the index."""


class Cursor(NamedTuple):
    """Some entries, and the stack in whose run each lies."""

    entries: Ints
    owners: Ints

    def where(self, kept: Bools | Ints | slice) -> "Cursor":
        rows = rows_of(kept)
        return Cursor(self.entries[rows], self.owners[rows])


class MovedCursor(NamedTuple):
    """The entries that lie one call away from those of another cursor."""

    cursor: Cursor
    sources: Ints
    """For each, the position in the other cursor of the entry that it was reached from."""


class EntryChunk(NamedTuple):
    entries: slice
    owners: Ints
    """For each entry, the stack in whose run it lies."""


class BuiltStacks(NamedTuple):
    stacks: "Stacks"
    became: Ints
    """For each run that was given, the stack that it became. NONE if it and all its ancestors were empty."""


class Stacks(Struct, frozen=True, eq=False, dict=True):
    """Stack `s` is stack `parents[s]` followed by the run `frames[offsets[s]:offsets[s + 1]]`, root first.

    A list of stacks is runs without parents; a parent-pointer table is runs of one frame. Neither is expanded.
    No run is empty, and stacks are in preorder: those that extend `s` are the range from `s` to `ends[s]`.
    An *entry* is a position in `frames`.

    Several threads may use one `Stacks`. On Python 3.11 a `cached_property` holds a lock for the whole class, so
    none of them may call `check_cancelled`, which can make a thread wait for another.
    """

    frames: Ints
    offsets: Ints
    parents: Ints
    ends: Ints

    @staticmethod
    def build(frames: Ints, lengths: Ints, parents: Ints) -> BuiltStacks:
        """From runs in any order, empty ones too."""
        check_indices(parents, len(parents), "parent stack", NONE)
        is_flat = (parents == NONE).all()
        depths = lengths if is_flat else sum_to_root(lengths.astype(np.int64), parents)
        limits.DEPTH.check(int(depths.max(initial=0)))
        runs = _without_empty(lengths, parents)
        if is_flat:  # a plain list of stacks is in preorder as it is
            return BuiltStacks(_from_preorder(frames, runs.lengths, runs.parents), runs.became)
        position = preorder(runs.parents)
        order = np.empty(len(position), np.intp)
        order[position] = np.arange(len(position))
        check_cancelled()
        ordered_lengths = runs.lengths[order]
        ordered_frames = frames[ranges(offsets_of(runs.lengths)[order], ordered_lengths)]
        stacks = _from_preorder(ordered_frames, ordered_lengths, lookup(position, runs.parents[order]))
        return BuiltStacks(stacks, lookup(position, runs.became))

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def lengths(self) -> Ints:
        """Of the runs, which are the whole stacks only if `is_flat`."""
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
            chunk = slice(start, start + CHUNK)
            # No index is out of range. In its default mode, `take` would check that and copy its output.
            by_frame.take(self.frames[chunk], out=values[chunk], mode="clip")
        return values

    def at(self, entries: Ints) -> Cursor:
        return Cursor(entries, self._run_ends.count_before(entries))

    def find(self, frames: Bools) -> Cursor:
        """Where these frames occur, in no order."""
        indexed = self.look_up(frames)
        if indexed is not None:
            return indexed
        return self.at(np.flatnonzero(self.mapped(frames)))

    def look_up(self, frames: Bools) -> Cursor | None:
        """`find` by an index; None where a pass over all entries is quicker.

        The index takes as long to make as several passes, so it is made on the fifth search for few frames.
        """
        if np.count_nonzero(frames) >= len(frames) * _MOST_FOR_INDEX:
            return None
        if next(self._narrow_searches) < _PASSES_BEFORE_INDEX:
            return None
        index = self._entries_by_frame
        wanted = np.flatnonzero(frames[: len(index)])
        return self.at(index.of_each(wanted).rows.astype(np.intp))

    def roots(self) -> Cursor:
        owners = np.flatnonzero(self.parents == NONE)
        return Cursor(self.offsets[owners], owners)

    def callers(self, cursor: Cursor) -> MovedCursor:
        """The entry that called each. A root has none."""
        # The caller is the entry before, or else the last entry of the parent's run.
        starts_run = cursor.entries == self.offsets[cursor.owners]
        owners = np.where(starts_run, self.parents[cursor.owners], cursor.owners)
        entries = np.where(starts_run, self.offsets[owners + 1], cursor.entries) - 1
        sources = np.flatnonzero(owners != NONE)
        return MovedCursor(Cursor(entries, owners).where(sources), sources)

    def calling_frames(self, chunk: EntryChunk) -> Ints:
        """For each entry, the frame that called it, or NONE for a root. It is far quicker than `callers`."""
        calling = np.roll(self.frames[chunk.entries], 1)
        runs = slice(chunk.owners[0], chunk.owners[-1] + 1)
        parents = self.parents[runs]
        calling[self.offsets[runs] - chunk.entries.start] = np.where(parents == NONE, NONE, self.leaves[parents])
        return calling

    def callees(self, cursor: Cursor) -> MovedCursor:
        """The entries that these distinct ones called."""
        # Within a run, the callee is the next entry.
        ends_run = self.ends_run(cursor)
        within = np.flatnonzero(~ends_run)
        inner = cursor.where(within) if ends_run.any() else cursor
        following = Cursor(inner.entries + 1, inner.owners)
        if self.is_flat:
            return MovedCursor(following, within)
        # At the end of a run, the callees are the first entries of the runs that extend it.
        at_end = np.flatnonzero(ends_run)
        children = self._children.of_each(cursor.owners[at_end])
        entries = np.append(following.entries, self.offsets[children.rows])
        owners = np.append(following.owners, children.rows)
        sources = np.append(within, np.repeat(at_end, children.counts))
        return MovedCursor(Cursor(entries, owners), sources)

    def ends_run(self, cursor: Cursor) -> Bools:
        ends: Bools = cursor.entries + 1 == self.offsets[1:].take(cursor.owners)
        return ends

    def having(self, cursor: Cursor) -> Bools:
        """For each stack, whether it passes through one of the entries."""
        # Each owner covers the range of stacks up to its end. A running maximum joins those ranges in one pass.
        reach = np.zeros(len(self), np.int64)
        reach[cursor.owners] = self.ends[cursor.owners]
        return np.maximum.accumulate(reach) > np.arange(len(self))

    def having_any(self, frames: Bools) -> Bools:
        """For each stack, whether it passes through one of the frames. It is for frames that most stacks have."""
        if not len(self):
            return np.zeros(0, np.bool_)
        owners = np.flatnonzero(np.logical_or.reduceat(self.mapped(frames), self.offsets[:-1]))
        return self.having(Cursor(self.offsets[owners], owners))

    def along(self, stacks: Ints) -> Cursor:
        """The entries of these stacks, each once."""
        # A run is on the way if any of the stacks lies in the range that extends it. A running count tells that.
        before = offsets_of(np.bincount(stacks, minlength=len(self)))
        owners = np.flatnonzero(before[self.ends] > before[:-1])
        lengths = self.lengths[owners]
        return Cursor(ranges(self.offsets[owners], lengths), np.repeat(owners, lengths))

    def chunks(self) -> Iterator[EntryChunk]:
        """All entries, about `CHUNK` at a time, without splitting a run."""
        first_stacks = self.at(np.arange(0, len(self.frames), CHUNK)).owners.tolist()
        bounds = dict.fromkeys([*first_stacks, len(self)])  # a long run would be listed twice
        lengths = self.lengths
        for first, end in pairwise(bounds):
            check_cancelled()
            entries = slice(self.offsets[first], self.offsets[end])
            yield EntryChunk(entries, np.repeat(np.arange(first, end), lengths[first:end]))

    def keeping(self, entries: Bools) -> BuiltStacks:
        """With only the marked entries."""
        lengths = np.add.reduceat(entries, self.offsets[:-1], dtype=np.int32) if len(self) else self.lengths
        check_cancelled()
        frames = self.frames[entries]
        runs = _without_empty(lengths, self.parents)
        return BuiltStacks(_from_preorder(frames, runs.lengths, runs.parents), runs.became)

    @cached_property
    def _run_ends(self) -> RunEnds:
        return RunEnds(self.offsets)

    @cached_property
    def _narrow_searches(self) -> Iterator[int]:
        return count()

    @cached_property
    def _entries_by_frame(self) -> Groups:
        return Groups(self.frames, int(self.frames.max(initial=0)) + 1)

    @cached_property
    def _children(self) -> Groups:
        return Groups(self.parents, len(self))


class _FilledRuns(NamedTuple):
    lengths: Ints
    parents: Ints
    became: Ints
    """As in `BuiltStacks`."""


def _without_empty(lengths: Ints, parents: Ints) -> _FilledRuns:
    """The other runs in the same order. An empty run becomes its nearest ancestor that has frames."""
    check_cancelled()
    is_filled = lengths > 0
    became = lookup(renumbered(is_filled), nearest(is_filled, parents))
    return _FilledRuns(lengths=lengths[is_filled], parents=lookup(became, parents[is_filled]), became=became)


def _from_preorder(frames: Ints, lengths: Ints, parents: Ints) -> Stacks:
    check_cancelled()
    return Stacks(
        frames=frames.astype(np.int32, copy=False),
        offsets=offsets_of(lengths),
        parents=parents.astype(np.int32, copy=False),
        ends=subtree_ends(parents).astype(np.int32),
    )
