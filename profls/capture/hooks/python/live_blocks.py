"""Runs tracemalloc, which knows only the blocks that are alive. Snapshots find the peak, and what is retained."""

import _thread
import ast
import functools
import linecache
import re
import sys
import tracemalloc

from .endings import Endings
from .forks import hide_warning_of_threads
from .heap_sums import HeapSums
from .notes import GAVE_WAY, leave_mark, unused_path

MOST_FRAMES = 64
SECONDS_BETWEEN_LOOKS = 0.005
GROWTH_BETWEEN_SNAPSHOTS = 1.1
"""A snapshot copies every block's record, so one is taken only when the memory has grown this much."""

# gevent replaces these later.
allocate_lock = _thread.allocate_lock
start_new_thread = _thread.start_new_thread
real_start = tracemalloc.start


class LiveBlocks:
    def __init__(self, stage: str) -> None:
        self._stage = stage

    def start(self) -> None:
        tracemalloc.stop()  # A fork starts afresh, or it would report its parent's blocks again.
        self._largest = None  # type: tracemalloc.Snapshot | None
        self._largest_size = 0
        # Each lock is released to give a signal.
        self._asked_to_stop = allocate_lock()
        self._has_stopped = allocate_lock()
        self._asked_to_stop.acquire()
        self._has_stopped.acquire()
        real_start(MOST_FRAMES)
        start_new_thread(self._watch_for_peak, ())

    def write(self) -> None:
        """It also stops the tracing."""
        self._asked_to_stop.release()
        self._has_stopped.acquire()
        if not tracemalloc.is_tracing():
            return  # The program uses tracemalloc too, and has stopped it.
        size, true_peak = tracemalloc.get_traced_memory()
        last = tracemalloc.take_snapshot()
        tracemalloc.stop()
        sums = HeapSums(["peak_bytes", "retained_bytes"])
        _add(self._largest if self._largest and self._largest_size > size else last, "peak_bytes", sums)
        _add(last, "retained_bytes", sums)
        sums.write(unused_path(self._stage, ".heap"), true_peak)

    def _watch_for_peak(self) -> None:
        try:
            while not self._asked_to_stop.acquire(timeout=SECONDS_BETWEEN_LOOKS):
                size, _peak = tracemalloc.get_traced_memory()
                if size > self._largest_size * GROWTH_BETWEEN_SNAPSHOTS:
                    self._largest = tracemalloc.take_snapshot()
                    self._largest_size = size
        finally:
            self._has_stopped.release()


def _add(snapshot: tracemalloc.Snapshot, metric: str, sums: HeapSums) -> None:
    for statistic in snapshot.statistics("traceback"):
        stack = [
            (_function_names(frame.filename).get(frame.lineno, "<module>"), frame.filename, frame.lineno)
            for frame in statistic.traceback
        ]
        sums.sizes_of(stack)[metric] += statistic.size


@functools.lru_cache(maxsize=None)  # noqa: UP033 (`cache` is too new)
def _function_names(file: str) -> "dict[int, str]":
    """By line. tracemalloc records no names."""
    if frozen := re.fullmatch(r"<frozen (.+)>", file):
        file = getattr(sys.modules.get(frozen[1]), "__file__", file)
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return {}
    names = {}
    outer_first = [tree]  # type: list[ast.AST]
    for node in outer_first:
        # Leaving out expressions makes this several times quicker than `ast.walk`.
        outer_first += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            for line in range(node.body[0].lineno, (node.end_lineno or 0) + 1):
                names[line] = node.name
    return names


def install(stage: str, is_housekeeper: bool) -> None:
    blocks = LiveBlocks(stage)
    endings = Endings(stage, blocks.start, blocks.write)

    def give_way_and_start(*arguments: int) -> None:
        """The program's own figures must not include what was traced before."""
        if endings.is_recording:
            leave_mark(stage, GAVE_WAY)
            endings.save(is_leaving=False)
        real_start(*arguments)

    tracemalloc.start = give_way_and_start
    hide_warning_of_threads()
    endings.install(is_housekeeper)
