"""Call trees, built a level at a time and only as far as they are asked for."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Measure, StackAggregator
from profls.analysis.tables import MAX_DEPTH, Row, Tables
from profls.errors import ProflsError
from profls.model import NONE, Bools, Floats, Ints
from profls.model.arrays import rows_of, sum_by
from profls.model.stacks import Cursor

View: TypeAlias = Literal["top-down", "bottom-up", "lifted"]


class _Front(NamedTuple):
    """One side's entries at one level of the tree."""

    cursor: Cursor
    node: Ints
    """The node of each entry; until the level is numbered, its parent."""
    origin: Ints
    """The stack whose weight it carries."""

    def where(self, kept: Bools | Ints) -> "_Front":
        rows = rows_of(kept)
        return _Front(self.cursor.where(rows), self.node[rows], self.origin[rows])


class _Level(NamedTuple):
    path: tuple[int, ...]
    fronts: list[_Front]
    keys: list[Ints]


class Tree(Struct, frozen=True, eq=False, dict=True):
    tables: Tables
    view: View

    def rows(self, path: Sequence[int] = (), depth: int = 0, min_share: float = 0, limit: int = 0) -> list[Row]:
        """The children of the node that these function keys lead to, `depth` levels deep; 0 is all.

        `limit` keeps only the heaviest of those children.
        """
        aligned, now = self.tables.aligned("function"), self.tables.sides[0]
        (_, fronts, keys), top = self._level_below(tuple(path)), list[Row]()
        siblings, least = [top], None
        for level in range(min(depth or MAX_DEPTH, MAX_DEPTH)):
            keys = self._keys(fronts) if level else keys
            pairs = [front.node * aligned.size + key for front, key in zip(fronts, keys, strict=True)]
            nodes, numbers = _number(pairs, len(siblings) * aligned.size)
            fronts = [front._replace(node=node) for front, node in zip(fronts, numbers, strict=True)]
            is_top = not path and not level
            totals = [partial(self._total, side, front, len(nodes)) for side, front in enumerate(fronts)]
            selves = [partial(self._self, side, front, len(nodes), is_top) for side, front in enumerate(fronts)]
            own, total = selves[0](now.measure), totals[0](now.measure)
            changes = self.tables.changes(selves, totals)
            if least is None:
                least = min_share * float(np.abs(total).sum())
            shown = np.abs(total) > least
            if changes and not min_share:
                shown |= changes[1].baseline != 0
            order = np.argsort(-np.abs(total), kind="stable")
            order = order[shown[order]][: None if level else limit or None]
            position = np.full(len(nodes), NONE)
            position[order] = np.arange(len(order))
            fronts = [front._replace(node=position[front.node]) for front in fronts]
            fronts = [front.where(front.node != NONE) for front in fronts]
            fronts = [self._step(side, front) for side, front in enumerate(fronts)]
            expandable = np.bincount(np.concatenate([front.node for front in fronts]), minlength=len(order)) > 0
            parents, siblings = siblings, []
            for index, has_children in zip(order.tolist(), expandable.tolist(), strict=True):
                parent, key = divmod(int(nodes[index]), aligned.size)
                row = aligned.row(key, own[index], total[index], [each[index] for each in changes])
                row.children, row.expandable = [], has_children
                parents[parent].append(row)
                siblings.append(row.children)
            if not expandable.any():
                break
        return top

    def _level_below(self, path: tuple[int, ...]) -> _Level:
        # The way down to the last node asked for is kept, since the next is usually its child or its sibling.
        trail = self._trail
        while trail[-1].path != path[: len(trail) - 1]:
            trail.pop()
        for length in range(len(trail), len(path) + 1):
            above = enumerate(zip(trail[-1].fronts, trail[-1].keys, strict=True))
            fronts = [self._step(side, front.where(keys == path[length - 1])) for side, (front, keys) in above]
            trail.append(_Level(path[:length], fronts, self._keys(fronts)))
        return trail[-1]

    @cached_property
    def _trail(self) -> list[_Level]:
        fronts = []
        for side, aggregator in zip(self.tables.sides, self._aggregators, strict=True):
            stacks = aggregator.stacks
            if self.view == "bottom-up":
                owners = np.flatnonzero(aggregator.stack_weights(side.measure))
                cursor = Cursor(stacks.offsets[owners + 1] - 1, owners)
            else:
                roots = stacks.roots()
                cursor = roots.where(aggregator.passing(side.measure)[roots.owners] != 0)
            fronts.append(_Front(cursor, np.zeros(len(cursor.owners), np.int64), cursor.owners))
        return [_Level((), fronts, self._keys(fronts))]

    def _keys(self, fronts: Sequence[_Front]) -> list[Ints]:
        sides = zip(self.tables.aligned("function").keys, self._aggregators, fronts, strict=True)
        return [keys.of_frame.take(each.stacks.frames.take(front.cursor.entries)) for keys, each, front in sides]

    def _step(self, side: int, front: _Front) -> _Front:
        aggregator = self._aggregators[side]
        if self.view == "bottom-up":
            cursor, sources = aggregator.stacks.callers(front.cursor)
            return _Front(cursor, front.node[sources], front.origin[sources])
        cursor, sources = aggregator.stacks.callees(front.cursor)
        below = _Front(cursor, front.node[sources], cursor.owners)
        if aggregator.stacks.is_flat:  # the same stacks as above, which have weight
            return below
        return below.where(aggregator.passing(self.tables.sides[side].measure)[cursor.owners] != 0)

    def _total(self, side: int, front: _Front, size: int, measure: Measure) -> Floats:
        aggregator = self._aggregators[side]
        weights = aggregator.stack_weights(measure) if self.view == "bottom-up" else aggregator.passing(measure)
        return sum_by(front.node, weights[front.origin], size)

    def _self(self, side: int, front: _Front, size: int, is_top: bool, measure: Measure) -> Floats:
        aggregator = self._aggregators[side]
        is_leaf = is_top if self.view == "bottom-up" else aggregator.stacks.ends_run(front.cursor)
        return sum_by(front.node, aggregator.stack_weights(measure)[front.origin] * is_leaf, size)

    @cached_property
    def _aggregators(self) -> list[StackAggregator]:
        aggregators = []
        for side in self.tables.sides:
            if not isinstance(side.aggregator, StackAggregator):
                raise ProflsError(
                    f"a {side.profile.format} profile has no stacks, so it gives no tree; it can be shown by function, "
                    "line, file and module, and by callers and callees where it records calls"
                )
            aggregators.append(side.aggregator)
        if self.view != "lifted":
            return aggregators
        aligned = self.tables.aligned("function")
        shared = _shared(aggregators[0], aligned.keys[0].of_frame, aligned.size, self.tables.sides[0].measure)
        return [_lifted(each, keys.of_frame, shared) for each, keys in zip(aggregators, aligned.keys, strict=True)]


def _shared(aggregator: StackAggregator, keys: Ints, size: int, measure: Measure) -> Bools:
    """The functions with two or more callers, themselves aside."""
    stacks, passing = aggregator.stacks, aggregator.passing(measure)
    lowest, highest = np.full(size, size, keys.dtype), np.full(size, NONE, keys.dtype)
    for entries, owners in stacks.chunks():
        cursor = Cursor(np.arange(entries.start, entries.stop), owners).where(passing[owners] != 0)
        above, sources = stacks.callers(cursor)
        callers, callees = keys[stacks.frames[above.entries]], keys[stacks.frames[cursor.entries[sources]]]
        other = callers != callees
        np.minimum.at(lowest, callees[other], callers[other])
        np.maximum.at(highest, callees[other], callers[other])
    return lowest < highest


def _lifted(aggregator: StackAggregator, keys: Ints, shared: Bools) -> StackAggregator:
    """Each stack from the last call into a shared function on."""
    stacks = aggregator.stacks
    starts, parents = stacks.offsets[:-1].copy(), stacks.parents.copy()
    kept = np.empty(len(stacks.frames), np.bool_)
    for entries, owners in stacks.chunks():
        everything = Cursor(np.arange(entries.start, entries.stop), owners)
        found = everything.where(shared[keys[stacks.frames[entries]]])
        above, sources = stacks.callers(found)
        found = found.where(sources)
        cuts = found.where(keys[stacks.frames[above.entries]] != keys[stacks.frames[found.entries]])
        np.maximum.at(starts, cuts.owners, cuts.entries)
        parents[cuts.owners] = NONE
        kept[entries] = everything.entries >= starts[owners]
    lifted, became = stacks.keeping(kept, parents)
    return StackAggregator(
        aggregator.profile, lifted, lambda m: sum_by(became, aggregator.stack_weights(m), len(lifted))
    )


def _number(columns: Sequence[Ints], bound: int) -> tuple[Ints, list[Ints]]:
    """The distinct values, and each column as indices into them."""
    if bound > 1 << 21:
        distinct = np.unique(np.concatenate(columns))
        return distinct, [np.searchsorted(distinct, column) for column in columns]
    present = np.zeros(bound, np.bool_)  # a table is faster than sorting, while it is small
    for column in columns:
        present[column] = True
    index = np.cumsum(present) - 1
    return np.flatnonzero(present), [index[column] for column in columns]
