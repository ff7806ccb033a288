"""The duration events of a Chrome trace, nested into stacks."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from operator import attrgetter

import msgspec

from profls.formats.common.builder import StackBuilder
from profls.formats.common.timing import MICROSECOND, SECOND, clock_of, date_of
from profls.formats.v8.trace_events import Event, Id, ThreadOf, Trace, parse
from profls.model import NONE, TIME, Span

_FrameOf = Callable[[Event], int]


# There are several of the next three records for each event, and a Struct is far quicker to make than a NamedTuple.
class _Interval(msgspec.Struct, gc=False):
    """A span. Times are in nanoseconds from the first event of the trace."""

    start: int
    end: int
    frame: int


class _OpenSpan(msgspec.Struct, gc=False):
    end: int
    stack: int


class _Stretch(msgspec.Struct, gc=False):
    """A time in which the innermost span stays the same."""

    stack: int
    start: int
    length: int


class _SpanPosition(msgspec.Struct, frozen=True, gc=False):
    """The executing line, as py-spy (`filename`) and source-mapped Hermes traces (`url`) give it."""

    filename: str | None = None
    url: str | None = None
    line: int | None = None


def add_spans(trace: Trace, builder: StackBuilder, thread_of: ThreadOf) -> bool:
    """Returns whether there were any."""
    by_thread: dict[tuple[str, str], list[Event]] = defaultdict(list)
    untimed = 0
    for event in trace.trace_events:
        if event.ph in ("B", "E", "X"):
            if event.ts is None:
                untimed += 1
            else:
                by_thread[str(event.pid), str(event.tid)].append(event)
    builder.skipped(untimed, "event")
    if not by_thread:
        return False

    origin = min(event.ts or 0 for events in by_thread.values() for event in events)
    # Far from 0 a timestamp is coarse, and a span can seem to start just before the previous one ends.
    slack = math.ceil(math.ulp(origin) * MICROSECOND)
    frame_of = _frame_finder(builder)
    last_end = 0
    for events in by_thread.values():
        intervals = _intervals(events, origin, frame_of)
        stretches = [stretch for stretch in _stretches(intervals, slack, builder) if stretch.length > 0]
        if not stretches:
            continue
        builder.samples(
            [stretch.stack for stretch in stretches],
            {TIME: [stretch.length for stretch in stretches]},
            thread=thread_of(events[0].pid, events[0].tid),
            time=[stretch.start for stretch in stretches],
        )
        last_end = max(last_end, stretches[-1].start + stretches[-1].length)
    builder.time_zero = date_of(origin, MICROSECOND)
    if clock_of(origin * MICROSECOND) == "epoch":  # an earlier time may count from boot or from the start of the run
        start = origin / (SECOND / MICROSECOND)
        builder.span = Span(start, start + last_end / SECOND)
    return True


def _intervals(events: list[Event], origin: float, frame_of: _FrameOf) -> list[_Interval]:
    """One thread's spans, each before those inside it."""
    starts = [round(((event.ts or 0) - origin) * MICROSECOND) for event in events]
    ends: dict[int, int] = {}  # by the index of the event that starts the span
    opened: list[int] = []
    for index in sorted(range(len(events)), key=starts.__getitem__):
        event = events[index]
        if event.ph == "X":
            length = event.tdur if event.dur is None else event.dur
            ends[index] = starts[index] + round(max(length or 0, 0) * MICROSECOND)
        elif event.ph == "B":
            opened.append(index)
        elif opened:
            ends[opened.pop()] = starts[index]
    # A span that never ends lasts as long as its thread.
    ends |= dict.fromkeys(opened, max([*starts, *ends.values()]))
    intervals = [_Interval(starts[index], ends[index], frame_of(events[index])) for index in sorted(ends)]
    # Sorting is stable, so this orders by start and then longest first, without a key tuple for each span.
    intervals.sort(key=attrgetter("end"), reverse=True)
    intervals.sort(key=attrgetter("start"))
    return intervals


def _stretches(intervals: list[_Interval], slack: int, builder: StackBuilder) -> Iterator[_Stretch]:
    """In order of time. Some have a length of 0 or less, and count for nothing."""
    opened: list[_OpenSpan] = []
    now = 0
    for span in intervals:
        while opened:
            innermost = opened[-1]
            # A span that outlasts the open one, and starts within `slack` of its end, comes after it.
            start = span.start + slack if span.end > innermost.end else span.start
            if start < innermost.end:
                break
            opened.pop()
            yield _Stretch(innermost.stack, now, innermost.end - now)
            now = max(now, innermost.end)
        if opened:
            parent = opened[-1]
            yield _Stretch(parent.stack, now, span.start - now)
            if span.end > parent.end + slack:
                builder.warn("some spans outlast the span they start in, and are counted only to its end")
            opened.append(_OpenSpan(min(span.end, parent.end), builder.child(parent.stack, span.frame)))
        else:
            opened.append(_OpenSpan(span.end, builder.child(NONE, span.frame)))
        now = max(now, span.start)
    for innermost in reversed(opened):
        yield _Stretch(innermost.stack, now, innermost.end - now)
        now = max(now, innermost.end)


def _frame_finder(builder: StackBuilder) -> _FrameOf:
    @cache
    def frame(recorded: Id, position: _SpanPosition) -> int:
        name = "" if recorded is None else str(recorded)
        # A URL without a line is more often a request's than a script's.
        if position.line is not None and (file := position.filename or position.url):
            return builder.frame(builder.function(name, file), position.line)
        # VizTracer's `name (file.py:12)` and PyTorch's `file.py(12): name` tell where the function starts.
        place = re.fullmatch(r"\S+ \((.+):(\d+)\)", name) or re.match(r"(.+\.py)\((\d+)\): ", name)
        file = place[1] if place else None
        line = int(place[2]) if place else 0
        return builder.frame(builder.function(name, file, line))

    def frame_of(event: Event) -> int:
        try:
            return frame(event.name, parse(event.args, _SpanPosition))
        except msgspec.ValidationError:  # these keys mean something else to this producer
            return frame(event.name, _SpanPosition())

    return frame_of
