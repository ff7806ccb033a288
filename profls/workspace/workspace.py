"""The calls that the command line still makes. New code uses `once.read_once`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from profls.placement.files.index import SourceIndex
from profls.workspace.loading.loaded import Loaded
from profls.workspace.once import Wanted, read_once
from profls.workspace.project import Project
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot


class Workspace:
    def __init__(self, roots: Sequence[Path], load: Callable[[Path, Sequence[Path]], Loaded], discover: bool) -> None:
        self._messages: list[str] = []
        self._project = Project(roots, {}, load, self._messages.append)
        self._load = load
        self._pins = Pins()

    def take_messages(self) -> list[str]:
        return self._messages

    def sources(self) -> SourceIndex:
        return self._project.sources()

    def last_runs(self, recording: Recording) -> Recording | None:
        self._project.history.remember(recording)
        return self._project.history.baseline(recording, self.sources())

    def pin(self, pins: Pins) -> None:
        self._pins = pins

    def refresh(self) -> Snapshot:
        wanted = Wanted(self._project.roots[0], self._pins.profiles or (), self._pins.baseline or (), as_editor=True)
        return read_once(wanted, self._load, lambda _: None)
