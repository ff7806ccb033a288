"""Makes the snapshot that a single command reads.

A plain table needs none of the source, so all that deals with the workspace is imported only when it is used.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct

from profls.errors import ProflsError
from profls.system import programs
from profls.system.names import real_path
from profls.workspace.loading.loaded import Loaded, profiles_in
from profls.workspace.loading.runs import group_runs
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot

if TYPE_CHECKING:
    from profls.workspace.project import Project

_LoadIn: TypeAlias = Callable[[Path, Sequence[Path]], Loaded]
_Tell: TypeAlias = Callable[[str], None]


class Wanted(Struct, frozen=True):
    """What a command asks to read."""

    root: Path | None = None
    """The workspace folder. None means the current folder."""
    profiles: tuple[Path, ...] = ()
    baseline: tuple[Path, ...] = ()
    previous: bool = False
    """Whether the baseline is to be the last runs before the source changed."""
    previous_if_recorded: bool = False
    """The same, but only if `record` made such runs. Otherwise there is no baseline."""
    metric: str | None = None
    as_editor: bool = False
    """Whether to see what an editor would: the settings, the automatic baseline, the list of profile files, and
    the newest profiles. It is so anyway if no profile is named."""


def read_once(wanted: Wanted, load: _LoadIn, tell: _Tell) -> Snapshot:
    """`load` reads a file, given the workspace's folders. `tell` shows a warning to the user."""
    root = wanted.root or Path.cwd()
    if wanted.as_editor or not wanted.profiles:
        return _read_as_editor(wanted, root, load, tell)
    return _read_named(wanted, root, load, tell)


def _read_as_editor(wanted: Wanted, root: Path, load: _LoadIn, tell: _Tell) -> Snapshot:
    from concurrent.futures import Future

    from profls.workspace.background import AtOnce
    from profls.workspace.workspace import Workspace

    _check_is_folder(root)
    workspace = Workspace([root], {}, OnlyMessages(tell), AtOnce(load), is_live=False, discovers=not wanted.profiles)
    snapshot: Future[Snapshot] = Future()
    workspace.pin(Pins(_absolute(wanted.profiles), _absolute(wanted.baseline)), snapshot)
    workspace.refresh()
    shown = snapshot.result(timeout=0)
    if wanted.previous and not wanted.baseline and shown.recordings:
        active = shown.recordings[0]
        baseline = shown.baselines.get(active) or _last_runs(active, workspace.project)
        pins = Pins(shown.pins.profiles, tuple(file.path for file in baseline.files))
        return replace(shown, baselines={**shown.baselines, active: baseline}, chosen_baseline=baseline, pins=pins)
    return shown


def _read_named(wanted: Wanted, root: Path, load: _LoadIn, tell: _Tell) -> Snapshot:
    """Read the named profiles alone. The workspace is scanned only if a query needs the source."""
    programs.distrust([root])

    @cache
    def project() -> "Project":
        from profls.workspace.project import Project

        _check_is_folder(root)
        return Project([root], {}, load, tell)

    def recording_of(paths: Sequence[Path]) -> Recording:
        files = [load(file, [root]) for path in paths for file in profiles_in(path)]
        return Recording(group_runs(files), lambda: project().sources(), metric=wanted.metric)

    def by_facts(recording: Recording) -> Recording | None:
        from profls.workspace.history.by_facts import baseline_by_facts

        return baseline_by_facts(recording, lambda path: load(path, [root]), lambda: project().sources())

    recording = recording_of(wanted.profiles)
    if wanted.baseline:
        baseline = recording_of(wanted.baseline)
    elif wanted.previous:
        baseline = by_facts(recording) or _last_runs(recording, project())
    elif wanted.previous_if_recorded and (found := by_facts(recording)):
        baseline = found
    else:
        return Snapshot(recordings=(recording,), pins=Pins(wanted.profiles), roots=(root,))
    pins = Pins(wanted.profiles, tuple(file.path for file in baseline.files))
    return Snapshot(
        recordings=(recording,), baselines={recording: baseline}, chosen_baseline=baseline, pins=pins, roots=(root,)
    )


def _last_runs(recording: Recording, project: "Project") -> Recording:
    project.history.remember(recording)
    baseline = project.history.baseline(recording, project.sources())
    if baseline is None:
        raise ProflsError(
            "there is no run from before an edit to compare with; "
            f"change the source and record again, and that run will be compared with {recording.name}"
        )
    return baseline


def _check_is_folder(root: Path) -> None:
    if not root.is_dir():
        raise ProflsError(f"{root}: there is no such folder")


def _absolute(paths: Sequence[Path]) -> tuple[Path, ...] | None:
    return tuple(real_path(path) for path in paths) or None


class OnlyMessages:
    """A listener for a command, which waits for the final snapshot and so needs no news of progress."""

    def __init__(self, tell: _Tell) -> None:
        self._tell = tell

    def on_snapshot(self, snapshot: Snapshot, is_loading: bool) -> None:
        pass

    def on_loading(self, path: Path) -> None:
        pass

    def on_message(self, message: str) -> None:
        self._tell(message)
