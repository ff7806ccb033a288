import numpy as np

from profls.model import NONE
from profls.model.arrays import Groups, distinct_rows, pack_pairs, unpack_pairs


def test_packed_pairs_sort_as_pairs_and_unpack_to_themselves():
    pairs = [(2**31 - 1, 2**32 - 1), (NONE, 7), (1, 0), (0, 2**32 - 1), (0, 0)]
    high, low = np.array(pairs).T
    packed = pack_pairs(high.astype(np.int32), low)
    unpacked = unpack_pairs(np.sort(packed))
    assert list(zip(unpacked.high, unpacked.low, strict=True)) == sorted(pairs)


def test_groups_list_the_rows_of_each_key_and_leave_out_none():
    found = Groups(np.array([2, NONE, 0, 2]), 3).of_each(np.array([2, 1, 0]))
    assert found.rows.tolist() == [0, 3, 2]
    assert found.counts.tolist() == [2, 0, 1]


def test_distinct_rows_come_in_order_of_appearance():
    found = distinct_rows(np.array([5, 1, 5, 5]), np.array([0, 0, 1, 0]))
    assert found.firsts.tolist() == [0, 1, 2]
    assert found.kinds.tolist() == [0, 1, 2, 0]
