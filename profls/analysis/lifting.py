"""The stacks of the lifted tree, in which a function with several callers becomes a root."""

import numpy as np

from profls.analysis.aggregator import Keys, Measure
from profls.analysis.stack_aggregator import StackAggregator
from profls.model import NONE, Bools, Floats, Ints
from profls.model.arrays import sum_by
from profls.model.stacks import Cursor


def with_several_callers(aggregator: StackAggregator, functions: Keys, measure: Measure) -> Bools:
    """For each function, whether two or more other functions call it."""
    stacks = aggregator.stacks
    passing = aggregator.passing(measure)
    keys = functions.of_frame
    # A function has several callers if its lowest caller is not its highest. That takes no sorting.
    lowest = np.full(functions.size, functions.size, keys.dtype)
    highest = np.full(functions.size, NONE, keys.dtype)
    for entries, owners in stacks.chunks():
        called = Cursor(np.arange(entries.start, entries.stop), owners).where(passing[owners] != 0)
        calling, sources = stacks.callers(called)
        callers = keys[stacks.frames[calling.entries]]
        callees = keys[stacks.frames[called.entries[sources]]]
        is_other = callers != callees
        np.minimum.at(lowest, callees[is_other], callers[is_other])
        np.maximum.at(highest, callees[is_other], callers[is_other])
    return lowest < highest


def lifted(aggregator: StackAggregator, function_of_frame: Ints, is_lifted: Bools) -> StackAggregator:
    """Cut each stack, so that it starts at the last call from another function into a lifted one."""
    stacks = aggregator.stacks
    first_kept = stacks.offsets[:-1].copy()
    parents = stacks.parents.copy()
    kept = np.empty(len(stacks.frames), np.bool_)

    def function_at(cursor: Cursor) -> Ints:
        return function_of_frame[stacks.frames[cursor.entries]]

    for entries, owners in stacks.chunks():
        chunk = Cursor(np.arange(entries.start, entries.stop), owners)
        called = chunk.where(is_lifted[function_of_frame[stacks.frames[entries]]])
        calling, sources = stacks.callers(called)
        called = called.where(sources)
        cuts = called.where(function_at(calling) != function_at(called))
        np.maximum.at(first_kept, cuts.owners, cuts.entries)
        parents[cuts.owners] = NONE
        kept[entries] = chunk.entries >= first_kept[owners]
    cut_stacks, became = stacks.keeping(kept, parents)

    def weigh_stacks(measure: Measure) -> Floats:
        return sum_by(became, aggregator.stack_weights(measure), len(cut_stacks))

    return StackAggregator(aggregator.profile, cut_stacks, weigh_stacks)
