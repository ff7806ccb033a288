"""The builder for formats with whole stacks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from profls.errors import ProflsError
from profls.formats.common.base_builder import Builder
from profls.formats.common.timing import LATEST_DATE
from profls.model import NONE, Floats, Instant, Ints, Metric, Profile, Samples, SelfSplit, Stacks, Thread
from profls.model.arrays import check_indices, lookup, renumbered

_Number = TypeVar("_Number", bound=np.number[Any])


class _RunBatch(Struct, frozen=True, kw_only=True):
    """Arguments for `Stacks.build`."""

    frames: Ints
    lengths: Ints
    parents: Ints


class _SampleBatch(Struct, frozen=True, kw_only=True):
    stack: Ints
    weights: dict[Metric, Floats]
    thread: Ints
    time: Floats | None
    labels: Ints

    def weights_of(self, metric: Metric) -> Floats:
        return self.weights[metric] if metric in self.weights else np.zeros(len(self.stack))

    def times(self) -> Floats:
        return np.full(len(self.stack), np.nan) if self.time is None else self.time


class StackBuilder(Builder):
    """Add stacks, in bulk where the format allows, then samples of them, and call `finish`."""

    def __init__(self, format: str) -> None:
        super().__init__(format)
        self.time_zero: Instant | None = None
        """The moment that the times given to `samples` count from, if the file says."""
        self._runs: list[_RunBatch] = []
        self._stack_count = 0
        self._children: dict[tuple[int, int], int] = {}
        """The stacks that `child` made, by parent and frame."""
        self._new_parents: list[int] = []
        self._new_frames: list[int] = []
        """Those of them that are not yet in `_runs`."""
        self._threads: dict[Thread, int] = {}
        self._label_sets: dict[tuple[tuple[str, str], ...], int] = {}
        self._batches: list[_SampleBatch] = []
        self._split = SelfSplit(source=_ints([]), target=_ints([]), share=np.zeros(0))

    def stacks(self, frames: ArrayLike, lengths: ArrayLike) -> Ints:
        """Add stacks given end to end, each root first, and return their ids. One may be empty."""
        parents = np.full(np.size(lengths), NONE)
        return self._add_runs(_RunBatch(frames=np.asarray(frames, np.int32), lengths=_ints(lengths), parents=parents))

    def tree(self, frames: ArrayLike, parents: ArrayLike) -> Ints:
        """Add a parent-pointer table, in any order, and return the id of the stack that ends at each row.

        A root's parent is NONE. A row whose frame is NONE is left out of the stacks that pass through it.
        """
        frames = _ints(frames)
        parents = _ints(parents)
        if len(frames) != len(parents):
            raise ProflsError("the columns of its stack table differ in length")
        check_indices(parents, len(parents), "parent stack", NONE)
        has_frame = frames != NONE
        runs = _RunBatch(
            frames=frames[has_frame].astype(np.int32),
            lengths=np.where(has_frame, 1, 0),
            parents=np.where(parents == NONE, NONE, parents + self._stack_count),
        )
        return self._add_runs(runs)

    def child(self, parent: int, frame: int) -> int:
        """The id of stack `parent` (or NONE) with one more frame: for formats that open and close frames."""
        stack = self._children.setdefault((parent, frame), self._stack_count)
        if stack == self._stack_count:
            self._new_parents.append(parent)
            self._new_frames.append(frame)
            self._stack_count += 1
        return stack

    def thread(self, name: str, id: object = "") -> int:
        return self._threads.setdefault(Thread(name, str(id)), len(self._threads))

    def labels(self, labels: Iterable[tuple[str, str]]) -> int:
        """The id of a set of (key, value) pairs, or NONE for the empty one."""
        pairs = tuple(sorted(set(labels)))
        return self._label_sets.setdefault(pairs, len(self._label_sets)) if pairs else NONE

    def samples(
        self,
        stacks: ArrayLike,
        weights: Mapping[Metric, ArrayLike],
        *,
        thread: ArrayLike = NONE,
        time: ArrayLike | None = None,
        labels: ArrayLike = NONE,
    ) -> None:
        """Add a row for each stack id. Any other column may be one value for all rows.

        Rows without a stack (NONE, or an empty one) count nowhere. A metric is 0 in the rows of batches that
        do not name it. `time` is in nanoseconds from `time_zero`, or from any moment that all batches share.
        """
        stack = _ints(stacks)
        rows = len(stack)
        batch = _SampleBatch(
            stack=stack,
            weights={metric: _column(values, np.float64, rows) for metric, values in weights.items()},
            thread=_column(thread, np.int32, rows),
            time=None if time is None else _column(time, np.float64, rows),
            labels=_column(labels, np.int32, rows),
        )
        self._batches.append(batch)

    def split_self(self, sources: ArrayLike, targets: ArrayLike, shares: ArrayLike) -> None:
        """Pass these shares of the source stacks' weight to targets that differ only in the leaf's line."""
        self._split = SelfSplit(source=_ints(sources), target=_ints(targets), share=np.asarray(shares, np.float64))

    def finish(self, default: Metric, sampled: Iterable[Metric] = ()) -> Profile:
        """`sampled` is as in `Profile`. A default metric that no batch named is all zero."""
        self.samples([], {default: []})
        self._flush_children()
        stacks, became = Stacks.build(
            frames=_join([runs.frames for runs in self._runs]),
            lengths=_join([runs.lengths for runs in self._runs]),
            parents=_join([runs.parents for runs in self._runs]),
        )
        batches = self._batches
        stack = _join([batch.stack for batch in batches])
        check_indices(stack, len(became), "stack", NONE)
        stack = lookup(became.astype(np.int32), stack)
        has_stack = stack != NONE
        kept = slice(None) if has_stack.all() else has_stack  # a slice copies nothing

        metrics = list(dict.fromkeys(metric for batch in batches for metric in batch.weights))
        weights = {}
        without_stack = {}
        for metric in metrics:
            column = _join([batch.weights_of(metric) for batch in batches])
            weights[metric.name] = column[kept]
            without_stack[metric.name] = float(np.nansum(column[~has_stack]))
        time = _join([batch.times() for batch in batches])[kept]
        first_time = float(np.nanmin(time)) if np.isfinite(time).any() else None
        thread = self._drop_unused_threads(_join([batch.thread for batch in batches])[kept])
        split = self._split
        data = Samples(
            stacks=stacks,
            stack=stack[kept],
            weights=weights,
            thread=thread,
            threads=tuple(self._threads),
            time=None if first_time is None else time - first_time,
            origin=self._instant_at(first_time),
            labels=_join([batch.labels for batch in batches])[kept],
            label_sets=tuple(self._label_sets),
            split=SelfSplit(source=became[split.source], target=became[split.target], share=split.share),
        )
        profile = self._profile(data, metrics, default, [metric for metric in sampled if metric in metrics])
        return replace(profile, without_stack=without_stack)

    def _instant_at(self, time: float | None) -> Instant | None:
        if self.time_zero is None or time is None or abs(time) > LATEST_DATE:
            return None
        return Instant(self.time_zero.nanoseconds + round(time), self.time_zero.clock)

    def _add_runs(self, runs: _RunBatch) -> Ints:
        if (runs.lengths < 0).any() or runs.lengths.sum() != len(runs.frames):
            raise ProflsError("its stacks do not match their stated lengths")
        self._flush_children()
        self._runs.append(runs)
        first = self._stack_count
        self._stack_count += len(runs.lengths)
        return np.arange(first, self._stack_count)

    def _flush_children(self) -> None:
        runs = _RunBatch(
            frames=np.array(self._new_frames, np.int32),
            lengths=np.ones(len(self._new_frames), np.int64),
            parents=np.array(self._new_parents, np.int32),
        )
        self._runs.append(runs)
        self._new_frames = []
        self._new_parents = []

    def _drop_unused_threads(self, column: Ints) -> Ints:
        """Forgets the threads that have no samples, and returns the column with the new ids."""
        if not self._threads:
            return column
        counts = np.bincount(column + 1, minlength=len(self._threads) + 1)  # the first is that of NONE
        is_used = counts[1:] > 0
        used = [thread for thread, id in self._threads.items() if is_used[id]]
        self._threads = {thread: id for id, thread in enumerate(used)}
        return lookup(renumbered(is_used), column)


def _ints(values: ArrayLike) -> Ints:
    array = np.asarray(values, np.int64)
    if array.ndim != 1:
        raise ProflsError("it has something other than a list of numbers where one belongs")
    return array


def _column(values: ArrayLike, dtype: type[_Number], rows: int) -> NDArray[_Number]:
    """From a value for each row, or one for all."""
    array = np.asarray(values, dtype)
    if array.shape not in ((), (rows,)):
        raise ProflsError("its columns of samples differ in length")
    return np.broadcast_to(array, rows)


def _join(parts: Sequence[NDArray[_Number]]) -> NDArray[_Number]:
    """`np.concatenate`, but without a copy where only one part has rows."""
    filled = [part for part in parts if len(part)]
    return np.ascontiguousarray(filled[0]) if len(filled) == 1 else np.concatenate(parts)
