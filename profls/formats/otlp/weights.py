"""An OTLP sample may stand for several, each with a timestamp. This gives each of those its weight."""

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.message_tables import NumberLists
from profls.model import Floats, Ints
from profls.model.arrays import offsets_of, ranges, sum_by


def row_counts(stamp_counts: Ints) -> Ints:
    """A sample becomes a row for each of its timestamps, or one row if it has none."""
    return np.maximum(stamp_counts, 1)


def without_nominal_ones(values: NumberLists, stamp_counts: Ints) -> NumberLists:
    """Up to 1.7, the eBPF profiler gives a sample the count 1 however many timestamps it has. That is dropped."""
    candidates = np.flatnonzero((values.lengths == 1) & (stamp_counts > 1))
    positions = offsets_of(values.lengths)[candidates]
    is_nominal = values.values[positions] == 1
    lengths = values.lengths.copy()
    lengths[candidates[is_nominal]] = 0
    return NumberLists(np.delete(values.values, positions[is_nominal]), lengths)


def row_weights(values: NumberLists, stamp_counts: Ints, type_count: int) -> Floats:
    """The rows of `row_counts`, with a column for each sample type."""
    rows = row_counts(stamp_counts)
    if type_count > 1:
        if (values.lengths != type_count).any():
            raise ProflsError("a sample does not have one value for each sample type")
        return np.repeat(values.values.reshape(-1, type_count) / rows[:, np.newaxis], rows, axis=0)
    # A sample without values counts 1 for each timestamp. The sum of any other is spread evenly over its rows.
    owners = np.repeat(np.arange(len(rows)), values.lengths)
    sums = np.where(values.lengths > 0, sum_by(owners, values.values.astype(np.float64), len(rows)), stamp_counts)
    weights = np.repeat(sums / rows, rows)
    # A sample with a value for each timestamp keeps those.
    is_paired = values.lengths == stamp_counts
    paired_rows = ranges(offsets_of(rows)[:-1][is_paired], stamp_counts[is_paired])
    weights[paired_rows] = values.values[is_paired[owners]]
    return weights[:, np.newaxis]
