"""The nodes of a call tree or a flame graph, found a level at a time and only as far as they are asked for.

A *node* is a function that is reached along one path from the start of a walk.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from profls.analysis.aggregator import Measure
from profls.analysis.compare import column
from profls.analysis.figures import Column, Figures, figures_at
from profls.analysis.sides import Role, Sides
from profls.analysis.stack_aggregator import StackAggregator
from profls.analysis.tables import Tables
from profls.analysis.walks import Course, Front, Walk
from profls.errors import ProflsError
from profls.model import NONE, Floats, Ints
from profls.model.arrays import pack_pairs, sum_by, unpack_pairs

Fronts: TypeAlias = dict[Role, Front]
_LARGEST_LOOKUP_TABLE = 1 << 21


class Level(NamedTuple):
    parents: Ints
    """For each node, its parent's position among the nodes that were descended from."""
    functions: Ints
    fronts: Fronts
    """Each entry's `node` is an index into the two columns."""


class Waypoint(NamedTuple):
    """A node on the way to another."""

    function: int
    figures: Figures
    entries: Front
    """Those of the current side that are in the node."""
    below: Fronts


class Levels:
    """Walks both sides in step, and leaves out the stacks without weight. Threads may share it."""

    def __init__(
        self, tables: Tables, aggregators: dict[Role, StackAggregator], course: Course, subject: Sequence[int] = ()
    ) -> None:
        self._sides = tables.sides
        self._functions = tables.keys("function")
        self.course = course
        self.aggregators = aggregators
        self.walks = {
            role: Walk(aggregator.stacks, self._functions.keys[role].of_frame, course, subject)
            for role, aggregator in aggregators.items()
        }
        self.first = {role: self._with_weight(role, walk.first_level()) for role, walk in self.walks.items()}
        self._trail: list[Waypoint] = []
        """The way to the node that was last asked for, since the next is usually its child or its sibling."""

    def below(self, path: Sequence[int]) -> Fronts:
        """Where the stacks stand below the node that these function keys lead to."""
        return self.waypoints(path)[-1].below if path else self.first

    def level(self, fronts: Fronts, parent_count: int) -> Level:
        """Each distinct pair of a parent and a function becomes a node."""
        size = self._functions.size
        pairs = {role: front.node * size + front.function for role, front in fronts.items()}
        if parent_count * size > _LARGEST_LOOKUP_TABLE:
            nodes = np.unique(np.concatenate(list(pairs.values())))
            numbered = {role: fronts[role]._replace(node=np.searchsorted(nodes, pairs[role])) for role in fronts}
        else:
            # While a table of all possible pairs is small, it is quicker than sorting.
            is_present = np.zeros(parent_count * size, np.bool_)
            for own_pairs in pairs.values():
                is_present[own_pairs] = True
            nodes = np.flatnonzero(is_present)
            index = np.empty(len(is_present), np.int64)
            index[nodes] = np.arange(len(nodes))
            numbered = {role: fronts[role]._replace(node=index[pairs[role]]) for role in fronts}
        return Level(parents=nodes // size, functions=nodes % size, fronts=numbered)

    def descend(self, level: Level, shown: Ints) -> Fronts:
        """The fronts below the shown nodes. Each entry's parent is given as a position in `shown`."""
        position = np.full(len(level.functions), NONE)
        position[shown] = np.arange(len(shown))
        below = {}
        for role, front in level.fronts.items():
            renumbered = front._replace(node=position[front.node])
            below[role] = self.step(role, renumbered.where(renumbered.node != NONE))
        return below

    def step(self, role: Role, front: Front) -> Front:
        walk = self.walks[role]
        following = walk.step(front)
        has_same_origins = walk.is_outwards or walk.stacks.is_flat
        return following if has_same_origins else self._with_weight(role, following)

    def weights(self, role: Role, front: Front, measure: Measure) -> Floats:
        """For each entry, the weight of the samples that it stands for."""
        aggregator = self.aggregators[role]
        by_stack = aggregator.stack_weights(measure) if self.course == "bottom-up" else aggregator.passing(measure)
        return by_stack[front.origin]

    def frames_of_nodes(self, front: Front, nodes: Sequence[int], functions: Sequence[int]) -> list[Ints | None]:
        """The distinct frames of each node, by a front of the current side. `functions` has the nodes' keys.

        Only a function without a start line may stand for several definitions, which its frames then tell apart.
        So if there is none, the frames are not worked out.
        """
        if all(self._functions.group(function).line for function in functions):
            return [None] * len(nodes)
        frames = self.aggregators[Role.CURRENT].stacks.frames[front.cursor.entries]
        pairs = unpack_pairs(np.unique(pack_pairs(front.node, frames)))
        starts = np.searchsorted(pairs.high, nodes, side="left").tolist()
        ends = np.searchsorted(pairs.high, nodes, side="right").tolist()
        return [pairs.low[start:end] if start < end else None for start, end in zip(starts, ends, strict=True)]

    def total_column(self, fronts: Fronts, node_count: int) -> Column:
        def weigh(role: Role, measure: Measure) -> Floats:
            return sum_by(fronts[role].node, self.weights(role, fronts[role], measure), node_count)

        return column(self._sides, weigh)

    def self_column(self, fronts: Fronts, node_count: int, is_first_level: bool) -> Column:
        """Self weight belongs to a stack's innermost entry. Walking outwards, only bottom-up meets that, and first."""

        def weigh(role: Role, measure: Measure) -> Floats:
            walk = self.walks[role]
            front = fronts[role]
            if walk.is_outwards and not (is_first_level and self.course == "bottom-up"):
                return np.zeros(node_count)
            weights = self.aggregators[role].stack_weights(measure)[front.origin]
            return sum_by(front.node, np.where(walk.stacks.ends_run(front.cursor), weights, 0), node_count)

        return column(self._sides, weigh)

    def waypoints(self, path: Sequence[int]) -> list[Waypoint]:
        # The trail is replaced and never changed, so another thread's use of it is not disturbed.
        trail = []
        for waypoint, function in zip(self._trail, path, strict=False):
            if waypoint.function != function:
                break
            trail.append(waypoint)
        if len(trail) == len(path):
            return trail
        for function in path[len(trail) :]:
            above = trail[-1].below if trail else self.first
            fronts = {role: front.where(front.function == function) for role, front in above.items()}
            own = self.self_column(fronts, 1, is_first_level=not trail)
            figures = figures_at(own, self.total_column(fronts, 1), 0)
            below = {role: self.step(role, front) for role, front in fronts.items()}
            trail.append(Waypoint(function, figures, fronts[Role.CURRENT], below))
        self._trail = trail
        return trail

    def _with_weight(self, role: Role, front: Front) -> Front:
        return front.where(self.weights(role, front, self._sides.by_role[role].measure) != 0)


def stack_aggregators(sides: Sides, wanted: str) -> dict[Role, StackAggregator]:
    """`wanted` names the picture that a profile without stacks cannot give."""
    found = {}
    for role, side in sides.by_role.items():
        if not isinstance(side.aggregator, StackAggregator):
            raise ProflsError(
                f"a {side.profile.format} profile has no stacks, so it gives no {wanted}; it can be shown by function, "
                "line, file and module, and by callers and callees where it records calls"
            )
        found[role] = side.aggregator
    return found
