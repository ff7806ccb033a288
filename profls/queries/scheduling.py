"""Runs queries on threads, so that the event loop only handles messages and no query waits for an unrelated one.

Jobs queue in *lanes*. Each document has a lane of its own, since placing a document may have to wait for git.
Threads suffice: NumPy releases the GIL, and Python code yields it. Processes would have to copy the arrays.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from functools import partial
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

from profls.system.cancellation import Cancelled, checking_with

_T = TypeVar("_T")
_MOST_THREADS = 64
_SECONDS_BETWEEN_CHECKS = 0.02


class Urgency(IntEnum):
    BACKGROUND = 0
    TABLE = 1
    EDITOR = 2


_SECONDS_OF_PATIENCE = {Urgency.TABLE: 0.05, Urgency.BACKGROUND: 5.0}
"""How long a job pauses for a more urgent one. The pause must end, since that one may only be waiting for git."""


class Lane(NamedTuple):
    name: Hashable
    urgency: Urgency
    width: int = 1
    """How many of its jobs may run at once."""


TABLES = Lane("tables", Urgency.TABLE, width=3)
HOVERS = Lane("hovers", Urgency.EDITOR, width=3)
NEXT_CONTEXT = Lane("next context", Urgency.EDITOR)
BACKGROUND = Lane("background", Urgency.BACKGROUND)


def lane_of_document(document: Hashable) -> Lane:
    """For hints, lenses and annotations. They take turns, since each reuses what the one before worked out."""
    return Lane(document, Urgency.EDITOR)


class _RunningJob:
    def __init__(self, urgency: Urgency, started: float) -> None:
        self.urgency = urgency
        self.started = started
        self.is_cancelled = False
        self.finished = threading.Event()


class Scheduler:
    """Call it from the event loop."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._threads = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="query")
        self._free_slots: WeakValueDictionary[Lane, asyncio.Semaphore] = WeakValueDictionary()
        self._running: frozenset[_RunningJob] = frozenset()
        """It is replaced and never changed, since the jobs read it from their threads."""

    @property
    def is_idle(self) -> bool:
        return not self._running

    async def run(self, lane: Lane, work: Callable[[], _T]) -> _T:
        """If the awaiting task is cancelled, the work stops at its next `check_cancelled`."""
        slots = self._free_slots.setdefault(lane, asyncio.Semaphore(lane.width))
        await slots.acquire()
        job = _RunningJob(lane.urgency, self._clock())
        self._running |= {job}

        def on_finished(result: asyncio.Future[_T]) -> None:
            self._running -= {job}
            slots.release()
            result.exception()  # a cancelled job's error is of no interest, and asyncio would log it

        result = asyncio.get_running_loop().run_in_executor(self._threads, self._work, job, work)
        result.add_done_callback(on_finished)
        try:
            return await asyncio.shield(result)  # the slot stays taken until the thread has really stopped
        except asyncio.CancelledError:
            job.is_cancelled = True
            raise

    def close(self) -> None:
        for job in self._running:
            job.is_cancelled = True
        self._threads.shutdown(wait=False)

    def _work(self, job: _RunningJob, work: Callable[[], _T]) -> _T:
        try:
            with checking_with(partial(self._check, job)):
                self._check(job)
                return work()
        finally:
            job.finished.set()

    def _check(self, job: _RunningJob) -> None:
        """Stop a cancelled job, and pause one that would compete with a more urgent job for the GIL."""
        for other in self._running:
            while not job.is_cancelled and (seconds := self._seconds_to_pause(job, other)) > 0:
                other.finished.wait(min(seconds, _SECONDS_BETWEEN_CHECKS))
        if job.is_cancelled:
            raise Cancelled

    def _seconds_to_pause(self, job: _RunningJob, other: _RunningJob) -> float:
        if other.urgency <= job.urgency or other.finished.is_set():
            return 0
        return other.started + _SECONDS_OF_PATIENCE[job.urgency] - self._clock()
