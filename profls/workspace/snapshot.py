"""What queries read. A finished load replaces it whole, so no request sees half of one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

from profls.workspace.recording import Recording
from profls.workspace.settings import Settings

Handicap: TypeAlias = Literal["not read", "copy", "cannot be merged", "no source", "little source", "committed"]
"""What speaks against showing a profile file, unless the user pins it."""


@dataclass(frozen=True)
class Pins:
    """The user's choice of files or folders. Without one, the newest recording and its last runs are taken."""

    profiles: tuple[Path, ...] | None = None
    baseline: tuple[Path, ...] | None = None


@dataclass(frozen=True)
class FileState:
    """A profile file, as the user sees it listed."""

    path: Path
    format: str | None
    modified: float
    error: str | None
    handicap: Handicap | None = None


@dataclass(frozen=True)
class Snapshot:
    recordings: tuple[Recording, ...] = ()
    """The active recording, and then for each language that it has no code of, the newest that has some."""
    baselines: Mapping[Recording, Recording] = field(default_factory=dict)
    files: tuple[FileState, ...] = ()
    pins: Pins = Pins()
    settings: Settings = field(default_factory=Settings)
    settings_problems: tuple[str, ...] = ()
    """Why some settings are ignored."""
    roots: tuple[Path, ...] = ()
    problem: str | None = None
    """Why the pinned profiles are not shown."""

    @property
    def compared(self) -> list[str]:
        """The content of the active recording and of its baseline."""
        if not self.recordings:
            return []
        active = self.recordings[0]
        baseline = self.baselines.get(active)
        files = [*active.files, *baseline.files] if baseline else active.files
        return [file.digest for file in files]

    def shows_the_same_as(self, other: "Snapshot") -> bool:
        """Whether the two differ at most in their lists of files."""
        return replace(self, files=other.files) == other
