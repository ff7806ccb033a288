"""Keeps a hook's own thread from causing a warning in the program."""

import os
import sys


def hide_warning_of_threads() -> None:
    """From Python 3.12, a process that forks while it has a second thread gets a DeprecationWarning."""
    if sys.version_info >= (3, 12) and hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_ignore_warning)  # Anew each time, because pytest resets the filters.


def _ignore_warning() -> None:
    import warnings

    warnings.filterwarnings("ignore", r"This process \(pid=\d+\) is multi-threaded", DeprecationWarning)
