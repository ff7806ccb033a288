"""The events that `jfr print --json` writes. Each frame spells out its class loaders, so files are huge."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import ProfileStream
from profls.formats.common.text_stacks import PackedStacks, pack
from profls.formats.common.timing import SECOND, date_of, traced
from profls.model import BYTES, NONE, SAMPLES, TIME, TRACED, Metric, Profile, Span
from profls.system import limits

EVENTS = {"jdk.ExecutionSample": SAMPLES, "jdk.ThreadSleep": TIME, "jdk.ObjectAllocationSample": BYTES}
STACK_DEPTH = 2048
"""The most that a JVM records."""

_PRINTED_BY_DEFAULT = 5
"""How many frames of a stack `jfr print` writes without `--stack-depth`."""
_START = b'{\n  "recording": {\n    "events": [{\n'
_BETWEEN = b"\n    }, {\n"
_END = b"}]}}"
_FRACTION_DIGITS = 9
_TYPES = {"Native": "native", "C++": "native", "Kernel": "kernel"}


class _JfrRecord(msgspec.Struct, frozen=True, gc=False, rename="camel"):
    pass


class _JavaClass(_JfrRecord, frozen=True):
    name: str | None = None


class _JavaMethod(_JfrRecord, frozen=True):
    type: _JavaClass | None = None
    name: str | None = None


class _JavaFrame(_JfrRecord, frozen=True):
    method: _JavaMethod | None = None
    line_number: int = 0
    type: str | None = None


class _JavaStack(_JfrRecord, frozen=True):
    frames: tuple[_JavaFrame, ...] = ()
    truncated: bool = False


class _JavaThread(_JfrRecord, frozen=True):
    java_name: str | None = None
    java_thread_id: int | None = None
    os_name: str | None = None
    os_thread_id: int | None = None


class _EventValues(_JfrRecord, frozen=True):
    start_time: str
    duration: str = "PT0S"
    weight: int = 0
    sampled_thread: _JavaThread | None = None
    event_thread: _JavaThread | None = None
    stack_trace: _JavaStack | None = None


class _JfrEvent(_JfrRecord, frozen=True):
    type: str
    values: msgspec.Raw


class _JfrRecording(_JfrRecord, frozen=True):
    events: list[_JfrEvent]


class _JfrFile(_JfrRecord, frozen=True):
    recording: _JfrRecording


class _EventRow(NamedTuple):
    time: int
    """In nanoseconds from 1970."""
    stack: int
    thread: int
    weight: float


def read_events(builder: StackBuilder, source: ProfileStream) -> Profile:
    stacks = PackedStacks()
    packed_frame = cache(partial(_packed_frame, builder))
    rows: dict[str, list[_EventRow]] = {kind: [] for kind in EVENTS}
    depths = []
    truncated = 0
    for event in chain.from_iterable(_batches(builder, source)):
        metric = EVENTS.get(event.type)
        if metric is None:
            continue
        values = msgspec.json.decode(event.values, type=_EventValues)
        stack = values.stack_trace or _JavaStack()
        depths.append(len(stack.frames))
        if stack.truncated:
            truncated += 1
        row = _EventRow(
            time=_instant(values.start_time),
            stack=stacks.number(b"".join(map(packed_frame, reversed(stack.frames)))),
            thread=_thread(builder, values.sampled_thread or values.event_thread),
            weight=_weight(metric, values),
        )
        rows[event.type].append(row)
    if not any(depths):
        raise ProflsError("it holds no execution samples; record with `-XX:StartFlightRecording:settings=profile`")
    if max(depths) == _PRINTED_BY_DEFAULT:
        builder.warn(
            f"no stack has more than {_PRINTED_BY_DEFAULT} frames, where `jfr print` cuts them, "
            f"so totals may be too low; print with `--stack-depth {STACK_DEPTH}`"
        )
    if truncated:
        builder.warn(
            f"the JVM cut the outer frames from {truncated:,} of {len(depths):,} stacks; "
            f"record with `-XX:FlightRecorderOptions:stackdepth={STACK_DEPTH}`"
        )
    return _profile(builder, stacks, {kind: found for kind, found in rows.items() if found})


def _weight(metric: Metric, values: _EventValues) -> int:
    duration = _duration(values.duration)  # an invalid one is an error in any event
    if metric == TIME:
        return duration
    return values.weight if metric == BYTES else 1


def _profile(builder: StackBuilder, stacks: PackedStacks, rows: dict[str, list[_EventRow]]) -> Profile:
    ids = stacks.move_to(builder)
    times = [row.time for row in chain.from_iterable(rows.values())]
    start = min(times)
    builder.span = Span(start / float(SECOND), max(times) / float(SECOND))
    builder.time_zero = date_of(start)
    for kind, found in rows.items():
        found.sort(key=lambda row: (row.thread, row.time))
        time, stack, thread, weight = map(np.array, zip(*found, strict=True))
        weights = {EVENTS[kind]: weight}
        if SAMPLES in weights:
            by_thread = np.split(time, np.flatnonzero(np.diff(thread)) + 1)
            weights[TRACED] = np.concatenate([traced(part) for part in by_thread])
        if TIME in weights:
            builder.caveat = "In a JFR recording, `time` covers Thread.sleep and nothing else."
        builder.samples(ids[stack], weights, thread=thread, time=time - start)
    return builder.finish(EVENTS[next(iter(rows))], [SAMPLES])


def _batches(builder: StackBuilder, source: ProfileStream) -> Iterator[list[_JfrEvent]]:
    """A block at a time where the text has the layout of jfr, in which indentation tells events apart."""

    def decode(text: bytes | bytearray) -> list[_JfrEvent]:
        return msgspec.json.decode(text, type=_JfrFile).recording.events

    if not next(source.text_blocks(), b"").startswith(_START):
        yield decode(source.read())
        return
    text = bytearray()
    has_events = False
    for block in source.text_blocks():
        text += block
        # The search starts at the newline that ended the previous block.
        end = text.rfind(_BETWEEN, -len(block) - 1)
        if end > 0:
            # The whole events are closed as one document, and what remains is opened as the next.
            yield decode(text[:end] + _END)
            text[: end + len(_BETWEEN)] = _START
            has_events = True
        limits.LINE.check(len(text))
    if has_events and not text.rstrip().endswith(b"\n}"):
        builder.cut_short()
    else:
        yield decode(text)


def _packed_frame(builder: StackBuilder, frame: _JavaFrame) -> bytes:
    """JFR records no source file. The class (`shop/Util$Ledger`) stands for it."""
    method = frame.method or _JavaMethod()
    name = method.name or "(unknown)"
    owner = (method.type and method.type.name) or ""
    if frame.type in ("C++", "Kernel"):  # async-profiler's, with the library for a class
        function = builder.function(name, binary=owner)
    else:
        # A lambda's hidden class has dots in its package, and may end in a slash and a number.
        package = owner.partition("$")[0].replace("/", ".").rpartition(".")[0]
        function = builder.function(name, owner, module=package)
    return pack(builder.frame(function, frame.line_number, type=_TYPES.get(frame.type or "", "jvm")))


def _thread(builder: StackBuilder, thread: _JavaThread | None) -> int:
    if thread is None:
        return NONE
    id = thread.java_thread_id or f"os {thread.os_thread_id}"
    return builder.thread(thread.java_name or thread.os_name or str(id), id)


def _instant(text: str) -> int:
    """In nanoseconds, which `datetime` does not hold."""
    fraction = re.search(r"\.(\d{1,9})", text)
    seconds = int(datetime.fromisoformat(text).replace(microsecond=0).timestamp())
    return seconds * SECOND + (_nanoseconds(fraction[1]) if fraction else 0)


def _duration(text: str) -> int:
    """In nanoseconds, of an ISO 8601 duration such as `PT1M2.5S`."""
    if not (parts := re.fullmatch(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d{1,9}))?S)?", text)):
        raise ProflsError(f"{text[:40]!r} is not a duration")
    hours, minutes, seconds, fraction = parts.groups("0")
    return ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * SECOND + _nanoseconds(fraction)


def _nanoseconds(fraction: str) -> int:
    """Of the digits after the decimal point of a number of seconds."""
    return int(fraction.ljust(_FRACTION_DIGITS, "0"))
