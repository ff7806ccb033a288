"""Reads what hooks/python/garbage.py has logged, and gives garbage collection a frame of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from profls.capture.hooks.python.garbage import MOST_COLLECTIONS
from profls.capture.job import Job
from profls.capture.pprof_writer import SourceFrame
from profls.capture.python.tracks import SampledTrack, Stay, frame_of_py_spy, process_of_py_spy
from profls.model import GC_FRAME

_COLLECTION = re.compile(rb"^(?P<start>[\d.]+) (?P<line>\d+) '(?P<name>[^\s']*)'? (?P<stop>[\d.]+)", re.MULTILINE)
_CHUNK_BYTES = 1 << 16
_LONGEST_NAME = 58
"""The log has 60 characters for a name and its quotes."""


class Trigger(NamedTuple):
    """The line that was allocating when a collection started."""

    process: int
    function: str
    line: int


def take_collections(job: Job) -> dict[Trigger, float]:
    """The seconds of each trigger. It sets `job.gc_seconds`, if any process has logged."""
    seconds: dict[Trigger, float] = defaultdict(float)
    logs = list(job.stage.glob("*.garbage"))
    is_any_full = False
    for log in logs:
        process = _process_of(log)
        text = _written_part(log)
        is_any_full = is_any_full or text.count(b"\n") >= MOST_COLLECTIONS
        for found in _COLLECTION.finditer(text):
            trigger = Trigger(process, found["name"].decode()[:_LONGEST_NAME], int(found["line"]))
            seconds[trigger] += float(found["stop"]) - float(found["start"])
    if logs:
        job.gc_seconds = sum(seconds.values())
    if is_any_full:
        job.notes.append(f"Only the first {MOST_COLLECTIONS:,} garbage collections of a process are measured.")
    return seconds


def has_any_process_started_twice(job: Job) -> bool:
    """That is what `os.exec` of a Python does. Each start leaves a log."""
    processes = [_process_of(log) for log in job.stage.glob("*.garbage")]
    return len(set(processes)) < len(processes)


def _process_of(log: Path) -> int:
    return int(log.name.partition("-")[0])


def _trigger(process: int, innermost: SourceFrame) -> Trigger:
    """With the function's name as the log has it."""
    without_class = innermost.name.rpartition(".")[2]
    return Trigger(process, without_class.encode("ascii", "backslashreplace").decode()[:_LONGEST_NAME], innermost.line)


def _written_part(log: Path) -> bytes:
    written = bytearray()
    with log.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES).rstrip(b"\0"):
            written += chunk
    return bytes(written)


def add_to_tracks(tracks: Sequence[SampledTrack], collections: dict[Trigger, float]) -> None:
    """Puts `<GC>` on top of as much of each trigger's time as its collections lasted."""
    sampled_seconds: dict[Trigger, float] = defaultdict(float)
    for track in tracks:
        for stay in track.stays:
            sampled_seconds[_trigger(track.owner.process, stay.stack[-1])] += stay.seconds

    for track in tracks:
        stays = []
        for stay in track.stays:
            trigger = _trigger(track.owner.process, stay.stack[-1])
            if trigger in collections and sampled_seconds[trigger]:
                share = min(collections[trigger] / sampled_seconds[trigger], 1)
                collecting = (*stay.stack, SourceFrame(GC_FRAME))
                stays.append(Stay(collecting, stay.seconds * share, stay.samples * share))
                stay = Stay(stay.stack, stay.seconds * (1 - share), stay.samples * (1 - share))
            stays.append(stay)
        track.stays = stays


def add_to_py_spy(content: dict[str, Any], collections: dict[Trigger, float]) -> None:
    """As `add_to_tracks`, in its speedscope file. The samples that get the frame are spread evenly."""
    frames = content["shared"]["frames"]
    gc_frame = len(frames)
    samples: dict[Trigger, list[list[int]]] = defaultdict(list)
    sampled_seconds: dict[Trigger, float] = defaultdict(float)
    for thread in content["profiles"]:
        process = process_of_py_spy(thread)
        for stack, seconds in zip(thread["samples"], thread["weights"], strict=True):
            if innermost := frame_of_py_spy(frames[stack[-1]]):
                trigger = _trigger(process, innermost)
                samples[trigger].append(stack)
                sampled_seconds[trigger] += seconds

    for trigger, stacks in samples.items():
        share = min(collections.get(trigger, 0) / sampled_seconds[trigger], 1)
        for number, stack in enumerate(stacks):
            if round((number + 1) * share) > round(number * share):
                stack.append(gc_frame)
    if any(stack[-1] == gc_frame for stacks in samples.values() for stack in stacks):
        frames.append({"name": GC_FRAME})
