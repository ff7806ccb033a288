"""Makes the context for a single command, which reads its profiles once."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from profls.documents.store import Documents
from profls.queries.context import Context
from profls.queries.selection import Filters, Selection, Work
from profls.workspace.loading.loaded import Loaded, load
from profls.workspace.once import Wanted as Wanted
from profls.workspace.once import read_once


def open_context(
    wanted: Wanted,
    filters: Filters,
    work: Work,
    while_reading: Callable[[Path], AbstractContextManager[object]],
    tell: Callable[[str], None],
) -> Context:
    """`while_reading` shows progress for a file, and `tell` shows a warning. Every filter must apply."""

    def load_with_progress(path: Path, roots: Sequence[Path]) -> Loaded:
        with while_reading(path):
            return load(path, roots)

    documents = Documents()
    selection = Selection().changed(filters, documents)
    context = Context(read_once(wanted, load_with_progress, tell), selection, work, documents)
    context.check()
    return context
