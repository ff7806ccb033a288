"""What sample types, periods and labels mean, in pprof and in OTLP, which grew out of it."""

import re
from collections.abc import Collection, Iterable
from typing import TypeAlias

from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import named_metric
from profls.model import NONE, Metric, Span
from profls.model.profile import BYTES, SAMPLES, TIME, Unit

Label: TypeAlias = tuple[str, str]

_UNITS: dict[str, tuple[Unit, float]] = {
    spelling: (metric.unit, scale)
    for metric, scale, spellings in (
        (TIME, 1, "ns nanosecond nanoseconds"),
        (TIME, 1e3, "us µs μs microsecond microseconds"),
        (TIME, 1e6, "ms millisecond milliseconds"),
        (TIME, 1e9, "s sec second seconds"),
        (TIME, 60e9, "min minute minutes"),
        (TIME, 3600e9, "h hr hour hours"),
        (BYTES, 1, "b by byte bytes"),
        (BYTES, 1 << 10, "kb kiby kilobyte kilobytes"),
        (BYTES, 1 << 20, "mb miby megabyte megabytes"),
        (BYTES, 1 << 30, "gb giby gigabyte gigabytes"),
    )
    for spelling in spellings.split()
}
_THREAD_NAME_KEYS = ("thread.name", "thread_name", "thread name", "thread")
_THREAD_ID_KEYS = ("thread.id", "thread_id", "thread id", "tid")
_REVISION = (
    r"(?i)(?:(?:vcs[\w.]*)?revision|commit|(?:service_)?git[._ -]?(?:commit(?:[._]sha)?|sha|ref|revision))"
    r"\s*[=: ]\s*([0-9a-f]{7,64})"
)


def metric_of(type: str, unit: str, taken: Collection[Metric]) -> tuple[Metric, float]:
    """A sample type as a metric with a name of its own, and what to multiply its values by."""
    normal, scale = unit_of(unit)
    base = name = type or next(metric.name for metric in (TIME, BYTES, SAMPLES) if metric.unit == normal)
    names, number = {metric.name for metric in taken}, len(taken)
    while name in names:
        name = f"{base}-{(number := number + 1)}"
    return named_metric(name, normal), scale


def unit_of(unit: str) -> tuple[Unit, float]:
    return _UNITS.get(unit.lower(), ("count", 1))


def interval_of(period: int, unit: str) -> float | None:
    """Servers fill the period with 0, 1 or a second, whatever it was."""
    normal, scale = unit_of(unit)
    return period * scale if normal == TIME.unit and period > 1 and period * scale < 1e9 else None


def span_of(start: int, end: int) -> Span | None:
    """From Unix nanoseconds. A date before 2001 is none, or was written in another unit."""
    return Span(start / 1e9, end / 1e9) if start > 1e18 else None


def sampled_of(metrics: Collection[Metric]) -> list[Metric]:
    """`samples` and the clock that it counts the ticks of. Beside two clocks, it could be counting either."""
    clocks = [m for m in metrics if m.name in ("cpu", "wall", "time") and m.unit == TIME.unit]
    return [SAMPLES, *clocks * (len(clocks) == 1)] if SAMPLES in metrics else []


def thread_of(builder: StackBuilder, labels: Iterable[Label]) -> int:
    values = dict(labels)
    name = next((values[key] for key in _THREAD_NAME_KEYS if key in values), "")
    id = next((values[key] for key in _THREAD_ID_KEYS if key in values), "")
    return builder.thread(name or id, id) if name or id else NONE


def revision_of(labels: Iterable[Label], comments: Iterable[str] = ()) -> str | None:
    """The commit, if they name exactly one."""
    pattern = re.compile(_REVISION)
    texts = (*map("=".join, labels), *map(str.strip, comments))
    found = {match[1].lower() for text in texts if len(text) < 200 and (match := pattern.fullmatch(text))}
    return found.pop() if len(found) == 1 else None
