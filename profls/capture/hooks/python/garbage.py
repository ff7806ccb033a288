"""Logs when each collection of garbage starts and stops, and which line set it off.

The callback must run no Python code. Python would handle a signal in it, and drop the exception that the handler
raises, so Ctrl-C would be lost. It is therefore put together from built-in iterators.
"""

import _thread
import functools
import gc
import itertools
import mmap
import os
import sys
import time

from . import frames
from .notes import unused_path

MOST_COLLECTIONS = 500_000
LOG_BYTES = MOST_COLLECTIONS * 128
START = "\n{0:.6f} {1.f_lineno} {1.f_code.co_name!a:.60}"
STOP = " {0:.6f}"
FIRST_SAFE_VERSION = (3, 11, 9)


class GarbageLog:
    """A line for each collection: `START LINE 'FUNCTION' STOP`. Zero bytes fill the rest of the file."""

    def __init__(self, stage: str) -> None:
        self._stage = stage
        self._callback = None  # type: functools.partial[object] | None

    def start(self) -> None:
        self.stop()
        # A mapped file needs no flushing, and is safe from a program that closes all its descriptors.
        try:
            with open(unused_path(self._stage, ".garbage"), "w+b") as file:
                if sys.platform != "win32":  # There, mapping makes the file as long, and truncating would fill it.
                    file.truncate(LOG_BYTES)
                log = mmap.mmap(file.fileno(), LOG_BYTES)
        except OSError:
            return  # This process has outlived the recording, or the file system cannot map files.
        self._callback = _callback_that_writes_to(log)
        gc.callbacks.append(self._callback)

    def stop(self) -> None:
        if self._callback in gc.callbacks:
            gc.callbacks.remove(self._callback)


def _callback_that_writes_to(log: mmap.mmap) -> "functools.partial[object]":
    # Each step of one of these iterators calls the functions that it is made of.
    now = itertools.islice(iter(time.perf_counter, None), 2 * MOST_COLLECTIONS)
    own_frame = map(dict.get, iter(frames.real_current_frames, None), iter(_thread.get_ident, None))
    write_start = map(log.write, map(str.encode, map(START.format, now, own_frame)))
    write_stop = map(log.write, map(str.encode, map(STOP.format, now)))

    class Phases:
        start = property(functools.partial(next, write_start))
        stop = property(functools.partial(next, write_stop))

    # The collector passes "start" or "stop", and one more value. As the default of `getattr`, that value hides the
    # AttributeError of a thread that has no frame.
    return functools.partial(getattr, Phases())


def install(stage: str, is_housekeeper: bool) -> None:
    if sys.implementation.name != "cpython":
        return
    if sys.version_info < FIRST_SAFE_VERSION:
        sys._current_frames = frames.current_frames
    log = GarbageLog(stage)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=log.start)
    if not is_housekeeper:
        log.start()
