"""Makes the contexts for a program that asks many questions about one workspace, and may name files in it alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from profls.documents.identity import DocumentId
from profls.errors import ProflsError
from profls.queries.context import Context
from profls.queries.replies import Heading
from profls.queries.selection import CallSite, Filters, Selection, Work
from profls.system.names import real_path
from profls.workspace.history.by_facts import uncounted_repeats
from profls.workspace.on_demand import OnDemandWorkspace
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot

_MOST_CONTEXTS = 4
_NOTHING_RECORDED = (
    "no profile was found in the workspace; record one in a shell with `profls record -- COMMAND`, "
    "such as `profls record -- python app.py`, and ask again"
)


class Question(NamedTuple):
    """What a context is to show."""

    filters: Filters
    profiles: Sequence[str] = ()
    """Without any, what an editor would show."""
    baseline: Sequence[str] = ()
    compares: bool = False
    """Without a baseline, take the runs from before the last edit, and without profiles, those since."""
    work: Work = Work()


class ComparedRuns(NamedTuple):
    """The files of each side."""

    current: list[Path]
    baseline: list[Path]
    repeats: list[Path]
    """The other runs of the current side's command and source."""


def compared_runs(context: Context) -> ComparedRuns:
    """A recording must be shown."""
    recording = context.snapshot.recordings[0]
    baseline = context.snapshot.baselines.get(recording)
    return ComparedRuns(
        current=[file.path for file in recording.files],
        baseline=[file.path for file in baseline.files] if baseline else [],
        repeats=[run.path for run in uncounted_repeats(recording, baseline)],
    )


class _ContextKey(NamedTuple):
    recordings: tuple[Recording, ...]
    baseline: Recording | None
    selection: Selection
    work: Work


class Session:
    """For one thread."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise ProflsError(f"{root}: there is no such folder")
        self.root = real_path(root)
        self._workspace: OnDemandWorkspace | None = None
        self._first_context = Context()
        """The others share its caches."""
        self._contexts: LRUCache[_ContextKey, Context] = LRUCache(_MOST_CONTEXTS)
        self._told: dict[float, set[str]] = {}
        """Caveats, by when their recording began."""

    def look_around(self) -> float:
        """Call this between questions, and again after the seconds that it returns."""
        return self._opened().look_around()

    def context(self, question: Question) -> Context:
        """It shows what is on disk now. Every filter must apply."""
        if question.filters.called_from:
            self._check_call_site(question.filters.called_from)
        snapshot = self._snapshot(question)
        selection = Selection().changed(question.filters, self._first_context.documents)
        key = _ContextKey(snapshot.recordings, snapshot.chosen_baseline, selection, question.work)
        if key not in self._contexts:
            self._contexts[key] = self._first_context.showing(snapshot, selection, question.work)
        context = replace(self._contexts[key], snapshot=snapshot)
        context.check()
        return context

    def context_with_figures(self, question: Question) -> Context:
        context = self.context(question)
        if not context.snapshot.recordings:
            errors = [file.error for file in context.snapshot.files if file.error]
            raise ProflsError(errors[0] if errors else _NOTHING_RECORDED)
        return context

    def new_caveats(self, heading: Heading) -> list[str]:
        """Those that no earlier call gave for this recording. They count as told from now on."""
        told = self._told.setdefault(heading.recording.started, set())
        new = [caveat for caveat in heading.caveats if caveat not in told]
        told.update(new)
        return new

    def document(self, path: str) -> DocumentId:
        found = self._inside(path)
        if not found.is_file():
            raise ProflsError(f"{path}: there is no such file; give its path from the workspace's folder")
        return DocumentId(found)

    def _opened(self) -> OnDemandWorkspace:
        """Listing the files is left until now, so that the client's first request is answered at once."""
        self._workspace = self._workspace or OnDemandWorkspace(self.root)
        return self._workspace

    def _snapshot(self, question: Question) -> Snapshot:
        profiles = self._profiles(question.profiles)
        baseline_files = self._profiles(question.baseline)
        workspace = self._opened()
        shown = workspace.snapshot()
        recordings = (workspace.recording_of(profiles),) if profiles else shown.recordings
        baseline = None
        if baseline_files:
            baseline = workspace.recording_of(baseline_files)
        elif question.compares and recordings:
            baseline = shown.baselines.get(recordings[0]) or workspace.earlier_runs_of(recordings[0])
            if baseline and not profiles:
                recordings = (workspace.with_its_repeats(recordings[0], baseline), *recordings[1:])
        return replace(
            shown,
            recordings=recordings,
            baselines={recordings[0]: baseline} if baseline and recordings else {},
            chosen_baseline=baseline,
            pins=Pins(profiles or None, baseline_files or None),
        )

    def _profiles(self, paths: Sequence[str]) -> tuple[Path, ...]:
        found = tuple(self._inside(path) for path in paths)
        for folder in filter(Path.is_dir, found):
            for link in filter(Path.is_symlink, folder.rglob("*")):
                self._inside(str(link.relative_to(self.root)))
        return found

    def _check_call_site(self, spelling: str) -> None:
        if file := CallSite.file_in(spelling):
            self._inside(file)

    def _inside(self, path: str) -> Path:
        # A network share is refused before it is looked at.
        found = None if "\0" in path or path.startswith(("//", "\\\\")) else real_path(self.root / path)
        if found is None or not found.is_relative_to(self.root):
            raise ProflsError(f"{path}: it is outside the workspace, or a link that leads out of it")
        return found
