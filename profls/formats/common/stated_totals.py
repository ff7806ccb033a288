"""Totals for formats that count samples by place, and keep no stacks.

Such a file counts a sample once at each of its places. A line or a function may be several places, and under recursion
one sample is at more than one of them. So their counts cannot simply be added.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from profls.formats.common.cost_builder import CostBuilder
from profls.model import SAMPLES

_MOST_DOUBT = 0.01
"""A sum is given as a total if recursion could have added no more than this share of it."""
_MOST_CHANCE = 0.02
"""Two counts that are equal are no evidence if more than this share of the numbers around them are counts too."""


class CountedPlace(NamedTuple):
    function: int
    frame: int
    line: Hashable
    """Equal for the places on one line of the source, whatever their function."""
    self: float
    total: float


def total_of(places: Sequence[CountedPlace], whole: float) -> float:
    """How many of the `whole` samples are at any of the places. It is NaN if their counts do not tell."""
    least = max(max(place.total for place in places), sum(place.self for place in places))
    return total_between(least, min(sum(place.total for place in places), max(whole, least)))


def total_between(least: float, most: float) -> float:
    """NaN unless the bounds are close."""
    return most if most - least <= _MOST_DOUBT * most else math.nan


def by_line(places: Iterable[CountedPlace]) -> list[list[CountedPlace]]:
    groups = defaultdict(list)
    for place in places:
        groups[place.line].append(place)
    return list(groups.values())


def by_function(places: Iterable[CountedPlace]) -> list[list[CountedPlace]]:
    groups = defaultdict(list)
    for place in places:
        groups[place.function].append(place)
    return list(groups.values())


def state_totals_of_lines(
    builder: CostBuilder, lines: Sequence[Sequence[CountedPlace]], totals: Sequence[float]
) -> None:
    """A line's total is the sum of its frames', so its first frame gets all of it."""
    frames = []
    shares = []
    for places, total in zip(lines, totals, strict=True):
        if not math.isnan(total):
            frames += [place.frame for place in places]
            shares += [total] + [0] * (len(places) - 1)
    builder.frame_totals(frames, {SAMPLES: shares})


class _CallCounts:
    """Finds evidence that a function is not recursive.

    The totals of its places then add up to just the samples in which it was called. If one place of another function
    has that many samples in calls, it is taken for the only caller. Recursion would have added to the sum.
    """

    def __init__(self, places: Sequence[CountedPlace]) -> None:
        self._by_calls: dict[float, list[CountedPlace]] = defaultdict(list)
        for place in places:
            self._by_calls[place.total - place.self].append(place)
        self._counts = sorted(self._by_calls)

    def has_only_caller(self, function: Sequence[CountedPlace]) -> bool:
        """False where so many places have similar counts that one may fit by chance."""
        total = sum(place.total for place in function)
        others_near = bisect_right(self._counts, 2 * total) - bisect_left(self._counts, total / 2) - 1
        if others_near > _MOST_CHANCE * (2 * total - total / 2):
            return False
        return any(place.function != function[0].function for place in self._by_calls.get(total, []))


def add_places_without_calls(builder: CostBuilder, places: Sequence[CountedPlace], advice: str) -> None:
    """`advice` says how to record stacks."""
    whole = sum(place.self for place in places)
    builder.traits = replace(builder.traits, lacks_calls=True)
    builder.costs([place.frame for place in places], {SAMPLES: [place.self for place in places]})
    builder.calls([], [], {SAMPLES: []})
    functions = by_function(places)
    calls = _CallCounts(places)
    never_nested = {function[0].function for function in functions if calls.has_only_caller(function)}

    def total(group: Sequence[CountedPlace]) -> float:
        function = group[0].function
        if function in never_nested and all(place.function == function for place in group):
            return sum(place.total for place in group)
        return total_of(group, whole)

    lines = by_line(places)
    line_totals = [total(line) for line in lines]
    state_totals_of_lines(builder, lines, line_totals)
    function_totals = [total(function) for function in functions]
    builder.function_totals([function[0].function for function in functions], {SAMPLES: function_totals})
    note_if_left_out(builder, [*line_totals, *function_totals], advice)


def note_if_left_out(builder: CostBuilder, totals: Iterable[float], advice: str) -> None:
    if any(map(math.isnan, totals)):
        builder.caveat = (
            "The file has no stacks. Where its counts could include a recursive call twice, a function has no total, "
            f"and a line's total is only its self. {advice}"
        )
