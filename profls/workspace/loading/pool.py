"""Shares loads among a few worker processes.

One worker stands by, so that a reload pays for no imports. After a large profile none does, since imports are a small
part of such a load and memory is then scarcer. When a load turns out to be slow, a spare is started for whatever comes
next. Each worker has a thread here, which takes the next load from a common queue.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from profls.errors import ProflsError
from profls.system.stamps import stamp_of
from profls.workspace.loading.loaded import Loaded
from profls.workspace.loading.worker import LoadOrder, Worker

MOST_WORKERS = 4
_SLOW_SECONDS = 0.1
"""A load that is cancelled sooner is left to finish, since that is likely to be quicker than starting a worker."""
_LONG_QUEUE = 8
"""So many waiting loads are worth a second worker, however quick each is."""
_SPARE_SECONDS = 2.0
"""How long a second idle worker is kept."""
_STUCK_SECONDS = 5.0
"""A worker that has not even taken its order by then is replaced."""
_STARTING_SECONDS = 60
_STALLED_SECONDS = 15
"""A load is given up if neither the worker nor a program that it runs has used the processor for this long."""
_CHECK_SECONDS = 1.0
_MOST_CPU_SECONDS = 300
_MOST_CPU_SECONDS_PER_BYTE = 60e-6
"""A worker that uses more than these two allow is in a loop. It is many times what the slowest reader needs."""
_MOST_DEATHS = 2
"""A file is tried again once, since its worker may have died of something else."""
_LARGE_BYTES = 8 << 20
"""A worker ends after loading a larger profile, which gives its memory back."""
_log = logging.getLogger(__name__)


@dataclass
class _QueuedLoad:
    order: LoadOrder
    future: Future[Loaded] = field(default_factory=Future)
    """It is never marked as running, so that it can be cancelled at any moment."""
    deaths: int = 0
    """How many workers died while they were reading it."""
    refusals: int = 0
    """How many were dead before they could take it."""

    def finish(self, outcome: Loaded | ProflsError) -> None:
        with suppress(InvalidStateError):  # it was cancelled
            if isinstance(outcome, ProflsError):
                self.future.set_exception(outcome)
            else:
                self.future.set_result(outcome)


@dataclass
class _Attempt:
    """One worker's try at one load."""

    is_taken: bool = False
    is_over: bool = False
    is_interrupted: bool = False


class WorkerPool:
    def __init__(self, start_worker: Callable[[], Worker] = Worker) -> None:
        self._start_worker = start_worker
        self._changed = threading.Condition()
        self._queue: deque[_QueuedLoad] = deque()
        self._workers: set[Worker] = set()
        self._free: set[Worker] = set()
        """The workers that are idle or still starting."""
        self._waiting: list[Worker] = []
        """The idle workers. The last takes the next load, so that a spare runs out of work and ends."""
        self._is_closed = False
        self._last_was_large = False
        self._keep_one_free()

    def load(self, path: Path, roots: Sequence[Path]) -> Future[Loaded]:
        """Cancel the future to stop the load."""
        load = _QueuedLoad(LoadOrder(path, roots))
        load.future.add_done_callback(lambda _: self._notify())
        with self._changed:
            self._queue.append(load)
            self._changed.notify_all()
            is_overworked = len(self._workers) == 1 and len(self._queue) >= _LONG_QUEUE
            if not self._workers or is_overworked:
                self._keep_one_free()
        return load.future

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            workers = list(self._workers)
        for worker in workers:
            worker.kill()

    def _notify(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _keep_one_free(self) -> None:
        with self._changed:
            if self._free or self._is_closed or len(self._workers) >= MOST_WORKERS:
                return
            try:
                worker = self._start_worker()
            except OSError as error:
                while self._queue and not self._workers:
                    load = self._queue.popleft()
                    load.finish(ProflsError(f"{load.order.path}: no process could be started to read it: {error}"))
                return
            self._workers.add(worker)
            self._free.add(worker)
        threading.Thread(target=self._use, args=(worker,), name="loader", daemon=True).start()

    def _use(self, worker: Worker) -> None:
        """Give the worker one load after another, for as long as it is needed and fit."""
        # A worker that hangs as it starts would count as free for ever.
        deadline = threading.Timer(_STARTING_SECONDS, worker.kill)
        deadline.daemon = True
        deadline.start()
        worker.wait_until_started()
        deadline.cancel()
        while self._do_next_load(worker):
            pass
        worker.close()
        with self._changed:
            self._workers.discard(worker)
            if self._queue or not self._last_was_large:
                self._keep_one_free()

    def _do_next_load(self, worker: Worker) -> bool:
        """Returns whether to keep the worker."""
        load = self._take_load(worker)
        if load is None:
            return False
        attempt = _Attempt()
        threading.Thread(target=self._oversee, args=(worker, load, attempt), name="overseer", daemon=True).start()
        attempt.is_taken = worker.send(load.order)
        outcome = worker.result()
        is_large = isinstance(outcome, Loaded) and outcome.memory > _LARGE_BYTES
        with self._changed:
            attempt.is_over = True
            self._last_was_large = is_large
            is_fit = outcome is not None and not is_large and not attempt.is_interrupted
            if is_fit:
                self._free.add(worker)
            self._changed.notify_all()
        if outcome is None:
            self._after_death(load, attempt)
        else:
            load.finish(outcome)
        return is_fit

    def _take_load(self, worker: Worker) -> _QueuedLoad | None:
        """Waits for a load. None means that the worker is not needed."""

        def has_news() -> bool:
            while self._queue and self._queue[0].future.cancelled():
                self._queue.popleft()
            workers_ahead = len(self._waiting) - 1 - self._waiting.index(worker)
            return len(self._queue) > workers_ahead or self._is_closed

        with self._changed:
            self._waiting.append(worker)
            self._changed.wait_for(has_news, _SPARE_SECONDS)
            if len(self._free) == 1:
                self._changed.wait_for(lambda: has_news() or self._last_was_large or len(self._free) > 1)
            self._waiting.remove(worker)
            self._free.discard(worker)
            if self._queue and not self._is_closed:
                return self._queue.popleft()
            return None

    def _oversee(self, worker: Worker, load: _QueuedLoad, attempt: _Attempt) -> None:
        """If the load is slow, start a spare. Then end the worker if the load is cancelled or the worker is stuck."""

        def has_ended() -> bool:
            return attempt.is_over or load.future.cancelled()

        with self._changed:
            if self._changed.wait_for(lambda: attempt.is_over, _SLOW_SECONDS):
                return
            self._keep_one_free()
            self._changed.wait_for(has_ended, _STUCK_SECONDS)
        complaint = self._complaint_about(worker, load.order.path, has_ended) if attempt.is_taken else None
        with self._changed:
            if attempt.is_over:
                return
            attempt.is_interrupted = True
        if complaint:
            load.finish(ProflsError(f"{load.order.path}: {complaint}; save the file again to try once more"))
        worker.interrupt()

    def _complaint_about(self, worker: Worker, path: Path, has_ended: Callable[[], bool]) -> str | None:
        """Waits until the load has ended, or else says how it is stuck. A slow load that is at work may go on."""
        stamp = stamp_of(path)
        allowed = _MOST_CPU_SECONDS + _MOST_CPU_SECONDS_PER_BYTE * (stamp.size if stamp else 0)
        first = worker.cpu_time()
        last = first
        stalled = 0.0  # counted by checks and not by the clock, which runs on while the machine sleeps
        while True:
            with self._changed:
                if self._changed.wait_for(has_ended, _CHECK_SECONDS):
                    return None
            used = worker.cpu_time()
            stalled = stalled + _CHECK_SECONDS if used == last else 0
            last = used
            if stalled >= _STALLED_SECONDS:
                return f"the process that was reading it did nothing for {_STALLED_SECONDS} s, and was ended"
            if used.own - first.own > allowed:
                return f"the process that was reading it had not finished after {allowed:.0f} s, and was ended"

    def _after_death(self, load: _QueuedLoad, attempt: _Attempt) -> None:
        if load.future.done() or self._is_closed:
            return
        path = load.order.path
        _log.warning("the worker died while reading %s", path)
        if attempt.is_taken:
            load.deaths += 1
        else:
            load.refusals += 1  # every idle worker may have been killed, but a new one should live
        if load.deaths >= _MOST_DEATHS or load.refusals > MOST_WORKERS:
            load.finish(ProflsError(f"{path}: the process that was reading it died, probably for lack of memory"))
            return
        with self._changed:
            self._queue.appendleft(load)
            self._changed.notify_all()
