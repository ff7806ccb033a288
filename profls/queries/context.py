"""All that a query may read: the recordings, the user's selection and the documents, at one moment."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cachetools import LRUCache

from profls.documents.identity import DocumentId
from profls.documents.notebook import Cell, script_text
from profls.documents.store import Documents
from profls.errors import ProflsError
from profls.queries.selection import Filters, Selection, Work
from profls.queries.views.annotator import Annotator
from profls.queries.views.locator import Locator
from profls.queries.views.view import View, ViewBuilder, ViewChoice
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Snapshot

ACTIVE = 0
"""The number of the active recording in a snapshot."""
_MOST_ANNOTATORS = 32
_MOST_RECENT_VIEWS = 2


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
            recording = self.snapshot.recordings[ACTIVE]
            baseline = self.snapshot.baselines.get(recording) if self.snapshot.pins.baseline else None
            self._build(ViewChoice(recording, baseline, self.selection, self.work))

    # The rest is for queries. Adapters only pass a context on.

    def active_view(self) -> View | None:
        return self.view(ACTIVE) if self.snapshot.recordings else None

    def view(self, number: int) -> View:
        """The view of a recording of the snapshot, with the request's overrides."""
        shown = self._shown_view(number)
        if self.overrides.baseline is None:
            return self.refiltered(shown, self.overrides.filters)
        selection = shown.selection.changed(self.overrides.filters, self.documents)
        return self._build(ViewChoice(shown.recording, self.overrides.baseline, selection, self.overrides.work))

    def refiltered(self, view: View, changes: Filters) -> View:
        selection = view.selection.changed(changes, self.documents)
        return view if selection == view.selection else self._build(view.choice._replace(selection=selection))

    def number_of(self, view: View) -> int:
        return self.snapshot.recordings.index(view.recording)

    def locator(self, view: View) -> Locator:
        return Locator(view, self.documents.reader())

    def annotator(self, document: DocumentId) -> Annotator | None:
        """By the active recording. If that has no code in the document's language, by the newest that has some."""
        from profls.languages import family_of  # a plain table needs no language

        document = document.whole
        for number, recording in enumerate(self.snapshot.recordings):
            placement = recording.placer.placement(document)
            baseline = self.snapshot.baselines.get(recording)
            if placement is None and baseline and (earlier := baseline.placer.placement(document)):
                # The whole file has gone cold, and its functions get lenses that say so.
                placement = earlier.without_frames(len(recording.profile.frames))
            if placement:
                return self.caches.same_annotator_as(Annotator(self._shown_view(number), document, placement))
            if family_of(document.path) in recording.placer.families:
                break
        return None

    def _shown_view(self, number: int) -> View:
        views = self.caches.shown_views
        if number not in views:
            views.setdefault(number, self._view_of_what_applies(number))
        return views[number]

    def _view_of_what_applies(self, number: int) -> View:
        """A selection outlives the recording that it was made for, so the parts that do not apply are left out."""
        recording = self.snapshot.recordings[number]
        baseline = self.snapshot.baselines.get(recording)

        def attempt(selection: Selection, baseline: Recording | None) -> View | None:
            try:
                return self.caches.builder.view(ViewChoice(recording, baseline, selection, self.work))
            except ProflsError:
                return None

        if view := attempt(self.selection, baseline):
            # A filter that was meant for one language would otherwise blank the files of another.
            if number != ACTIVE and not view.current.whole.base:
                return attempt(self.selection.keeping(["metric"]), baseline) or view
            return view
        applying = [
            name for name in self.selection.filters.mentioned() if attempt(self.selection.keeping([name]), None)
        ]
        selection = self.selection.keeping(applying)
        return attempt(selection, baseline) or self._build(ViewChoice(recording, None, selection, self.work))

    def _build(self, choice: ViewChoice) -> View:
        view = self.caches.builder.view(choice)
        self.caches.recent_views.append(view)
        return view
