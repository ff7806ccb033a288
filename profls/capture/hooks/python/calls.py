"""Runs cProfile."""

import cProfile
import os
from contextlib import suppress

from .endings import Endings
from .notes import GAVE_WAY, leave_mark, unused_path

real_enable = cProfile.Profile.enable


class CallTracer:
    def __init__(self, stage: str) -> None:
        self._stage = stage
        self._profiler = None  # type: cProfile.Profile | None

    def start(self) -> None:
        if self._profiler:
            self._profiler.disable()  # A fork starts afresh, or it would report its parent's work again.
        self._profiler = cProfile.Profile()
        real_enable(self._profiler)

    def write(self) -> None:
        assert self._profiler
        self._profiler.disable()
        path = unused_path(self._stage, "")
        with suppress(OSError):  # This process has outlived the recording.
            self._profiler.dump_stats(path)
            os.replace(path, path + ".pstats")
        self._profiler = None


def install(stage: str, is_housekeeper: bool) -> None:
    tracer = CallTracer(stage)
    endings = Endings(stage, tracer.start, tracer.write)

    def give_way_and_enable(self: cProfile.Profile, *arguments: bool, **options: bool) -> None:
        """Two profilers cannot run at once, and from Python 3.12 the second raises an error."""
        if endings.is_recording:
            leave_mark(stage, GAVE_WAY)
            endings.save(is_leaving=False)
        real_enable(self, *arguments, **options)

    cProfile.Profile.enable = give_way_and_enable  # type: ignore[method-assign, assignment]
    endings.install(is_housekeeper)
