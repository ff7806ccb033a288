"""Chooses which profile files to read, and the recordings they make. Nothing here touches a file or keeps state."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from profls.workspace.loading.loaded import Loaded
from profls.workspace.loading.parts import BURST_SECONDS, FoundFile, possible_parts
from profls.workspace.loading.runs import group_runs

MOST_PER_FORMAT = 24
MOST_PER_BURST = 256
"""The newest files of each format are read: `MOST_PER_FORMAT` of them, or this many of the newest burst."""
MOST_PER_RUN = 4096
"""The rest of a run that those files begin is read too, up to this many files."""
MOST_RECORDINGS = 48
LEAST_REACH = 0.01
"""A recording with less of its weight in the workspace is of some other program, which merely touched it."""


@dataclass(frozen=True)
class ReadFile:
    loaded: Loaded
    is_committed: bool = False
    is_deleted: bool = False


@dataclass(frozen=True)
class RecordingPlan:
    """The files from which a recording is made, run by run."""

    runs: tuple[tuple[Loaded, ...], ...]
    is_committed: bool
    unread: frozenset[Path] = frozenset()
    """The files that may be further parts of it, and have no figures."""

    @cached_property
    def files(self) -> list[Loaded]:
        return [file for run in self.runs for file in run]

    @cached_property
    def paths(self) -> set[Path]:
        return {file.path for file in self.files}

    @cached_property
    def digests(self) -> set[str]:
        return {file.digest for file in self.files}

    @property
    def modified(self) -> float:
        return max(file.modified for file in self.files)


@dataclass(frozen=True)
class RecordingPlans:
    pinned: RecordingPlan | None = None
    found: tuple[RecordingPlan, ...] = ()
    """One for each run in the workspace, the best first."""
    parts: Mapping[RecordingPlan, Sequence[Path]] = field(default_factory=dict)
    """For each of those, its files and then all that must be read to know that it is whole."""


def choose_files(ranked: Iterable[FoundFile]) -> list[Path]:
    """The files that are worth reading, given the best first."""
    counts: Counter[str | None] = Counter()
    newest: dict[str | None, float] = {}
    chosen = []
    for file in ranked:
        newest.setdefault(file.format, file.modified)
        counts[file.format] += 1
        is_in_burst = newest[file.format] - file.modified < BURST_SECONDS
        if counts[file.format] <= (MOST_PER_BURST if is_in_burst else MOST_PER_FORMAT):
            chosen.append(file.path)
    return chosen


def choose_recordings(
    files: Sequence[ReadFile], pins: Sequence[ReadFile], listed: Sequence[FoundFile] = ()
) -> RecordingPlans:
    """`files` are those read in the workspace, the best first, and `listed` has the unread ones too.

    `pins` are those that the user chose.
    """
    distinct = _without_copies(files)
    distinct.sort(key=lambda file: (file.is_committed, -file.loaded.modified))
    committed = {file.loaded for file in distinct if file.is_committed}
    read = {file.loaded.path for file in files}
    parts = {}
    for runs in _in_series(group_runs([file.loaded for file in distinct]))[:MOST_RECORDINGS]:
        own = [file for run in runs for file in run]
        possible = [file.path for file in possible_parts(own, listed)]
        plan = RecordingPlan(
            runs=tuple(tuple(run) for run in runs),
            is_committed=committed.issuperset(own),
            unread=frozenset(possible) - read,
        )
        parts[plan] = list(dict.fromkeys([*(file.path for file in own), *possible]))[:MOST_PER_RUN]
    return RecordingPlans(plan_of(pins) if pins else None, tuple(parts), parts)


def _in_series(runs: Sequence[list[Loaded]]) -> list[list[list[Loaded]]]:
    """The successful runs of one `record --repeat` are shown together. Any other run stands alone."""
    series: dict[str | Loaded, list[list[Loaded]]] = {}
    for run in runs:
        facts = run[0].facts
        name = facts.series if facts and not facts.has_failed else None
        series.setdefault(name or run[0], []).append(run)
    return list(series.values())


def plan_of(files: Sequence[ReadFile]) -> RecordingPlan:
    """One recording of all these files, whatever runs they make."""
    runs = group_runs([file.loaded for file in files])
    return RecordingPlan(tuple(tuple(run) for run in runs), all(file.is_committed for file in files))


def _without_copies(files: Sequence[ReadFile]) -> list[ReadFile]:
    """A copy of a profile is not a second worker, and a renamed one is not two runs."""
    originals: dict[str, ReadFile] = {}
    for file in sorted(files, key=lambda file: file.is_deleted):
        originals.setdefault(file.loaded.digest, file)
    return [file for file in files if originals[file.loaded.digest] is file]
