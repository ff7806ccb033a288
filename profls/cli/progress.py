"""Says on a terminal what is being read, when that takes long enough to notice."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from profls.present.escaping import plain

_BYTES_THAT_TAKE_A_WHILE = 4 << 20


@contextmanager
def showing_progress(path: Path) -> Iterator[None]:
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    if size <= _BYTES_THAT_TAKE_A_WHILE or not sys.stderr.isatty():
        yield
        return
    # These are slow to import.
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = [SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()]
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        progress.add_task(f"Reading {plain(path.name)} ({size / 1e6:,.0f} MB)", total=None)
        yield
