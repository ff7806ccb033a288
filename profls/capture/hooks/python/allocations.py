"""Runs memray, and adds up what it captured. Its format changes, so only the memray that wrote a capture reads it."""

import atexit
import functools
import importlib
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from .heap_sums import HeapSums
from .notes import GAVE_WAY, leave_mark, unused_path

LENT_VARIABLE = "PROFLS_MEMRAY_FOLDER"
"""Where profls's own memray is, for a Python of the same version that has none."""
RELEASES = ("FREE", "MUNMAP", "PYMALLOC_FREE")


@contextmanager
def lent_folder_on_path() -> "Iterator[None]":
    own_path = list(sys.path)
    if LENT_VARIABLE in os.environ:
        sys.path.append(os.environ[LENT_VARIABLE])
    try:
        yield
    finally:
        sys.path[:] = own_path


def start_tracking(stage: str) -> "Callable[[], None]":
    """Returns what stops it. The capture is mapped into memory, and so outlasts any end of the process."""
    memray = importlib.import_module("memray")
    memray.set_log_level(logging.ERROR)  # Its warnings are about itself, and would mix with the program's output.
    destination = memray.FileDestination(unused_path(stage, ".memray"), compress_on_exit=False)
    # Otherwise small objects would show as whole arenas, on whichever line happens to need a new one.
    tracker = memray.Tracker(destination=destination, follow_fork=True, trace_python_allocators=True)
    # memray cuts as many outer frames from the stacks of the thread that starts it as that thread has at the time.
    starter = threading.Thread(target=tracker.__enter__)
    starter.start()
    starter.join()
    return functools.partial(tracker.__exit__, None, None, None)


def install(stage: str, is_housekeeper: bool) -> None:
    try:
        with lent_folder_on_path():
            stop = start_tracking(stage)
    except ImportError:
        leave_mark(stage, "without-memray")
        return
    except OSError:
        return  # This process has outlived the recording.
    tracking = ExitStack()
    tracking.callback(stop)
    # It stops before Python frees everything, so that what is left shows as retained.
    atexit.register(tracking.close)
    _give_way_to_the_programs_tracker(stage, tracking.close)


def _give_way_to_the_programs_tracker(stage: str, stop: "Callable[[], None]") -> None:
    """A second tracker beside ours would raise an error."""
    memray = importlib.import_module("memray")

    class Tracker(memray.Tracker):  # type: ignore[misc, name-defined]
        def __enter__(self) -> object:
            leave_mark(stage, GAVE_WAY)
            stop()
            return super().__enter__()

    vars(memray)["Tracker"] = Tracker


def add_up(capture: str) -> None:
    """Writes the sums beside the capture."""
    memray = importlib.import_module("memray")
    releases = {getattr(memray.AllocatorType, name) for name in RELEASES}
    with memray.FileReader(capture) as reader:
        records_by_metric = {
            "bytes": (record for record in reader.get_allocation_records() if record.allocator not in releases),
            "peak_bytes": reader.get_high_watermark_allocation_records(),
            "retained_bytes": reader.get_leaked_allocation_records(),
        }
        sums = HeapSums(list(records_by_metric))
        for metric, records in records_by_metric.items():
            sizes_by_stack = {}  # type: dict[int, dict[str, int]]
            for record in records:
                if record.stack_id not in sizes_by_stack:
                    sizes_by_stack[record.stack_id] = sums.sizes_of(reversed(record.stack_trace()))
                sizes_by_stack[record.stack_id][metric] += record.size
    sums.write(capture + ".heap")


def main() -> None:
    with lent_folder_on_path():
        for capture in sys.argv[1:]:
            add_up(capture)
