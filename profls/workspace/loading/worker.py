"""One process that loads profiles. Decoders hold the GIL, and a process gives its memory back and can die alone.

The server writes a pickled `LoadOrder` to its standard input. The worker answers twice: with `_READY` at once, and
then with the `Loaded` or a `ProflsError`. It also says `_READY` when it has started.
"""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from profls.errors import ProflsError
from profls.model.sharing import shared
from profls.system import chores, programs
from profls.workspace.loading.loaded import Loaded, load

_READY = "ready"
_SECONDS_TO_CLEAN_UP = 1.0
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LoadOrder:
    path: Path
    roots: Sequence[Path]


class CpuTime(NamedTuple):
    """In seconds."""

    own: float
    of_programs: float
    """Of those that it is running, such as perf. Each has a time-out of its own."""


class Worker:
    """The server's end of the process. One thread talks to it, and any thread may end it."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            programs.command_for(serve), stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path(__file__).parent
        )

    def wait_until_started(self) -> None:
        self._receive()

    def send(self, order: LoadOrder) -> bool:
        """Waits until the process has taken the order. False means that it died first."""
        assert self._process.stdin
        with suppress(OSError, ValueError):
            pickle.dump(order, self._process.stdin)
            self._process.stdin.flush()
        return self._receive() == _READY

    def result(self) -> Loaded | ProflsError | None:
        """Waits for the outcome of the order. None means that the process died."""
        answer = self._receive()
        return answer if isinstance(answer, Loaded | ProflsError) else None

    def cpu_time(self) -> CpuTime:
        import psutil  # only a slow load needs it

        try:
            process = psutil.Process(self._process.pid)
            times = [each.cpu_times() for each in (process, *process.children(recursive=True))]
        except psutil.Error:  # one of them has just ended
            return CpuTime(0, 0)
        own, *of_programs = [each.user + each.system for each in times]
        return CpuTime(own, sum(of_programs))

    def interrupt(self) -> None:
        """End the process, but let it first stop a program that it runs, such as perf, and delete temporary files."""
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_CLEAN_UP)
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """For the thread that talks to the process."""
        self.kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

    def _receive(self) -> object:
        assert self._process.stdout
        try:
            # Straight from the pipe: each read of 64 KiB releases the GIL, so a large result holds no thread up.
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return None


def serve() -> None:
    """The worker process itself."""
    orders: queue.Queue[LoadOrder] = queue.Queue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                orders.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the server is gone, so even a load in progress is of no use

    threading.Thread(target=listen, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _answer(_READY)
        while True:
            order = orders.get()
            _answer(_READY)
            _answer(_carry_out(order))
    os._exit(0)  # a usual exit would fail, because the other thread holds standard input


def _carry_out(order: LoadOrder) -> Loaded | ProflsError:
    programs.distrust(order.roots)
    try:
        loaded = load(order.path, order.roots)
        loaded = replace(loaded, known_digest=loaded.digest, profile=shared(loaded.profile))
        chores.wait()  # the server ends this process as soon as it has a large profile
        return loaded
    except ProflsError as error:
        return error
    except Exception as error:
        _log.exception("reading %s", order.path)
        return ProflsError(f"{order.path}: profls failed to read it ({error!r}); please report this")


def _answer(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()
