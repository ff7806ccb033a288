"""Decoding a Chrome trace, whole or not. Times are in microseconds."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.json_tree import find_outside_strings

Id: TypeAlias = int | str | None
ThreadOf: TypeAlias = Callable[[Id, Id], int]
"""The builder's thread for a pid and a tid."""

_Shape = TypeVar("_Shape")


class Event(msgspec.Struct, gc=False):
    ph: str = ""
    """The phase: `B` begins a span, `E` ends one, `X` is a whole one, `P` is a profile and `M` is metadata."""
    name: Id = None
    pid: Id = None
    tid: Id = None
    id: Id | float = None
    ts: float | None = None
    dur: float | None = None
    tdur: float | None = None
    """The duration by the thread's CPU clock."""
    args: msgspec.Raw = msgspec.Raw(b"{}")
    """Anything at all, so it is decoded only where it matters."""


class Trace(msgspec.Struct, rename="camel"):
    trace_events: list[Event]
    samples: msgspec.Raw = msgspec.Raw(b"[]")
    stack_frames: msgspec.Raw = msgspec.Raw(b"{}")


class _NamingArguments(msgspec.Struct):
    name: Id = None


class _WholePart(NamedTuple):
    """The part of a cut file that can be decoded."""

    end: int
    closers: bytes
    """The brackets that close the JSON there."""


def parse(data: bytes | msgspec.Raw, shape: type[_Shape]) -> _Shape:
    return msgspec.json.decode(data, type=shape, strict=False)  # numbers may be written as strings


def decode(data: bytes, builder: StackBuilder) -> Trace:
    is_bare = re.match(rb"\s*\[", data) is not None

    def decode_whole(text: bytes) -> Trace:
        return Trace(parse(text, list[Event])) if is_bare else parse(text, Trace)

    try:
        return decode_whole(data)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        whole = _last_whole_event(data, depth=1 if is_bare else 2)
    trace = decode_whole(data[: whole.end] + whole.closers)
    # The format lets a bare array go unclosed; that alone does not mean that events are missing.
    has_partial_event = bool(data[whole.end :].strip(b", \t\r\n]"))
    phases = [event.ph for event in trace.trace_events]
    if not is_bare or has_partial_event or phases.count("B") > phases.count("E"):
        builder.cut_short()
    return trace


def _last_whole_event(data: bytes, depth: int) -> _WholePart:
    """Up to the end of the last value that is at most `depth` brackets deep."""
    # A trace can have millions of brackets, so the depth after each is a running sum in NumPy.
    places = find_outside_strings(data, b"[]{}")
    brackets = np.frombuffer(data, np.uint8)[places]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depths = np.cumsum(np.where(opens, 1, -1))
    ends = np.flatnonzero(~opens & (depths <= depth) & (depths > 0))
    if not len(ends):
        raise ProflsError("the file is cut short or damaged: it has no whole event")
    last = ends[-1]
    closers = b""
    for level in range(depths[last], 0, -1):
        opens_level = opens[:last] & (depths[:last] == level)
        opener = brackets[:last][opens_level][-1]
        closers += b"]" if opener == ord("[") else b"}"
    return _WholePart(end=int(places[last]) + 1, closers=closers)


def threads(events: list[Event], builder: StackBuilder) -> ThreadOf:
    """A thread without a name takes that of its process, or else its id."""
    thread_names: dict[tuple[str, str], Id] = {}  # by pid and tid
    process_names: dict[str, Id] = {}
    for event in events:
        if event.ph != "M":
            continue
        if event.name == "thread_name":
            thread_names[str(event.pid), str(event.tid)] = parse(event.args, _NamingArguments).name
        elif event.name == "process_name":
            process_names[str(event.pid)] = parse(event.args, _NamingArguments).name

    def thread_of(pid: Id, tid: Id) -> int:
        id = "" if tid is None else str(tid)
        name = thread_names.get((str(pid), id)) or process_names.get(str(pid)) or id or "main"
        return builder.thread(str(name), id)

    return thread_of
