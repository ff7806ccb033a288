"""Samples this process from a thread of its own: its suspended tasks, and its threads if nothing else samples them."""

import _thread
import atexit
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from .awaits import suspended_tasks
from .forks import hide_warning_of_threads
from .frames import current_frames, stack_of
from .notes import leave_json, unused_path
from .sample_log import LoggedFrame, LoggedTrack, SampleLog

SECONDS_BETWEEN_SAMPLES = 0.01
PAUSE_PER_SECOND_OF_WORK = 10
"""With thousands of tasks a sample takes long, and fewer are taken."""
SWITCH_INTERVAL = 0.0002
"""A sample waits for the GIL. At Python's usual 5 ms, shorter work would be charged to the wait that follows it."""
SECONDS_TO_MEASURE_CPU = 0.0005
LEAST_CORES = 0.05
"""Less than this is the error of the measurement."""

# gevent replaces these later.
allocate_lock = _thread.allocate_lock
start_new_thread = _thread.start_new_thread
get_ident = _thread.get_ident


class InsideSampler:
    def __init__(self, stage: str, *, threads: bool, tasks: bool) -> None:
        self._stage = stage
        self._samples_threads = threads
        self._samples_tasks = tasks
        self._usual_switch_interval = sys.getswitchinterval()
        self._is_running = False

    def start(self) -> None:
        self._log = SampleLog(unused_path(self._stage, ".samples"))
        self._main_thread = get_ident()
        # Each lock is released to give a signal.
        self._asked_to_stop = allocate_lock()
        self._has_stopped = allocate_lock()
        self._asked_to_stop.acquire()
        self._has_stopped.acquire()
        if self._samples_threads:
            sys.setswitchinterval(SWITCH_INTERVAL)
        self._is_running = True
        start_new_thread(self._run, ())

    def stop(self) -> None:
        if not self._is_running:
            return
        self._is_running = False
        self._asked_to_stop.release()
        self._has_stopped.acquire()
        if self._samples_threads:
            sys.setswitchinterval(self._usual_switch_interval)

    def stopping_for(self, execute: "Callable[..., object]") -> "Callable[..., None]":
        """Wraps `os.execv`. On Linux, an `exec` deadlocks with py-spy if that has just paused a second thread."""

        def without_thread(*arguments: object, **options: object) -> None:
            was_running = self._is_running
            self.stop()
            while was_running and os.path.exists(f"/proc/self/task/{self._native_id}"):
                time.sleep(SECONDS_BETWEEN_SAMPLES)
            try:
                execute(*arguments, **options)
            finally:
                if was_running:
                    self.start()

        return without_thread

    def _run(self) -> None:
        self._native_id = _thread.get_native_id()
        previous = time.perf_counter()
        pause = SECONDS_BETWEEN_SAMPLES
        try:
            with suppress(OSError):  # This process has outlived the recording.
                while not self._asked_to_stop.acquire(timeout=pause):
                    now = time.perf_counter()
                    cpu_before = time.thread_time()
                    self._take_samples(previous, now - previous)
                    previous = now
                    pause = max(SECONDS_BETWEEN_SAMPLES, (time.thread_time() - cpu_before) * PAUSE_PER_SECOND_OF_WORK)
        finally:
            self._has_stopped.release()

    def _take_samples(self, began: float, seconds: float) -> None:
        if not self._samples_threads and "asyncio" not in sys.modules:
            return
        names = {thread.ident: thread.name for thread in _known_threads()}
        stacks = {ident: stack_of(frame) for ident, frame in current_frames().items() if ident != get_ident()}
        for ident, stack in stacks.items():
            is_main = ident == self._main_thread
            name = names.get(ident, "MainThread" if is_main else f"Thread {ident}")
            if self._samples_threads:
                self._log.add(LoggedTrack(os.getpid(), str(ident), name, is_main), map(_logged, stack), seconds)
            if self._samples_tasks:
                self._sample_tasks(name, stack, seconds)
        self._log.end_moment(began)

    def _sample_tasks(self, thread_name: str, thread_stack: "list[FrameType]", seconds: float) -> None:
        with suppress(RuntimeError):  # The loop went on meanwhile, and changed a set of tasks.
            for task in suspended_tasks(thread_stack):
                track = LoggedTrack(os.getpid(), str(task.id), thread_name, task.is_main, is_task=True)
                self._log.add(track, map(_logged, task.stack), seconds)


class CpuSampler(InsideSampler):
    """Charges the whole process's CPU time to the thread that started it. Not every system can tell a thread's."""

    def __init__(self, stage: str) -> None:
        super().__init__(stage, threads=True, tasks=False)

    def _take_samples(self, began: float, seconds: float) -> None:
        # The time since the last sample would charge the end of some work to the wait that follows it.
        start = time.perf_counter()
        cpu_before = time.process_time() - time.thread_time()
        time.sleep(SECONDS_TO_MEASURE_CPU)
        cpu_used = time.process_time() - time.thread_time() - cpu_before
        cores = cpu_used / (time.perf_counter() - start)
        if cores > LEAST_CORES:
            track = LoggedTrack(os.getpid(), str(self._main_thread), "MainThread", is_main=True)
            self._log.add(track, map(_logged, stack_of(current_frames()[self._main_thread])), seconds * cores)
            self._log.end_moment(began)


def _logged(frame: FrameType) -> LoggedFrame:
    code = frame.f_code
    return LoggedFrame(getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno or 0)


def _known_threads() -> "list[Any]":
    """Importing `threading` here would make this thread its main one."""
    threading = sys.modules.get("threading")
    return threading.enumerate() if threading and hasattr(threading, "main_thread") else []


def leave_daemon_threads(stage: str) -> None:
    """Lists the threads that the program is leaving unfinished, by every name that a sampler may know them by."""
    daemons = [thread for thread in _known_threads() if thread.daemon]
    names = [str(name) for thread in daemons for name in (thread.ident, getattr(thread, "native_id", ""), thread.name)]
    leave_json(unused_path(stage, ".daemons"), names)


def run_in_every_fork(sampler: InsideSampler, stage: str, is_housekeeper: bool) -> None:
    atexit.register(leave_daemon_threads, stage)
    atexit.register(sampler.stop)
    hide_warning_of_threads()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=sampler.start)
    if sys.platform == "linux":
        os.execv = sampler.stopping_for(os.execv)  # type: ignore[assignment]
        os.execve = sampler.stopping_for(os.execve)  # type: ignore[assignment]
    if not is_housekeeper:
        sampler.start()
