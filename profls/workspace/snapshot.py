"""What queries read. A finished load replaces it whole, so no request sees half of one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from profls.workspace.recording import Recording
from profls.workspace.settings import Settings

Handicap: TypeAlias = Literal["not read", "copy", "cannot be merged", "no source", "little source", "committed"]
"""What speaks against showing a profile file, unless the user pins it."""
Content: TypeAlias = tuple[str, ...]
"""The digests of some profile files. It identifies them to the next server too."""
WhyPassedOver: TypeAlias = Literal["pin", "no source", "little source"]


@dataclass(frozen=True)
class Pins:
    """The user's choice of files or folders. Without one, the newest recording and its last runs are taken."""

    profiles: tuple[Path, ...] | None = None
    baseline: tuple[Path, ...] | None = None
    newest_known: float = 0
    """When the newest profile was written, of those that the user passed over by choosing `profiles`."""
    uncompared: frozenset[Content] = frozenset()
    """The recordings whose comparison the user ended. They get no automatic baseline."""


class FileState(Struct, frozen=True):
    """A profile file, as the user sees it listed."""

    path: Path
    format: str | None
    modified: float
    error: str | None
    handicap: Handicap | None = None


class PassedOver(Struct, frozen=True):
    """A new recording that is not shown."""

    name: str
    path: Path
    modified: float
    why: WhyPassedOver

    @staticmethod
    def of(recording: Recording, why: WhyPassedOver) -> "PassedOver":
        newest = recording.newest_file
        return PassedOver(newest.path.name, newest.path, newest.modified, why)


@dataclass(frozen=True)
class Snapshot:
    recordings: tuple[Recording, ...] = ()
    """The pinned or else the newest recording, and then the newest of each other program."""
    baselines: Mapping[Recording, Recording] = field(default_factory=dict)
    chosen_baseline: Recording | None = None
    """The baseline that the user named, even if no recording is compared with it yet. Any other is automatic."""
    files: tuple[FileState, ...] = ()
    passed_over: PassedOver | None = None
    pins: Pins = Pins()
    settings: Settings = field(default_factory=Settings)
    settings_problems: tuple[str, ...] = ()
    """Why some settings are ignored."""
    roots: tuple[Path, ...] = ()
    problem: str | None = None
    """Why the pinned profiles are not shown."""

    def compared(self, recording: Recording) -> Content:
        """The content of a recording and of its baseline."""
        baseline = self.baselines.get(recording)
        return content_of(recording) + content_of(baseline) if baseline else content_of(recording)

    def has_chosen_baseline(self, recording: Recording) -> bool:
        return self.chosen_baseline is not None and self.baselines.get(recording) is self.chosen_baseline

    def shows_the_same_as(self, other: "Snapshot") -> bool:
        """Whether the two differ at most in what they say of the files that are not shown."""
        return replace(self, files=other.files, passed_over=other.passed_over) == other


def content_of(recording: Recording) -> Content:
    return tuple(sorted(file.digest for file in recording.files))
