"""The result of a file rule."""

from dataclasses import dataclass
from pathlib import Path

from profls.placement.places import Reason


@dataclass(frozen=True)
class Resolution:
    """The file that some frames belong to, or the reason why there is none."""

    path: Path | None = None
    original: Path | None = None
    """The file that ran, where that is on this machine and `path` is the workspace's copy of it."""
    reason: Reason | None = None
    candidates: tuple[Path, ...] = ()
    """The files that were considered and not chosen."""
    ran_here: bool = False
    """The very file at `path` ran, in this workspace."""
