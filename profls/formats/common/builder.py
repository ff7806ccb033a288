"""What readers feed. A reader says what the file holds; it never adds up a figure."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

from profls.errors import ProflsError
from profls.formats.common.demangle import demangle
from profls.model import (
    NONE,
    Floats,
    Function,
    Ints,
    LineCosts,
    Metric,
    Profile,
    Samples,
    SelfSplit,
    Span,
    Stacks,
    SymbolTable,
    Thread,
    Traits,
)
from profls.model.arrays import check_indices, lookup
from profls.system import limits

_Number = TypeVar("_Number", bound=np.number[Any])


class Builder(SymbolTable):
    """Functions, frames, and the facts about a recording that `Profile` documents."""

    def __init__(self, format: str) -> None:
        super().__init__()
        self.format = format
        self.interval: float | None = None
        self.span: Span | None = None
        self.revision: str | None = None
        self.caveat: str | None = None
        self.traits = Traits()
        self._warnings: list[str] = []
        self._cut_short = False
        self._name_limit = limits.NAME.value

    def function(
        self,
        name: str,
        file: str | None = None,
        line: int = 0,
        column: int = 0,
        *,
        binary: str | None = None,
        module: str | None = None,
        address: int | None = None,
        build_id: str | None = None,
    ) -> int:
        """Intern a function; see `Function` for the fields. The name is demangled."""
        if len(name) > self._name_limit or (file and len(file) > self._name_limit):
            limits.NAME.check(max(len(name), len(file or "")))
        line, column = line if line > 0 else 0, column if column > 0 else 0
        return self.add_function(
            Function(demangle(name), file or None, line, column, binary or None, module or None, address, build_id)
        )

    def warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)

    def skipped(self, count: int, what: str = "line") -> None:
        if count:
            self.warn(f"skipped {count:,} {what}{'s' * (count > 1)} that could not be read")

    def cut_short(self) -> None:
        self._cut_short = True
        self.warn("the file is cut short; the figures are of the part that is whole")

    def _profile(
        self, data: Samples | LineCosts, metrics: Iterable[Metric], default: Metric, sampled: Iterable[Metric]
    ) -> Profile:
        # A date that no calendar holds is no date.
        span = self.span if self.span and 0 <= self.span.start <= self.span.end < 1e11 else None
        return Profile(
            (self.format,),
            tuple(self.functions),
            self.frames(),
            data,
            tuple(metrics),
            default.name,
            frozenset(metric.name for metric in sampled),
            self.interval if self.interval and 0 < self.interval < 1e12 else None,
            span,
            self.revision,
            tuple(self._warnings),
            self._cut_short,
            self.caveat,
            traits=self.traits,
        )


class _Batch(Struct, frozen=True):
    stack: Ints
    weights: dict[Metric, Floats]
    thread: Ints
    time: Floats | None
    labels: Ints


class StackBuilder(Builder):
    """For formats with whole stacks. Add stacks, in bulk where the format allows, then samples of them."""

    def __init__(self, format: str) -> None:
        super().__init__(format)
        self._runs: list[tuple[Ints, Ints, Ints]] = []
        self._stack_count = 0
        self._children: dict[tuple[int, int], int] = {}
        self._pending: list[tuple[int, int]] = []
        self._threads: dict[Thread, int] = {}
        self._label_sets: dict[tuple[tuple[str, str], ...], int] = {}
        self._batches: list[_Batch] = []
        self._split = SelfSplit(_ints([]), _ints([]), np.zeros(0))

    def stacks(self, frames: ArrayLike, lengths: ArrayLike) -> Ints:
        """Add stacks given end to end, each root first, and return their ids. One may be empty."""
        return self._add_runs(np.asarray(frames, np.int32), _ints(lengths), np.full(np.size(lengths), NONE))

    def tree(self, frames: ArrayLike, parents: ArrayLike) -> Ints:
        """Add a parent-pointer table, in any order, and return the id of the stack that ends at each row.

        A root's parent is NONE. A row whose frame is NONE is left out of the stacks that pass through it.
        """
        frames, parents = _ints(frames), _ints(parents)
        if len(frames) != len(parents):
            raise ProflsError("the columns of its stack table differ in length")
        check_indices(parents, len(parents), "parent stack", NONE)
        parents = np.where(parents == NONE, NONE, parents + self._stack_count)
        return self._add_runs(frames[frames != NONE].astype(np.int32), (frames != NONE).astype(np.int64), parents)

    def child(self, parent: int, frame: int) -> int:
        """The id of stack `parent` (or NONE) with one more frame: for formats that open and close frames."""
        stack = self._children.setdefault((parent, frame), self._stack_count)
        if stack == self._stack_count:
            self._pending.append((parent, frame))
            self._stack_count += 1
        return stack

    def thread(self, name: str, id: object = "") -> int:
        return self._threads.setdefault(Thread(name, str(id)), len(self._threads))

    def labels(self, labels: Iterable[tuple[str, str]]) -> int:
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
        do not name it. `time` is in nanoseconds from any origin that all batches share.
        """
        stack = _ints(stacks)

        def column(values: ArrayLike, dtype: type[Any]) -> Any:
            array = np.asarray(values, dtype)
            if array.shape not in ((), stack.shape):
                raise ProflsError("its columns of samples differ in length")
            return np.broadcast_to(array, stack.shape)

        self._batches.append(
            _Batch(
                stack,
                {metric: column(values, np.float64) for metric, values in weights.items()},
                column(thread, np.int32),
                None if time is None else column(time, np.float64),
                column(labels, np.int32),
            )
        )

    def split_self(self, sources: ArrayLike, targets: ArrayLike, shares: ArrayLike) -> None:
        """Pass these shares of the source stacks' weight to targets that differ only in the leaf's line."""
        self._split = SelfSplit(_ints(sources), _ints(targets), np.asarray(shares, np.float64))

    def finish(self, default: Metric, sampled: Iterable[Metric] = ()) -> Profile:
        """`sampled` is as in `Profile`. A default metric that no batch named is all zero."""
        self.samples([], {default: []})
        self._flush()
        stacks, became = Stacks.build(*(_join([run[column] for run in self._runs]) for column in range(3)))
        batches = self._batches
        stack = _join([batch.stack for batch in batches])
        check_indices(stack, len(became), "stack", NONE)
        stack = lookup(became.astype(np.int32), stack)
        kept = slice(None) if (stack != NONE).all() else stack != NONE

        def floats(columns: Iterable[Floats | None], missing: float) -> Floats:
            parts = zip(batches, columns, strict=True)
            return _join([np.full(len(b.stack), missing) if c is None else c for b, c in parts])[kept]

        metrics = list(dict.fromkeys(metric for batch in batches for metric in batch.weights))
        time = floats((batch.time for batch in batches), np.nan)
        threads, thread = _used(tuple(self._threads), _join([batch.thread for batch in batches])[kept])
        data = Samples(
            stacks,
            stack[kept],
            {metric.name: floats((b.weights.get(metric) for b in batches), 0) for metric in metrics},
            thread,
            threads,
            time - np.nanmin(time) if np.isfinite(time).any() else None,
            _join([batch.labels for batch in batches])[kept],
            tuple(self._label_sets),
            SelfSplit(became[self._split.source], became[self._split.target], self._split.share),
        )
        return self._profile(data, metrics, default, (metric for metric in sampled if metric in metrics))

    def _add_runs(self, frames: Ints, lengths: Ints, parents: Ints) -> Ints:
        if (lengths < 0).any() or lengths.sum() != len(frames):
            raise ProflsError("its stacks do not match their stated lengths")
        self._flush()
        self._runs.append((frames, lengths, parents))
        self._stack_count += len(lengths)
        return np.arange(self._stack_count - len(lengths), self._stack_count)

    def _flush(self) -> None:
        parents, frames = np.array(self._pending, np.int32).reshape(-1, 2).T
        self._runs.append((frames, np.ones(len(frames), np.int64), parents))
        self._pending = []


def ascending(times: Floats) -> Ints | slice:
    """What puts timestamps in order, which costs nothing where they are already."""
    return slice(None) if (times[1:] >= times[:-1]).all() else np.argsort(times, kind="stable")


def traced(times: ArrayLike, last: float = 0) -> Floats:
    """How long each of one thread's samples lasts, given in order: until the next, and `last` for the last."""
    stamps = np.asarray(times)
    durations = np.full(len(stamps), last, np.float64)
    np.subtract(stamps[1:], stamps[:-1], out=durations[:-1])
    return durations


def _ints(values: ArrayLike) -> Ints:
    array = np.asarray(values, np.int64)
    if array.ndim != 1:
        raise ProflsError("it has something other than a list of numbers where one belongs")
    return array


def _join(parts: Sequence[NDArray[_Number]]) -> NDArray[_Number]:
    filled = [part for part in parts if len(part)]
    return np.ascontiguousarray(filled[0]) if len(filled) == 1 else np.concatenate(parts)


def _used(threads: tuple[Thread, ...], column: Ints) -> tuple[tuple[Thread, ...], Ints]:
    """Leave out the threads that have no samples."""
    if not threads:
        return threads, column
    used = np.bincount(column + 1, minlength=len(threads) + 1)[1:] > 0
    kept = tuple(thread for thread, is_used in zip(threads, used, strict=True) if is_used)
    return kept, lookup(np.cumsum(used, dtype=np.int32) - 1, column)
