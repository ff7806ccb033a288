"""Makes the snapshot that a single command reads."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from profls.errors import ProflsError
from profls.system import programs
from profls.workspace.loading.loaded import Load, Loaded, profiles_in
from profls.workspace.loading.runs import group_runs
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot

if TYPE_CHECKING:
    from profls.workspace.workspace import Workspace


@dataclass(frozen=True)
class Wanted:
    """What a command asks to read."""

    root: Path | None = None
    """The workspace folder. None means the current folder."""
    profiles: tuple[Path, ...] = ()
    baseline: tuple[Path, ...] = ()
    previous: bool = False
    """Whether the baseline is to be the last runs before the source changed."""
    metric: str | None = None
    as_editor: bool = False
    """Whether to see what an editor would: the settings, the automatic baseline, the list of profile files, and
    the newest profiles if none is named."""


def read_once(wanted: Wanted, load: Callable[[Path, Sequence[Path]], Loaded], tell: Callable[[str], None]) -> Snapshot:
    """`load` reads a file, given the workspace's folders. `tell` shows a warning to the user."""
    root = wanted.root or Path.cwd()

    @cache
    def workspace() -> "Workspace":
        from profls.workspace.workspace import Workspace  # slow to import, and a plain table does not need it

        if not root.is_dir():
            raise ProflsError(f"{root}: there is no such folder")
        opened = Workspace([root], load, discover=wanted.as_editor and not wanted.profiles)
        for message in opened.take_messages():
            tell(message)
        return opened

    if wanted.as_editor:
        workspace().pin(Pins(_absolute(wanted.profiles), _absolute(wanted.baseline)))
        return workspace().refresh()
    programs.distrust([root])
    return _read_named(wanted, root, lambda path: load(path, [root]), workspace)


def _read_named(wanted: Wanted, root: Path, load: Load, workspace: Callable[[], "Workspace"]) -> Snapshot:
    """Read the named profiles alone. The workspace is scanned only if a query needs the source."""

    def recording_of(paths: Sequence[Path]) -> Recording:
        files = [load(file) for path in paths for file in profiles_in(path)]
        # Unless the user says which metric to show, files that measure different things are not merged.
        are_alike = wanted.metric or len({file.profile.metric() for file in files}) == 1
        runs = group_runs(files) if are_alike else [[file] for file in files]
        return Recording(runs, lambda: workspace().sources(), metric=wanted.metric)

    recording = recording_of(wanted.profiles)
    if wanted.baseline:
        baseline = recording_of(wanted.baseline)
    elif wanted.previous:
        baseline = _last_runs(recording, workspace())
    else:
        return Snapshot(recordings=(recording,), pins=Pins(wanted.profiles), roots=(root,))
    pins = Pins(wanted.profiles, tuple(file.path for file in baseline.files))
    return Snapshot(recordings=(recording,), baselines={recording: baseline}, pins=pins, roots=(root,))


def _last_runs(recording: Recording, workspace: "Workspace") -> Recording:
    baseline = workspace.last_runs(recording)
    if baseline is None:
        raise ProflsError(f"no run of this program from before its source changed is known; {recording.name} is kept")
    return baseline


def _absolute(paths: Sequence[Path]) -> tuple[Path, ...] | None:
    return tuple(Path(os.path.realpath(path)) for path in paths) or None
