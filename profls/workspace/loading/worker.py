"""Loads profiles in another process: the decoders hold the GIL, and a process gives its memory back and dies alone."""

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from profls.errors import ProflsError
from profls.formats import sniff
from profls.model.sharing import shared
from profls.system import programs
from profls.workspace.loading.loaded import Loaded, load

_LARGE = 8 << 20
_log = logging.getLogger(__name__)


class Worker:
    """Always has a process started, so that a reload pays for no imports."""

    def __init__(self) -> None:
        self._closed = False
        self._process = self._start()

    def load(self, path: Path, roots: Sequence[Path]) -> Loaded:
        for _ in range(2):  # it may have died of something other than this file
            result = self._ask(path, roots)
            if isinstance(result, ProflsError):
                raise result
            if result is None or result.memory > _LARGE:
                self._restart()
            if result:
                return result
        raise ProflsError(f"{path}: the process that was reading it died, probably for lack of memory")

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _ask(self, path: Path, roots: Sequence[Path]) -> Loaded | ProflsError | None:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((path, roots), self._process.stdin)
            self._process.stdin.flush()
            result: Loaded | ProflsError = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            _log.warning("the worker died while reading %s", path)
            return None
        return result

    def _restart(self) -> None:
        self._stop()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        if not self._closed:
            self._process = self._start()

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        # Nothing in the workspace may be importable: a numpy.py there would run.
        isolation = "-I" if sys.flags.isolated else "-P"
        command = [sys.executable, isolation, "-m", __name__]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path(__file__).parent)


def _serve() -> None:
    jobs: queue.Queue[tuple[Path, Sequence[Path]]] = queue.Queue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                jobs.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the server is gone, so even a load in progress is of no use

    threading.Thread(target=listen, daemon=True).start()
    sniff(Path(__file__))  # imports every format
    while True:
        path, roots = jobs.get()
        programs.distrust(roots)
        result: Loaded | ProflsError
        try:
            result = load(path, roots)
            result = replace(result, profile=shared(result.profile))
            _ = result.digest
        except ProflsError as error:
            result = error
        except Exception as error:
            _log.exception("reading %s", path)
            result = ProflsError(f"{path}: profls failed to read it ({error!r}); please report this")
        pickle.dump(result, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()
        del result


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
