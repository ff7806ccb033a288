"""Totals from caller-callee pairs, for formats that state only what each call cost.

Outside recursion a total is self plus calls. Inside, every level states the cost of the levels below it
again, so each figure is the least of several bounds that all hold. Where outermost activations are told from
nested ones, a function's total is exact, and so are those of its lines and calls unless it recurs by several
routes. Where they are not, a function's total is exact under direct recursion and at the only way into a
cycle. All other figures inside a recursion are upper bounds.
"""

from typing import NamedTuple

import numpy as np

from profls.model import NONE, Bools, Floats, Ints
from profls.model.arrays import sum_by


class Totals(NamedTuple):
    functions: Floats
    frames: Floats
    rows: Floats
    """The rows' weights, less what recursion repeats, so that those of a pair of functions add up."""


class CallTotals:
    """Each row is a frame's self cost (its callee is NONE), or the cost of its calls to a function."""

    def __init__(self, function_of: Ints, size: int, frames: Ints, callees: Ints, nested: Bools) -> None:
        """`function_of` is by frame, below `size`. A `nested` row's function was already on the stack."""
        self._function_of, self._size = function_of, size
        self._frames, self._callees, self._nested = frames, callees, nested
        self._callers = callers = function_of[frames].astype(np.int64)
        pairs, self._pairs = np.unique(callers << 32 | callees + 1, return_inverse=True)
        self._pair_callers, self._pair_callees = pairs >> 32, (pairs & 0xFFFFFFFF) - 1
        is_call = self._pair_callees != NONE
        self._cycles = _components(size, self._pair_callers[is_call], self._pair_callees[is_call])
        self.recurs: Bools = (callees != NONE) & (self._cycles[callers] == self._cycles[callees])
        """By row: it is a call that may lead back to its caller."""

    def of(self, weights: Floats) -> Totals:
        callers, size, whole = self._callers, self._size, np.abs(weights[self._callees == NONE]).sum()
        outermost = sum_by(callers, weights * ~self._nested, size)
        without_self_calls = sum_by(callers, weights * (callers != self._callees), size)
        cycle = sum_by(self._cycles[callers], weights * ~self.recurs, size)[self._cycles]
        # A file that is cut short may lack the outermost activation.
        outermost[np.bincount(callers[~self._nested], minlength=size) == 0] = np.inf
        functions = np.minimum(np.minimum(outermost, without_self_calls), np.minimum(cycle, whole))
        frames = self._once(weights, self._frames, self._function_of, functions[self._function_of])
        ends = np.minimum(functions[self._pair_callers], functions[self._pair_callees])
        pairs = self._once(weights, self._pairs, self._pair_callers, ends)

        # What a pair loses comes off its nested rows first.
        outer, inner = self._levels(weights, self._pairs, len(pairs))
        kept = np.where(inner != 0, np.minimum(outer, pairs), pairs)
        shares = np.where(self._nested, _ratio(pairs - kept, inner)[self._pairs], _ratio(kept, outer)[self._pairs])
        functions[np.bincount(callers, minlength=size) == 0] = np.nan  # called, but never described
        return Totals(functions, np.minimum(frames, whole), np.where(self.recurs, weights * shares, weights))

    def _once(self, weights: Floats, keys: Ints, owners: Ints, most: Floats) -> Floats:
        """The total of each key, which lies within function `owners[key]` and cannot exceed `most[key]`."""
        outer, inner = self._levels(weights, keys, len(owners))
        recurs = np.bincount(keys[self.recurs], minlength=len(owners)) > 0
        # A key's nested cost is new only as far as the outermost activation recurred by another key.
        descents = sum_by(keys, weights * (self.recurs & ~self._nested), len(owners))
        by_others = sum_by(owners, descents, self._size)[owners] - descents
        return np.where(recurs, np.minimum(outer + np.minimum(inner, by_others), most), outer + inner)

    def _levels(self, weights: Floats, keys: Ints, size: int) -> tuple[Floats, Floats]:
        return sum_by(keys, weights * ~self._nested, size), sum_by(keys, weights * self._nested, size)


def _ratio(part: Floats, whole: Floats) -> Floats:
    ratio: Floats = np.divide(part, whole, out=np.zeros(len(part)), where=whole != 0)
    return ratio


def _components(size: int, sources: Ints, targets: Ints) -> Ints:
    """For each node, one node of its strongly connected component (Kosaraju's algorithm)."""
    forward: list[list[int]] = [[] for _ in range(size)]
    backward: list[list[int]] = [[] for _ in range(size)]
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
        forward[source].append(target)
        backward[target].append(source)
    finished, seen = [], [False] * size
    path = [(NONE, iter(range(size)))]
    while path:
        node = next((node for node in path[-1][1] if not seen[node]), None)
        if node is None:
            finished.append(path.pop()[0])
        else:
            seen[node] = True
            path.append((node, iter(forward[node])))
    component = [NONE] * size
    for root in reversed(finished[:-1]):
        pending = [root]
        while pending:
            if component[node := pending.pop()] == NONE:
                component[node] = root
                pending += backward[node]
    return np.array(component, np.int64)
