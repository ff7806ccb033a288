"""Timestamps, and the durations that follow from them."""

import numpy as np
from numpy.typing import ArrayLike

from profls.model import Clock, Floats, Instant, Ints

# Units, in nanoseconds.
MICROSECOND = 10**3
MILLISECOND = 10**6
SECOND = 10**9

START_LABEL = "start_timestamp_ns"
"""The label in which `record` writes when a sample of a pprof file began, since that format has no field for it."""

LATEST_DATE = 10**11 * SECOND
"""This is in the year 5138. A later timestamp is in another unit."""
_EARLIEST_DATE = 10**9 * SECOND
"""This is in 2001. No machine stays up for those 31 years."""


def clock_of(nanoseconds: float) -> Clock:
    """Whether a timestamp counts from 1970 or from the boot of the machine."""
    return "epoch" if nanoseconds > _EARLIEST_DATE else "uptime"


def instant_of(reading: float, unit: int = 1) -> Instant | None:
    """Of a timestamp that counts from 1970 or from boot. Producers write 0 where they have none."""
    if not 0 < reading * unit < LATEST_DATE:
        return None
    # The whole part is scaled as an integer, which rounds nothing.
    whole = int(reading)
    nanoseconds = whole * unit + round((reading - whole) * unit)
    return Instant(nanoseconds, clock_of(nanoseconds))


def date_of(reading: float, unit: int = 1) -> Instant | None:
    """Of a timestamp that should count from 1970. One before 2001 is in another unit, or on an unknown clock."""
    instant = instant_of(reading, unit)
    return instant if instant and instant.clock == "epoch" else None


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
