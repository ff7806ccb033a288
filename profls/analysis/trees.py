"""Call trees, built a level at a time and only as far as they are asked for.

A *node* is a function that is reached along one path from a root. A *front* is where the stacks of one side stand
at one level. Going down a level moves every entry of the front to its callees or, bottom-up, to its caller.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from profls.analysis.aggregator import Measure
from profls.analysis.compare import column
from profls.analysis.figures import Column, figures_at
from profls.analysis.lifting import lifted, with_several_callers
from profls.analysis.pairing import GroupRow
from profls.analysis.sides import Role, Side
from profls.analysis.stack_aggregator import StackAggregator
from profls.analysis.tables import MAX_DEPTH, Tables
from profls.errors import ProflsError
from profls.model import NONE, Bools, Floats, Ints
from profls.model.arrays import rows_of, sum_by
from profls.model.stacks import Cursor
from profls.system.cancellation import check_cancelled

TreeShape: TypeAlias = Literal["top-down", "bottom-up", "lifted"]
_LARGEST_LOOKUP_TABLE = 1 << 21


class _Front(NamedTuple):
    cursor: Cursor
    function: Ints
    """The key of each entry's function."""
    node: Ints
    """The node of each entry. Until the level's nodes are numbered, it is the parent node."""
    origin: Ints
    """The stack whose weight each entry carries."""

    def where(self, kept: Bools) -> "_Front":
        rows = rows_of(kept)
        return _Front(self.cursor.where(rows), self.function[rows], self.node[rows], self.origin[rows])


_Fronts: TypeAlias = dict[Role, _Front]


class _Level(NamedTuple):
    path: tuple[int, ...]
    fronts: _Fronts


class CallTree:
    """Threads may share it."""

    def __init__(self, tables: Tables, shape: TreeShape) -> None:
        self._sides = tables.sides
        self._is_bottom_up = shape == "bottom-up"
        self._aggregators = {role: _stack_aggregator(side) for role, side in tables.sides.by_role.items()}
        self._functions = tables.keys("function")
        if shape == "lifted":
            keys = self._functions.keys
            measure = self._sides.current.measure
            is_lifted = with_several_callers(self._aggregators[Role.CURRENT], keys[Role.CURRENT], measure)
            for role, aggregator in self._aggregators.items():
                self._aggregators[role] = lifted(aggregator, keys[role].of_frame, is_lifted)
        self._trail = [_Level((), {role: self._roots(role) for role in self._aggregators})]
        """The levels down to the node that was last asked for, since the next is usually its child or its sibling."""

    def rows(self, path: Sequence[int] = (), depth: int = 0, min_share: float = 0, limit: int = 0) -> list[GroupRow]:
        """The children of the node that these function keys lead to, `depth` levels deep. A `depth` of 0 is all.

        `min_share` leaves out the nodes with less than that share of the first level.
        `limit` keeps only the heaviest rows of the first level.
        """
        fronts = self._fronts_below(tuple(path))
        top: list[GroupRow] = []
        children_of_parent = [top]
        least_weight = 0.0
        for level in range(min(depth or MAX_DEPTH, MAX_DEPTH)):
            nodes, fronts = self._number_nodes(fronts, len(children_of_parent))
            own = self._self_column(fronts, len(nodes), are_roots=level == 0 and not path)
            total = self._total_column(fronts, len(nodes))
            if level == 0:
                least_weight = min_share * float(np.abs(total.weights).sum())

            is_shown = np.abs(total.weights) > least_weight if min_share else total.has_weight
            shown = np.argsort(-np.abs(total.weights), kind="stable")
            shown = shown[is_shown[shown]]
            if level == 0 and limit:
                shown = shown[:limit]

            fronts = self._descend(fronts, shown, len(nodes))
            is_expandable = np.zeros(len(shown), np.bool_)
            for front in fronts.values():
                is_expandable[front.node] = True

            children_of_node = []
            for node, expandable in zip(shown.tolist(), is_expandable.tolist(), strict=True):
                check_cancelled()
                parent, function = divmod(nodes.item(node), self._functions.size)
                row = self._functions.row(function, figures_at(own, total, node))
                row.children = []
                row.expandable = expandable
                children_of_parent[parent].append(row)
                children_of_node.append(row.children)
            if not is_expandable.any():
                break
            children_of_parent = children_of_node
        return top

    def _fronts_below(self, path: tuple[int, ...]) -> _Fronts:
        # The trail is replaced and never changed, so another thread's use of it is not disturbed.
        trail = [level for level in self._trail if level.path == path[: len(level.path)]]
        while len(trail) <= len(path):
            above = trail[-1]
            function = path[len(above.path)]
            fronts = {
                role: self._step(role, front.where(front.function == function)) for role, front in above.fronts.items()
            }
            trail.append(_Level((*above.path, function), fronts))
        self._trail = trail
        return trail[-1].fronts

    def _number_nodes(self, fronts: _Fronts, parent_count: int) -> tuple[Ints, _Fronts]:
        """The distinct pairs of a parent and a function, each as one number; and the fronts with indices into those."""
        size = self._functions.size
        pairs = {role: front.node * size + front.function for role, front in fronts.items()}
        if parent_count * size > _LARGEST_LOOKUP_TABLE:
            nodes = np.unique(np.concatenate(list(pairs.values())))
            return nodes, {role: fronts[role]._replace(node=np.searchsorted(nodes, pairs[role])) for role in fronts}
        # While a table of all possible pairs is small, it is quicker than sorting.
        is_present = np.zeros(parent_count * size, np.bool_)
        for own_pairs in pairs.values():
            is_present[own_pairs] = True
        index = np.cumsum(is_present) - 1
        return np.flatnonzero(is_present), {role: fronts[role]._replace(node=index[pairs[role]]) for role in fronts}

    def _descend(self, fronts: _Fronts, shown: Ints, node_count: int) -> _Fronts:
        """The fronts below the shown nodes. Each entry's parent is given as a position in `shown`."""
        position = np.full(node_count, NONE)
        position[shown] = np.arange(len(shown))
        below = {}
        for role, front in fronts.items():
            renumbered = front._replace(node=position[front.node])
            below[role] = self._step(role, renumbered.where(renumbered.node != NONE))
        return below

    def _roots(self, role: Role) -> _Front:
        aggregator = self._aggregators[role]
        stacks = aggregator.stacks
        measure = self._sides.by_role[role].measure
        if self._is_bottom_up:
            owners = np.flatnonzero(aggregator.stack_weights(measure))
            cursor = Cursor(stacks.offsets[owners + 1] - 1, owners)
        else:
            roots = stacks.roots()
            cursor = roots.where(aggregator.passing(measure)[roots.owners] != 0)
        return self._front(role, cursor, node=np.zeros(len(cursor.owners), np.int64), origin=cursor.owners)

    def _step(self, role: Role, front: _Front) -> _Front:
        check_cancelled()
        aggregator = self._aggregators[role]
        if self._is_bottom_up:
            cursor, sources = aggregator.stacks.callers(front.cursor)
            return self._front(role, cursor, front.node[sources], origin=front.origin[sources])
        cursor, sources = aggregator.stacks.callees(front.cursor)
        below = self._front(role, cursor, front.node[sources], origin=cursor.owners)
        if aggregator.stacks.is_flat:  # these are the same stacks as above, which have weight
            return below
        return below.where(aggregator.passing(self._sides.by_role[role].measure)[cursor.owners] != 0)

    def _front(self, role: Role, cursor: Cursor, node: Ints, origin: Ints) -> _Front:
        frames = self._aggregators[role].stacks.frames.take(cursor.entries)
        return _Front(cursor, self._functions.keys[role].of_frame.take(frames), node, origin)

    def _total_column(self, fronts: _Fronts, node_count: int) -> Column:
        def weigh(role: Role, measure: Measure) -> Floats:
            aggregator = self._aggregators[role]
            weights = aggregator.stack_weights(measure) if self._is_bottom_up else aggregator.passing(measure)
            return sum_by(fronts[role].node, weights[fronts[role].origin], node_count)

        return column(self._sides, weigh)

    def _self_column(self, fronts: _Fronts, node_count: int, are_roots: bool) -> Column:
        def weigh(role: Role, measure: Measure) -> Floats:
            aggregator = self._aggregators[role]
            front = fronts[role]
            # Self weight belongs to a stack's innermost entry, which bottom-up is a root.
            is_innermost = are_roots if self._is_bottom_up else aggregator.stacks.ends_run(front.cursor)
            weights = np.where(is_innermost, aggregator.stack_weights(measure)[front.origin], 0)
            return sum_by(front.node, weights, node_count)

        return column(self._sides, weigh)


def _stack_aggregator(side: Side) -> StackAggregator:
    if not isinstance(side.aggregator, StackAggregator):
        raise ProflsError(
            f"a {side.profile.format} profile has no stacks, so it gives no tree; it can be shown by function, "
            "line, file and module, and by callers and callees where it records calls"
        )
    return side.aggregator
