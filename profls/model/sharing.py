"""Stores each common start of a list of stacks once.

That takes as long as a few queries, and makes every later one quicker, most of all those about hot functions:
`main` is then one entry, and not one in each stack. So the server does it, and a single command does not.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from profls.model.arrays import LOW_HALF, NONE, Ints, offsets_of, pack_pairs, ranges
from profls.model.forests import subtree_ends
from profls.model.profile import Profile, Samples
from profls.model.stacks import BuiltStacks, Stacks

_DEEPEST = 1000
"""Each level takes a pass, so what lies deeper is left unshared."""
_ENDED = 0
"""As a sort key: the stack has no frame at this depth. A frame's key is its index plus 1."""


class _SortedStacks(NamedTuple):
    """Stacks in the order of a dictionary. A *rank* is a position in that order, and indexes each column."""

    order: Ints
    """The stack at each rank."""
    common: Ints
    """How many first frames it has in common with the stack before it."""
    holders: Ints
    """The lowest rank whose stack starts with those frames."""


def shared(profile: Profile) -> Profile:
    """The profile with its stacks shared. No figure changes."""
    data = profile.data
    if not isinstance(data, Samples) or not data.stacks.is_flat or len(data.split.source):
        return profile
    if any(weights.min(initial=0) < 0 for weights in data.weights.values()):
        return profile  # stacks whose weights cancel would look like none
    built = _share(data.stacks)
    return replace(profile, data=replace(data, stacks=built.stacks, stack=built.became[data.stack]))


def _share(stacks: Stacks) -> BuiltStacks:
    order, common, holders = _sort(stacks)
    # Each stack keeps only its own frames: those after the ones in common. In this order they are in preorder.
    own_lengths = stacks.lengths[order] - common
    own_starts = offsets_of(own_lengths)[:-1]
    has_own = own_lengths > 0
    frames = stacks.frames[ranges(stacks.offsets[order] + common, own_lengths)]

    # The own frames hang from the last common one, which is an entry among the holder's own.
    last_common = np.where(common > 0, own_starts[holders] + common - common[holders] - 1, NONE)
    leaves = np.where(has_own, own_starts + own_lengths - 1, last_common)

    # A run ends wherever a stack ends or another hangs.
    ends_run = np.zeros(len(frames), np.bool_)
    ends_run[leaves] = True
    ends_run[last_common[last_common != NONE]] = True
    offsets = np.append(0, np.flatnonzero(ends_run) + 1)
    runs_ended_before = np.cumsum(ends_run, dtype=np.int32) - ends_run
    run_of = np.append(runs_ended_before, np.int32(NONE))  # by entry, where NONE stays NONE

    # A run continues the one before it, unless a stack's own frames start there.
    parents = np.arange(len(offsets) - 1, dtype=np.int32) - 1
    parents[run_of[own_starts[has_own]]] = run_of[last_common[has_own]]
    became = np.empty(len(order), np.int32)
    became[order] = run_of[leaves]
    ends = subtree_ends(parents).astype(np.int32)
    return BuiltStacks(Stacks(frames=frames, offsets=offsets, parents=parents, ends=ends), became)


def _sort(stacks: Stacks) -> _SortedStacks:
    """Sorts by one depth at a time, and only the stacks that are still tied with a neighbour."""
    starts = stacks.offsets[:-1]
    lengths = stacks.lengths
    order = np.arange(len(stacks))
    common = np.zeros(len(stacks), np.int64)
    holders = np.zeros(len(stacks), np.int64)
    tied = np.arange(len(stacks))  # ranks
    firsts = np.zeros(len(stacks), np.int64)  # for each of `tied`, the lowest rank that it is tied with
    for depth in range(1, _DEEPEST + 1):
        if not len(tied):
            break
        rows = order[tied]
        frames = stacks.frames.take(starts[rows] + depth - 1, mode="clip")
        keys = pack_pairs(firsts, np.where(lengths[rows] >= depth, frames + 1, _ENDED))
        by_key = np.argsort(keys, kind="stable")
        order[tied] = rows[by_key]
        keys = keys[by_key]

        has_frame = (keys[1:] & LOW_HALF) != _ENDED
        equals_previous = np.append(False, (keys[1:] == keys[:-1]) & has_frame)
        firsts = np.maximum.accumulate(np.where(equals_previous, 0, tied))
        common[tied[equals_previous]] = depth
        holders[tied[equals_previous]] = firsts[equals_previous]

        is_tied = equals_previous | np.append(equals_previous[1:], False)
        tied = tied[is_tied]
        firsts = firsts[is_tied]
    return _SortedStacks(order=order, common=common, holders=holders)
