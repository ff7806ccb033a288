"""speedscope's JSON, sampled and evented: from py-spy, rbspy, pyinstrument, dotnet-trace and others."""

import re
from collections import Counter
from operator import itemgetter
from typing import Literal

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.json_numbers import parse_index_lists
from profls.formats.common.stream import ProfileStream
from profls.formats.speedscope import SPEEDSCOPE
from profls.model import BYTES, NONE, SAMPLES, TIME, Floats, Ints, Profile
from profls.model.arrays import check_indices, lookup, offsets_of

_UNITS = {
    "nanoseconds": (TIME, 1.0),
    "microseconds": (TIME, 1e3),
    "milliseconds": (TIME, 1e6),
    "seconds": (TIME, 1e9),
    "bytes": (BYTES, 1.0),
    "none": (SAMPLES, 1.0),
}
# These write a row for each sample that they take. Others may merge rows, which then count nothing.
_SAMPLERS = ("py-spy", "rbspy")
# Not code: they stand for a thread or a process, or for the self time of their parent.
_PSEUDO_FRAMES = {
    "py-spy": r'thread \(\w+\)(: .*)?|process \d+:".*',
    "Microsoft.Diagnostics.Tracing.TraceEvent": (
        r"CPU_TIME|Process(32|64)? .*|\(Non-Activities\)|Threads|Thread \(\d+\).*"
    ),
}


class _Frame(msgspec.Struct, gc=False):
    name: str
    file: str | None = None
    line: int | None = None
    col: int | None = None


class _Shared(msgspec.Struct, gc=False):
    frames: list[_Frame]


class _Event(msgspec.Struct, gc=False):
    type: Literal["O", "C"]
    frame: int
    at: float


class _Track(msgspec.Struct, gc=False, tag_field="type"):
    """One of `profiles`: usually a thread."""

    unit: str
    name: str | None = None


class _Sampled(_Track, tag="sampled", kw_only=True):
    samples: msgspec.Raw
    weights: list[float]


class _Evented(_Track, tag="evented", kw_only=True):
    events: list[_Event]


class _File(msgspec.Struct, gc=False):
    shared: _Shared
    profiles: list[_Sampled | _Evented]
    exporter: str | None = None
    name: str | None = None


def read(source: ProfileStream) -> Profile:
    file = msgspec.json.decode(source.read(), type=_File, strict=False)
    exporter = (file.exporter or "").partition("@")[0]
    if exporter == "speedscope" and (file.name or "").endswith(".heapprofile"):
        for frame in file.shared.frames:  # this one import leaves V8's positions 0-based
            frame.line, frame.col = (None if n is None else n + 1 for n in (frame.line, frame.col))
    builder = StackBuilder(SPEEDSCOPE.name)
    frames = _add_frames(builder, file.shared.frames, exporter)
    threads = _py_spy_threads(file) if exporter == "py-spy" else {}
    counted = exporter in _SAMPLERS and all(isinstance(track, _Sampled) for track in file.profiles)
    metrics, periods = set(), []
    for number, track in enumerate(file.profiles, 1):
        if track.unit not in _UNITS:
            raise ProflsError(f"its unit {track.unit!r} is none of speedscope's: {', '.join(_UNITS)}")
        metric, factor = _UNITS[track.unit]
        metrics.add(metric)
        name = track.name or f"profile {number}"
        thread = builder.thread(*threads.get(name, (name, "")))
        if isinstance(track, _Evented):
            stacks, at = _add_events(builder, track.events, frames)
            time = at[:-1] * factor if metric == TIME else None
            builder.samples(stacks[:-1], {metric: np.diff(at) * factor}, thread=thread, time=time)
            continue
        weights = np.array(track.weights) * factor
        if (weights < 0).any():
            raise ProflsError("it has a negative weight, which speedscope's format does not allow")
        counts = {SAMPLES: 1} if counted and metric == TIME else {}
        builder.samples(_add_stacks(builder, track.samples, frames), {metric: weights, **counts}, thread=thread)
        if counts and len(weights):
            periods.append(weights)
    if periods:
        ordered = np.sort(np.concatenate(periods))
        builder.interval = float(ordered[len(ordered) // 2])
    default = next((metric for metric in (TIME, BYTES, SAMPLES) if metric in metrics), TIME)
    return builder.finish(default, [TIME, SAMPLES] if counted else [])


def _add_frames(builder: StackBuilder, frames: list[_Frame], exporter: str) -> Ints:
    """The builder's frame for each of the file's, or NONE for one to leave out."""
    executing = _lines_are_executing(frames, exporter)
    pseudo = re.compile(_PSEUDO_FRAMES.get(exporter, r"\[self\]"), re.DOTALL)

    def home(name: str, file: str | None, line: int | None, column: int | None) -> int:
        """Of executing lines, `line` says only whether there is one."""
        if not file and pseudo.fullmatch(name):
            return NONE
        if (type := _frame_type(file, line, exporter)) == "native":
            return builder.home(builder.function(name, binary=file), type=type)
        start = (0, 0) if executing else (line or 0, column or 0)
        return builder.home(builder.function(name, file, *start), type=type)

    keys = [(f.name, f.file, bool(f.line), 0) if executing else (f.name, f.file, f.line, f.col) for f in frames]
    known = {key: home(*key) for key in dict.fromkeys(keys)}
    homes = np.fromiter(map(known.__getitem__, keys), np.int64, len(keys))
    lines = np.array([frame.line or 0 for frame in frames], np.int64) * executing
    added = np.full(len(frames), NONE, np.int32)
    added[homes != NONE] = builder.frames_at(homes[homes != NONE], lines[homes != NONE])
    return added


def _lines_are_executing(frames: list[_Frame], exporter: str) -> bool:
    """The format leaves open whether `line` is the executing line or the start of the function."""
    if exporter in (*_SAMPLERS, "memray", "pyinstrument"):
        return exporter != "pyinstrument"
    # Executing lines give many functions several frames. So do namesakes in one file, but few functions
    # have any, apart from the anonymous ones and constructors.
    shared_name = re.compile(r"$|[<({]|__\w+__$|(constructor|initialize|new|anonymous)$|block ")
    places = {(frame.name, frame.file, frame.line) for frame in frames if frame.file and frame.line}
    counts = [n for (name, _), n in Counter(map(itemgetter(0, 1), places)).items() if not shared_name.match(name)]
    return sum(count > 1 for count in counts) * 5 > len(counts)


def _frame_type(file: str | None, line: int | None, exporter: str) -> str | None:
    if exporter in ("py-spy", "pyinstrument") and file:
        if file.endswith((".py", ">")):
            return "cpython"
        if exporter == "py-spy" and not line:  # `--native` puts the library where the file belongs
            return "native"
    return "ruby" if exporter == "rbspy" else None


def _py_spy_threads(file: _File) -> dict[str, tuple[str, str]]:
    """The name and id of each track's thread. A track has the name that was known at its first sample."""
    roots = (re.fullmatch(r"thread \((\w+)\): (.+)", f.name) for f in file.shared.frames if not f.file)
    later_names = {root[1]: root[2] for root in roots if root}
    titles = (re.fullmatch(r'(?:Process \d+ )?Thread (\w+) "(.*)"', t.name or "") for t in file.profiles)
    return {t[0]: (t[2] or later_names.get(t[1], f"Thread {t[1]}"), t[1]) for t in titles if t}


def _add_stacks(builder: StackBuilder, samples: msgspec.Raw, frames: Ints) -> Ints:
    indices, lengths = parse_index_lists(samples)
    check_indices(indices, len(frames), "frame")
    if (frames == np.arange(len(frames))).all():  # as it is unless the table has duplicates or pseudo-frames
        return builder.stacks(indices, lengths)
    entries = frames[indices]
    if len(dropped := np.flatnonzero(entries == NONE)):
        lengths = lengths - np.diff(np.searchsorted(dropped, offsets_of(lengths)))
        entries = np.delete(entries, dropped)
    return builder.stacks(entries, lengths)


def _add_events(builder: StackBuilder, events: list[_Event], frames: Ints) -> tuple[Ints, Floats]:
    """The stack after each event (NONE where it lasts no time), and the events' times."""
    is_open = np.array([event.type == "O" for event in events], np.bool_)
    frame = np.array([event.frame for event in events], np.int64)
    at = np.array([event.at for event in events], np.float64)
    check_indices(frame, len(frames), "frame")
    if (np.diff(at) < 0).any():
        raise ProflsError("its events are not in order of time")
    depth = np.cumsum(np.where(is_open, 1, -1))
    if (depth < 0).any():
        raise ProflsError("its events close a frame when none is open")
    # After any event, the top of the stack is the last frame that was opened at that depth.
    keys = depth * len(events) + np.arange(len(events))
    opened = np.argsort(keys[is_open])
    top = lookup(opened, np.searchsorted(keys[is_open][opened], keys, "right") - 1)
    top_before = np.append(NONE, top)[:-1]
    if (frame[is_open][top_before[~is_open]] != frame[~is_open]).any():
        raise ProflsError("its events are not properly nested: one closes a frame that is not the innermost")
    if len(events) and depth[-1]:
        builder.warn("some frames are never closed; they are taken to end with the last event")
    stacks = lookup(builder.tree(frames[frame[is_open]], top_before[is_open]), top)
    return np.where(np.diff(at, append=at[-1:]) > 0, stacks, NONE), at
