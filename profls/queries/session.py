"""A snapshot under the user's selection: what the editor, and `profls annotate`, ask their questions of."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import msgspec

from profls.analysis.selection import Selection
from profls.errors import ProflsError
from profls.languages import family_of
from profls.queries.annotations import Annotator
from profls.queries.texts import Texts
from profls.queries.view import View, Work
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Snapshot

_MOST_ANNOTATORS = 32


@dataclass(frozen=True, eq=False)
class Session:
    snapshot: Snapshot = field(default_factory=Snapshot)
    selection: Selection = field(default_factory=Selection)
    work: Work = field(default_factory=Work)
    texts: Texts = field(default_factory=Texts)

    @property
    def active(self) -> View | None:
        return self.view(0) if self.snapshot.recordings else None

    def with_files(self, snapshot: Snapshot) -> "Session":
        """For a snapshot that shows the same recordings, keeping what was worked out about them."""
        session = replace(self, snapshot=snapshot)
        vars(session).update(_views=self._views, _annotators=self._annotators)
        return session

    def check(self) -> None:
        """Raise why the selection, or a chosen baseline, does not apply to the active recording."""
        if self.snapshot.recordings and self.active:
            recording = self.snapshot.recordings[0]
            baseline = self.snapshot.baselines.get(recording) if self.snapshot.pins.baseline else None
            if self.active.selection != self.selection or (baseline and not self.active.baseline):
                View(recording, baseline, self.selection, self.work, self.texts)

    def view(self, number: int) -> View:
        if number not in self._views:
            self._views[number] = self._lenient_view(self.snapshot.recordings[number])
        return self._views[number]

    def annotator(self, path: Path) -> Annotator | None:
        """By the active recording, unless that does not touch this file's language and another does."""
        for number, recording in enumerate(self.snapshot.recordings):
            if spots := recording.placer.spots(path):
                annotator = self._annotators.pop(path, None)
                if annotator is None or annotator.spots is not spots:
                    annotator = Annotator(self.view(number), path, spots)
                self._annotators[path] = annotator
                if len(self._annotators) > _MOST_ANNOTATORS:
                    del self._annotators[next(iter(self._annotators))]
                return annotator
            if family_of(path) in recording.placer.families:
                break
        return None

    @cached_property
    def problem(self) -> str | None:
        """Why nothing, or not the newest, is shown."""
        snapshot, view = self.snapshot, self.active
        newest = snapshot.files[0] if snapshot.files else None
        if snapshot.problem or (newest and newest.error and not snapshot.pins.profiles):
            return snapshot.problem or (newest.error if newest else None)
        if view is None:
            return "no profile was found in the workspace"
        shown = {file.path for recording in view.recordings for file in recording.files}
        if error := next((file.error for file in snapshot.files if file.error and file.path in shown), None):
            return error
        if not view.sides[0].whole.base:
            cause = "the filters leave no samples of" if view.selection.filters else "there are no samples in"
            return f"{cause} {view.recording.name}"
        if not view.recording.placer.my_paths:
            return f"{view.recording.name} matches no source in the workspace"
        try:
            self.check()
        except ProflsError as error:
            return f"part of the selection does not apply: {error}"
        return None

    @cached_property
    def _views(self) -> dict[int, View]:
        return {}

    @cached_property
    def _annotators(self) -> dict[Path, Annotator]:
        return {}

    def _lenient_view(self, recording: Recording) -> View:
        """A selection outlives the recording that it was made for, so what does not apply is left out."""

        def attempt(selection: Selection, baseline: Recording | None) -> View | None:
            try:
                return View(recording, baseline, selection, self.work, self.texts)
            except ProflsError:
                return None

        baseline = self.snapshot.baselines.get(recording)
        if view := attempt(self.selection, baseline):
            # A filter that was meant for one language would otherwise blank the files of another.
            is_blanked = recording is not self.snapshot.recordings[0] and not view.sides[0].whole.base
            return (is_blanked and attempt(Selection(metric=self.selection.metric), baseline)) or view
        fields = msgspec.to_builtins(self.selection)
        selection = Selection(
            **{key: value for key, value in fields.items() if attempt(Selection(**{key: value}), None)}
        )
        return attempt(selection, baseline) or View(recording, None, selection, self.work, self.texts)
