"""Stores each common start of a list of stacks once.

That takes as long as a few questions, and makes every later one quicker, most of all those about hot functions:
`main` is then one entry, and not one in each stack. So the daemon does it, and a single command does not.
"""

import numpy as np
from msgspec.structs import replace

from profls.model.arrays import NONE, Ints, offsets_of, ranges
from profls.model.forests import subtree_ends
from profls.model.profile import Profile, Samples
from profls.model.stacks import Stacks

_DEEPEST = 1000
"""Each level takes a pass, so what lies deeper is left unshared."""


def shared(profile: Profile) -> Profile:
    """With the same figures."""
    data = profile.data
    if not isinstance(data, Samples) or not data.stacks.is_flat or len(data.split.source):
        return profile
    if any(weights.min(initial=0) < 0 for weights in data.weights.values()):
        return profile  # stacks whose weights cancel would look like none
    stacks, became = _shared(data.stacks)
    return replace(profile, data=replace(data, stacks=stacks, stack=became[data.stack]))


def _shared(stacks: Stacks) -> tuple[Stacks, Ints]:
    order, common, holders = _sorted(stacks)
    lengths = stacks.lengths[order] - common
    frames = stacks.frames[ranges(stacks.offsets[order] + common, lengths)]
    # What is new in a stack hangs from an entry of an earlier one, where a run must now end.
    starts, has_own = offsets_of(lengths)[:-1], lengths > 0
    above = np.where(common > 0, starts[holders] + common - common[holders] - 1, NONE)
    leaves = np.where(has_own, starts + lengths - 1, above)
    ends_run = np.zeros(len(frames), np.bool_)
    ends_run[leaves] = ends_run[above[above != NONE]] = True
    run_of = np.append(np.cumsum(ends_run, dtype=np.int32) - ends_run, np.int32(NONE))
    offsets = np.append(0, np.flatnonzero(ends_run) + 1)
    parents = np.arange(len(offsets) - 1, dtype=np.int32) - 1
    parents[run_of[starts[has_own]]] = run_of[above[has_own]]
    became = np.empty(len(order), np.int32)
    became[order] = run_of[leaves]
    return Stacks(frames, offsets, parents, subtree_ends(parents).astype(np.int32)), became


def _sorted(stacks: Stacks) -> tuple[Ints, Ints, Ints]:
    """The stacks in the order of a dictionary; and, for each place in it, how many frames that stack has in common
    with the one before, and the first place whose stack starts with those frames."""
    starts, lengths = stacks.offsets[:-1], stacks.lengths
    order, common, holders = np.arange(len(stacks)), np.zeros(len(stacks), np.int64), np.zeros(len(stacks), np.int64)
    tied, firsts = np.arange(len(stacks)), np.zeros(len(stacks), np.int64)
    for depth in range(1, _DEEPEST + 1):
        if not len(tied):
            break
        rows = order[tied]
        keys = firsts << 32 | (stacks.frames.take(starts[rows] + depth - 1, mode="clip") + 1) * (lengths[rows] >= depth)
        by_key = np.argsort(keys, kind="stable")
        order[tied], keys = rows[by_key], keys[by_key]
        follows = np.append(False, (keys[1:] == keys[:-1]) & (keys[1:] & 0xFFFFFFFF != 0))
        firsts = np.maximum.accumulate(tied * ~follows)
        common[tied[follows]], holders[tied[follows]] = depth, firsts[follows]
        is_tied = follows | np.append(follows[1:], False)
        tied, firsts = tied[is_tied], firsts[is_tied]
    return order, common, holders
