"""Decoding a Chrome trace, whole or not. Times are in microseconds."""

import re
from collections.abc import Callable
from typing import TypeAlias, TypeVar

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
    name: Id = None
    pid: Id = None
    tid: Id = None
    id: Id | float = None
    ts: float | None = None
    dur: float | None = None
    tdur: float | None = None
    args: msgspec.Raw = msgspec.Raw(b"{}")
    """Anything at all, so it is decoded only where it matters."""


class Trace(msgspec.Struct, rename="camel"):
    trace_events: list[Event]
    samples: msgspec.Raw = msgspec.Raw(b"[]")
    stack_frames: msgspec.Raw = msgspec.Raw(b"{}")


class _Name(msgspec.Struct):
    name: Id = None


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
        end, closers = _last_whole_event(data, depth=1 if is_bare else 2)
    trace = decode_whole(data[:end] + closers)
    # The format lets a bare array go unclosed; that alone does not mean that events are missing.
    phases = [event.ph for event in trace.trace_events]
    if not is_bare or data[end:].strip(b", \t\r\n]") or phases.count("B") > phases.count("E"):
        builder.cut_short()
    return trace


def _last_whole_event(data: bytes, depth: int) -> tuple[int, bytes]:
    """The end of the last value at most `depth` brackets deep, and what would close the JSON there."""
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
        opener = brackets[:last][opens[:last] & (depths[:last] == level)][-1]
        closers += b"]" if opener == ord("[") else b"}"
    return int(places[last]) + 1, closers


def threads(events: list[Event], builder: StackBuilder) -> ThreadOf:
    names: dict[tuple[str, ...], Id] = {}
    for event in events:
        if event.ph == "M" and event.name in ("thread_name", "process_name"):
            key = (str(event.pid), str(event.tid)) if event.name == "thread_name" else (str(event.pid),)
            names[key] = parse(event.args, _Name).name

    def thread_of(pid: Id, tid: Id) -> int:
        id = "" if tid is None else str(tid)
        return builder.thread(str(names.get((str(pid), id)) or names.get((str(pid),)) or id or "main"), id)

    return thread_of
