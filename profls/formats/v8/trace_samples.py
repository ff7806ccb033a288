"""The sampled stacks in a Chrome trace: V8's profiles, or the format's own `samples` and `stackFrames`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import msgspec
import numpy as np

from profls.formats.common.json_numbers import indices, numbers
from profls.formats.v8.builder import CpuProfile, Node, V8Builder
from profls.formats.v8.trace_events import Event, Id, ThreadOf, Trace, parse
from profls.model import NONE
from profls.model.arrays import lookup


class _Profile(msgspec.Struct, rename="camel"):
    nodes: list[Node] = []
    samples: list[int] = []
    time_deltas: list[float] = []
    start_time: float = 0
    end_time: float = 0


class _Data(msgspec.Struct, rename="camel"):
    start_time: float | None = None
    cpu_profile: _Profile = msgspec.field(default_factory=_Profile)
    time_deltas: list[float] = []
    lines: list[int] = []


class _Args(msgspec.Struct):
    data: _Data | None = None


@dataclass
class _Recording:
    opener: Event
    """It names the profiled thread; chunks come from the sampler's."""
    profile: _Profile
    lines: list[int] = field(default_factory=list)

    def extend(self, chunk: _Data) -> None:
        samples = chunk.cpu_profile.samples
        self.profile.nodes += chunk.cpu_profile.nodes
        self.profile.samples += samples
        self.profile.time_deltas += chunk.time_deltas
        self.lines += chunk.lines if len(chunk.lines) == len(samples) else [0] * len(samples)


def add_v8_profiles(trace: Trace, builder: V8Builder, thread_of: ThreadOf) -> bool:
    """Returns whether there were any."""
    covered: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for recording in sorted(_recordings(trace, builder), key=lambda found: -len(found.profile.samples)):
        profile, opener = recording.profile, recording.opener
        start, end = profile.start_time, profile.start_time + sum(profile.time_deltas)
        others = covered[str(opener.pid), str(opener.tid)]
        if any(start < other_end and other_start < end for other_start, other_end in others):
            builder.warn("two profilers sampled one thread at once; only the one with more samples is counted")
            continue
        others.append((start, end))
        whole = CpuProfile(
            profile.nodes, indices(profile.samples), numbers(profile.time_deltas), start, profile.end_time
        )
        builder.cpu_profile(whole, thread_of(opener.pid, opener.tid), recording.lines)
    return bool(covered)


def _recordings(trace: Trace, builder: V8Builder) -> list[_Recording]:
    events = [event for event in trace.trace_events if event.name in ("CpuProfile", "Profile", "ProfileChunk")]
    found: list[_Recording] = []
    running: dict[tuple[str, str], _Recording] = {}
    orphans = 0
    for event in sorted(events, key=lambda event: (event.ts or 0, event.name == "ProfileChunk")):
        if event.name != "CpuProfile" and event.ph != "P":  # a span that happens to have this name
            continue
        data, key = parse(event.args, _Args).data or _Data(), (str(event.pid), str(event.id))
        if event.name == "CpuProfile":
            found.append(_Recording(event, data.cpu_profile))
        elif event.name == "Profile":
            running[key] = _Recording(event, _Profile(start_time=data.start_time or event.ts or 0))
            found.append(running[key])
        elif key in running:
            running[key].extend(data)
        else:
            orphans += len(data.cpu_profile.samples)
    builder.skipped(orphans, "sample")
    return [recording for recording in found if recording.profile.samples]


class _StackFrame(msgspec.Struct, rename="camel", gc=False):
    name: str = ""
    parent: Id = None
    func_line: int = 0
    func_column: int = 0


class _Sample(msgspec.Struct, gc=False):
    ts: float
    sf: Id = None
    pid: Id = None
    tid: Id = None
    weight: float = 1


def add_samples(trace: Trace, builder: V8Builder, thread_of: ThreadOf) -> bool:
    """Returns whether there were any."""
    table = parse(trace.stack_frames, dict[str, _StackFrame])
    samples = parse(trace.samples, list[_Sample]) if table else []
    if not samples:
        return False
    rows = {id: row for row, id in enumerate(table)}
    stacks = builder.tree(
        [_frame(frame, builder) for frame in table.values()],
        [rows.get(str(frame.parent), NONE) for frame in table.values()],
    )
    by_thread: dict[tuple[str, str], list[_Sample]] = defaultdict(list)
    for sample in samples:
        by_thread[str(sample.pid), str(sample.tid)].append(sample)
    for own in by_thread.values():
        leaves = lookup(stacks, np.array([rows.get(str(sample.sf), NONE) for sample in own]))
        times, counts = (
            np.array([sample.ts for sample in own]),
            np.array([sample.weight for sample in own], float),
        )
        start = float(times.min())
        builder.timed_samples(leaves, start, times - start, thread_of(own[0].pid, own[0].tid), counts)
    builder.skipped(sum(sample.sf is not None and str(sample.sf) not in rows for sample in samples), "sample")
    return True


def _frame(frame: _StackFrame, builder: V8Builder) -> int:
    """Hermes puts the executing position in the name, as `name(URL:LINE:COLUMN)`."""
    place = re.fullmatch(r"[^(]*\((.+):(\d+):\d+\)", frame.name)
    file, line = (place[1], int(place[2])) if place else (None, 0)
    return builder.frame(builder.function(frame.name, file, frame.func_line, frame.func_column), line)
