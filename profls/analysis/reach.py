"""The share of a profile's weight that passes through some frames."""

import numpy as np

from profls.analysis.aggregator import Aggregator, Keys, Measure
from profls.analysis.stack_aggregator import StackAggregator
from profls.model import NONE, Bools, CallGraph, Floats, Profile
from profls.model.arrays import sum_by

_MOST_ROUNDS = 500
_DECIMALS = 9
"""Stated totals and self weights differ by the error of adding floats."""


def share_through(aggregator: Aggregator, frames: Bools, measure: Measure) -> float:
    profile = aggregator.profile
    if isinstance(profile.data, CallGraph):
        own = np.abs(aggregator.self_weights(measure))
        parts = _parts_below(profile, profile.data, frames, measure)[profile.frames.function]
        passing = (own * parts).sum()
        if profile.traits.lacks_calls:  # at least as much passes through the frames as through any one of them
            passing = np.fmax.reduce(profile.data.frame_totals[measure.metric][frames], initial=passing)
        return round(float(passing / (own.sum() or 1)), _DECIMALS)
    if isinstance(aggregator, StackAggregator):  # this takes no sorting, unlike the totals of many keys
        passing = aggregator.stack_weights(measure)[aggregator.stacks.having_any(frames)].sum().item()
    else:
        passing = aggregator.totals(Keys(np.where(frames, 0, NONE), size=1), measure).item()
    return abs(aggregator.whole(measure).share(passing))


def _parts_below(profile: Profile, graph: CallGraph, frames: Bools, measure: Measure) -> Floats:
    """For each function, the part of its weight that was spent in or below the frames.

    Pairs cannot be chained, so this is an estimate for a function that is called from both sides: it takes its callers'
    parts, in proportion to the weights of their calls. Each round passes the parts one call further down.
    """
    function_of = profile.frames.function
    count = len(profile.functions)
    is_inside = np.zeros(count, np.bool_)
    is_inside[function_of[frames]] = True

    is_from_another = function_of[graph.callers] != function_of[graph.callees]
    callers = function_of[graph.callers[is_from_another]]
    callees = function_of[graph.callees[is_from_another]]
    weights = np.abs(np.nan_to_num(graph.call_weights[measure.metric][is_from_another]))
    # A total above the calls into a function means that it was also entered from outside the profile.
    entered = np.fmax(sum_by(callees, weights, count), graph.function_totals[measure.metric])
    entered[entered == 0] = 1

    parts = is_inside.astype(np.float64)
    for _ in range(_MOST_ROUNDS):
        earlier = parts
        parts = np.where(is_inside, 1, sum_by(callees, weights * parts[callers], count) / entered)
        if np.allclose(parts, earlier):
            break
    return parts
