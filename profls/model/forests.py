"""Tables of parent pointers, worked on by doubling: no function passes over the whole table for each level."""

import numpy as np

from profls.errors import ProflsError
from profls.model.arrays import NONE, Bools, Floats, Ints, offsets_of
from profls.system.cancellation import check_cancelled


def sum_to_root(values: Ints, parents: Ints) -> Ints:
    """Each value plus those of its ancestors."""
    # NONE leads to a spare last row, which adds nothing and leads to itself.
    values, above = np.append(values, values.dtype.type(0)), np.append(parents, NONE).astype(np.intp, copy=False)
    for _ in range(len(parents).bit_length() + 1):
        check_cancelled()
        if above.max() == NONE:
            return values[:-1]
        values += values.take(above)
        above = above.take(above)
    raise ProflsError("its stack table has a cycle")


def nearest(wanted: Bools, parents: Ints) -> Ints:
    """For each row itself if wanted, else its nearest wanted ancestor, else NONE."""
    found, rows = np.append(np.where(wanted, np.arange(len(parents)), parents), NONE), np.flatnonzero(~wanted)
    while len(rows := rows[found[found[rows]] != found[rows]]):
        check_cancelled()
        found[rows] = found[found[rows]]
    return found[:-1]


def preorder(parents: Ints) -> Ints:
    """Each row's position in preorder."""
    levels = sum_to_root(np.ones(len(parents), np.int32), parents) - 1
    order = np.argsort(levels.astype(np.int64) << 32 | parents + 1, kind="stable")
    sizes = np.ones(len(parents), np.int64)
    for rows in np.split(order, np.cumsum(np.bincount(levels))[:-1])[:0:-1]:
        check_cancelled()
        np.add.at(sizes, parents[rows], sizes[rows])
    # Siblings are adjacent in `order`: each starts where the earlier ones end, one past their parent.
    before = offsets_of(sizes[order])[:-1]
    is_eldest = np.diff(parents[order], prepend=NONE - 1) != 0
    steps = np.empty(len(parents), np.int32)
    steps[order] = before - np.maximum.accumulate(np.where(is_eldest, before, 0))
    return sum_to_root(steps + (parents != NONE), parents)


def subtree_ends(parents: Ints) -> Ints:
    """Of rows in preorder: for each, the row after its last descendant."""
    last = np.arange(len(parents) + 1)
    np.maximum.at(last, parents, last[:-1].copy())
    while ((further := last.take(last)) != last).any():
        check_cancelled()
        last = further
    return last[:-1] + 1


def subtree_sums(values: Floats, ends: Ints) -> Floats:
    """Of rows in preorder: each value plus those of its descendants.

    A range is added up from blocks of 1, 2, 4 and so on rows. A difference of running sums would round small ones away.
    """
    sums, blocks, width = values.copy(), values, 1
    rows = np.flatnonzero(ends > np.arange(1, len(ends) + 1))
    left = ends[rows] - rows - 1
    while len(rows):
        check_cancelled()
        taking = np.flatnonzero(left & width)
        left[taking] -= width
        sums[rows[taking]] += blocks[rows[taking] + 1 + left[taking]]
        unfinished = np.flatnonzero(left)
        rows, left = rows[unfinished], left[unfinished]
        blocks, width = blocks[:-width] + blocks[width:], 2 * width
    return sums
