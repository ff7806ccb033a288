"""How the workspace starts slow work and tells the time. The server, a single command and the tests each have a way."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

from profls.errors import ProflsError
from profls.system.cancellation import Cancelled, checking_with
from profls.workspace.loading.head_start import next_worker
from profls.workspace.loading.loaded import Loaded
from profls.workspace.loading.pool import WorkerPool

_T = TypeVar("_T")


class Background(Protocol):
    """Cancelling one of its futures stops the work, even if that has begun."""

    def now(self) -> float:
        """Seconds on a clock that never goes back."""

    def load(self, path: Path, roots: Sequence[Path]) -> Future[Loaded]: ...

    def run(self, job: Callable[[], _T]) -> Future[_T]: ...


class AtOnce:
    """For a single command: the work is done by the time that its future is returned."""

    def __init__(self, load: Callable[[Path, Sequence[Path]], Loaded]) -> None:
        self._load = load

    def now(self) -> float:
        return time.monotonic()

    def load(self, path: Path, roots: Sequence[Path]) -> Future[Loaded]:
        return self.run(lambda: self._load(path, roots))

    def run(self, job: Callable[[], _T]) -> Future[_T]:
        future: Future[_T] = Future()
        try:
            future.set_result(job())
        except ProflsError as error:
            future.set_exception(error)
        return future


class Concurrently:
    """For the server: loads go to worker processes, and each other job gets a thread."""

    def __init__(self, on_done: Callable[[], None]) -> None:
        self._on_done = on_done
        self._pool = WorkerPool(next_worker)

    def now(self) -> float:
        return time.monotonic()

    def load(self, path: Path, roots: Sequence[Path]) -> Future[Loaded]:
        future = self._pool.load(path, roots)
        future.add_done_callback(lambda _: self._on_done())
        return future

    def run(self, job: Callable[[], _T]) -> Future[_T]:
        future: Future[_T] = Future()
        future.add_done_callback(lambda _: self._on_done())
        # Not an executor, whose threads would keep the process from ending.
        threading.Thread(target=_run_job, args=(job, future), name="workspace job", daemon=True).start()
        return future

    def close(self) -> None:
        self._pool.close()


def _run_job(job: Callable[[], _T], future: Future[_T]) -> None:
    def stop_if_cancelled() -> None:
        if future.cancelled():
            raise Cancelled

    # The future is never marked as running, so it can be cancelled at any moment. It then refuses the outcome.
    with suppress(InvalidStateError), checking_with(stop_if_cancelled):
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)


class Alarm:
    """Answers whether a moment has come, and remembers the earliest one that had not, so that a caller can sleep."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now
        self._earliest = math.inf

    def has_come(self, moment: float) -> bool:
        if self.now() >= moment:
            return True
        self._earliest = min(self._earliest, moment)
        return False

    def seconds_left(self) -> float:
        return max(self._earliest - self.now(), 0)

    def reset(self) -> None:
        self._earliest = math.inf
