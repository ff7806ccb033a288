"""What the name of a metric says about it.

Metrics are compared across files and formats, so one name must get one kind, whichever reader meets it.
"""

from profls.model import Metric, MetricKind, Unit

_WAITING = "delay"
"""The metric of Go's block and mutex profiles."""
_WORDS_FOR_HELD = ("inuse", "live", "retained", "peak", "max_bytes")


def named_metric(name: str, unit: Unit) -> Metric:
    """Readers make every metric with this function, apart from the constants of `profls.model`."""
    return Metric(name, unit, _kind_of(name))


def _kind_of(name: str) -> MetricKind:
    if name == _WAITING:
        return "waited"
    if any(word in name for word in _WORDS_FOR_HELD):
        return "held"
    return "spent"


PEAK_BYTES = named_metric("peak_bytes", "bytes")
RETAINED_BYTES = named_metric("retained_bytes", "bytes")
