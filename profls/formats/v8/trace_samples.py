"""The sampled stacks in a Chrome trace: V8's profiles, or the format's own `samples` and `stackFrames`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import numpy as np

from profls.formats.common.json_numbers import indices, numbers
from profls.formats.v8.builder import CpuProfile, V8Builder
from profls.formats.v8.nodes import Node
from profls.formats.v8.trace_events import Event, Id, ThreadOf, Trace, parse
from profls.model import NONE
from profls.model.arrays import lookup


class _EmbeddedProfile(msgspec.Struct, rename="camel"):
    nodes: list[Node] = []
    samples: list[int] = []
    time_deltas: list[float] = []
    start_time: float = 0
    end_time: float = 0
    profls_mode: str = ""


class _ProfileData(msgspec.Struct, rename="camel"):
    start_time: float | None = None
    cpu_profile: _EmbeddedProfile = msgspec.field(default_factory=_EmbeddedProfile)
    time_deltas: list[float] = []
    lines: list[int] = []


class _ProfileArgs(msgspec.Struct):
    data: _ProfileData | None = None


@dataclass
class _ProfilerRun:
    opener: Event
    """The event that starts the run. It names the profiled thread, whereas chunks name the sampler's thread."""
    profile: _EmbeddedProfile
    lines: list[int] = field(default_factory=list)
    """The executing line of each sample, or 0."""

    @property
    def start(self) -> float:
        return self.profile.start_time

    @cached_property
    def end(self) -> float:
        """The time of the last sample. Ask for it only after the last chunk."""
        return self.start + sum(self.profile.time_deltas)

    def extend(self, chunk: _ProfileData) -> None:
        samples = chunk.cpu_profile.samples
        self.profile.nodes += chunk.cpu_profile.nodes
        self.profile.samples += samples
        self.profile.time_deltas += chunk.time_deltas
        self.lines += chunk.lines if len(chunk.lines) == len(samples) else [0] * len(samples)


def add_v8_profiles(trace: Trace, builder: V8Builder, thread_of: ThreadOf) -> bool:
    """Returns whether there were any."""
    counted: dict[tuple[str, str], list[_ProfilerRun]] = defaultdict(list)  # by pid and tid
    for run in sorted(_profiler_runs(trace, builder), key=lambda run: len(run.profile.samples), reverse=True):
        opener = run.opener
        others = counted[str(opener.pid), str(opener.tid)]
        if any(run.start < other.end and other.start < run.end for other in others):
            builder.warn("two profilers sampled one thread at once; only the one with more samples is counted")
            continue
        others.append(run)
        profile = CpuProfile(
            mode=run.profile.profls_mode,
            nodes=run.profile.nodes,
            samples=indices(run.profile.samples),
            time_deltas=numbers(run.profile.time_deltas),
            start_time=run.start,
            end_time=run.profile.end_time,
        )
        builder.cpu_profile(profile, thread_of(opener.pid, opener.tid), run.lines)
    return bool(counted)


def _profiler_runs(trace: Trace, builder: V8Builder) -> list[_ProfilerRun]:
    """A `CpuProfile` event holds a whole run. A `Profile` event starts one, and `ProfileChunk` events extend it."""
    events = [event for event in trace.trace_events if event.name in ("CpuProfile", "Profile", "ProfileChunk")]
    found: list[_ProfilerRun] = []
    running: dict[tuple[str, str], _ProfilerRun] = {}  # by pid and id
    orphans = 0
    # At equal times, a run starts before its first chunk.
    for event in sorted(events, key=lambda event: (event.ts or 0, event.name == "ProfileChunk")):
        if event.name != "CpuProfile" and event.ph != "P":  # a span that happens to have this name
            continue
        data = parse(event.args, _ProfileArgs).data or _ProfileData()
        key = (str(event.pid), str(event.id))
        if event.name == "CpuProfile":
            found.append(_ProfilerRun(event, data.cpu_profile))
        elif event.name == "Profile":
            running[key] = _ProfilerRun(event, _EmbeddedProfile(start_time=data.start_time or event.ts or 0))
            found.append(running[key])
        elif key in running:
            running[key].extend(data)
        else:
            orphans += len(data.cpu_profile.samples)
    builder.skipped(orphans, "sample")
    return [run for run in found if run.profile.samples]


class _StackFrame(msgspec.Struct, rename="camel", gc=False):
    name: str = ""
    parent: Id = None
    func_line: int = 0
    func_column: int = 0


class _TraceSample(msgspec.Struct, gc=False):
    ts: float
    sf: Id = None
    """The id of the innermost stack frame."""
    pid: Id = None
    tid: Id = None
    weight: float = 1


def add_samples(trace: Trace, builder: V8Builder, thread_of: ThreadOf) -> bool:
    """Returns whether there were any."""
    table = parse(trace.stack_frames, dict[str, _StackFrame])
    samples = parse(trace.samples, list[_TraceSample]) if table else []
    if not samples:
        return False
    rows = {id: row for row, id in enumerate(table)}
    stacks = builder.tree(
        [_frame(frame, builder) for frame in table.values()],
        [rows.get(str(frame.parent), NONE) for frame in table.values()],
    )
    by_thread: dict[tuple[str, str], list[_TraceSample]] = defaultdict(list)
    for sample in samples:
        by_thread[str(sample.pid), str(sample.tid)].append(sample)
    for own in by_thread.values():
        leaves = lookup(stacks, np.array([rows.get(str(sample.sf), NONE) for sample in own]))
        times = np.array([sample.ts for sample in own])
        counts = np.array([sample.weight for sample in own], float)
        start = float(times.min())
        builder.timed_samples(leaves, start, times - start, thread_of(own[0].pid, own[0].tid), counts)
    unknown = [sample for sample in samples if sample.sf is not None and str(sample.sf) not in rows]
    builder.skipped(len(unknown), "sample")
    return True


def _frame(frame: _StackFrame, builder: V8Builder) -> int:
    """Hermes puts the executing position in the name, as `name(URL:LINE:COLUMN)`."""
    place = re.fullmatch(r"[^(]*\((.+):(\d+):\d+\)", frame.name)
    file = place[1] if place else None
    line = int(place[2]) if place else 0
    return builder.frame(builder.function(frame.name, file, frame.func_line, frame.func_column), line)
