"""Tables of parent pointers, in which a root's parent is NONE.

These functions work by doubling: each pass over the table reaches twice as far as the one before. A table that is
100,000 levels deep then takes 17 passes, and not one for each level.
"""

import numpy as np

from profls.errors import ProflsError
from profls.model.arrays import NONE, Bools, Floats, Ints, offsets_of, pack_pairs
from profls.system.cancellation import check_cancelled


def sum_to_root(values: Ints, parents: Ints) -> Ints:
    """Each value plus those of its ancestors."""
    # NONE leads to a spare last row, which adds nothing and leads to itself.
    sums = np.append(values, values.dtype.type(0))
    # For each row, the nearest ancestor that is not yet in its sum.
    above = np.append(parents, NONE).astype(np.intp, copy=False)
    for _ in range(len(parents).bit_length() + 1):
        check_cancelled()
        if above.max() == NONE:
            return sums[:-1]
        sums += sums.take(above)
        above = above.take(above)
    raise ProflsError("its stack table has a cycle")


def nearest(wanted: Bools, parents: Ints) -> Ints:
    """For each row itself if wanted, else its nearest wanted ancestor, else NONE."""
    # A wanted row leads to itself, as does the spare last row that stands for NONE. Any other leads to its parent.
    found = np.append(np.where(wanted, np.arange(len(parents)), parents), NONE)
    unsettled = np.flatnonzero(~wanted)
    while len(unsettled):
        check_cancelled()
        reached = found[unsettled]
        further = found[reached]
        found[unsettled] = further
        unsettled = unsettled[further != reached]
    return found[:-1]


def preorder(parents: Ints) -> Ints:
    """Each row's position in preorder: after its parent, and after all that descends from its earlier siblings."""
    levels = sum_to_root(np.ones(len(parents), np.int32), parents) - 1
    order = np.argsort(pack_pairs(levels, parents + 1), kind="stable")
    rows_by_level = np.split(order, np.cumsum(np.bincount(levels))[:-1])
    # The sizes of the subtrees, from the deepest level up. Each step touches only the rows of one level.
    sizes = np.ones(len(parents), np.int64)
    for rows in reversed(rows_by_level[1:]):
        check_cancelled()
        np.add.at(sizes, parents[rows], sizes[rows])
    # Siblings are adjacent in `order`, so a running sum of sizes says how far each is from the eldest.
    before = offsets_of(sizes[order])[:-1]
    is_eldest = np.diff(parents[order], prepend=NONE - 1) != 0
    before_eldest = np.maximum.accumulate(np.where(is_eldest, before, 0))
    steps_from_parent = np.empty(len(parents), np.int32)
    steps_from_parent[order] = before - before_eldest
    steps_from_parent[parents != NONE] += 1  # the eldest comes just after its parent
    return sum_to_root(steps_from_parent, parents)


def subtree_ends(parents: Ints) -> Ints:
    """Of rows in preorder: for each, the row after its last descendant."""
    # A row leads to its last child, and a leaf to itself. The spare last row takes what the roots write to NONE.
    last = np.arange(len(parents) + 1)
    np.maximum.at(last, parents, np.arange(len(parents)))
    while True:
        check_cancelled()
        further = last.take(last)
        if (further == last).all():
            return last[:-1] + 1
        last = further


def subtree_sums(values: Floats, ends: Ints) -> Floats:
    """Of rows in preorder: each value plus those of its descendants.

    The descendants are a range of rows, which is added up from blocks of 1, 2, 4 and so on rows, one for each bit of
    its length. A difference of running sums would be simpler, but would round small weights away.
    """
    sums = values.copy()
    width = 1
    blocks = values  # the sum of `width` rows, starting at each row
    rows = np.flatnonzero(ends > np.arange(1, len(ends) + 1))
    left = ends[rows] - rows - 1  # for each of `rows`, how many descendants are not yet in its sum
    while len(rows):
        check_cancelled()
        taking = np.flatnonzero(left & width)
        left[taking] -= width
        sums[rows[taking]] += blocks[rows[taking] + 1 + left[taking]]
        unfinished = np.flatnonzero(left)
        rows = rows[unfinished]
        left = left[unfinished]
        blocks = blocks[:-width] + blocks[width:]
        width *= 2
    return sums
