"""Turns what is on disk into snapshots: which profiles there are, and which of them to show.

A profile goes from the scanner to the store, which reads it; to `choose_recordings`, which groups it with the rest
of its run; to the preparer, which merges and places the run; and to `Baselines`. Every slow step runs in the
background. `advance` only takes in what has ended and starts what is next, so it never waits.
"""

import math
from collections.abc import Container, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from profls.errors import ProflsError
from profls.system.files import QUIET_SECONDS_BEFORE_PEEKING
from profls.workspace.background import Alarm, Background
from profls.workspace.choosing import (
    ReadFile,
    RecordingPlan,
    RecordingPlans,
    choose_files,
    choose_recordings,
)
from profls.workspace.handicaps import find_handicaps
from profls.workspace.history.baselines import Baselines
from profls.workspace.history.kept_baseline import KeptBaseline
from profls.workspace.loading.loaded import Loaded
from profls.workspace.loading.parts import FoundFile
from profls.workspace.loading.store import ProfileStore
from profls.workspace.loading.watched_file import Phase, WatchedFile
from profls.workspace.preparing import Preparer
from profls.workspace.project import Project
from profls.workspace.recording import Recording
from profls.workspace.requests import Requests
from profls.workspace.showing import Showing, compared_with, passed_over, what_to_show
from profls.workspace.snapshot import FileState, Handicap, Pins, Snapshot, content_of
from profls.workspace.telling import Listener, Teller

_IDENTIFY_SECONDS = 0.3
"""How long to spend at a time on finding the profiles among new files."""


@dataclass(frozen=True)
class _Candidates:
    """The files from which recordings are chosen."""

    found: tuple[ReadFile, ...] = ()
    pinned: tuple[ReadFile, ...] = ()
    listed: tuple[FoundFile, ...] = ()
    """All that were found and are still there, read or not."""

    def without(self, paths: Container[Path]) -> "_Candidates":
        """As if these had not been read."""
        return replace(self, found=tuple(file for file in self.found if file.loaded.path not in paths))


class Workspace:
    """For one thread. Other threads read only the snapshots that it tells its listener of."""

    def __init__(
        self,
        roots: Sequence[Path],
        editor_settings: Mapping[str, Any],
        listener: Listener,
        background: Background,
        *,
        is_live: bool = True,
        discovers: bool = True,
    ) -> None:
        """A live workspace waits for programs that are still writing. Without `discovers`, only pins are read."""
        self.project = Project(roots, editor_settings, self._load_and_wait, listener.on_message)
        self.alarm = Alarm(background.now)
        self.snapshot = Snapshot()
        self._background = background
        self._is_live = is_live
        self._discovers = discovers
        self._teller = Teller(listener)
        self._store = ProfileStore(self._load, self.alarm, waits_for_writers=is_live)
        self._preparer = Preparer(self.project, background)
        self._baselines = Baselines(self.project, background, self.alarm)
        self._requests = Requests(self._store, self._preparer, self.alarm)
        self._pinned: list[Path] = []
        self._pinned_problem: str | None = None
        self._listed: set[Path] = set()
        """The files that were found or pinned, and those of them that were deleted but still have figures."""
        self._candidates = _Candidates()
        self._plans = RecordingPlans()

    @property
    def has_queued_loads(self) -> bool:
        return self._store.has_queue

    def pin(self, pins: Pins, future: Future[Snapshot], kept_baseline: KeptBaseline | None = None) -> None:
        """The future gets the first snapshot that shows these pins. If they cannot be shown, nothing changes.

        With `kept_baseline`, the baseline is that content, whatever its files hold now.
        """
        baseline = None
        if kept_baseline:
            load = partial(self._load_and_wait, roots=self.project.roots)
            baseline = self._background.run(partial(kept_baseline.recall, load, self.project.sources()))
        self._requests.ask_for_pins(pins, future, baseline)

    def undo_pins(self, change: Future[Snapshot], future: Future[Snapshot]) -> None:
        self._requests.ask_to_undo(change, future)

    def keep_pins(self) -> None:
        self._requests.keep_pins()

    def recording_of(self, paths: Sequence[Path], future: Future[Recording]) -> None:
        self._requests.ask_for_recording(paths, future)

    def refresh(self) -> None:
        """Look at the disk, and then advance."""
        if changes := self.project.take_changes():
            self._preparer.notice(changes)
        if self._is_live:
            self._preparer.notice_saved_notebooks()
        if self._discovers and self._is_live:
            self.project.scanner.identify(_IDENTIFY_SECONDS, QUIET_SECONDS_BEFORE_PEEKING)
        elif self._discovers:
            self.project.scanner.identify(math.inf)
        self._observe()
        self.advance()

    def advance(self) -> None:
        """Call this when background work has ended. Call `refresh` when the alarm's time is up."""
        self.alarm.reset()
        self._preparer.collect()
        self._read()
        while self._requests.advance():
            self._observe()
            self._read()
        if not self._store.is_gathering:
            self._choose_and_read_on()
        self._preparer.prepare_in_order(list(takewhile(self._is_gathered, self._plans_in_order())))
        is_preparing = not self._preparer.has_all(self._plans_in_order())
        is_up_to_date = self._update_snapshot(is_preparing)
        self._preparer.keep_only([*self._plans_in_order(), *self._requests.plans])
        is_scanning = self._discovers and self.project.scanner.is_behind
        is_working = self._store.is_busy or is_preparing or self._baselines.is_busy or bool(self._requests.paths)
        self._teller.tell_snapshot(self.snapshot, is_loading=is_scanning or is_working)
        if self._is_live:
            self._teller.tell_errors(self._store.take_lasting_errors())
        if is_up_to_date and self._requests.answer_pins(self.snapshot):
            self.advance()

    def _load(self, path: Path) -> Future[Loaded]:
        self._teller.tell_loading(path)
        return self._background.load(path, self.project.roots)

    def _load_and_wait(self, path: Path, roots: Sequence[Path]) -> Loaded:
        """For jobs in the background, which may wait."""
        return self._background.load(path, roots).result()

    def _observe(self) -> None:
        try:
            self._pinned = self._requests.folders.files_in(self._requests.pins.profiles or ())
            self._pinned_problem = None
        except ProflsError as error:
            self._pinned = []
            self._pinned_problem = str(error)
        listed = {*self.project.scanner.profiles, *self._pinned}
        self._store.observe(listed | set(self._requests.paths))
        deleted = {path for path, file in self._store.files.items() if file.phase is Phase.GONE}
        self._listed = listed | (self._listed & deleted)

    def _listed_files(self) -> list[WatchedFile]:
        return [file for file in self._store.ranked() if file.path in self._listed]

    def _as_found(self, files: Sequence[WatchedFile]) -> tuple[FoundFile, ...]:
        formats = self.project.scanner.profiles
        return tuple(FoundFile(file.path, formats.get(file.path), file.stamp.modified) for file in files)

    def _read(self) -> None:
        newest_first = choose_files(self._as_found(self._listed_files()))
        shown = [file.path for recording in self.snapshot.recordings for file in recording.files]
        in_view = [*newest_first[:1], *shown]
        parts_in_view = self._parts_of_runs_with(in_view)
        self._store.advance(
            wanted=[*self._pinned, *newest_first, *parts_in_view, *self._parts_of_runs_with(newest_first)],
            in_use=[*self._pinned, *in_view, *parts_in_view, *self._requests.paths],
            asked=self._requests.unread_paths,
            parts=set(parts_in_view),
        )

    def _parts_of_runs_with(self, paths: Sequence[Path]) -> list[Path]:
        return [part for plan, parts in self._plans.parts.items() if not plan.paths.isdisjoint(paths) for part in parts]

    def _choose_and_read_on(self) -> None:
        """A run may turn out to have more files, and those may lead to yet more."""
        while True:
            plans = self._plans
            self._choose()
            if self._plans.parts == plans.parts:
                return
            self._read()
            if self._store.is_gathering:
                return

    def _awaited_parts(self) -> set[Path]:
        """Of the runs that are still being read."""
        return {path for plan in self._plans.found if self._store.is_about_to_read(plan.unread) for path in plan.unread}

    def _is_gathered(self, plan: RecordingPlan) -> bool:
        """A run is merged once, when all its parts have been read."""
        has_workers = any(len(run) > 1 for run in plan.runs)
        if has_workers and self._discovers and self.project.scanner.may_find_more(plan.files[0].path.suffix):
            return False
        has_grown = any(self._store.files[path].loaded for path in plan.unread & self._store.files.keys())
        return not has_grown and not self._store.is_about_to_read(plan.unread)

    def _choose(self) -> None:
        profiles = self.project.scanner.profiles
        found = [file for file in self._listed_files() if file.path in profiles or file.phase is Phase.GONE]
        pinned = [self._store.files[path] for path in self._pinned if path in self._store.files]
        listed = self._as_found([file for file in found if file.phase is not Phase.GONE])
        candidates = _Candidates(_as_read(found), _as_read(pinned), listed)
        awaited = self._awaited_parts()
        if candidates.without(awaited) != self._candidates.without(awaited):  # grouping takes time
            paths = {file.loaded.path for file in candidates.found}
            if any(file.loaded.facts and file.loaded.path not in paths for file in self._candidates.found):
                self.project.history.notice_a_deleted_run()
            self._candidates = candidates
            self._plans = choose_recordings(candidates.found, candidates.pinned, candidates.listed)

    def _plans_in_order(self) -> list[RecordingPlan]:
        """Runs that are not shown are prepared too, so that they are remembered with the source that they ran."""
        pinned = [self._plans.pinned] if self._plans.pinned else []
        return [*pinned, *self._plans.found]

    def _update_snapshot(self, is_preparing: bool) -> bool:
        """Keeps the last snapshot while a better one is about to come. Returns whether nothing is still awaited."""
        pins = self._requests.pins
        if pins != self.snapshot.pins:
            self._choose()  # the user is waiting, so gathering is cut short
        if self._pinned_problem:
            showing: Showing | None = Showing(problem=self._pinned_problem)
        else:
            showing = what_to_show(self._plans, self._preparer)
        if showing is None:
            return False
        chosen_baseline = self._requests.pinned_baseline
        with_chosen = compared_with(chosen_baseline, showing.recordings, pins) if chosen_baseline else None
        is_calm = not is_preparing and not self._store.is_busy
        self._baselines.advance(self._compared_automatically(showing.recordings, with_chosen), may_repeat=is_calm)
        if self._baselines.is_worth_waiting_for():
            return False
        baselines = self._baselines.found
        in_use = [*showing.recordings, chosen_baseline] if chosen_baseline else showing.recordings
        # The newest run may be chosen as the baseline of the next one, which is yet to be made.
        if chosen_baseline and with_chosen and (pins.profiles or chosen_baseline.key != with_chosen.key):
            baselines[with_chosen] = chosen_baseline
        files = self.snapshot.files if self._store.is_gathering else self._file_states()
        snapshot = Snapshot(
            recordings=tuple(showing.recordings),
            baselines=baselines,
            chosen_baseline=chosen_baseline,
            files=files,
            passed_over=passed_over(self._plans, self._preparer, in_use, pins),
            pins=pins,
            settings=self.project.settings,
            settings_problems=tuple(self.project.settings_problems),
            roots=self.project.roots,
            problem=showing.problem,
        )
        if snapshot.recordings != self.snapshot.recordings:
            self._requests.forget_answers()
        if snapshot != self.snapshot:
            self.snapshot = snapshot
        return self._baselines.is_complete

    def _compared_automatically(self, shown: Sequence[Recording], with_chosen: Recording | None) -> list[Recording]:
        pins = self._requests.pins
        if pins.baseline == () or not self.project.settings.compare:
            return []
        return [each for each in shown if each is not with_chosen and content_of(each) not in pins.uncompared]

    def _file_states(self) -> tuple[FileState, ...]:
        handicaps = find_handicaps(self._candidates.found, self._plans, self._preparer)
        return tuple(self._state_of(file, handicaps.get(file.path, "not read")) for file in self._listed_files())

    def _state_of(self, file: WatchedFile, handicap: Handicap | None) -> FileState:
        format = file.loaded.profile.format if file.loaded else self.project.scanner.profiles.get(file.path)
        return FileState(
            path=file.path, format=format, modified=file.listed_modified, error=file.error, handicap=handicap
        )


def _as_read(files: Sequence[WatchedFile]) -> tuple[ReadFile, ...]:
    return tuple(
        ReadFile(file.loaded, is_committed=file.is_committed, is_deleted=file.phase is Phase.GONE)
        for file in files
        if file.loaded
    )
