"""Reads what hooks/python/garbage.py has logged, and gives garbage collection a frame of its own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from profls.capture.hooks.python.garbage import MOST_COLLECTIONS
from profls.capture.job import Job
from profls.capture.pprof_writer import SourceFrame
from profls.capture.python.tracks import SampledTrack, Stay, Tick, frame_of_py_spy, process_of_py_spy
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


Collections: TypeAlias = dict[Trigger, list[Tick]]
"""When each trigger's collections ran."""


def take_collections(job: Job) -> Collections:
    """It sets `job.gc_seconds`, if any process has logged."""
    collections: Collections = defaultdict(list)
    logs = list(job.stage.glob("*.garbage"))
    is_any_full = False
    for log in logs:
        process = _process_of(log)
        text = _written_part(log)
        is_any_full = is_any_full or text.count(b"\n") >= MOST_COLLECTIONS
        for found in _COLLECTION.finditer(text):
            trigger = Trigger(process, found["name"].decode()[:_LONGEST_NAME], int(found["line"]))
            start = float(found["start"])
            collections[trigger].append(Tick(start, float(found["stop"]) - start))
    if logs:
        job.gc_seconds = sum(map(_seconds_of, collections.values()))
    if is_any_full:
        job.notes.append(f"Only the first {MOST_COLLECTIONS:,} garbage collections of a process are measured.")
    return collections


def _seconds_of(ticks: Iterable[Tick]) -> float:
    return sum(tick.seconds for tick in ticks)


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


def add_to_tracks(tracks: Sequence[SampledTrack], collections: Collections) -> None:
    """Puts `<GC>` on top of as much of each trigger's time as its collections lasted."""
    stays_by_trigger: dict[Trigger, list[Stay]] = defaultdict(list)
    for track in tracks:
        for stay in track.stays:
            trigger = _trigger(track.owner.process, stay.stack[-1])
            if trigger in collections and stay.seconds:
                stays_by_trigger[trigger].append(stay)

    collecting: dict[int, Stay] = {}  # by the id of the stay that it is taken out of
    for trigger, stays in stays_by_trigger.items():
        split = _split_by_time if all(stay.ticks for stay in stays) else _split_evenly
        collecting.update(zip(map(id, stays), split(stays, collections[trigger]), strict=True))
    for track in tracks:
        parts = [part for stay in track.stays for part in (collecting.get(id(stay)), stay)]
        track.stays = [part for part in parts if part and part.samples]


def _split_evenly(stays: Sequence[Stay], collections: Sequence[Tick]) -> list[Stay]:
    """Takes the same share out of each stay, and returns what it took."""
    share = min(_seconds_of(collections) / sum(stay.seconds for stay in stays), 1)
    taken = []
    for stay in stays:
        taken.append(Stay((*stay.stack, SourceFrame(GC_FRAME)), stay.seconds * share, stay.samples * share))
        stay.seconds *= 1 - share
        stay.samples *= 1 - share
    return taken


def _split_by_time(stays: Sequence[Stay], collections: Sequence[Tick]) -> list[Stay]:
    """Takes out the samples that the collections overlap most, so that a flame chart has `<GC>` where it ran."""
    ticks = [tick for stay in stays for tick in stay.ticks]
    starts, seconds = np.array(ticks).T
    collection_starts, lengths = np.array(sorted(collections)).T
    # For each start and each end of a collection, how long all collections had run by then.
    moments = np.column_stack([collection_starts, collection_starts + lengths]).ravel()
    collected = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()]).ravel()
    overlaps = np.interp(starts + seconds, moments, collected) - np.interp(starts, moments, collected)
    order = np.argsort(-overlaps, kind="stable")
    is_taken = np.zeros(len(ticks), np.bool_)
    is_taken[order] = seconds[order].cumsum() - seconds[order] / 2 <= lengths.sum()

    verdicts = iter(is_taken.tolist())
    taken = []
    for stay in stays:
        inside: list[Tick] = []
        outside: list[Tick] = []
        for tick in stay.ticks:
            (inside if next(verdicts) else outside).append(tick)
        taken.append(Stay((*stay.stack, SourceFrame(GC_FRAME)), _seconds_of(inside), len(inside), inside))
        stay.ticks = outside
        stay.seconds = _seconds_of(outside)
        stay.samples = len(outside)
    return taken


def add_to_py_spy(content: dict[str, Any], collections: Collections) -> None:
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
        share = min(_seconds_of(collections.get(trigger, ())) / sampled_seconds[trigger], 1)
        for number, stack in enumerate(stacks):
            if round((number + 1) * share) > round(number * share):
                stack.append(gc_frame)
    if any(stack[-1] == gc_frame for stacks in samples.values() for stack in stacks):
        frames.append({"name": GC_FRAME})
