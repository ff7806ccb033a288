"""One file that a recording reaches, and the choice of the text that ran."""

import threading
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from profls.documents.identity import DocumentId
from profls.documents.notebook_outline import outline_of
from profls.documents.store import saved_text
from profls.placement.file_placement import FilePlacement
from profls.placement.lines.anchors import Anchors, anchor
from profls.placement.profiled_text import ProfiledText
from profls.placement.visits import Visit


class _PossibleText(NamedTuple):
    text: str
    is_vouched_for: bool
    """There is a reason to think that it ran, other than that it fits."""


class ReachedFile:
    """The `Placer` fills in the public attributes while it is built. After that, any thread may call `placement`."""

    def __init__(
        self,
        document: DocumentId,
        key: int,
        is_mine: bool,
        profiled_text: ProfiledText,
        frame_count: int,
        are_definition_lines: Callable[[], bool],
    ) -> None:
        """`are_definition_lines` says whether the whole recording has its frames where their functions start."""
        self.document = document
        self.key = key
        """Its position among the `Placer`'s documents."""
        self.is_mine = is_mine
        self.visit_makers: list[Callable[[], list[Visit]]] = []
        """One for each recorded path or name that means this file. Visits are made only when they are needed."""
        self.known_texts: list[str] = []
        """What ran, from outside the file's own history: an installed copy, a source map's content, an old name."""
        self.ran_here = False
        self.doubtful: set[int] = set()
        """The frames that were doubtful in a file that was generated from this one."""
        self.inlined: set[int] = set()
        """The frames that were of inlined code in such a file."""
        self._profiled_text = profiled_text
        self._frame_count = frame_count
        self._are_definition_lines = are_definition_lines
        self._lock = threading.Lock()
        self._placement: FilePlacement | None = None
        self._last_tried: str | None = None

    def visits(self) -> list[Visit]:
        return [visit for make_visits in self.visit_makers for visit in make_visits()]

    def anchors_as_first_seen(self) -> Anchors:
        text = self._profiled_text.text(self.document) or ""
        return anchor(self.visits(), outline_of(self.document.path, text))

    @property
    def ran_as_it_is(self) -> bool:
        """Whether this very file ran, and has not changed since."""
        seen = self._profiled_text.seen(self.document)
        is_unchanged = self._profiled_text.text(self.document) == saved_text(self.document)
        return self.ran_here and seen is not None and seen.predates and is_unchanged

    def placement(self) -> FilePlacement:
        """The first call may run git. The lock is this file's own, so no other file waits for that."""
        with self._lock:
            if self._placement is None:
                self._last_tried = saved_text(self.document)
                self._placement = self._placed(self._best_anchors(self._possible_texts()))
            elif self._may_fit_another_text() and (on_disk := saved_text(self.document)) != self._last_tried:
                # A recording that fitted no text may fit after a checkout.
                self._last_tried = on_disk
                anchors = self._anchored(self.visits(), _PossibleText(on_disk or "", is_vouched_for=False))
                if not anchors.misfits:
                    self._placement = self._placed(anchors)
            return self._placement

    def _may_fit_another_text(self) -> bool:
        return bool(self._placement and self._placement.misfits) and not self.document.is_whole_notebook

    def _possible_texts(self) -> Iterator[_PossibleText]:
        """The likeliest first."""
        if self.document.is_whole_notebook:  # Its cells were found by their hashes, so no other text can have run.
            yield _PossibleText(self._profiled_text.text(self.document) or "", is_vouched_for=True)
            return
        for text in chain(self.known_texts, self._profiled_text.texts(self.document)):
            yield _PossibleText(text, is_vouched_for=True)
        yield _PossibleText(self._profiled_text.text(self.document) or "", is_vouched_for=False)
        yield _PossibleText(self._last_tried or "", is_vouched_for=False)

    def _best_anchors(self, possible_texts: Iterator[_PossibleText]) -> Anchors:
        """In the first text that the recording fits. Failing that, in the one with the fewest misfits."""
        visits = self.visits()
        tried: dict[str, Anchors] = {}
        for possible in possible_texts:
            if possible.text in tried:
                continue
            anchors = self._anchored(visits, possible)
            if possible.text and not anchors.misfits and not anchors.generated:
                return anchors
            tried[possible.text] = anchors
        not_empty = [anchors for text, anchors in tried.items() if text]
        return min(not_empty or tried.values(), key=lambda anchors: anchors.misfits)

    def _anchored(self, visits: list[Visit], possible: _PossibleText) -> Anchors:
        anchors = anchor(visits, outline_of(self.document.path, possible.text))
        if anchors.frames_on_definitions and anchors.lines and self._are_definition_lines():
            anchors.lines.clear()
        seen = self._profiled_text.seen(self.document)
        was_saved_since_it_ran = self.ran_here and seen is not None and seen.postdates
        # Such lines were looked up in the text, as import statements are, and not recorded.
        are_found_by_text = all(visit.name.kind == "nameless" and visit.quoted for visit in visits)
        if was_saved_since_it_ran and not possible.is_vouched_for and not are_found_by_text:
            anchors.doubtful.update(anchors.lines)
        return anchors

    def _placed(self, anchors: Anchors) -> FilePlacement:
        anchors.doubtful |= self.doubtful
        anchors.inlined |= self.inlined
        return FilePlacement(anchors, self._frame_count)
