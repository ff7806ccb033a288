"""All that a query may read: the recordings, the user's selection and the documents, at one moment."""

import threading
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from profls.documents.identity import DocumentId
from profls.documents.notebook import Cell, script_text
from profls.documents.store import Documents
from profls.errors import ProflsError
from profls.queries.selection import METRIC_KEYS, Filters, Selection, Work
from profls.queries.views.annotator import Annotator
from profls.queries.views.locator import Locator
from profls.queries.views.view import View, ViewBuilder, ViewChoice
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Content, Snapshot, content_of

KEYS_OF_ONE_RECORDING = ("time", "thread", "focus_path")
"""The filters that mean something only in the recording that they were chosen for."""
_MOST_ANNOTATORS = 32
_MOST_RECENT_VIEWS = 2


class ChosenFor(NamedTuple):
    """The recording that was active when a filter was set."""

    content: Content
    name: str


@dataclass(frozen=True)
class Overrides:
    """Filters and a baseline that apply to one request alone."""

    filters: Filters = field(default_factory=Filters)
    baseline: Recording | None = None
    work: Work = field(default_factory=Work)


class Caches:
    """What was worked out for one generation of figures. Threads may share it."""

    def __init__(self, builder: ViewBuilder) -> None:
        self.builder = builder
        self.shown_views: dict[int, View] = {}
        self.recent_views: deque[View] = deque(maxlen=_MOST_RECENT_VIEWS)
        """Keeps the views of single requests alive, since the next request often wants the same stages."""
        self._annotators: LRUCache[DocumentId, Annotator] = LRUCache(_MOST_ANNOTATORS)
        self._lock = threading.Lock()

    def same_annotator_as(self, new: Annotator) -> Annotator:
        """The annotator that was used before for this placement, or else the new one."""
        with self._lock:
            known = self._annotators.get(new.document)
            if known and known.view is new.view and known.placement.outline is new.placement.outline:
                return known
            self._annotators[new.document] = new
            return new


@dataclass(frozen=True, eq=False)
class Context:
    snapshot: Snapshot = field(default_factory=Snapshot)
    selection: Selection = field(default_factory=Selection)
    work: Work = field(default_factory=Work)
    documents: Documents = field(default_factory=Documents)
    is_hidden: bool = False
    """The user wants no hints, lenses or hovers."""
    generation: int = 0
    """Changes whenever the figures may have."""
    overrides: Overrides = field(default_factory=Overrides)
    caches: Caches = field(default_factory=lambda: Caches(ViewBuilder()))
    active: int = 0
    """The number, in the snapshot, of the recording that tables and the status describe."""
    current_document: DocumentId | None = None
    """The document that the user is looking at, if the client says so."""
    chosen_for: Mapping[str, ChosenFor] = field(default_factory=dict)
    """By the filter's name. A filter that is not listed is for the snapshot's first recording, whichever that is."""
    work_is_for: Content | None = None
    """The two sides whose amounts `work` gives. None means any."""

    def showing(self, snapshot: Snapshot, selection: Selection, work: Work) -> "Context":
        """The next generation."""
        return replace(
            self,
            snapshot=snapshot,
            selection=selection,
            work=work,
            generation=self.generation + 1,
            caches=Caches(self.caches.builder),
        )

    def with_cells(self, notebook: Path, cells: Sequence[Cell]) -> "Context":
        """With these as the notebook's text, whatever its file has."""
        return replace(self, documents=self.documents.with_text(DocumentId(notebook), script_text(cells)))

    def check(self) -> None:
        """Raise why the selection, or a baseline that the user chose, does not apply to the active recording."""
        if self.snapshot.recordings:
            self.check_for(self.snapshot.recordings[self.active])

    # The rest is for queries. Adapters only pass a context on.

    def check_for(self, recording: Recording) -> None:
        baseline = self.snapshot.chosen_baseline if self.snapshot.has_chosen_baseline(recording) else None
        names = [name for name in self.selection.filters.mentioned() if not self.is_for_another(name, recording)]
        self._build(ViewChoice(recording, baseline, self.selection.keeping(names), self.work_of(recording)))

    def is_chosen_for(self, name: str, recording: Recording) -> bool:
        if name not in self.chosen_for:
            return recording is self.snapshot.recordings[0]
        return self.chosen_for[name].content == content_of(recording)

    def is_for_another(self, name: str, recording: Recording) -> bool:
        """Whether a filter belongs to some other recording, so that it is no fault if it does not apply to this."""
        if self.is_chosen_for(name, recording):
            return False
        return name in KEYS_OF_ONE_RECORDING or self.is_for_a_shown_recording(name)

    def is_for_a_shown_recording(self, name: str) -> bool:
        return any(self.is_chosen_for(name, recording) for recording in self.snapshot.recordings)

    def work_of(self, recording: Recording) -> Work:
        applies = self.work_is_for is None or self.work_is_for == self.snapshot.compared(recording)
        return self.work if applies else Work()

    def active_view(self) -> View | None:
        return self.view(self.active) if self.snapshot.recordings else None

    def view(self, number: int) -> View:
        """The view of a recording of the snapshot, with the request's overrides."""
        shown = self._shown_view(number)
        if self.overrides.baseline is None:
            return self.refiltered(shown, self.overrides.filters)
        selection = shown.selection.changed(self.overrides.filters, self.documents)
        return self._build(ViewChoice(shown.choice.recording, self.overrides.baseline, selection, self.overrides.work))

    def refiltered(self, view: View, changes: Filters) -> View:
        selection = view.selection.changed(changes, self.documents)
        return view if selection == view.selection else self._build(view.choice._replace(selection=selection))

    def number_of(self, view: View) -> int:
        return self.snapshot.recordings.index(view.choice.recording)

    def locator(self, view: View) -> Locator:
        return Locator(view, self.documents.reader())

    def annotator(self, document: DocumentId) -> Annotator | None:
        from profls.queries.following import recording_shown_in  # a plain table needs no language

        document = document.whole
        number = recording_shown_in(document, self.snapshot, self.active)
        if number is None:
            return None
        view = self._shown_view(number)
        placement = view.recording.placer.placement(document)
        # A file that has gone cold since the baseline gets lenses that say so. Nor is a file blank that only allocates.
        for other in (*view.recordings.values(), *(second.recording for second in view.seconds)):
            if placement is None and (in_other := other.placer.placement(document)):
                placement = in_other.without_frames(len(view.recording.profile.frames))
        return self.caches.same_annotator_as(Annotator(view, document, placement)) if placement else None

    def _shown_view(self, number: int) -> View:
        views = self.caches.shown_views
        if number not in views:
            views.setdefault(number, self._view_of_what_applies(number))
        return views[number]

    def _view_of_what_applies(self, number: int) -> View:
        """A selection outlives the recording that it was made for, so the parts that do not apply are left out."""
        recording = self.snapshot.recordings[number]
        baseline = self.snapshot.baselines.get(recording)
        work = self.work_of(recording)

        def attempt(names: Sequence[str], baseline: Recording | None) -> View | None:
            try:
                return self.caches.builder.view(ViewChoice(recording, baseline, self.selection.keeping(names), work))
            except ProflsError:
                return None

        mentioned = self.selection.filters.mentioned()
        own = [name for name in mentioned if self.is_chosen_for(name, recording)]
        names = [name for name in mentioned if name in own or name not in KEYS_OF_ONE_RECORDING]
        view = attempt(names, baseline)
        if view is None:
            names = [name for name in names if attempt([name], None)]
            selection = self.selection.keeping(names)
            view = attempt(names, baseline) or self._build(ViewChoice(recording, None, selection, work))
        if view.current.whole.base:
            return view
        # A filter that was meant for one program would otherwise blank the files of another.
        meant = [name for name in names if name in METRIC_KEYS or not self.is_for_another(name, recording)]
        return attempt(meant, baseline) or view

    def _build(self, choice: ViewChoice) -> View:
        view = self.caches.builder.view(choice)
        self.caches.recent_views.append(view)
        return view
