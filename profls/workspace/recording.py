"""What is shown as one: the files of a run, or the runs that the user merged."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import TYPE_CHECKING

from profls.analysis.aggregator import Measure
from profls.analysis.merge import merge_parts, merge_runs
from profls.analysis.reach import share_through
from profls.analysis.stages import unfiltered
from profls.analysis.timed_cells import with_timed_cells_apart
from profls.errors import ProflsError
from profls.facts.stored import RunFacts
from profls.workspace.loading.loaded import Loaded
from profls.workspace.loading.runs import profiles_of_run

if TYPE_CHECKING:
    from profls.placement.files.index import SourceIndex
    from profls.placement.placer import Placer

_MOST_NAMES = 2
"""A recording of more files is named after the first."""
_EARLIEST_DATE = 1e8
"""In seconds since 1970. A profile that claims to be older does not count from 1970."""


class Recording:
    """Any thread may read it."""

    def __init__(
        self,
        runs: Sequence[Sequence[Loaded]],
        sources: Callable[[], "SourceIndex"],
        is_committed: bool = False,
        metric: str | None = None,
    ) -> None:
        """`sources` is called when the placer is first needed."""
        self.runs = runs
        self.files = [file for run in runs for file in run]
        self.is_committed = is_committed
        _refuse_mixed_modes(self.files)
        merged_runs = [merge_parts([with_timed_cells_apart(each) for each in profiles_of_run(run)]) for run in runs]
        self.profile = merge_runs(dict(zip(_names_of(runs), merged_runs, strict=True)), metric)
        self._sources = sources
        self._reach: float | None = None
        self._placer: Placer | None = None
        # Not cached_property: in Python 3.11 its one lock would make all recordings wait for each other.
        self._placer_lock = Lock()

    @property
    def parts(self) -> "Sequence[Recording]":
        """One recording for each thing that its runs measure."""
        return [self]

    def part_with(self, metric: str | None) -> "Recording":
        """The part that has this metric."""
        self.profile.metric(metric)
        return self

    @property
    def name(self) -> str:
        """The files that have the default metric come first."""
        metric = self.profile.metric()
        files = sorted(self.files, key=lambda file: metric not in file.profile.metrics)
        names = list(dict.fromkeys(file.path.name for file in files))
        name = " + ".join(names) if len(names) <= _MOST_NAMES else f"{names[0]} and {len(names) - 1} more files"
        return f"{name} ({len(self.runs)} runs)" if len(self.runs) > 1 else name

    @property
    def key(self) -> str:
        """Identifies the content of the newest run, whose source stands for that of all."""
        newest = max(self.runs, key=lambda run: max(file.modified for file in run))
        return " ".join(sorted(file.digest for file in newest))

    @property
    def modified(self) -> float:
        return max(file.modified for file in self.files)

    @property
    def started(self) -> float:
        """When its newest run began, in seconds since 1970."""
        return max(min(_start_of(file) for file in run) for run in self.runs)

    @property
    def recorded_facts(self) -> list[RunFacts]:
        """Of each run, if `record` made them all. Otherwise it is empty."""
        facts = [run[0].facts for run in self.runs]
        recorded = [each for each in facts if each and each.made_by == "record"]
        return recorded if len(recorded) == len(facts) else []

    @property
    def mode(self) -> str | None:
        """The `--mode` of `record`, if that is known."""
        return next((file.facts.mode for file in self.files if file.facts and file.facts.mode), None)

    @property
    def newest_file(self) -> Loaded:
        return max(self.files, key=lambda file: file.modified)

    @property
    def placer(self) -> "Placer":
        if self._placer is None:
            with self._placer_lock:
                self._placer = self._placer or self._place()
        return self._placer

    @property
    def reach(self) -> float:
        """The share of its weight that passes through the workspace's own code."""
        if self._reach is None:
            self._reach = share_through(
                unfiltered(self.profile), self.placer.mine, Measure(self.profile.default_metric)
            )
        return self._reach

    def _place(self) -> "Placer":
        # These are slow to import, and a plain table does not need them.
        from profls.facts.sources import SourcesThatRan, folder_of_run
        from profls.placement.placer import Placer
        from profls.placement.profiled_text import ProfiledText

        newest = self.newest_file
        stored = SourcesThatRan(newest.facts, newest.path) if newest.facts else None
        profiled_text = ProfiledText(
            key=self.key,
            started=(newest.facts and newest.facts.process_started) or self.started,
            written=self.modified,
            revision=self.profile.revision,
            committed=self.files[0].path if self.is_committed else None,
            text_that_ran=stored.text if stored else None,
            notebooks_that_ran=stored.notebooks if stored else None,
            folder=folder_of_run(newest.path),
        )
        return Placer(self.profile, self._sources(), profiled_text)


def _refuse_mixed_modes(files: Sequence[Loaded]) -> None:
    """Their metrics may have one unit, or even one name, and still measure different things."""
    names_by_mode = {file.facts.mode: file.path.name for file in files if file.facts and file.facts.mode}
    if len(names_by_mode) > 1:
        listed = "; ".join(f"{name} has --mode {mode}" for mode, name in names_by_mode.items())
        raise ProflsError(f"these profiles cannot be merged, as they were recorded in different modes: {listed}")


def _names_of(runs: Sequence[Sequence[Loaded]]) -> list[str]:
    """A different name for each run, for messages."""
    names = [str(run[0].path) for run in runs]
    return [name if names.count(name) == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]


def _start_of(file: Loaded) -> float:
    """By the profile's own word, or else counted back from when its file was written."""
    if file.facts and file.facts.made_by == "record":
        return file.facts.started
    span = file.profile.span
    if span is None:
        return file.modified
    if span.clock == "epoch" and span.start > _EARLIEST_DATE:
        return span.start
    return file.modified - (span.end - span.start)
