"""Drives `profiling.sampling`, which Python has from 3.15, over a process and its descendants.

Usage: `STAGE MODE run COMMAND...`, or `STAGE MODE attach PID SECONDS`. It ends with the process, or on SIGINT.
Python's own command line cannot serve, because it samples only scripts, and writes on their output.
"""

import importlib
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from .notes import unused_path
from .sample_log import LoggedFrame, LoggedTrack, SampleLog

SECONDS_BETWEEN_SAMPLES = 0.01
SECONDS_BETWEEN_SEARCHES = 0.05
SECONDS_TO_ATTACH = 3
TRIES_FOR_A_SAMPLE = 5
"""The process runs on while it is read, so a reading can fail. Giving up at once would miss the busiest code."""
CANNOT_READ = (OSError, RuntimeError, ValueError, MemoryError)

# By name, because profls is checked against an older Python.
constants = importlib.import_module("profiling.sampling.constants")
sampling = importlib.import_module("profiling.sampling.sample")
children = importlib.import_module("profiling.sampling._child_monitor")


class FamilySampler:
    def __init__(self, stage: str, mode: str, root: int) -> None:
        self._log = SampleLog(unused_path(stage, ".samples"))
        self._mode = constants.PROFILING_MODE_CPU if mode == "cpu" else constants.PROFILING_MODE_WALL
        self._root = root
        self._profilers: dict[int, Any] = {}
        self._complaint = "it is no Python of this version"
        self.has_lost_all = False

    def attach(self, has_ended: Callable[[], bool]) -> None:
        deadline = time.monotonic() + SECONDS_TO_ATTACH
        self._find_processes()
        while not self._profilers:
            if time.monotonic() > deadline or has_ended():
                sys.exit(f"Error: {self._complaint}")
            time.sleep(SECONDS_BETWEEN_SAMPLES)
            self._find_processes()
        print(f"Sampling process {self._root}", flush=True)

    def sample_until(self, has_ended: Callable[[], bool]) -> None:
        previous = searched = time.perf_counter()
        while not has_ended():
            time.sleep(SECONDS_BETWEEN_SAMPLES)
            now = time.perf_counter()
            if now - searched > SECONDS_BETWEEN_SEARCHES:
                self._find_processes()
                self.has_lost_all = not self._profilers
                searched = now
            for pid in list(self._profilers):
                self._sample(pid, now - previous)
            self._log.end_moment(previous)
            previous = now

    def _find_processes(self) -> None:
        try:
            family = [self._root, *children.get_child_pids(self._root)]
        except CANNOT_READ:
            return
        for pid in family:
            if pid not in self._profilers:
                try:
                    # Its own frame for garbage collection misses most collections, so garbage.py measures them.
                    self._profilers[pid] = sampling.SampleProfiler(pid, 0, all_threads=True, mode=self._mode, gc=False)
                except (*CANNOT_READ, SystemExit) as error:
                    self._complaint = str(error)

    def _sample(self, pid: int, seconds: float) -> None:
        for _ in range(TRIES_FOR_A_SAMPLE):
            try:
                interpreters = self._profilers[pid].dump_stack()
                break
            except CANNOT_READ:
                continue
        else:
            del self._profilers[pid]  # It has ended or become another program, which the next search finds.
            return
        for interpreter in interpreters:
            for thread in interpreter.threads:
                is_main = bool(thread.status & constants.THREAD_STATUS_MAIN_THREAD)
                name = "MainThread" if is_main else f"Thread {thread.thread_id}"
                track = LoggedTrack(pid, str(thread.thread_id), name, is_main)
                self._log.add(track, map(_logged, reversed(thread.frame_info)), seconds)


def _logged(frame: Any) -> LoggedFrame:
    return LoggedFrame(frame.funcname, frame.filename, frame.location.lineno if frame.location else 0)


def main() -> None:
    stage, mode, action, *arguments = sys.argv[1:]
    interruptions = []
    signal.signal(signal.SIGINT, lambda number, _frame: interruptions.append(number))
    if action == "run":
        launcher = subprocess.Popen(arguments, close_fds=False)
        root = launcher.pid

        def has_ended() -> bool:
            return bool(interruptions) or launcher.poll() is not None
    else:
        root = int(arguments[0])
        deadline = time.monotonic() + float(arguments[1])

        def has_ended() -> bool:
            return bool(interruptions) or time.monotonic() > deadline or sampler.has_lost_all

    sampler = FamilySampler(stage, mode, root)
    sampler.attach(has_ended)
    sampler.sample_until(has_ended)
