"""The totals of lines, with each sample counted once.

stackprof counts a line each time that a stack has it, and a block is one more frame of its method. So the counts of a
method with blocks are right for most of its lines, and it takes some work to tell for which.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from profls.formats.common.cycles import components
from profls.formats.common.stated_totals import total_between
from profls.formats.stackprof.dump import EqualSamples, LineCounts, RubyMethod


class _MethodCalls(NamedTuple):
    """The calls that a method made to one callee."""

    samples: int
    may_return: bool
    """The method may be on the stack again below the callee, as it is when the callee runs a block."""
    may_repeat: bool
    """One stack may have the call twice."""


def totals_of_lines(methods: Mapping[int, RubyMethod], runs: list[EqualSamples]) -> dict[int, dict[int, float]]:
    """By method and line. A total is NaN if the counts do not settle it. `runs` is empty without `raw: true`."""
    calls = _calls_in_stacks(runs) if runs else _calls_in_edges(methods)
    return {key: _totals_in(method, calls[key]) for key, method in methods.items()}


def _calls_in_edges(methods: Mapping[int, RubyMethod]) -> defaultdict[int, list[_MethodCalls]]:
    index_of = {key: index for index, key in enumerate(methods)}
    edges = [(caller, callee) for caller, method in methods.items() for callee in method.edges]
    sources = np.array([index_of[caller] for caller, _callee in edges], np.int64)
    targets = np.array([index_of[callee] for _caller, callee in edges], np.int64)
    component = dict(zip(methods, components(len(methods), sources, targets).tolist(), strict=True))
    calls = defaultdict(list)
    for caller, callee in edges:
        may_return = component[caller] == component[callee]
        may_repeat = may_return and methods[callee].recurs
        calls[caller].append(_MethodCalls(methods[caller].edges[callee], may_return, may_repeat))
    return calls


class _NestedCall(NamedTuple):
    caller: int
    callee: int
    nesting: int
    """How often the caller is on the stack so far. With this, no stack has a call twice."""


def _calls_in_stacks(runs: list[EqualSamples]) -> defaultdict[int, list[_MethodCalls]]:
    stacks: Counter[tuple[int, ...]] = Counter()
    for run in runs:
        stacks[tuple(run.items)] += run.samples
    samples: Counter[_NestedCall] = Counter()
    returning = set()
    for stack, count in stacks.items():
        in_all = Counter(stack)
        so_far: Counter[int] = Counter()
        for caller, callee in pairwise(stack):
            so_far[caller] += 1
            call = _NestedCall(caller, callee, so_far[caller])
            samples[call] += count
            if so_far[caller] < in_all[caller]:
                returning.add(call)
    calls = defaultdict(list)
    for call, count in samples.items():
        calls[call.caller].append(_MethodCalls(count, may_return=call in returning, may_repeat=False))
    return calls


def _totals_in(method: RubyMethod, calls: list[_MethodCalls]) -> dict[int, float]:
    if not method.recurs:
        return {line: counts.total for line, counts in method.lines.items()}
    calls_by_count = defaultdict(list)
    for call in calls:
        calls_by_count[call.samples].append(call)
    returning_lines = _lines_that_may_return(method, calls)
    on_all_lines = sum(counts.total for counts in method.lines.values())
    repeats = method.samples + sum(method.edges.values()) - method.total_samples

    totals: dict[int, float] = {}
    for line, counts in method.lines.items():
        if line not in returning_lines or _is_counted_once(counts, calls_by_count[counts.calls]):
            totals[line] = min(counts.total, method.total_samples)
        else:
            on_no_other_line = method.total_samples - (on_all_lines - counts.total)
            least = max(counts.self, counts.total - repeats, on_no_other_line)
            totals[line] = total_between(least, min(counts.total, method.total_samples))
    return totals


def _is_counted_once(counts: LineCounts, equal_calls: list[_MethodCalls]) -> bool:
    """A line with as many calls as one callee has is taken to call that alone. Its block may be on the line too."""
    return bool(equal_calls) and not any(call.may_repeat or (call.may_return and counts.self) for call in equal_calls)


def _lines_that_may_return(method: RubyMethod, calls: Iterable[_MethodCalls]) -> set[int]:
    """Only these can be on a stack twice. They are all that call, unless each returning call has a line of its own."""
    calling = {line: counts.calls for line, counts in method.lines.items() if counts.calls}
    returning = Counter(call.samples for call in calls if call.may_return)
    if returning <= Counter(calling.values()):
        return {line for line, count in calling.items() if count in returning}
    return set(calling)
