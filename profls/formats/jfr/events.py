"""The events that `jfr print --json` writes. Each frame spells out its class loaders, so files are huge."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import ProfileStream
from profls.formats.common.text_stacks import PackedStacks, pack
from profls.formats.common.timing import date_of, traced
from profls.model import BYTES, NONE, SAMPLES, TIME, TRACED, Profile, Span
from profls.system import limits

EVENTS = {"jdk.ExecutionSample": SAMPLES, "jdk.ThreadSleep": TIME, "jdk.ObjectAllocationSample": BYTES}
STACK_DEPTH = 2048
"""The most that a JVM records."""

_PRINTED_BY_DEFAULT = 5
_START, _BETWEEN, _END = b'{\n  "recording": {\n    "events": [{\n', b"\n    }, {\n", b"}]}}"
_TYPES = {"Native": "native", "C++": "native", "Kernel": "kernel"}


class _Record(msgspec.Struct, frozen=True, gc=False, rename="camel"):
    pass


class _Class(_Record, frozen=True):
    name: str | None = None


class _Method(_Record, frozen=True):
    type: _Class | None = None
    name: str | None = None


class _Frame(_Record, frozen=True):
    method: _Method | None = None
    line_number: int = 0
    type: str | None = None


class _Stack(_Record, frozen=True):
    frames: tuple[_Frame, ...] = ()
    truncated: bool = False


class _Thread(_Record, frozen=True):
    java_name: str | None = None
    java_thread_id: int | None = None
    os_name: str | None = None
    os_thread_id: int | None = None


class _Values(_Record, frozen=True):
    start_time: str
    duration: str = "PT0S"
    weight: int = 0
    sampled_thread: _Thread | None = None
    event_thread: _Thread | None = None
    stack_trace: _Stack | None = None


class _Event(_Record, frozen=True):
    type: str
    values: msgspec.Raw


class _Events(_Record, frozen=True):
    events: list[_Event]


class _File(_Record, frozen=True):
    recording: _Events


class _Row(NamedTuple):
    time: int
    stack: int
    thread: int
    weight: float


def read_events(builder: StackBuilder, source: ProfileStream) -> Profile:
    stacks, frame = PackedStacks(), cache(lambda frame: _packed_frame(builder, frame))
    rows: dict[str, list[_Row]] = {kind: [] for kind in EVENTS}
    depths, truncated = [], 0
    for event in chain.from_iterable(_batches(builder, source)):
        if metric := EVENTS.get(event.type):
            values = msgspec.json.decode(event.values, type=_Values)
            stack = values.stack_trace or _Stack()
            depths.append(len(stack.frames))
            truncated += stack.truncated
            rows[event.type].append(
                _Row(
                    _instant(values.start_time),
                    stacks.number(b"".join(map(frame, reversed(stack.frames)))),
                    _thread(builder, values.sampled_thread or values.event_thread),
                    {SAMPLES: 1, TIME: _duration(values.duration), BYTES: values.weight}[metric],
                )
            )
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


def _profile(builder: StackBuilder, stacks: PackedStacks, rows: dict[str, list[_Row]]) -> Profile:
    ids, times = stacks.move_to(builder), [row.time for row in chain.from_iterable(rows.values())]
    start = min(times)
    builder.span = Span(start / 1e9, max(times) / 1e9)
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


def _batches(builder: StackBuilder, source: ProfileStream) -> Iterator[list[_Event]]:
    """A block at a time where the text has the layout of jfr, in which indentation tells events apart."""

    def decode(text: bytes | bytearray) -> list[_Event]:
        return msgspec.json.decode(text, type=_File).recording.events

    if not next(source.text_blocks(), b"").startswith(_START):
        yield decode(source.read())
        return
    text, has_events = bytearray(), False
    for block in source.text_blocks():
        text += block
        if (end := text.rfind(_BETWEEN, -len(block) - 1)) > 0:
            yield decode(text[:end] + _END)
            text[: end + len(_BETWEEN)] = _START
            has_events = True
        limits.LINE.check(len(text))
    if has_events and not text.rstrip().endswith(b"\n}"):
        builder.cut_short()
    else:
        yield decode(text)


def _packed_frame(builder: StackBuilder, frame: _Frame) -> bytes:
    """JFR records no source file. The class (`shop/Util$Ledger`) stands for it."""
    method = frame.method or _Method()
    name, owner = method.name or "(unknown)", (method.type and method.type.name) or ""
    if frame.type in ("C++", "Kernel"):  # async-profiler's, with the library for a class
        function = builder.function(name, binary=owner)
    else:
        # A lambda's hidden class has dots in its package, and may end in a slash and a number.
        package = owner.partition("$")[0].replace("/", ".").rpartition(".")[0]
        function = builder.function(name, owner, module=package)
    return pack(builder.frame(function, frame.line_number, type=_TYPES.get(frame.type or "", "jvm")))


def _thread(builder: StackBuilder, thread: _Thread | None) -> int:
    if thread is None:
        return NONE
    id = thread.java_thread_id or f"os {thread.os_thread_id}"
    return builder.thread(thread.java_name or thread.os_name or str(id), id)


def _instant(text: str) -> int:
    """In nanoseconds, which `datetime` does not hold."""
    fraction = re.search(r"\.(\d{1,9})", text)
    seconds = int(datetime.fromisoformat(text).replace(microsecond=0).timestamp())
    return seconds * 10**9 + (int(fraction[1].ljust(9, "0")) if fraction else 0)


def _duration(text: str) -> int:
    if not (parts := re.fullmatch(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d{1,9}))?S)?", text)):
        raise ProflsError(f"{text[:40]!r} is not a duration")
    hours, minutes, seconds, fraction = parts.groups("0")
    return ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 10**9 + int(fraction.ljust(9, "0"))
