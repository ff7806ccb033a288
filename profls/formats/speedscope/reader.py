"""speedscope's JSON, sampled and evented: from py-spy, rbspy, pyinstrument, dotnet-trace and others."""

import re
from collections import Counter
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.json_numbers import parse_index_lists
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND, MILLISECOND, SECOND
from profls.formats.speedscope import SPEEDSCOPE
from profls.model import BYTES, NONE, SAMPLES, TIME, Bools, Floats, Ints, Metric, Profile, Thread
from profls.model.arrays import check_indices, lookup, offsets_of, pack_pairs

_CAVEAT_OF_MEMRAY = (
    "In memray's export, bytes is what was held at the peak, or with --leaks at the end, and samples counts those "
    "allocations. Open the capture itself to see all that was allocated."
)


class _TrackUnit(NamedTuple):
    metric: Metric
    factor: float
    """From the file's unit to the metric's."""


_UNITS = {
    "nanoseconds": _TrackUnit(TIME, 1),
    "microseconds": _TrackUnit(TIME, MICROSECOND),
    "milliseconds": _TrackUnit(TIME, MILLISECOND),
    "seconds": _TrackUnit(TIME, SECOND),
    "bytes": _TrackUnit(BYTES, 1),
    "none": _TrackUnit(SAMPLES, 1),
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
# The names that several functions in one file may well have: anonymous ones and constructors.
_COMMON_NAME = r"$|[<({]|__\w+__$|(constructor|initialize|new|anonymous)$|block "
_FUNCTIONS_PER_REPEAT = 5
"""Lines are taken to be executing ones if more than one function in this many has several."""


class _SharedFrame(msgspec.Struct, gc=False):
    name: str
    file: str | None = None
    line: int | None = None
    col: int | None = None


class _Shared(msgspec.Struct, gc=False):
    frames: list[_SharedFrame]


class _FrameEvent(msgspec.Struct, gc=False):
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
    events: list[_FrameEvent]


class _SpeedscopeFile(msgspec.Struct, gc=False):
    shared: _Shared
    profiles: list[_Sampled | _Evented]
    exporter: str | None = None
    name: str | None = None


class _EventStacks(NamedTuple):
    stacks: Ints
    """The stack after each event, or NONE where it lasts no time."""
    times: Floats


def read(source: ProfileStream) -> Profile:
    file = msgspec.json.decode(source.read(), type=_SpeedscopeFile, strict=False)
    exporter = (file.exporter or "").partition("@")[0]
    if exporter == "speedscope" and (file.name or "").endswith(".heapprofile"):
        for frame in file.shared.frames:  # this one import leaves V8's positions 0-based
            if frame.line is not None:
                frame.line += 1
            if frame.col is not None:
                frame.col += 1
    builder = StackBuilder(SPEEDSCOPE.name)
    frames = _add_frames(builder, file.shared.frames, exporter)
    if exporter == "memray":
        builder.caveat = _CAVEAT_OF_MEMRAY
    threads = _py_spy_threads(file) if exporter == "py-spy" else {}
    counted = exporter in _SAMPLERS and all(isinstance(track, _Sampled) for track in file.profiles)
    metrics = set()
    periods = []  # the weights of the tracks whose rows are single samples
    for number, track in enumerate(file.profiles, 1):
        if track.unit not in _UNITS:
            raise ProflsError(f"its unit {track.unit!r} is none of speedscope's: {', '.join(_UNITS)}")
        unit = _UNITS[track.unit]
        metrics.add(unit.metric)
        title = track.name or f"profile {number}"
        named = threads.get(title, Thread(title, ""))
        thread = builder.thread(named.name, named.id)
        if isinstance(track, _Evented):
            _add_evented(builder, track, frames, unit, thread)
            continue
        weights = np.array(track.weights) * unit.factor
        if (weights < 0).any():
            raise ProflsError("it has a negative weight, which speedscope's format does not allow")
        counts = {SAMPLES: 1} if counted and unit.metric == TIME else {}
        builder.samples(_add_stacks(builder, track.samples, frames), {unit.metric: weights, **counts}, thread=thread)
        if counts and len(weights):
            periods.append(weights)
    if periods:  # the interval is their median
        ordered = np.sort(np.concatenate(periods))
        builder.interval = float(ordered[len(ordered) // 2])
    default = next((metric for metric in (TIME, BYTES, SAMPLES) if metric in metrics), TIME)
    return builder.finish(default, [TIME, SAMPLES] if counted else [])


def _add_frames(builder: StackBuilder, frames: list[_SharedFrame], exporter: str) -> Ints:
    """The builder's frame for each of the file's, or NONE for one to leave out."""
    executing = _lines_are_executing(frames, exporter)
    pseudo = re.compile(_PSEUDO_FRAMES.get(exporter, r"\[self\]"), re.DOTALL)

    def home(name: str, file: str | None, line: int | None, column: int | None) -> int:
        """Where lines are executing ones, `line` says only whether there is one."""
        if not file and pseudo.fullmatch(name):
            return NONE
        type = _frame_type(file, line, exporter)
        if type == "native":
            function = builder.function(name, binary=file)
        elif executing:
            function = builder.function(name, file)
        else:
            function = builder.function(name, file, line or 0, column or 0)
        return builder.home(function, type=type)

    # Frames that differ only in their executing line share a home, which is made once. Each key is the arguments
    # of `home`, as a plain tuple because there is one for every frame.
    keys: list[tuple[str, str | None, int | None, int | None]]
    if executing:
        keys = [(frame.name, frame.file, bool(frame.line), 0) for frame in frames]
    else:
        keys = [(frame.name, frame.file, frame.line, frame.col) for frame in frames]
    home_of_key = {key: home(*key) for key in dict.fromkeys(keys)}
    homes = np.fromiter(map(home_of_key.__getitem__, keys), np.int64, len(keys))
    lines = np.array([frame.line or 0 for frame in frames], np.int64) if executing else np.zeros(len(frames), np.int64)
    is_code = homes != NONE
    added = np.full(len(frames), NONE, np.int32)
    added[is_code] = builder.frames_at(homes[is_code], lines[is_code])
    return added


def _lines_are_executing(frames: list[_SharedFrame], exporter: str) -> bool:
    """The format leaves open whether `line` is the executing line or the start of the function."""
    if exporter in (*_SAMPLERS, "memray"):
        return True
    if exporter == "pyinstrument":
        return False
    # Executing lines give many functions several frames. So do namesakes in one file, but few functions have any.
    is_common = re.compile(_COMMON_NAME).match
    places = {(frame.name, frame.file, frame.line) for frame in frames if frame.file and frame.line}
    lines_by_function = Counter((name, file) for name, file, _line in places)
    counts = [count for (name, _file), count in lines_by_function.items() if not is_common(name)]
    repeated = [count for count in counts if count > 1]
    return len(repeated) * _FUNCTIONS_PER_REPEAT > len(counts)


def _frame_type(file: str | None, line: int | None, exporter: str) -> str | None:
    if exporter in ("py-spy", "pyinstrument") and file:
        if file.endswith((".py", ">")):
            return "cpython"
        if exporter == "py-spy" and not line:  # `--native` puts the library where the file belongs
            return "native"
    return "ruby" if exporter == "rbspy" else None


def _py_spy_threads(file: _SpeedscopeFile) -> dict[str, Thread]:
    """By a track's title. The title has the name that was known at the first sample; a root frame may have a later."""
    later_names = {}
    for frame in file.shared.frames:
        if not frame.file and (root := re.fullmatch(r"thread \((?P<id>\w+)\): (?P<name>.+)", frame.name)):
            later_names[root["id"]] = root["name"]
    threads = {}
    for track in file.profiles:
        title = track.name or ""
        if found := re.fullmatch(r'(?:Process \d+ )?Thread (?P<id>\w+) "(?P<name>.*)"', title):
            id = found["id"]
            threads[title] = Thread(found["name"] or later_names.get(id, f"Thread {id}"), id)
    return threads


def _add_stacks(builder: StackBuilder, samples: msgspec.Raw, frames: Ints) -> Ints:
    indices, lengths = parse_index_lists(samples)
    check_indices(indices, len(frames), "frame")
    if (frames == np.arange(len(frames))).all():  # as it is unless the table has duplicates or pseudo-frames
        return builder.stacks(indices, lengths)
    entries = frames[indices]
    dropped = np.flatnonzero(entries == NONE)
    if len(dropped):
        # A search for the bounds of the stacks counts each one's dropped entries without a pass over all entries.
        dropped_before = np.searchsorted(dropped, offsets_of(lengths))
        lengths = lengths - np.diff(dropped_before)
        entries = np.delete(entries, dropped)
    return builder.stacks(entries, lengths)


def _add_evented(builder: StackBuilder, track: _Evented, frames: Ints, unit: _TrackUnit, thread: int) -> None:
    """Each stretch between two events is a row."""
    stacks, times = _event_stacks(builder, track.events, frames)
    starts = times[:-1] * unit.factor if unit.metric == TIME else None
    lengths = np.where(stacks[:-1] == NONE, 0, np.diff(times))  # A gap between frames is no sample without a stack.
    builder.samples(stacks[:-1], {unit.metric: lengths * unit.factor}, thread=thread, time=starts)


def _event_stacks(builder: StackBuilder, events: list[_FrameEvent], frames: Ints) -> _EventStacks:
    """Each opening event is a node of a call tree. NumPy finds all parents at once, with no loop over the events."""
    is_open = np.array([event.type == "O" for event in events], np.bool_)
    frame = np.array([event.frame for event in events], np.int64)
    at = np.array([event.at for event in events], np.float64)
    check_indices(frame, len(frames), "frame")
    if (np.diff(at) < 0).any():
        raise ProflsError("its events are not in order of time")
    depth = np.cumsum(np.where(is_open, 1, -1))
    if (depth < 0).any():
        raise ProflsError("its events close a frame when none is open")
    top = _innermost_open(is_open, depth)
    top_before = np.append(NONE, top)[:-1]
    opened_frames = frame[is_open]
    if (opened_frames[top_before[~is_open]] != frame[~is_open]).any():
        raise ProflsError("its events are not properly nested: one closes a frame that is not the innermost")
    if len(events) and depth[-1]:
        builder.warn("some frames are never closed; they are taken to end with the last event")
    stacks = lookup(builder.tree(frames[opened_frames], top_before[is_open]), top)
    lasts = np.diff(at, append=at[-1:]) > 0
    return _EventStacks(stacks=np.where(lasts, stacks, NONE), times=at)


def _innermost_open(is_open: Bools, depth: Ints) -> Ints:
    """After each event, the top of the stack as an index among the opening events, or NONE.

    The top is the last frame that was opened at the depth that the event leaves. With the opening events sorted by
    depth and then by position, that is the last one whose key does not exceed the event's own.
    """
    keys = pack_pairs(depth, np.arange(len(depth)))
    opening_keys = keys[is_open]
    order = np.argsort(opening_keys)
    return lookup(order, np.searchsorted(opening_keys[order], keys, "right") - 1)
