"""What the name of a metric says about it.

Metrics are compared across files and formats, so one name must get one kind, whichever reader meets it.
"""

from profls.model import Metric, MetricKind, Unit

_WAITING = ("delay", "mutex_delay", "parked")
"""Go's block and mutex profiles have the first."""
_WORDS_FOR_HELD = ("inuse", "live", "retained", "peak", "max_bytes")


def named_metric(name: str, unit: Unit) -> Metric:
    """Readers make every metric with this function, apart from the constants of `profls.model`."""
    return Metric(name, unit, _kind_of(name))


def _kind_of(name: str) -> MetricKind:
    if name in _WAITING:
        return "waited"
    if any(word in name for word in _WORDS_FOR_HELD):
        return "held"
    return "spent"


WALL = named_metric("wall", "nanoseconds")
PARKED = named_metric("parked", "nanoseconds")
"""What `record --mode wall` keeps out of `wall`: the time of threads that had nothing to do."""
PEAK_BYTES = named_metric("peak_bytes", "bytes")
RETAINED_BYTES = named_metric("retained_bytes", "bytes")
DELAY = named_metric("delay", "nanoseconds")
MUTEX_DELAY = named_metric("mutex_delay", "nanoseconds")
"""What the `delay` of Go's mutex profile is called beside that of a block profile."""
BLOCKS = named_metric("blocks", "count")
"""The number of allocations."""

ABOUT_MEMORY_METRICS = (
    "bytes is all that was allocated, freed or not. The metrics peak_bytes and retained_bytes are what was held "
    "at the peak, and at the end."
)
