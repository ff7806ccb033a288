"""Call trees, as nested rows."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from profls.analysis.figures import figures_at
from profls.analysis.levels import Levels, stack_aggregators
from profls.analysis.lifting import lifted, with_several_callers
from profls.analysis.pairing import GroupRow
from profls.analysis.sides import Role
from profls.analysis.tables import MAX_DEPTH, Tables
from profls.system.cancellation import check_cancelled

TreeShape: TypeAlias = Literal["top-down", "bottom-up", "lifted"]


class CallTree:
    """Threads may share it."""

    def __init__(self, tables: Tables, shape: TreeShape) -> None:
        aggregators = stack_aggregators(tables.sides, "tree")
        self._functions = tables.keys("function")
        if shape == "lifted":
            keys = self._functions.keys
            measure = tables.sides.current.measure
            is_lifted = with_several_callers(aggregators[Role.CURRENT], keys[Role.CURRENT], measure)
            aggregators = {role: lifted(each, keys[role].of_frame, is_lifted) for role, each in aggregators.items()}
        self._levels = Levels(tables, aggregators, "top-down" if shape == "lifted" else shape)

    def rows(self, path: Sequence[int] = (), depth: int = 0, min_share: float = 0, limit: int = 0) -> list[GroupRow]:
        """The children of the node that these function keys lead to, `depth` levels deep. A `depth` of 0 is all.

        `min_share` leaves out the nodes with less than that share of the first level.
        `limit` keeps only the heaviest rows of the first level.
        """
        levels = self._levels
        fronts = levels.below(path)
        top: list[GroupRow] = []
        children_of_parent = [top]
        least_weight = 0.0
        for number in range(min(depth or MAX_DEPTH, MAX_DEPTH)):
            level = levels.level(fronts, len(children_of_parent))
            own = levels.self_column(level.fronts, len(level.functions), is_first_level=number == 0 and not path)
            total = levels.total_column(level.fronts, len(level.functions))
            if number == 0:
                least_weight = min_share * float(np.abs(total.weights).sum())

            is_shown = np.abs(total.weights) > least_weight if min_share else total.has_weight
            shown = np.argsort(-np.abs(total.weights), kind="stable")
            shown = shown[is_shown[shown]]
            if number == 0 and limit:
                shown = shown[:limit]

            fronts = levels.descend(level, shown)
            is_expandable = np.zeros(len(shown), np.bool_)
            for front in fronts.values():
                is_expandable[front.node] = True

            children_of_node = []
            for node, expandable in zip(shown.tolist(), is_expandable.tolist(), strict=True):
                check_cancelled()
                row = self._functions.row(level.functions.item(node), figures_at(own, total, node))
                row.children = []
                row.expandable = expandable
                children_of_parent[level.parents.item(node)].append(row)
                children_of_node.append(row.children)
            if number == 0:
                frames = levels.frames_of_nodes(level.fronts[Role.CURRENT], shown.tolist(), [row.key for row in top])
                for row, of_row in zip(top, frames, strict=True):
                    row.frames = of_row
            if not is_expandable.any():
                break
            children_of_parent = children_of_node
        return top
