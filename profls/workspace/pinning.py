"""Profiles that the user names: the files in them, and requests for their recording."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from profls.errors import ProflsError
from profls.system.stamps import Stamp, stamp_of
from profls.workspace.choosing import ReadFile, RecordingPlan, plan_of
from profls.workspace.loading.loaded import profiles_in
from profls.workspace.loading.store import ProfileStore
from profls.workspace.loading.watched_file import Phase
from profls.workspace.preparing import Preparer
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot


@dataclass(frozen=True)
class _Contents:
    stamp: Stamp | None
    profiles: list[Path]


class PinnedFolders:
    """Finds the profile files that pins name. A folder is searched again only when its stamp changes."""

    def __init__(self) -> None:
        self._contents: dict[Path, _Contents] = {}

    def files_in(self, pins: Iterable[Path]) -> list[Path]:
        """Raises ProflsError for a folder without profiles."""
        files = []
        for pin in pins:
            stamp = stamp_of(pin)
            if pin not in self._contents or self._contents[pin].stamp != stamp:
                self._contents[pin] = _Contents(stamp, profiles_in(pin))
            files += self._contents[pin].profiles
        return files


@dataclass
class RecordingRequest:
    """Somebody waits for one recording of these files. First they are read, and then the recording is prepared."""

    paths: Sequence[Path]
    asked_at: float
    future: Future[Recording]
    plan: RecordingPlan | None = None

    def advance(self, store: ProfileStore, preparer: Preparer) -> Recording | None:
        """The recording, once it is ready. Raises ProflsError if there cannot be one."""
        if self.plan is None:
            self.plan = self._plan_if_read(store)
        if self.plan is None:
            return None
        preparer.prepare_now(self.plan)
        prepared = preparer.current(self.plan)
        if prepared is None:
            return None
        if prepared.error:
            raise ProflsError(prepared.error)
        return prepared.recording

    def _plan_if_read(self, store: ProfileStore) -> RecordingPlan | None:
        files = []
        for path in self.paths:
            file = store.files.get(path)
            if file is None:
                raise ProflsError(f"{path}: No such file or directory")
            # A file that is rewritten again and again would never be up to date.
            has_figures_of_its_time = file.loaded is not None and file.changed_at > self.asked_at
            if file.phase in (Phase.UNREAD, Phase.LOADING) and not has_figures_of_its_time:
                return None
            if file.loaded is None:
                raise ProflsError(file.error or f"{path}: No such file or directory")
            files.append(ReadFile(file.loaded, file.is_committed))
        return plan_of(files)


@dataclass
class PinRequest:
    """A change of pins. It takes effect when the recordings that it names are ready, or not at all."""

    pins: Pins
    future: Future[Snapshot]
    undoes: Future[Snapshot] | None = None
    """The future of an earlier request. If it is set, this one only takes that one back, and `pins` is not used."""
    has_begun: bool = False
    files: Sequence[Path] = ()
    """Those of its profiles. They must stay in memory while its baseline is read."""
    profiles: Future[Recording] | None = None
    baseline: Future[Recording] | None = None
    """None if the pins name no baseline, or the one that is pinned already."""

    @property
    def parts(self) -> list[Future[Recording]]:
        return [part for part in (self.profiles, self.baseline) if part]

    def is_ready(self) -> bool:
        """Raises ProflsError if a recording cannot be made."""
        for part in self.parts:
            if not part.done():
                return False
            part.result()
        return True
