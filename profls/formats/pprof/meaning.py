"""What sample types, periods and labels mean, in pprof and in OTLP, which grew out of it."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import named_metric
from profls.formats.common.timing import SECOND, date_of
from profls.model import BYTES, NONE, SAMPLES, TIME, Metric, Span, Unit

KeyAndValue: TypeAlias = tuple[str, str]
"""A label, as `Samples.label_sets` holds it and as `dict` takes it."""


class ScaledUnit(NamedTuple):
    unit: Unit
    scale: float
    """What to multiply the file's values by."""


class ScaledMetric(NamedTuple):
    metric: Metric
    scale: float


_SPELLINGS = {
    ScaledUnit("nanoseconds", 1): "ns nanosecond nanoseconds",
    ScaledUnit("nanoseconds", 1e3): "us µs μs microsecond microseconds",
    ScaledUnit("nanoseconds", 1e6): "ms millisecond milliseconds",
    ScaledUnit("nanoseconds", 1e9): "s sec second seconds",
    ScaledUnit("nanoseconds", 60e9): "min minute minutes",
    ScaledUnit("nanoseconds", 3600e9): "h hr hour hours",
    ScaledUnit("bytes", 1): "b by byte bytes",
    ScaledUnit("bytes", 1 << 10): "kb kiby kilobyte kilobytes",
    ScaledUnit("bytes", 1 << 20): "mb miby megabyte megabytes",
    ScaledUnit("bytes", 1 << 30): "gb giby gigabyte gigabytes",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_COUNT = ScaledUnit("count", 1)
_NAMES_BY_UNIT = {metric.unit: metric.name for metric in (TIME, BYTES, SAMPLES)}
"""For sample types that have no name."""
_CLOCKS = ("cpu", "wall", "time")
_THREAD_NAME_KEYS = ("thread.name", "thread_name", "thread name", "thread")
_THREAD_ID_KEYS = ("thread.id", "thread_id", "thread id", "tid")
_REVISION = (
    r"(?i)(?:(?:vcs[\w.]*)?revision|commit|(?:service_)?git[._ -]?(?:commit(?:[._]sha)?|sha|ref|revision))"
    r"\s*[=: ]\s*([0-9a-f]{7,64})"
)
_LONGEST_REVISION_TEXT = 200


def metric_of(type: str, unit: str, taken: Collection[Metric]) -> ScaledMetric:
    """A sample type as a metric. If its name is taken, it gets a number."""
    scaled = _unit_of(unit)
    base_name = type or _NAMES_BY_UNIT[scaled.unit]
    taken_names = {metric.name for metric in taken}
    name = base_name
    number = len(taken)
    while name in taken_names:
        number += 1
        name = f"{base_name}-{number}"
    return ScaledMetric(named_metric(name, scaled.unit), float(scaled.scale))


def interval_of(period: int, unit: str) -> float | None:
    """In nanoseconds. Servers fill the period with 0, 1 or a second, whatever it was, so those are not believed."""
    scaled = _unit_of(unit)
    interval = period * scaled.scale
    if scaled.unit == "nanoseconds" and period > 1 and interval < SECOND:
        return interval
    return None


def span_of(start: int, end: int) -> Span | None:
    """From nanoseconds since 1970."""
    return Span(start / 1e9, end / 1e9) if date_of(start) else None


def sampled_of(metrics: Collection[Metric]) -> list[Metric]:
    """`samples` and the clock that it counts the ticks of. Beside two clocks, it could be counting either."""
    if SAMPLES not in metrics:
        return []
    clocks = [metric for metric in metrics if metric.name in _CLOCKS and metric.unit == "nanoseconds"]
    return [SAMPLES, *clocks] if len(clocks) == 1 else [SAMPLES]


def thread_of(builder: StackBuilder, labels: Iterable[KeyAndValue]) -> int:
    """The id in the builder of the thread that the labels name, or NONE."""
    values = dict(labels)
    name = next((values[key] for key in _THREAD_NAME_KEYS if key in values), "")
    id = next((values[key] for key in _THREAD_ID_KEYS if key in values), "")
    return builder.thread(name or id, id) if name or id else NONE


def revision_of(labels: Iterable[KeyAndValue], comments: Iterable[str] = ()) -> str | None:
    """The commit, if they name exactly one."""
    pattern = re.compile(_REVISION)
    texts = [f"{key}={value}" for key, value in labels]
    texts += [comment.strip() for comment in comments]
    commits = set()
    for text in texts:
        if len(text) < _LONGEST_REVISION_TEXT and (match := pattern.fullmatch(text)):
            commits.add(match[1].lower())
    return commits.pop() if len(commits) == 1 else None


def _unit_of(spelling: str) -> ScaledUnit:
    return _UNITS.get(spelling.lower(), _COUNT)
