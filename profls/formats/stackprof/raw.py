"""The stacks of a dump that was recorded with `raw: true`."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.timing import MICROSECOND
from profls.formats.stackprof import STACKPROF
from profls.formats.stackprof.dump import EqualSamples, RubyMethod, StackprofDump
from profls.model import NONE, SAMPLES
from profls.system import limits

_BYTES_PER_SAMPLE = 8


class RawStacks:
    """Adds the samples to `builder`.

    Before 0.2.26 the stacks have no lines. A method's own samples are then divided as its `lines` divide them, and a
    call gets a line only where the counts leave no choice.
    """

    def __init__(self, dump: StackprofDump) -> None:
        self.builder = StackBuilder(STACKPROF.name)
        self._methods = dump.frames
        self._frame = cache(lambda method, line: dump.frames[method].frame_in(self.builder, line))
        self._lines_of_calls = cache(lambda method: _lines_of_calls(dump.frames[method]))
        self.runs = runs = list(_runs(dump.raw or []))
        if dump.raw_lines:
            lines = _runs(dump.raw_lines)
            stacks = [self._stack(run.items, own.items) for run, own in zip(runs, lines, strict=True)]
        else:
            stacks = self._stacks_without_lines(runs)

        counts = np.array([run.samples for run in runs], np.int64)
        deltas = dump.raw_timestamp_deltas
        limits.SIZE.check(int(counts.sum()) * _BYTES_PER_SAMPLE)
        if deltas and len(deltas) == counts.sum():
            self.builder.samples(np.repeat(stacks, counts), {SAMPLES: 1}, time=np.cumsum(deltas) * MICROSECOND)
        else:
            self.builder.samples(stacks, {SAMPLES: counts})

    def _stack(self, methods: list[int], lines: list[int]) -> int:
        stack = NONE
        for method, line in zip(methods, lines, strict=True):
            stack = self.builder.child(stack, self._frame(method, line))
        return stack

    def _stacks_without_lines(self, runs: list[EqualSamples]) -> list[int]:
        sources, targets, shares = [], [], []
        known: dict[tuple[int, ...], int] = {(): NONE}
        for methods in [run.items for run in runs]:
            if tuple(methods) in known:
                continue
            lines = [self._lines_of_calls(caller).get(callee, 0) for caller, callee in pairwise(methods)]
            stack = self._stack(methods, [*lines, 0])
            known[tuple(methods)] = stack
            innermost = self._methods[methods[-1]]
            for line, counts in innermost.lines.items():
                if counts.self:
                    sources.append(stack)
                    targets.append(self._stack(methods, [*lines, line]))
                    shares.append(counts.self / innermost.samples)
        self.builder.split_self(sources, targets, shares)
        return [known[tuple(run.items)] for run in runs]


def _runs(numbers: list[int]) -> Iterator[EqualSamples]:
    start = 0
    while start < len(numbers):
        end = start + 1 + numbers[start]
        if not start < end < len(numbers) or numbers[end] < 0:
            raise ProflsError("its raw stacks are damaged")
        yield EqualSamples(numbers[start + 1 : end], numbers[end])
        start = end + 1


def _lines_of_calls(method: RubyMethod) -> dict[int, int]:
    """By callee. It is empty unless every line that calls is accounted for."""
    calling = {line: counts.calls for line, counts in method.lines.items() if counts.calls > 0}
    callees_by_count = Counter(method.edges.values())
    lines_by_count = Counter(calling.values())
    line_with_count = {count: line for line, count in calling.items()}
    found = {
        callee: line_with_count[count]
        for callee, count in method.edges.items()
        if callees_by_count[count] == lines_by_count[count] == 1
    }
    other_lines = calling.keys() - found.values()
    if len(other_lines) > 1:
        return {}
    if other_lines:
        found = dict.fromkeys(method.edges, other_lines.pop()) | found
    # Below such a call, the method's self would be divided among lines that did not run there, and swell their totals.
    sampled_lines = {line for line, counts in method.lines.items() if counts.self}
    if method.recurs and len(sampled_lines) > 1:
        return {callee: line for callee, line in found.items() if line not in sampled_lines}
    return found
