"""Says on a terminal what is being read, when that takes long enough to notice."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from profls.present.escaping import plain
from profls.workspace.loading.loaded import Loaded, load

_LONG = 4 << 20


def load_with_progress(path: Path, roots: Sequence[Path]) -> Loaded:
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    if not (size > _LONG and sys.stderr.isatty()):
        return load(path, roots)
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        progress.add_task(f"Reading {plain(path.name)} ({size / 1e6:,.0f} MB)", total=None)
        return load(path, roots)
