"""Totals from caller-callee pairs, for formats that state only what each call cost.

Outside recursion a total is self plus calls. Inside, every level states the cost of the levels below it
again, so each figure is the least of several bounds that all hold. Where outermost activations are told from
nested ones, a function's total is exact, and so are those of its lines and calls unless it recurs by several
routes. Where they are not, a function's total is exact under direct recursion and at the only way into a
cycle. All other figures inside a recursion are upper bounds.
"""

from typing import NamedTuple

import numpy as np

from profls.formats.common.cycles import components
from profls.model import NONE, Bools, Floats, Ints
from profls.model.arrays import pack_pairs, sum_by, unpack_pairs


class Totals(NamedTuple):
    functions: Floats
    frames: Floats
    rows: Floats
    """The rows' weights, less what recursion repeats, so that those of a pair of functions add up."""


class _ByLevel(NamedTuple):
    """Sums of weights, apart for the outermost activations of functions and for nested ones."""

    outer: Floats
    inner: Floats


class CallTotals:
    """Each row is a frame's self cost (its callee is NONE), or the cost of its calls to a function."""

    def __init__(self, function_of: Ints, size: int, frames: Ints, callees: Ints, nested: Bools) -> None:
        """`function_of` is by frame, below `size`. A `nested` row's function was already on the stack."""
        self._function_of = function_of
        self._size = size
        self._frames = frames
        self._callees = callees
        self._nested = nested
        self._callers = function_of[frames].astype(np.int64)
        # The distinct pairs of a caller and a callee. Adding 1 makes room for NONE.
        pairs, self._pair_of_row = np.unique(pack_pairs(self._callers, callees + 1), return_inverse=True)
        unpacked = unpack_pairs(pairs)
        self._pair_callers = unpacked.high
        self._pair_callees = unpacked.low - 1
        is_call = self._pair_callees != NONE
        self._cycles = components(size, self._pair_callers[is_call], self._pair_callees[is_call])
        self.recurs: Bools = (callees != NONE) & (self._cycles[self._callers] == self._cycles[callees])
        """By row: it is a call that may lead back to its caller."""

    def of(self, weights: Floats) -> Totals:
        """`weights` is by row. The total of a function that is called, but has no rows, is NaN."""
        whole = np.abs(weights[self._callees == NONE]).sum()
        functions = np.minimum(self._function_bounds(weights), whole)
        frames = self._counted_once(weights, self._frames, self._function_of, most=functions[self._function_of])
        rows = self._row_weights(weights, functions)
        has_rows = np.bincount(self._callers, minlength=self._size) > 0
        functions[~has_rows] = np.nan
        return Totals(functions=functions, frames=np.minimum(frames, whole), rows=rows)

    def _function_bounds(self, weights: Floats) -> Floats:
        """For each function, the least of three sums that its total cannot exceed."""
        callers = self._callers
        outermost = _sum_where(~self._nested, callers, weights, self._size)
        # A file that is cut short may lack the outermost activation.
        outermost[np.bincount(callers[~self._nested], minlength=self._size) == 0] = np.inf
        without_self_calls = _sum_where(callers != self._callees, callers, weights, self._size)
        # A cycle costs what its functions spend themselves, and in calls that leave it.
        by_cycle = _sum_where(~self.recurs, self._cycles[callers], weights, self._size)
        return np.minimum(np.minimum(outermost, without_self_calls), by_cycle[self._cycles])

    def _row_weights(self, weights: Floats, functions: Floats) -> Floats:
        """The weights, with those of recursive calls scaled down to the total of their caller and callee as a pair."""
        pair_of_row = self._pair_of_row
        most = np.minimum(functions[self._pair_callers], functions[self._pair_callees])
        pairs = self._counted_once(weights, pair_of_row, self._pair_callers, most)
        # What a pair loses comes off its nested rows first.
        outer, inner = self._levels(weights, pair_of_row, len(pairs))
        kept_outer = np.where(inner != 0, np.minimum(outer, pairs), pairs)
        outer_share = _ratio(kept_outer, outer)
        inner_share = _ratio(pairs - kept_outer, inner)
        shares = np.where(self._nested, inner_share[pair_of_row], outer_share[pair_of_row])
        return np.where(self.recurs, weights * shares, weights)

    def _counted_once(self, weights: Floats, keys: Ints, owners: Ints, most: Floats) -> Floats:
        """The total of each key, which lies within function `owners[key]` and cannot exceed `most[key]`."""
        outer, inner = self._levels(weights, keys, len(owners))
        recurs = np.bincount(keys[self.recurs], minlength=len(owners)) > 0
        # A key's nested cost is new only as far as the outermost activation recurred by another key.
        descents = _sum_where(self.recurs & ~self._nested, keys, weights, len(owners))
        by_others = sum_by(owners, descents, self._size)[owners] - descents
        return np.where(recurs, np.minimum(outer + np.minimum(inner, by_others), most), outer + inner)

    def _levels(self, weights: Floats, keys: Ints, size: int) -> _ByLevel:
        return _ByLevel(
            outer=_sum_where(~self._nested, keys, weights, size), inner=_sum_where(self._nested, keys, weights, size)
        )


def _sum_where(is_counted: Bools, keys: Ints, weights: Floats, size: int) -> Floats:
    return sum_by(keys, np.where(is_counted, weights, 0), size)


def _ratio(part: Floats, whole: Floats) -> Floats:
    ratio: Floats = np.divide(part, whole, out=np.zeros(len(part)), where=whole != 0)
    return ratio
