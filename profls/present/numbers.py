"""Three significant digits, and always a unit."""

import math
import time
from functools import lru_cache

from profls.model import Metric
from profls.present.escaping import plain

_STEPS = {
    "nanoseconds": ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1, "ns")),
    "bytes": ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")),
    "count": ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1, "")),
}


def number(value: float | None) -> float | None:
    """For JSON: without the dust that adding floats leaves, and whole where it is whole."""
    if value is None or not math.isfinite(value):
        return None
    whole = round(value)
    return whole if whole == value or abs(value - whole) <= 1e-9 * max(abs(value), 1) else float(f"{value:.12g}")


def percent(share: float) -> str:
    if 0 < abs(share) < 0.0005:
        return "<0.1%" if share > 0 else ">-0.1%"
    return f"{share:.0%}" if abs(share) >= 0.9995 or not share else f"{share:.1%}"


@lru_cache(maxsize=4096)  # in a long table, most weights recur
def amount(value: float, metric: Metric, named: bool = True) -> str:
    """A count takes its metric's name as its unit, unless a heading has it."""
    if not value and metric.unit == "nanoseconds":
        return "0 s"
    rounded = float(f"{value:.3g}")
    size, unit = next((step for step in _STEPS[metric.unit] if abs(rounded) >= step[0]), _STEPS[metric.unit][-1])
    scaled = value / size or 0.0  # never "-0"
    if abs(scaled) >= 99.95 or (size == 1 and abs(scaled - round(scaled)) < 0.005):
        digits = f"{scaled:,.0f}"
    else:
        digits = f"{scaled:.{1 if abs(scaled) >= 9.995 else 2}f}".removesuffix(".0")
    noun = plain(metric.name, 24) if metric.unit == "count" and named else ""
    return " ".join(filter(None, (digits, unit, noun.removesuffix("s") if digits == "1" and not unit else noun)))


def duration(nanoseconds: float) -> str:
    return amount(nanoseconds, Metric("", "nanoseconds"))


def age(then: float) -> str:
    seconds = time.time() - then
    if not 0 <= seconds < 30 * 86400:
        return (
            time.strftime("on %Y-%m-%d", time.localtime(min(max(then, 86400), 1e10)))
            if abs(seconds) > 5
            else "just now"
        )
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"


def bar(share: float, width: int) -> str:
    full, eighths = divmod(round(min(abs(share), 1) * width * 8), 8)
    return ("█" * full + " ▏▎▍▌▋▊▉"[eighths]).rstrip().ljust(width)
