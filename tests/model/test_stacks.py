import numpy as np
import pytest

from profls.model import NONE, Stacks, forests
from profls.system.cancellation import Cancelled, checking_with

PARENTS = np.array([NONE, 0, 1, 1])
ALL = np.ones(4, np.bool_)


def tree():
    return Stacks.build(np.arange(4), np.ones(4, np.int64), PARENTS).stacks


def cancel():
    raise Cancelled


@pytest.mark.parametrize(
    "work",
    [
        lambda stacks: tree(),
        lambda stacks: stacks.mapped(ALL),
        lambda stacks: list(stacks.chunks()),
        lambda stacks: stacks.keeping(ALL),
        lambda stacks: forests.sum_to_root(np.arange(4), PARENTS),
        lambda stacks: forests.nearest(~ALL, PARENTS),
        lambda stacks: forests.preorder(PARENTS),
        lambda stacks: forests.subtree_ends(PARENTS),
        lambda stacks: forests.subtree_sums(np.ones(4), stacks.ends),
    ],
)
def test_a_long_pass_can_be_cancelled(work):
    stacks = tree()
    with checking_with(cancel), pytest.raises(Cancelled):
        work(stacks)


def test_cached_properties_never_check_for_cancellation():
    """On Python 3.11 they hold a lock for the whole class, and a check may wait for another thread."""
    stacks = tree()
    one_frame = np.arange(100) == 2
    with checking_with(cancel):
        assert stacks.leaves.tolist() == [0, 1, 2, 3]
        assert stacks.callees(stacks.at(np.array([1]))).cursor.entries.tolist() == [2, 3]
        searches = [stacks.look_up(one_frame) for _ in range(5)]
    assert searches[:4] == [None] * 4
    assert searches[4].entries.tolist() == [2]


def test_each_entry_is_found_in_its_run_across_the_words_of_the_index():
    lengths = np.array([1, 62, 1, 64, 65, 1, 200])
    stacks = Stacks.build(np.zeros(lengths.sum(), np.int32), lengths, np.full(len(lengths), NONE)).stacks
    assert stacks.at(np.arange(lengths.sum())).owners.tolist() == np.repeat(np.arange(len(lengths)), lengths).tolist()
