"""Numbers for people: three significant digits, and always a unit."""

import math
import time
from functools import lru_cache
from typing import NamedTuple

from profls.present.escaping import plain
from profls.queries.replies import TIME, Metric


class _Step(NamedTuple):
    size: float
    symbol: str


_STEPS = {
    "nanoseconds": [_Step(1e9, "s"), _Step(1e6, "ms"), _Step(1e3, "µs"), _Step(1, "ns")],
    "bytes": [_Step(1e12, "TB"), _Step(1e9, "GB"), _Step(1e6, "MB"), _Step(1e3, "kB"), _Step(1, "B")],
    "count": [_Step(1e12, "T"), _Step(1e9, "G"), _Step(1e6, "M"), _Step(1, "")],
}
_DAY = 86400
_AGE_STEPS = [_Step(_DAY, "d"), _Step(3600, "h"), _Step(60, "min")]
_OLDEST_AGE = 30 * _DAY
_SECONDS_OF_CLOCK_SKEW = 5
_LATEST_DATE = 1e10

# The least values that are rounded up to the next number of digits.
_ROUNDS_TO_TEN = 9.995
_ROUNDS_TO_A_HUNDRED = 99.95
_ROUNDS_TO_ZERO = 0.005
_SHARE_ROUNDS_TO_ZERO = 0.0005
_SHARE_ROUNDS_TO_ALL = 0.9995

_FLOATING_POINT_DUST = 1e-9
_LONGEST_NOUN = 24
_EIGHTHS_OF_A_BLOCK = " ▏▎▍▌▋▊▉"


def number(value: float | None) -> float | None:
    """For JSON: without the dust that adding floats leaves, and an integer where it is whole."""
    if value is None or not math.isfinite(value):
        return None
    whole = round(value)
    if abs(value - whole) <= _FLOATING_POINT_DUST * max(abs(value), 1):
        return whole
    return float(f"{value:.12g}")


def percent(share: float) -> str:
    if share == 0 or abs(share) >= _SHARE_ROUNDS_TO_ALL:
        return f"{share:.0%}"
    if abs(share) < _SHARE_ROUNDS_TO_ZERO:
        return "<0.1%" if share > 0 else ">-0.1%"
    return f"{share:.1%}"


@lru_cache(maxsize=4096)  # in a long table, most weights recur
def amount(value: float, metric: Metric, named: bool = True) -> str:
    """A count takes its metric's name as its unit. Without `named`, that is left to a heading."""
    if value == 0 and metric.unit == "nanoseconds":
        return "0 s"
    steps = _STEPS[metric.unit]
    rounded = float(f"{value:.3g}")
    step = next((step for step in steps if abs(rounded) >= step.size), steps[-1])
    digits = _three_digits(value / step.size, may_be_whole=step.size == 1)
    noun = plain(metric.name, _LONGEST_NOUN) if metric.unit == "count" and named else ""
    if digits == "1" and not step.symbol:
        noun = noun.removesuffix("s")
    return " ".join(word for word in (digits, step.symbol, noun) if word)


def _three_digits(value: float, may_be_whole: bool) -> str:
    if value == 0:  # it may be -0.0
        return "0"
    is_whole = may_be_whole and abs(value - round(value)) < _ROUNDS_TO_ZERO
    if is_whole or abs(value) >= _ROUNDS_TO_A_HUNDRED:
        return f"{value:,.0f}"
    if abs(value) >= _ROUNDS_TO_TEN:
        return f"{value:.1f}".removesuffix(".0")
    return f"{value:.2f}"


def duration(nanoseconds: float) -> str:
    return amount(nanoseconds, TIME)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def age(then: float) -> str:
    """`then` is in seconds since 1970. What is over 30 days old, or in the future, gets a date."""
    seconds = time.time() - then
    if seconds < -_SECONDS_OF_CLOCK_SKEW or seconds >= _OLDEST_AGE:
        within_calendar = min(max(then, _DAY), _LATEST_DATE)
        return time.strftime("on %Y-%m-%d", time.localtime(within_calendar))
    for step in _AGE_STEPS:
        if seconds >= step.size:
            return f"{seconds // step.size:.0f} {step.symbol} ago"
    return "just now"


def bar(share: float, width: int) -> str:
    steps_in_a_cell = len(_EIGHTHS_OF_A_BLOCK)
    full_cells, eighths = divmod(round(min(abs(share), 1) * width * steps_in_a_cell), steps_in_a_cell)
    return ("█" * full_cells + _EIGHTHS_OF_A_BLOCK[eighths]).rstrip().ljust(width)
