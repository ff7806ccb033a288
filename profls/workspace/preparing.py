"""Makes recordings in the background: merges their files, places them on the source and remembers them as runs."""

import logging
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from profls.errors import ProflsError
from profls.placement.files.index import SourceIndex
from profls.system.cancellation import Cancelled, check_cancelled
from profls.workspace.background import Background
from profls.workspace.choosing import RecordingPlan
from profls.workspace.history.earlier_runs import History
from profls.workspace.loading.parts import BURST_SECONDS
from profls.workspace.project import Project, SourceChanges
from profls.workspace.recording import Recording
from profls.workspace.territory import territory_of

MOST_BATCHES = 3
"""How many threads may be preparing recordings at once, apart from those for requests."""
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class PreparedRecording:
    plan: RecordingPlan
    recording: Recording | None
    """If the files of one run cannot be merged, this is of its first file alone."""
    error: str | None = None
    is_outdated: bool = False
    """Source files have come or gone, so it must be placed again. It is shown until then."""

    def notice(self, changes: SourceChanges) -> None:
        if self.recording and changes.may_concern(self.recording):
            self.is_outdated = True


@dataclass(eq=False)
class _Batch:
    plans: Sequence[RecordingPlan]
    future: Future[list[PreparedRecording]]
    missed: list[SourceChanges] = field(default_factory=list)
    """What happened to the source after the batch began."""


class Preparer:
    def __init__(self, project: Project, background: Background) -> None:
        self._project = project
        self._background = background
        self._batches: list[_Batch] = []
        self._prepared: dict[RecordingPlan, PreparedRecording] = {}
        """In the order in which they were finished."""

    def current(self, plan: RecordingPlan) -> PreparedRecording | None:
        prepared = self._prepared.get(plan)
        return prepared if prepared and not prepared.is_outdated else None

    def has_all(self, plans: Iterable[RecordingPlan]) -> bool:
        return all(self.current(plan) for plan in plans)

    def best(self, plan: RecordingPlan) -> PreparedRecording | None:
        """The plan's own recording. Until that is ready, an earlier version stands in, so that figures never blink."""
        if plan in self._prepared:
            return self._prepared[plan]
        versions = [
            each
            for each in reversed(self._prepared.values())
            if each.plan.paths & plan.paths or each.plan.digests & plan.digests
        ]
        return min(versions, key=lambda each: len(each.plan.paths ^ plan.paths), default=None)

    def notice(self, changes: SourceChanges) -> None:
        for prepared in self._prepared.values():
            prepared.notice(changes)
        for batch in self._batches:
            batch.missed.append(changes)

    def notice_saved_notebooks(self) -> None:
        for prepared in self._prepared.values():
            if prepared.recording and prepared.recording.placer.may_find_more_cells():
                prepared.is_outdated = True

    def collect(self) -> None:
        """Take in the batches that have ended."""
        for batch in [batch for batch in self._batches if batch.future.done()]:
            self._batches.remove(batch)
            for prepared in batch.future.result():
                for changes in batch.missed:
                    prepared.notice(changes)
                self._prepared.pop(prepared.plan, None)
                self._prepared[prepared.plan] = prepared

    def prepare_in_order(self, plans: Sequence[RecordingPlan]) -> None:
        """A plan waits for those before it, so a new profile, which comes first, waits for none."""
        while missing := [plan for plan in dict.fromkeys(plans) if not self.current(plan)]:
            first = missing[0]
            if self._is_running(first) or self._is_running_a_part_of(first) or len(self._batches) >= MOST_BATCHES:
                return
            # What was written together appears together.
            burst = [plan for plan in missing if abs(plan.modified - first.modified) < BURST_SECONDS]
            self._start([plan for plan in burst if not self._is_running(plan)])

    def prepare_now(self, plan: RecordingPlan) -> None:
        if not self.current(plan) and not self._is_running(plan):
            self._start([plan])

    def keep_only(self, plans: Collection[RecordingPlan]) -> None:
        """Drop the recordings that are of no use for these plans, and stop the batches that would make only such."""
        useful = {self.best(plan) for plan in plans}
        self._prepared = {plan: each for plan, each in self._prepared.items() if each in useful}
        paths = {path for plan in plans for path in plan.paths}
        for batch in list(self._batches):
            if all(plan.paths.isdisjoint(paths) for plan in batch.plans):
                batch.future.cancel()
                self._batches.remove(batch)

    def _is_running(self, plan: RecordingPlan) -> bool:
        return any(plan in batch.plans for batch in self._batches)

    def _is_running_a_part_of(self, plan: RecordingPlan) -> bool:
        """While workers end one after another, their run is merged by one thread at a time."""
        return any(running.paths < plan.paths for batch in self._batches for running in batch.plans)

    def _start(self, plans: Sequence[RecordingPlan]) -> None:
        sources = self._project.sources()
        history = self._project.history if self._project.settings.compare else None
        future = self._background.run(lambda: _prepare_all(plans, sources, history))
        self._batches.append(_Batch(plans, future))
        self.collect()  # a single command's jobs end at once


def _prepare_all(
    plans: Iterable[RecordingPlan], sources: SourceIndex, history: History | None
) -> list[PreparedRecording]:
    results = []
    for plan in plans:
        check_cancelled()
        try:
            prepared = _merge(plan, sources)
            if prepared.recording:
                _ = prepared.recording.placer  # placing keeps the source's text, which must happen before an edit
                _ = prepared.recording.reach, territory_of(prepared.recording)  # choosing what to show must not wait
                if history and not plan.unread:
                    history.remember(prepared.recording)
        except Cancelled:
            raise
        except Exception as error:
            path = plan.files[0].path
            _log.exception("placing %s", path)
            prepared = PreparedRecording(
                plan, None, f"{path}: profls failed to place it ({error!r}); please report this"
            )
        results.append(prepared)
    return results


def _merge(plan: RecordingPlan, sources: SourceIndex) -> PreparedRecording:
    try:
        recording = Recording(plan.runs, lambda: sources, plan.is_committed)
        if plan.unread:
            recording.warn_of_missing_files(_lacks_files(plan))
        return PreparedRecording(plan, recording)
    except ProflsError as error:  # for example, two files give one name to metrics in different units
        if len(plan.runs) > 1:
            return PreparedRecording(plan, None, str(error))
        first_alone = Recording([plan.files[:1]], lambda: sources, plan.is_committed)
        first_alone.warn_of_missing_files(
            f"the figures are of only 1 of the run's {len(plan.files)} files, as they cannot be merged"
        )
        return PreparedRecording(plan, first_alone, str(error))


def _lacks_files(plan: RecordingPlan) -> str:
    others = f" and {len(plan.unread) - 1} more" if len(plan.unread) > 1 else ""
    return f"the figures may be of only a part of the run, as they leave out {min(plan.unread).name}{others}"
