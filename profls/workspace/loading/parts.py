"""Which other files may be parts of a run, going by what is known without reading them.

A limit on how many files are read must not cut through a run, since the rest would pass for the whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from profls.workspace.loading.loaded import Loaded
from profls.workspace.loading.runs import ONE_PID_WRITTEN_SECONDS, node_name

BURST_SECONDS = 10
"""Files that were written within this time of each other are a burst, and may be parts of one run."""


@dataclass(frozen=True)
class FoundFile:
    """A profile file, as far as it is known without reading it."""

    path: Path
    format: str | None
    modified: float


def possible_parts(run: Sequence[Loaded], others: Sequence[FoundFile]) -> list[FoundFile]:
    """Those that have the run's process id, and those of its format that were written while it ran."""
    if len(run) == 1 and run[0].is_a_whole_run:
        return []
    names = {name for file in run if (name := node_name(file.path.name))}
    pids = {name.pid for name in names}
    formats = [file.profile.format for file in run if file.profile.span or file.is_a_whole_run]
    distinct_formats = set(formats)
    # Where there are several workers, one may have ended just before the next began, or all may have been copied.
    slack = BURST_SECONDS if len(formats) > len(distinct_formats) else 0
    began = min(file.modified - _seconds_of(file) for file in run)
    ended = max(file.modified for file in run)

    def may_be_part(file: FoundFile) -> bool:
        name = node_name(file.path.name)
        if name and name.pid in pids:
            return name not in names and abs(file.modified - ended) < ONE_PID_WRITTEN_SECONDS
        return file.format in distinct_formats and began - slack <= file.modified <= ended + slack

    return [file for file in others if may_be_part(file)]


def _seconds_of(file: Loaded) -> float:
    if file.facts and file.facts.elapsed_seconds:
        return file.facts.elapsed_seconds
    span = file.profile.span
    return span.end - span.start if span else 0
