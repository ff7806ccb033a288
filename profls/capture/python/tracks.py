"""The samples of one thread or task, in the order of time, whichever sampler took them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from profls.capture.hooks.python.sample_log import LoggedTrack
from profls.capture.pprof_writer import SourceFrame, Stack

_PY_SPY_TITLE = re.compile(r'(?:Process (?P<process>\d+) )?Thread (?P<id>\w+) "(?P<name>.*)"', re.DOTALL)
_PY_SPY_PSEUDO_FRAME = re.compile(r'thread \(\w+\)(: .*)?|process \d+:".*', re.DOTALL)


class Tick(NamedTuple):
    """The stretch of time that one sample stands for."""

    start: float
    """By `time.perf_counter`, which the processes of one machine share."""
    seconds: float


@dataclass
class Stay:
    """Samples that follow each other with one stack."""

    stack: Stack
    seconds: float
    samples: float
    ticks: list[Tick] = field(default_factory=list)
    """One for each sample, unless the sampler does not say when it took them, as py-spy does not."""


@dataclass
class SampledTrack:
    owner: LoggedTrack
    stays: list[Stay] = field(default_factory=list)
    epoch: float | None = None
    """What to add to the start of a tick, for seconds since 1970. None if there are no ticks."""

    def add(self, stack: Stack, seconds: float, start: float | None = None) -> None:
        if not self.stays or self.stays[-1].stack != stack:
            self.stays.append(Stay(stack, seconds=0, samples=0))
        self.stays[-1].seconds += seconds
        self.stays[-1].samples += 1
        if start is not None:
            self.stays[-1].ticks.append(Tick(start, seconds))


def tracks_in_logs(stage: Path) -> list[SampledTrack]:
    """What hooks/python/sample_log.py has written."""
    return [track for log in sorted(stage.glob("*.samples")) for track in _read_log(log)]


def _read_log(log: Path) -> list[SampledTrack]:
    tracks: list[SampledTrack] = []
    frames: list[SourceFrame] = []
    stacks: list[Stack] = []
    epoch = 0.0
    with log.open("rb") as file:
        for line in file:
            if not line.endswith(b"\n"):
                break  # The process was killed as it wrote.
            moment = json.loads(line)
            epoch = moment.get("epoch", epoch)
            tracks += [SampledTrack(LoggedTrack(*track), epoch=epoch) for track in moment.get("tracks", ())]
            frames += [SourceFrame(*frame) for frame in moment.get("frames", ())]
            stacks += [tuple(frames[index] for index in stack) for stack in moment.get("stacks", ())]
            for track, stack, seconds in moment.get("samples", ()):
                tracks[track].add(stacks[stack], seconds, moment["clock"])
    return tracks


def tracks_of_py_spy(content: dict[str, Any]) -> Iterator[SampledTrack]:
    """From its speedscope file."""
    frames = [frame_of_py_spy(frame) for frame in content["shared"]["frames"]]
    titles = [_PY_SPY_TITLE.fullmatch(thread["name"]) for thread in content["profiles"]]
    for title, thread in zip(titles, content["profiles"], strict=True):
        assert title
        process = int(title["process"] or 0)
        # py-spy knows names only once the program has imported `threading`. On Linux, a main thread has the pid as id.
        is_main = title["name"] == "MainThread" or title["id"] == title["process"]
        is_only_thread = sum(1 for other in titles if other and other["process"] == title["process"]) == 1
        name = title["name"] or ("MainThread" if is_main else f"Thread {title['id']}")
        track = SampledTrack(LoggedTrack(process, title["id"], name, is_main=is_main or is_only_thread))
        for stack, seconds in zip(thread["samples"], thread["weights"], strict=True):
            track.add(tuple(frame for index in stack if (frame := frames[index])), seconds)
        yield track


def process_of_py_spy(thread: dict[str, Any]) -> int:
    title = _PY_SPY_TITLE.fullmatch(thread["name"])
    return int(title["process"] or 0) if title else 0


def frame_of_py_spy(frame: dict[str, Any]) -> SourceFrame | None:
    """None for a frame that stands for a thread or a process."""
    if not frame.get("file") and _PY_SPY_PSEUDO_FRAME.fullmatch(frame["name"]):
        return None
    return SourceFrame(frame["name"], frame.get("file") or "", frame.get("line") or 0)
