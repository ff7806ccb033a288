"""Makes one file of the profiles of a program's threads, and notes what their figures cannot show."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from profls.capture.job import Job
from profls.capture.recorders.node import own_frames
from profls.capture.recorders.node.threads import MAIN_THREAD, ThreadProfile
from profls.model.profile import IDLE

_COLLECTOR = "(garbage collector)"
_MICROSECONDS_PER_SECOND = 1e6
_NOTABLE_SHARE = 0.1
_NOTABLE_SECONDS = 0.1
_NOTE_ON_CALLS = "V8 records no line for a call, so a call has a line only where its function names the callee once."
_NOTE_ON_MEMORY = (
    "V8 records which function allocated, but not on which line, and charges inlined functions to their caller. "
    "A line has figures only if it is a function's whole body, or the only one there that names a callee. "
    "A call's figure is too low if V8 inlined it."
)


def save(job: Job, profiles: list[ThreadProfile], started: float) -> Path:
    """`started` is when the program began. A file that was saved since then may not be what ran."""
    if job.mode == "memory":
        return _save_allocations(job, profiles, started)
    for profile in profiles:
        own_frames.remove_from_cpuprofile(profile.content)
        _apply_source_maps(profile.content["nodes"], profile)
    if job.mode == "wall":
        _mark_as_wall(job, profiles, started)
    else:
        _note_blocked_time(job, profiles)
    if len(profiles) == 1:
        return _write(job.stage / "profile.cpuprofile", profiles[0].content)
    job.tell(f"merged the profiles of {len(profiles)} processes and workers into one Chrome trace")
    events = [event for profile in profiles for event in _trace_events(profile)]
    return _write(job.stage / "profile.trace.json", {"traceEvents": events})


def note_once(job: Job, note: str) -> None:
    if note not in job.notes:
        job.notes.append(note)


def _save_allocations(job: Job, profiles: list[ThreadProfile], started: float) -> Path:
    """A heap profile has no threads, so all their trees get one root."""
    from profls.capture.recorders.node.source_lines import SourceLines  # CPU mode needs no parser.

    lines = SourceLines(started)
    for profile in profiles:
        nodes = _flattened(profile.content["head"])
        own_frames.unlink_hooks(nodes)
        _apply_source_maps(list(nodes.values()), profile)
        lines.add_call_lines(nodes, lacks_inlined_frames=True)
        for node in nodes.values():
            if line := lines.only_line_of(node["callFrame"]):
                node["line"] = line
            node["children"] = [nodes[child] for child in node["children"]]
            del node["id"]  # Only the list of samples, which is left out, refers to it.
    heads = [profile.content["head"] for profile in profiles]
    root = {**heads[0], "children": [child for head in heads for child in head["children"]]}
    job.notes.append(_NOTE_ON_MEMORY)
    return _write(job.stage / "profile.heapprofile", {"head": root, "proflsMode": "memory"})


def _flattened(head: dict[str, Any]) -> dict[int, Any]:
    """The nodes by id, parents first. Each then lists the ids of its children, as in a CPU profile."""
    nodes = {}
    waiting = [head]
    while waiting:
        node = waiting.pop()
        nodes[node["id"]] = node
        waiting += node["children"]
        node["children"] = [child["id"] for child in node["children"]]
    return nodes


def _apply_source_maps(nodes: list[dict[str, Any]], profile: ThreadProfile) -> None:
    if profile.scripts:
        from profls.capture.recorders.node import compiled_scripts  # Most runs need no parser.

        compiled_scripts.apply_source_maps(nodes, compiled_scripts.read_scripts(profile.scripts))


def _mark_as_wall(job: Job, profiles: list[ThreadProfile], started: float) -> None:
    from profls.capture.recorders.node.source_lines import SourceLines  # CPU mode needs no parser.

    lines = SourceLines(started)
    idle = 0.0
    total = 0.0
    for profile in profiles:
        profile.content["proflsMode"] = "wall"
        lines.add_call_lines({node["id"]: node for node in profile.content["nodes"]})
        seconds = _seconds_by_function(profile)
        idle += seconds[IDLE]
        total += sum(seconds.values())
    job.notes.append(
        f"For {idle:.2f} s of {total:.2f} s, Node awaited something or had nothing to do. "
        "V8 cannot tell which line awaits, so that time counts as parked, and only synchronous waits are on lines."
    )
    if len(profiles) > 1:
        job.notes.append(f"The times of {len(profiles)} threads are added up, so they may exceed the run's length.")
    job.notes.append(_NOTE_ON_CALLS)


def _note_blocked_time(job: Job, profiles: list[ThreadProfile]) -> None:
    """V8 samples by the clock, also while a thread is blocked."""
    busy = 0.0
    blocked = 0.0
    for profile in profiles:
        seconds = _seconds_by_function(profile)
        own_busy = sum(seconds.values()) - seconds[IDLE]
        busy += own_busy
        if profile.running_microseconds is not None:
            # While it collects garbage, a thread also waits for V8's helper threads, which do use the CPU.
            running = profile.running_microseconds / _MICROSECONDS_PER_SECOND + seconds[_COLLECTOR]
            blocked += max(own_busy - running, 0)
    if blocked > max(_NOTABLE_SECONDS, _NOTABLE_SHARE * busy):
        job.notes.append(
            f"At least {blocked:.2f} s of these {busy:.2f} s is no CPU time: V8 also counts synchronous waits, "
            "as in execSync or Atomics.wait. --mode wall puts them on the lines that wait."
        )


def _seconds_by_function(profile: ThreadProfile) -> dict[str, float]:
    """A sample lasts until the next one. A name without samples has 0."""
    content = profile.content
    names = {node["id"]: node["callFrame"]["functionName"] for node in content["nodes"]}
    seconds: dict[str, float] = defaultdict(float)
    for sample, microseconds in zip(content["samples"], content["timeDeltas"][1:], strict=False):
        seconds[names.get(sample, "")] += microseconds / _MICROSECONDS_PER_SECOND
    return seconds


def _write(path: Path, content: dict[str, Any]) -> Path:
    path.write_text(json.dumps(content, separators=(",", ":")))
    return path


def _trace_events(profile: ThreadProfile) -> list[dict[str, Any]]:
    """Two events of a Chrome trace: one names the thread, and one holds its profile."""
    name = f"node {profile.pid}"
    if profile.thread != MAIN_THREAD:
        name += f" worker {profile.thread}"
    where = {"pid": profile.pid, "tid": profile.thread, "ts": profile.content["startTime"]}
    return [
        {**where, "ph": "M", "cat": "__metadata", "name": "thread_name", "args": {"name": name}},
        {
            **where,
            "ph": "I",
            "cat": "disabled-by-default-devtools.timeline",
            "name": "CpuProfile",
            "args": {"data": {"cpuProfile": profile.content}},
        },
    ]
