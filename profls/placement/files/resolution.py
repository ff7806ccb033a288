"""The result of a file rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from profls.placement.places import Reason
from profls.placement.visits import Visit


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
    earlier_texts: tuple[str, ...] = ()
    """What the file may have held when it ran, where it had another path then."""
    split: Mapping[Path, list[Visit]] = field(default_factory=dict)
    """The visits to each file, where one recorded path stands for several. `reason` is for any other visit."""
