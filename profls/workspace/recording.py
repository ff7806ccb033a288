"""What is shown as one: the files of a run, or the runs that the user merged."""

from collections import Counter
from collections.abc import Callable, Sequence
from threading import Lock
from typing import TYPE_CHECKING

from msgspec.structs import replace

from profls.analysis.aggregator import Measure
from profls.analysis.merge import merge_parts, merge_runs
from profls.analysis.reach import share_through
from profls.analysis.stages import unfiltered
from profls.analysis.timed_cells import with_timed_cells_apart
from profls.errors import ProflsError
from profls.facts.stored import RunFacts
from profls.model import Profile
from profls.workspace.kinds import Kind, MergedRun, mode_of, sort_into_kinds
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
    """Any thread may read it. If it has several parts, its profile and its placer are those of the first."""

    def __init__(
        self,
        runs: Sequence[Sequence[Loaded]],
        sources: Callable[[], "SourceIndex"],
        is_committed: bool = False,
        metric: str | None = None,
        kind: Kind | None = None,
    ) -> None:
        """`sources` is called when the placer is first needed. A part is given its runs already merged, as `kind`."""
        self.runs = runs
        self.files = [file for run in runs for file in run]
        self.is_committed = is_committed
        self.lacks_files = False
        kinds = [kind] if kind else sort_into_kinds([_merged(run) for run in runs], metric)
        self._parts: list[Recording] = []
        if len(kinds) > 1:
            self._parts = [_recording_of(each, sources, is_committed, metric) for each in kinds]
            self.profile: Profile = self._parts[0].profile
        else:
            profiles = [run.profile for run in kinds[0]]
            self.profile = merge_runs(dict(zip(_names_of(runs), profiles, strict=True)), metric)
        self._sources = sources
        self._reach: float | None = None
        self._placer: Placer | None = None
        # Not cached_property: in Python 3.11 its one lock would make all recordings wait for each other.
        self._placer_lock = Lock()

    @property
    def parts(self) -> "Sequence[Recording]":
        """One recording for each thing that its runs measure. Each has its own clock, and its own profiled text."""
        return self._parts or [self]

    def warn_of_missing_files(self, warning: str) -> None:
        """Have this said beside the figures. Call it before the recording is placed or shared."""
        for part in self.parts:
            part.lacks_files = True
            part.profile = replace(part.profile, warnings=(warning, *part.profile.warnings))
        self.profile = self.parts[0].profile

    def part_with(self, metric: str | None) -> "Recording":
        """Several parts may have a metric such as `samples`. It is then that of the one which opens on it."""
        if metric is None:
            return self.parts[0]
        having = [part for part in self.parts if metric in part.profile.data.weights]
        if not having:
            known = dict.fromkeys(each.name for part in self.parts for each in part.profile.metrics)
            raise ProflsError(f"there is no metric {metric!r}; the metrics are: {', '.join(known)}")
        return next((part for part in having if part.profile.default_metric == metric), having[0])

    @property
    def name(self) -> str:
        """The files that have the default metric come first."""
        if self._parts:
            return " beside ".join(part.name for part in self._parts)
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
        return mode_of(self.parts[0].files)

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
    def limits_of_placing(self) -> list[str]:
        """What placing left out, in words. It is empty for a table that needs no source."""
        return list(dict.fromkeys(self._placer.limits)) if self._placer else []

    @property
    def reach(self) -> float:
        """The share of its weight that passes through the workspace's own code."""
        if self._reach is None:
            self._reach = share_through(
                unfiltered(self.profile), self.placer.mine, Measure(self.profile.default_metric)
            )
        return self._reach

    def _place(self) -> "Placer":
        if self._parts:
            # All are placed now, because placing keeps the source's text, which must happen before an edit.
            placers = [part.placer for part in self._parts]
            return placers[0]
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


def _merged(run: Sequence[Loaded]) -> MergedRun:
    return MergedRun(run, merge_parts([with_timed_cells_apart(each) for each in profiles_of_run(run)]))


def _recording_of(
    kind: Kind, sources: Callable[[], "SourceIndex"], is_committed: bool, metric: str | None
) -> Recording:
    has_metric = any(metric in run.profile.data.weights for run in kind)
    return Recording([run.files for run in kind], sources, is_committed, metric if has_metric else None, kind)


def _names_of(runs: Sequence[Sequence[Loaded]]) -> list[str]:
    """A different name for each run, for messages."""
    names = [str(run[0].path) for run in runs]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]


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
