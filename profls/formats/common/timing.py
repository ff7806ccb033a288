"""Timestamps, and the durations that follow from them."""

import numpy as np
from numpy.typing import ArrayLike

from profls.model import Clock, Floats, Ints

SECOND = 10**9
"""In nanoseconds."""
_EARLIEST_DATE = 10**9 * SECOND
"""This is in 2001. No machine stays up for those 31 years."""


def clock_of(nanoseconds: float) -> Clock:
    """Whether a timestamp counts from 1970 or from the boot of the machine."""
    return "epoch" if nanoseconds > _EARLIEST_DATE else "uptime"


def ascending(times: Floats) -> Ints | slice:
    """An index that puts timestamps in order. It copies nothing where they are in order already."""
    return slice(None) if (times[1:] >= times[:-1]).all() else np.argsort(times, kind="stable")


def traced(times: ArrayLike, last: float = 0) -> Floats:
    """How long each of one thread's samples lasts, given in order: until the next, and `last` for the last."""
    stamps = np.asarray(times)
    durations = np.full(len(stamps), last, np.float64)
    np.subtract(stamps[1:], stamps[:-1], out=durations[:-1])
    return durations


def traced_by_thread(times: Ints, threads: Ints) -> Floats:
    """For samples in any order: how long each lasts until the next of its thread. A thread's last lasts 0."""
    order = np.lexsort((times, threads))
    has_next = np.diff(threads[order]) == 0
    durations = np.zeros(len(times))
    durations[order[:-1]] = np.where(has_next, np.diff(times[order]), 0)
    return durations
