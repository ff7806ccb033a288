"""Takes in a profile that comes through a pipe, which can be read only once, by copying it to a file."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from profls.errors import ProflsError
from profls.system import limits

STANDARD_INPUT = Path("-")
_NAMES_OF_STANDARD_INPUT = (STANDARD_INPUT, Path("/dev/stdin"))
_OPEN_DESCRIPTORS = Path("/dev/fd")
_BLOCK_BYTES = 1 << 20
_STATUS_OF_SIGNAL_ZERO = 128


def is_piped(path: Path) -> bool:
    """A descriptor counts even if it is a file's: on macOS, opening it again does not go back to the start."""
    if path in _NAMES_OF_STANDARD_INPUT or path.parent == _OPEN_DESCRIPTORS:
        return True
    try:
        return path.is_fifo()
    except OSError:
        return False


def name_of(pipe: Path) -> str:
    """For messages, and for its copy."""
    if pipe in _NAMES_OF_STANDARD_INPUT:
        return "stdin"
    return f"pipe-{pipe.name}" if pipe.name.isdecimal() else pipe.name


@contextmanager
def copy_of(pipe: Path) -> Iterator[Path]:
    """A temporary file with all that the pipe gives. The size limit applies while it is copied."""
    from tempfile import TemporaryDirectory  # slow to import

    with _explaining(pipe):
        folder = TemporaryDirectory(prefix="profls-", ignore_cleanup_errors=True)
    with _tidying_when_ended(), folder:
        copy = Path(os.path.realpath(folder.name), name_of(pipe))
        with _explaining(pipe), _open(pipe) as source, copy.open("wb") as target:
            _copy(source, target)
        yield copy


def _open(pipe: Path) -> BinaryIO:
    if sys.platform == "win32" or pipe in _NAMES_OF_STANDARD_INPUT:
        if pipe not in _NAMES_OF_STANDARD_INPUT:
            return pipe.open("rb")
        if sys.stdin is None or sys.stdin.isatty():
            raise ProflsError("nothing is piped in; for example, run `perf script | profls top -`")
        return open(sys.stdin.fileno(), "rb", closefd=False)
    # A plain open would wait for ever if nobody writes to a named pipe.
    descriptor = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return open(descriptor, "rb")


def _copy(source: BinaryIO, target: BinaryIO) -> None:
    size = 0
    while block := source.read(_BLOCK_BYTES):
        size += len(block)
        limits.SIZE.check(size)
        target.write(block)
    if not size:
        raise ProflsError("nothing came through the pipe")


@contextmanager
def _explaining(pipe: Path) -> Iterator[None]:
    try:
        yield
    except ProflsError as error:
        raise ProflsError(f"{name_of(pipe)}: {error}") from None
    except OSError as error:
        raise ProflsError(f"{name_of(pipe)}: cannot copy it to a temporary file: {error.strerror}") from None


@contextmanager
def _tidying_when_ended() -> Iterator[None]:
    """By default, these signals would end the process at once and leave the copy behind."""
    endings = [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]
    fatal = [ending for ending in endings if signal.getsignal(ending) == signal.SIG_DFL]  # nohup has SIGHUP ignored
    for ending in fatal:
        signal.signal(ending, lambda number, _frame: sys.exit(_STATUS_OF_SIGNAL_ZERO + number))
    try:
        yield
    finally:
        for ending in fatal:
            signal.signal(ending, signal.SIG_DFL)
