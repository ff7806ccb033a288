"""The stacks of the lifted tree, in which a function with several callers becomes a root."""

import numpy as np

from profls.analysis.aggregator import Keys, Measure
from profls.analysis.stack_aggregator import StackAggregator
from profls.model import NONE, Bools, Floats, Ints
from profls.model.arrays import ranges, rows_of, sum_by
from profls.model.stacks import Cursor, Stacks
from profls.system.cancellation import check_cancelled


def with_several_callers(aggregator: StackAggregator, functions: Keys, measure: Measure) -> Bools:
    """For each function, whether two or more other functions call it."""
    stacks = aggregator.stacks
    has_weight = aggregator.passing(measure) != 0
    one_caller = np.full(functions.size, NONE, functions.of_frame.dtype)
    has_several = np.zeros(functions.size, np.bool_)
    for chunk in stacks.chunks():
        callees = functions.of_frame.take(stacks.frames[chunk.entries])
        calling_frames = stacks.calling_frames(chunk)
        callers = functions.of_frame.take(calling_frames)
        # Most calls are of a function that is already known to have several callers.
        is_news = ~has_several.take(callees) & (callers != callees) & (calling_frames != NONE)
        news = rows_of(is_news & has_weight.take(chunk.owners))
        callers, callees = callers[news], callees[news]
        is_first = one_caller[callees] == NONE
        one_caller[callees[is_first]] = callers[is_first]
        has_several[callees[one_caller[callees] != callers]] = True
    return has_several


def lifted(aggregator: StackAggregator, function_of_frame: Ints, is_lifted: Bools) -> StackAggregator:
    """Cut each stack, so that it starts at the last call from another function into a lifted one."""
    stacks = aggregator.stacks
    last_cuts = _last_cuts(stacks, function_of_frame, is_lifted)
    is_cut = last_cuts != NONE
    first_kept = np.where(is_cut, last_cuts, stacks.offsets[:-1])
    lengths = stacks.offsets[1:] - first_kept
    parents = np.where(is_cut, NONE, stacks.parents)

    # Most runs are now a root of one frame. One of each kind is kept: an empty run becomes its parent.
    lone = np.flatnonzero((parents == NONE) & (lengths == 1))
    kept_for_frame = np.empty(len(function_of_frame), np.int64)
    kept_for_frame[stacks.leaves[lone]] = lone
    repeated = lone[kept_for_frame[stacks.leaves[lone]] != lone]
    parents[repeated] = kept_for_frame[stacks.leaves[repeated]]
    lengths[repeated] = 0

    cut_stacks, became = Stacks.build(stacks.frames[ranges(first_kept, lengths)], lengths, parents)

    def weigh_stacks(measure: Measure) -> Floats:
        return sum_by(became, aggregator.stack_weights(measure), len(cut_stacks))

    return StackAggregator(aggregator.profile, cut_stacks, weigh_stacks)


def _last_cuts(stacks: Stacks, function_of_frame: Ints, is_lifted: Bools) -> Ints:
    """For each run, its last entry that is a call from another function into a lifted one, or NONE."""
    last_cuts = np.full(len(stacks), NONE)
    # All runs are walked backwards together. Most have a cut near their end, and then drop out.
    cursor = Cursor(stacks.offsets[1:] - 1, np.arange(len(stacks)))
    while len(cursor.entries):
        check_cancelled()
        calling, sources = stacks.callers(cursor)
        called = cursor.where(sources)
        callees = function_of_frame[stacks.frames[called.entries]]
        is_cut = is_lifted[callees] & (callees != function_of_frame[stacks.frames[calling.entries]])
        cuts = called.where(is_cut)
        last_cuts[cuts.owners] = cuts.entries
        cursor = calling.where(~is_cut & (calling.owners == called.owners))
    return last_cuts
