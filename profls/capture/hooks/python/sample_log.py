"""Writes samples to a file as they are taken, so that they outlast any end of the process.

Each line is JSON for one moment. It defines the tracks, frames and stacks that it is the first to use, and these are
numbered from 0 through the file. Its `clock` is the reading of `time.perf_counter` at which its stretch of time began,
and the first line's `epoch` is what to add to that for seconds since 1970.
`capture/python/tracks.py` reads it.
"""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple


class LoggedTrack(NamedTuple):
    process: int
    id: str
    thread_name: str
    is_main: bool = False
    """For a task, whether the event loop's main task is it, or is waiting for it."""
    is_task: bool = False


class LoggedFrame(NamedTuple):
    name: str
    file: str
    line: int


class SampleLog:
    def __init__(self, path: str) -> None:
        self._path = path
        self._numbers = {"tracks": {}, "frames": {}, "stacks": {}}  # type: dict[str, dict[object, int]]
        self._line = {}  # type: dict[str, list[object]]
        self._epoch = {"epoch": time.time() - time.perf_counter()}

    def add(self, track: LoggedTrack, frames: "Iterable[LoggedFrame]", seconds: float) -> None:
        """The outermost frame comes first."""
        stack = tuple(self._number("frames", frame) for frame in frames)
        sample = [self._number("tracks", track), self._number("stacks", stack), round(seconds, 6)]
        self._line.setdefault("samples", []).append(sample)

    def end_moment(self, began: float) -> None:
        """Raises OSError if the recording is over. The file is not kept open, as a program may close it."""
        line = self._line
        self._line = {}
        if line:
            with open(self._path, "a", encoding="ascii") as file:
                moment = {**line, **self._epoch, "clock": round(began, 6)}
                file.write(json.dumps(moment, separators=(",", ":")) + "\n")
            self._epoch = {}

    def _number(self, table: str, value: object) -> int:
        numbers = self._numbers[table]
        if value not in numbers:
            numbers[value] = len(numbers)
            self._line.setdefault(table, []).append(value)
        return numbers[value]
