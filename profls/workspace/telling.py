"""Tells a listener what is new in a workspace, and nothing twice."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from profls.workspace.snapshot import Snapshot

_MOST_ERRORS = 3
"""How many messages about unreadable files are sent at once."""


class Listener(Protocol):
    """In the server, these are called on the monitor's thread."""

    def on_snapshot(self, snapshot: Snapshot, is_loading: bool) -> None: ...

    def on_loading(self, path: Path) -> None: ...

    def on_message(self, message: str) -> None: ...


class Teller:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._snapshot: Snapshot | None = None
        self._is_loading = True

    def tell_loading(self, path: Path) -> None:
        self._is_loading = True
        self._listener.on_loading(path)

    def tell_snapshot(self, snapshot: Snapshot, is_loading: bool) -> None:
        if snapshot is not self._snapshot or is_loading != self._is_loading:
            self._snapshot = snapshot
            self._is_loading = is_loading
            self._listener.on_snapshot(snapshot, is_loading)

    def tell_errors(self, errors: Sequence[str]) -> None:
        if len(errors) > _MOST_ERRORS:
            named = errors[: _MOST_ERRORS - 1]
            errors = [*named, f"{len(errors) - len(named)} more profiles cannot be read; `profls doctor` lists them"]
        for error in errors:
            self._listener.on_message(error)
