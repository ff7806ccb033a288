"""Shortens a call tree or a hot path to what can be read at once."""

import heapq
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from profls.analysis.pairing import GroupRow
from profls.queries.replies import Row

_LEAST_PART_PASSED_ON = 0.97
"""A call that passes this much of its weight to one callee says nothing about where the weight goes."""
_ROWS_AT_THE_START_OF_A_PATH = 2


class FoldedNode(Struct):
    row: GroupRow
    calls_folded: int
    """Between it and its parent."""
    children: list["FoldedNode"] = []


class FoldedTree(NamedTuple):
    roots: list[FoldedNode]
    lighter: list[GroupRow]
    """The rows that there was no room for. Each has a parent that is shown, or is a root."""


def folded_tree(roots: list[GroupRow], most_rows: int, is_library: Callable[[GroupRow], bool]) -> FoldedTree:
    """If the tree does not fit, the calls that only pass their weight on go first, and then the lightest."""
    whole = _heaviest(roots, most_rows, may_fold=lambda _row: False)
    if not whole.lighter:
        return whole
    without_libraries = _heaviest(roots, most_rows, is_library)
    if _depth(without_libraries.roots) <= most_rows // 2:
        return without_libraries
    return _heaviest(roots, most_rows, may_fold=lambda _row: True)


def _heaviest(roots: list[GroupRow], most_rows: int, may_fold: Callable[[GroupRow], bool]) -> FoldedTree:
    top: list[FoldedNode] = []
    order = count()  # so that of two equal rows the first is taken
    waiting = [(-_weight(row), next(order), row, top) for row in roots]
    heapq.heapify(waiting)
    for _ in range(most_rows):
        if not waiting:
            break
        _, _, row, siblings = heapq.heappop(waiting)
        node = FoldedNode(row, calls_folded=0)
        least = _weight(row) * _LEAST_PART_PASSED_ON
        while siblings is not top and may_fold(node.row) and (callee := _callee_with(node.row, least)):
            node = FoldedNode(callee, node.calls_folded + 1)
        siblings.append(node)
        for child in node.row.children or ():
            heapq.heappush(waiting, (-_weight(child), next(order), child, node.children))
    return FoldedTree(top, lighter=[row for _, _, row, _ in sorted(waiting)])


def _weight(row: GroupRow) -> float:
    return abs(row.figures.weight)


def _callee_with(row: GroupRow, least: float) -> GroupRow | None:
    return next((child for child in row.children or () if _weight(child) >= least), None)


def _depth(nodes: list[FoldedNode]) -> int:
    return 1 + max(_depth(node.children) for node in nodes) if nodes else 0


def folded_path(stops: Sequence[Row], most_rows: int) -> list[Row]:
    """Keeps the workspace's own calls, the library function that the last one calls, and the end."""
    if len(stops) <= most_rows:
        return list(stops)
    last = len(stops) - 1
    kept = [index for index, stop in enumerate(stops) if stop.own_path or index == last]
    last_own = max((index for index, stop in enumerate(stops) if stop.own_path), default=None)
    if last_own is None:
        kept = list(range(len(stops)))
    elif last_own + 1 < last:
        kept.insert(-1, last_own + 1)
    if len(kept) > most_rows:
        at_start = min(_ROWS_AT_THE_START_OF_A_PATH, most_rows - 1)
        # The weight is spent at the stops where it leaves the path. Among equals, those nearer the end say more.
        between = sorted(kept[at_start:-1], key=lambda index: (_weight_leaving(stops, index), index), reverse=True)
        kept = [*kept[:at_start], *sorted(between[: most_rows - at_start - 1]), last]
    for before, index in zip([-1, *kept], kept, strict=False):
        stops[index].calls_folded = index - before - 1
    return [stops[index] for index in kept]


def _weight_leaving(stops: Sequence[Row], index: int) -> float:
    """A stop's figure is what goes on from it, so the rest of what reached it stays there."""
    return abs(stops[max(index - 1, 0)].figures.weight - stops[index].figures.weight)
