"""V8's call frames and node tables, as CPU profiles, heap profiles and Chrome traces hold them."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import PARKED, WALL
from profls.formats.common.timing import MICROSECOND, SECOND, ascending, clock_of, instant_of, traced
from profls.formats.v8 import generated
from profls.formats.v8.nodes import CallFrame, Node
from profls.model import NONE, SAMPLES, TRACED, Bools, Floats, Ints, Metric, Profile, Span
from profls.model.arrays import lookup
from profls.model.profile import IDLE

_MICROSECONDS_PER_SECOND = 1e6


class CpuProfile(NamedTuple):
    """The profile of one thread. Times are in microseconds."""

    nodes: list[Node]
    samples: Ints
    time_deltas: Floats
    start_time: float = 0
    end_time: float = 0
    mode: str = ""
    """The `--mode` of `record`, which writes it into the file."""


class _NodeLines(NamedTuple):
    """Lines that nodes were seen to execute. Each becomes one more row of the tree, beside its node."""

    rows: Ints
    """The row of each line's node."""
    lines: Ints
    ticks: Ints | None = None
    """How often each line was seen, if the samples do not name their lines themselves."""


class _LineShares(NamedTuple):
    """Arguments for `split_self`."""

    sources: Ints
    targets: Ints
    shares: Floats


class V8Builder(StackBuilder):
    def __init__(self, format: str) -> None:
        super().__init__(format)
        self.call_frame = cache(self._call_frame)
        self._line_shares: list[_LineShares] = []
        self._urls_on_one_line: set[str] = set()
        self._wrapped_urls: set[str] = set()
        self._time_metric = TRACED
        self._first_start: float | None = None
        """In microseconds: the start of the first thread that has timestamps. All times count from it."""

    def _call_frame(self, call: CallFrame, line: int = 0) -> int:
        """The frame of a function that is executing `line`, or NONE for the root, which is no function."""
        is_synthetic = not call.url and call.function_name.startswith("(")
        if is_synthetic and call.function_name == "(root)":
            return NONE
        start = call.line_number + 1
        column = 1 if generated.is_wrapper(call) else call.column_number + 1
        if call.url in self._urls_on_one_line or call.url in self._wrapped_urls:
            line = 0
        is_whole_script = start == 1 and column == 1
        if call.url in self._urls_on_one_line and not is_whole_script:
            start = 0  # The column stays, since it tells the anonymous functions apart.
        function = self.function(call.function_name, call.url, start, column)
        # The lines of a built-in, which has no URL, are those of some caller's file.
        return self.frame(function, line if call.url else 0, type=None if is_synthetic else "v8js")

    def cpu_profile(self, profile: CpuProfile, thread: int = NONE, lines: Sequence[int] = ()) -> None:
        """Add one thread's profile. `lines` has each sample's executing line, where that was recorded."""
        nodes = profile.nodes
        if urls := generated.scripts_on_one_line(nodes):
            self._urls_on_one_line |= urls
            self.caveat = generated.ONE_LINE_CAVEAT
        if urls := generated.wrapped_scripts(nodes):
            self._wrapped_urls |= urls
            self.caveat = generated.WRAPPED_CAVEAT
        index = _NodeIndex(nodes)
        parents = index.parents()
        sampled = index.rows(profile.samples)
        self.skipped(int((sampled == NONE).sum()), "sample")
        is_parked = None
        if profile.mode == "wall":
            is_parked = np.isin(sampled, [row for row, node in enumerate(nodes) if _is_idle(node.call_frame)])

        if any(lines):
            # A sample moves from its node's row to the row for that node and line.
            has_node = sampled != NONE
            keys = np.stack([sampled, np.array(lines, np.int64)], axis=1)
            pairs, pair_of_sample = np.unique(keys[has_node], axis=0, return_inverse=True)
            sampled[has_node] = len(nodes) + pair_of_sample.ravel()
            node_lines = _NodeLines(rows=pairs[:, 0], lines=pairs[:, 1])
        else:
            node_lines = _line_ticks(nodes)
            if (node_lines.lines == generated.ONE_OF_MANY_LINES).any():
                self.caveat = generated.ONE_LINE_CAVEAT
        stacks = self._add_tree(nodes, parents, node_lines)

        if not len(sampled):
            self.samples(stacks[: len(nodes)], {SAMPLES: [node.hit_count for node in nodes]}, thread=thread)
        elif len(profile.time_deltas) == len(sampled):
            offsets = np.cumsum(profile.time_deltas)
            self.timed_samples(lookup(stacks, sampled), profile.start_time, offsets, thread, is_parked=is_parked)
        else:
            self.warn("its timestamps do not match its samples, which are counted but not timed")
            self.samples(lookup(stacks, sampled), {SAMPLES: 1}, thread=thread)
        self._cover(profile.start_time, profile.end_time)

    def _add_tree(self, nodes: list[Node], parents: Ints, node_lines: _NodeLines) -> Ints:
        """The stack of each node, followed by that of each of `node_lines`."""
        owners = node_lines.rows
        frames = list(map(self.call_frame, map(attrgetter("call_frame"), nodes)))
        calls = [nodes[row].call_frame for row in owners.tolist()]
        frames += map(self.call_frame, calls, node_lines.lines.tolist())
        callers = parents.tolist()
        calling_frames = {
            row: self.call_frame(nodes[callers[row]].call_frame, node.call_line)
            for row, node in enumerate(nodes)
            if node.call_line and callers[row] != NONE
        }
        stacks = self.tree_with_calls(frames, parents, calling_frames, repeated=owners)
        if node_lines.ticks is not None:
            # A node's weight is shared among its lines in proportion to their ticks.
            ticks_by_node = np.bincount(owners, node_lines.ticks)
            shares = node_lines.ticks / ticks_by_node[owners]
            self._line_shares.append(_LineShares(sources=stacks[owners], targets=stacks[len(nodes) :], shares=shares))
        return stacks

    def tree_with_calls(
        self, frames: list[int], parents: Ints, calling_frames: Mapping[int, int], repeated: Ints
    ) -> Ints:
        """As `tree`. The last of `frames` have no entry in `parents`, but stand beside the rows in `repeated`.

        `calling_frames` has, for some rows, the frame that takes the place of the parent's own: that at the call.
        """
        called = np.array(list(calling_frames), np.int64)
        # Each call becomes one more row beside the calling node, and that row becomes the parent.
        new_parents = parents.copy()
        new_parents[called] = len(frames) + np.arange(len(called))
        all_parents = np.concatenate([new_parents, new_parents[repeated], new_parents[parents[called]]])
        return self.tree([*frames, *calling_frames.values()], all_parents)[: len(frames)]

    def timed_samples(
        self,
        stacks: Ints,
        start: float,
        offsets: Floats,
        thread: int,
        counts: Floats | None = None,
        is_parked: Bools | None = None,
    ) -> None:
        """Add one thread's samples, taken `offsets` microseconds after `start`, in any order.

        With `is_parked`, their time is `wall` or `parked`, in place of `traced`.
        """
        order = ascending(offsets)
        times = offsets[order] * MICROSECOND
        durations = traced(times)
        weights: dict[Metric, ArrayLike] = {SAMPLES: np.float64(1) if counts is None else counts[order]}
        if is_parked is None:
            weights[TRACED] = durations
        else:
            self._time_metric = WALL
            weights[WALL] = np.where(is_parked[order], 0, durations)
            weights[PARKED] = np.where(is_parked[order], durations, 0)
        if self._first_start is None:
            self._first_start = start
            self.time_zero = instant_of(start, MICROSECOND)
        self.samples(stacks[order], weights, thread=thread, time=(start - self._first_start) * MICROSECOND + times)
        self._cover(start, start + float(offsets.max()))

    def finish_cpu(self) -> Profile:
        if self._line_shares:
            self.split_self(
                sources=np.concatenate([part.sources for part in self._line_shares]),
                targets=np.concatenate([part.targets for part in self._line_shares]),
                shares=np.concatenate([part.shares for part in self._line_shares]),
            )
        default = SAMPLES if self._first_start is None else self._time_metric
        return self.finish(default, sampled=(SAMPLES, self._time_metric))

    def _cover(self, start: float, end: float) -> None:
        """Widen the span to these microseconds. A start of 0 means that the file gives no time."""
        if not 0 < start <= end:
            return
        first = start / _MICROSECONDS_PER_SECOND
        last = end / _MICROSECONDS_PER_SECOND
        if self.span:
            first = min(first, self.span.start)
            last = max(last, self.span.end)
        self.span = Span(first, last, clock_of(first * SECOND))


def _is_idle(call: CallFrame) -> bool:
    return call.function_name == IDLE and not call.url


def _line_ticks(nodes: list[Node]) -> _NodeLines:
    """The nodes' `positionTicks`. NumPy reads a flat run of numbers far more quickly than a list of triples."""
    found = (
        (row, entry.line, entry.ticks)
        for row, node in enumerate(nodes)
        for entry in node.position_ticks or ()
        if entry.ticks
    )
    rows, lines, ticks = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3).T
    return _NodeLines(rows=rows, lines=lines, ticks=ticks)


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
        first = int(self._ids[0])
        last = int(self._ids[-1])
        # Ids usually have no gaps, and a subtraction then takes the place of a search.
        is_dense = last - first + 1 == len(self._ids)
        places = wanted - first if is_dense else np.searchsorted(self._ids, wanted)
        is_found = self._ids.take(places, mode="clip") == wanted
        return np.where(is_found, self._rows.take(places, mode="clip"), NONE)

    def parents(self) -> Ints:
        """Each node's parent row. A node may name its parent, or be listed among its parent's children."""
        nodes = self._nodes
        parents = np.full(len(nodes), NONE)
        naming_parent = [row for row, node in enumerate(nodes) if node.parent is not None]
        parents[naming_parent] = self.rows([node.parent for node in nodes if node.parent is not None])

        children = self.rows([child for node in nodes for child in node.children or ()])
        callers = np.repeat(np.arange(len(nodes)), [len(node.children or ()) for node in nodes])
        is_known = children != NONE
        children = children[is_known]
        callers = callers[is_known]
        parents[children] = callers
        # Of two parents, only one was stored.
        if (parents[children] != callers).any():
            raise ProflsError("one of its nodes has two parents")
        return parents
