"""The standard streams and the exit status of profls itself."""

import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

_STATUS_BITS = 32


def prepare_output() -> None:
    """Files and pipes get UTF-8. On Windows they would get the system's code page, which lacks most characters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


def exit_at_once(status: int) -> NoReturn:
    """Skips Python's slow tidying of memory."""
    with suppress(OSError, ValueError):
        sys.stderr.flush()
        sys.stdout.flush()
    # Windows reports a status such as that of Ctrl-C without a sign, but takes it only with one.
    if status >= 2 ** (_STATUS_BITS - 1):
        status -= 2**_STATUS_BITS
    os._exit(status)
