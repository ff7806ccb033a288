"""V8's call frames and node tables, as CPU profiles, heap profiles and Chrome traces hold them."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.timing import MICROSECOND, ascending, instant_of, traced
from profls.model import NONE, SAMPLES, TRACED, Floats, Ints, Profile, Span
from profls.model.arrays import lookup

Count = Annotated[int, msgspec.Meta(ge=0)]


class CallFrame(msgspec.Struct, rename="camel", frozen=True, gc=False):
    """A function. The position is that of its parameter list: 0-based, and -1 if unknown."""

    function_name: str = ""
    url: str | None = None
    line_number: int = -1
    column_number: int = -1


class LineTicks(msgspec.Struct, gc=False):
    line: int
    ticks: Count


class Node(msgspec.Struct, rename="camel", gc=False):
    id: int
    call_frame: CallFrame
    hit_count: Count = 0
    children: tuple[int, ...] | None = None
    parent: int | None = None
    position_ticks: tuple[LineTicks, ...] | None = None


class CpuProfile(NamedTuple):
    """One thread's. Times are in microseconds."""

    nodes: list[Node]
    samples: Ints
    time_deltas: Floats
    start_time: float = 0
    end_time: float = 0


class V8Builder(StackBuilder):
    def __init__(self, format: str) -> None:
        super().__init__(format)
        self.call_frame = cache(self._call_frame)
        self._line_shares: list[tuple[Ints, Ints, Floats]] = []
        self._first_start: float | None = None
        """In microseconds: the start of the first thread that has timestamps. All times count from it."""

    def _call_frame(self, call: CallFrame, line: int = 0) -> int:
        """The frame of a function that is executing `line`, or NONE for the root, which is no function."""
        is_synthetic = not call.url and call.function_name.startswith("(")
        if is_synthetic and call.function_name == "(root)":
            return NONE
        function = self.function(call.function_name, call.url, call.line_number + 1, call.column_number + 1)
        # The lines of a built-in, which has no URL, are those of some caller's file.
        return self.frame(function, line if call.url else 0, type=None if is_synthetic else "v8js")

    def cpu_profile(self, profile: CpuProfile, thread: int = NONE, lines: Sequence[int] = ()) -> None:
        """Add one thread's profile. `lines` has each sample's executing line, where that was recorded."""
        nodes = profile.nodes
        index = _NodeIndex(nodes)
        parents = index.parents()
        sampled = index.rows(profile.samples)
        self.skipped(int((sampled == NONE).sum()), "sample")

        # A node that executes a known line becomes one more row beside it.
        if any(lines):
            keys = np.stack([sampled, np.array(lines, np.int64)], axis=1)
            pairs, pair_of = np.unique(keys[sampled != NONE], axis=0, return_inverse=True)
            sampled[sampled != NONE] = len(nodes) + pair_of.ravel()
            owners, owner_lines, ticks = *pairs.T, None
        else:
            owners, owner_lines, ticks = _line_ticks(nodes)
        frames = [*map(self.call_frame, map(attrgetter("call_frame"), nodes))]
        calls = [nodes[row].call_frame for row in owners.tolist()]
        frames += map(self.call_frame, calls, owner_lines.tolist())
        stacks = self.tree(frames, np.append(parents, parents[owners]))
        if ticks is not None:
            shares = ticks / np.bincount(owners, ticks)[owners]
            self._line_shares.append((stacks[owners], stacks[len(nodes) :], shares))

        if not len(sampled):
            self.samples(stacks[: len(nodes)], {SAMPLES: [node.hit_count for node in nodes]}, thread=thread)
        elif len(profile.time_deltas) == len(sampled):
            offsets = np.cumsum(profile.time_deltas)
            self.timed_samples(lookup(stacks, sampled), profile.start_time, offsets, thread)
        else:
            self.warn("its timestamps do not match its samples, which are counted but not timed")
            self.samples(lookup(stacks, sampled), {SAMPLES: 1}, thread=thread)
        self._cover(profile.start_time, profile.end_time)

    def timed_samples(
        self, stacks: Ints, start: float, offsets: Floats, thread: int, counts: Floats | None = None
    ) -> None:
        """Add one thread's samples, taken `offsets` microseconds after `start`, in any order."""
        order = ascending(offsets)
        times = offsets[order] * 1000
        weights = {SAMPLES: np.float64(1) if counts is None else counts[order], TRACED: traced(times)}
        if self._first_start is None:
            self._first_start = start
            self.time_zero = instant_of(start, MICROSECOND)
        self.samples(stacks[order], weights, thread=thread, time=(start - self._first_start) * MICROSECOND + times)
        self._cover(start, start + float(offsets.max()))

    def finish_cpu(self) -> Profile:
        if self._line_shares:
            self.split_self(*map(np.concatenate, zip(*self._line_shares, strict=True)))
        return self.finish(SAMPLES if self._first_start is None else TRACED, sampled=(SAMPLES, TRACED))

    def _cover(self, start: float, end: float) -> None:
        """Widen the span to these microseconds. A start of 0 is no clock's reading."""
        if 0 < start <= end:
            start, end = start / 1e6, end / 1e6
            if self.span:
                start, end = min(start, self.span.start), max(end, self.span.end)
            self.span = Span(start, end, "epoch" if start > 1e9 else "uptime")  # no machine is up for 30 years


def _line_ticks(nodes: list[Node]) -> tuple[Ints, Ints, Ints]:
    """The row, line and number of all ticks."""
    found = (
        (row, entry.line, entry.ticks)
        for row, node in enumerate(nodes)
        for entry in node.position_ticks or ()
        if entry.ticks
    )
    rows, lines, ticks = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3).T
    return rows, lines, ticks


class _NodeIndex:
    """Finds nodes by their ids, which are arbitrary numbers."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._ids, self._rows = np.unique(np.array([node.id for node in nodes], np.int64), return_index=True)
        if len(self._ids) != len(nodes):
            raise ProflsError("two of its nodes have the same id")

    def rows(self, ids: Ints | list[int]) -> Ints:
        """NONE where no node has the id, as happens in trimmed files."""
        wanted = np.asarray(ids, np.int64)
        if not self._nodes:
            return np.full(len(ids), NONE)
        first, last = int(self._ids[0]), int(self._ids[-1])
        is_dense = last - first + 1 == len(self._ids)
        places = wanted - first if is_dense else np.searchsorted(self._ids, wanted)
        return np.where(self._ids.take(places, mode="clip") == wanted, self._rows.take(places, mode="clip"), NONE)

    def parents(self) -> Ints:
        """Each node's parent row, by its own word or by the parent's."""
        nodes = self._nodes
        parents = np.full(len(nodes), NONE)
        naming = [row for row, node in enumerate(nodes) if node.parent is not None]
        parents[naming] = self.rows([node.parent for node in nodes if node.parent is not None])
        children = self.rows([child for node in nodes for child in node.children or ()])
        callers = np.repeat(np.arange(len(nodes)), [len(node.children or ()) for node in nodes])
        children, callers = children[children != NONE], callers[children != NONE]
        parents[children] = callers
        if (parents[children] != callers).any():
            raise ProflsError("one of its nodes has two parents")
        return parents
