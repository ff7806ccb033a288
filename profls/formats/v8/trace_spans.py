"""The duration events of a Chrome trace, nested into stacks."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter

import msgspec

from profls.formats.common.builder import StackBuilder
from profls.formats.common.timing import MICROSECOND, date_of
from profls.formats.v8.trace_events import Event, Id, ThreadOf, Trace, parse
from profls.model import NONE, TIME, Span

_FrameOf = Callable[[Event], int]
_Interval = tuple[int, int, int]
"""Start and end in nanoseconds, and the frame."""


class _Position(msgspec.Struct, frozen=True, gc=False):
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
    slack = math.ceil(math.ulp(origin) * 1000)
    frame_of, last = _frame_finder(builder), 0
    for events in by_thread.values():
        intervals = _intervals(events, origin, frame_of)
        pieces = [piece for piece in _pieces(intervals, slack, builder) if piece[2] > 0]
        if pieces:
            stacks, starts, lengths = zip(*pieces, strict=True)
            builder.samples(stacks, {TIME: lengths}, thread=thread_of(events[0].pid, events[0].tid), time=starts)
            last = max(last, starts[-1] + lengths[-1])
    builder.time_zero = date_of(origin, MICROSECOND)
    if origin > 1e15:  # a date; anything less may count from boot or from the start of the run
        builder.span = Span(origin / 1e6, origin / 1e6 + last / 1e9)
    return True


def _intervals(events: list[Event], origin: float, frame_of: _FrameOf) -> list[_Interval]:
    """One thread's spans, each before those inside it."""
    starts = [round(((event.ts or 0) - origin) * 1000) for event in events]
    ends: dict[int, int] = {}
    opened: list[int] = []
    for index in sorted(range(len(events)), key=starts.__getitem__):
        event = events[index]
        if event.ph == "X":
            length = event.tdur if event.dur is None else event.dur
            ends[index] = starts[index] + round(max(length or 0, 0) * 1000)
        elif event.ph == "B":
            opened.append(index)
        elif opened:
            ends[opened.pop()] = starts[index]
    ends |= dict.fromkeys(opened, max([*starts, *ends.values()]))
    intervals = [(starts[index], ends[index], frame_of(events[index])) for index in sorted(ends)]
    intervals.sort(key=itemgetter(1), reverse=True)
    intervals.sort(key=itemgetter(0))
    return intervals


def _pieces(intervals: list[_Interval], slack: int, builder: StackBuilder) -> Iterator[tuple[int, int, int]]:
    """The stack, start and length of each stretch in which the innermost span stays the same."""
    opened: list[tuple[int, int]] = []  # end and stack
    now = 0
    for start, end, frame in intervals:
        while opened and opened[-1][0] <= (start + slack if end > opened[-1][0] else start):
            until, stack = opened.pop()
            yield stack, now, until - now
            now = max(now, until)
        until, stack = opened[-1] if opened else (end, NONE)
        if opened:
            yield stack, now, start - now
        if end > until + slack:
            builder.warn("some spans outlast the span they start in, and are counted only to its end")
        now = max(now, start)
        opened.append((min(end, until), builder.child(stack, frame)))
    for until, stack in reversed(opened):
        yield stack, now, until - now
        now = max(now, until)


def _frame_finder(builder: StackBuilder) -> _FrameOf:
    @cache
    def frame(recorded: Id, position: _Position) -> int:
        name = "" if recorded is None else str(recorded)
        # A URL without a line is more often a request's than a script's.
        if position.line is not None and (file := position.filename or position.url):
            return builder.frame(builder.function(name, file), position.line)
        # VizTracer's `name (file.py:12)` and PyTorch's `file.py(12): name` tell where the function starts.
        place = re.fullmatch(r"\S+ \((.+):(\d+)\)", name) or re.match(r"(.+\.py)\((\d+)\): ", name)
        file, line = (place[1], int(place[2])) if place else (None, 0)
        return builder.frame(builder.function(name, file, line))

    def frame_of(event: Event) -> int:
        try:
            return frame(event.name, parse(event.args, _Position))
        except msgspec.ValidationError:  # these keys mean something else to this producer
            return frame(event.name, _Position())

    return frame_of
