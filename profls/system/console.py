"""The standard streams and the exit status of profls itself."""

import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

from profls.errors import ProflsError
from profls.system import chores

INTERRUPTED = 130
"""The exit status after Ctrl-C."""
_STATUS_BITS = 32


def prepare_output() -> None:
    """Files and pipes get UTF-8. On Windows they would get the system's code page, which lacks most characters."""
    if sys.stderr is None:  # it is closed, and `print` would send the warnings to standard output
        sys.stderr = io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


def show(text: str) -> None:
    """Prints a command's result. Raises BrokenPipeError if the reader has had enough, as `head` does."""
    if sys.stdout is None:
        raise ProflsError("cannot write the result: standard output is closed")
    try:
        print(text, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ProflsError(f"cannot write the result: {error.strerror}") from None


def exit_at_once(status: int) -> NoReturn:
    """Skips Python's slow tidying of memory."""
    for stream in filter(None, (sys.stderr, sys.stdout)):
        with suppress(OSError, ValueError):
            stream.flush()
    if status != INTERRUPTED:
        with suppress(KeyboardInterrupt):
            chores.wait()
    # Windows reports a status such as that of Ctrl-C without a sign, but takes it only with one.
    if status >= 2 ** (_STATUS_BITS - 1):
        status -= 2**_STATUS_BITS
    os._exit(status)
