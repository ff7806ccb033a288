"""Tachyon's pstats. Unlike cProfile's, its keys are executing lines, and its counts are samples."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.cycles import components
from profls.formats.common.stated_totals import (
    CountedPlace,
    by_function,
    by_line,
    note_if_left_out,
    state_totals_of_lines,
    total_of,
)
from profls.formats.common.timing import SECOND
from profls.formats.python import PSTATS
from profls.formats.tachyon.frames import HOW_TO_GET_STACKS, TachyonFrame
from profls.model import SAMPLES, Profile, Traits


class _SampledStats(NamedTuple):
    own: int
    total: int
    own_seconds: float
    total_seconds: float
    callers: dict[TachyonFrame, int]
    """These count a sample each time that its stack has the call."""


class _CountedCall(NamedTuple):
    caller: CountedPlace
    callee: CountedPlace
    samples: int


class _GroupCycles:
    """The recursions among groups of places, such as lines or functions."""

    def __init__(self, groups: Sequence[Sequence[CountedPlace]], calls: Sequence[_CountedCall]) -> None:
        self._groups = groups
        self._group_of = {place: index for index, group in enumerate(groups) for place in group}
        sources = [self._group_of[call.caller] for call in calls]
        targets = [self._group_of[call.callee] for call in calls]
        found = components(len(groups), np.array(sources, np.int64), np.array(targets, np.int64))
        self._component: list[int] = found.tolist()
        self._sizes = Counter(self._component)
        self._calls_within: Counter[int] = Counter()
        self._calls_from_outside: Counter[int] = Counter()
        for source, target, call in zip(sources, targets, calls, strict=True):
            counter = self._calls_within if source == target else self._calls_from_outside
            counter[target] += call.samples

    def may_repeat(self, call: _CountedCall) -> bool:
        """Whether one stack could have a call between these two groups twice."""
        return self._component[self._group_of[call.caller]] == self._component[self._group_of[call.callee]]

    def totals(self, whole: float) -> list[float]:
        return [self._total(index, whole) for index in range(len(self._groups))]

    def _total(self, index: int, whole: float) -> float:
        group = self._groups[index]
        if self._sizes[self._component[index]] == 1:
            if not self._calls_within[index]:
                return sum(place.total for place in group)
            if self._calls_from_outside[index] >= max(place.total for place in group):
                return self._calls_from_outside[index]  # it calls only itself again, so a stack enters it once
        return total_of(group, whole)


def profile_of(data: Mapping[Any, Any]) -> Profile:
    """`data` is the file's dictionary, without the key that marks it as sampled."""
    stats = msgspec.convert(data, dict[TachyonFrame, _SampledStats])
    builder = CostBuilder(PSTATS.name)
    builder.traits = Traits(functions_have_files=True)
    places = {frame: frame.counted(builder, entry.own, entry.total) for frame, entry in stats.items()}
    calls = [
        _CountedCall(places[caller], places[frame], count)
        for frame, entry in stats.items()
        for caller, count in entry.callers.items()
    ]
    whole = sum(entry.own for entry in stats.values())
    builder.costs([place.frame for place in places.values()], {SAMPLES: [place.self for place in places.values()]})

    lines = by_line(places.values())
    line_totals = _GroupCycles(lines, calls).totals(whole)
    state_totals_of_lines(builder, lines, line_totals)
    functions = by_function(places.values())
    cycles = _GroupCycles(functions, calls)
    function_totals = cycles.totals(whole)
    builder.function_totals([function[0].function for function in functions], {SAMPLES: function_totals})
    weights = [math.nan if cycles.may_repeat(call) else call.samples for call in calls]
    builder.calls([call.caller.frame for call in calls], [call.callee.function for call in calls], {SAMPLES: weights})
    note_if_left_out(builder, [*line_totals, *function_totals], HOW_TO_GET_STACKS)
    builder.interval = next((each.total_seconds / each.total * SECOND for each in stats.values() if each.total), None)
    return builder.finish(SAMPLES, sampled=[SAMPLES])
