"""Goes between a view's frames and places in today's text."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from profls.analysis.sides import Role
from profls.analysis.tables import FrameSets
from profls.documents.identity import DocumentId
from profls.documents.store import DocumentReader
from profls.model import NONE
from profls.placement.places import Columns, LineSpan, Place, Places
from profls.queries.replies import Location
from profls.queries.views.cells import in_its_cell
from profls.queries.views.view import View
from profls.system.cancellation import check_cancelled

if TYPE_CHECKING:
    from profls.placement.file_placement import FilePlacement

_MOST_FRAMES_TRIED = 50


class PlacedFile(NamedTuple):
    """One recording's frames in one document, and where they are in today's text."""

    document: DocumentId
    placement: "FilePlacement"
    places: Places

    def line_of(self, frame: int) -> Place | None:
        return self.places.lines.get(self.placement.lines.keys.get(frame, NONE))

    def function_of(self, frame: int) -> Place | None:
        return self.places.functions.get(self.placement.functions.keys.get(frame, NONE))


class Spot(NamedTuple):
    """A place in a document."""

    document: DocumentId
    place: Place


class Locator:
    """For one request, so that all the places in its reply are in the same version of the text."""

    def __init__(self, view: View, reader: DocumentReader) -> None:
        self.view = view
        self.reader = reader
        self._files: dict[tuple[Role, DocumentId], PlacedFile | None] = {}

    def file(self, document: DocumentId, role: Role = Role.CURRENT) -> PlacedFile | None:
        """None if that side has no frames in the document."""
        if (role, document) not in self._files:
            check_cancelled()
            placed = None
            if placement := self.view.recordings[role].placer.placement(document):
                today = self.reader.outline(document, placement.outline)
                placed = PlacedFile(document, placement, placement.in_text(today))
            self._files[role, document] = placed
        return self._files[role, document]

    def line(self, frame: int, role: Role = Role.CURRENT) -> Spot | None:
        """A frame's line if that still exists, and otherwise its function."""
        file = self._file_of(frame, role)
        if file is None:
            return None
        place = file.line_of(frame) or file.function_of(frame)
        return Spot(file.document, place) if place else None

    def function(self, frame: int, role: Role = Role.CURRENT) -> Spot | None:
        """A frame's function. If no definition is known for that, the frame's line."""
        if found := self._definition(frame, role):
            return found
        # This frame may be of code that was inlined into the function from another file.
        frames = self.view.recordings[role].profile.frames
        for other in np.flatnonzero(frames.function == frames.function[frame])[:_MOST_FRAMES_TRIED].tolist():
            if found := self._definition(other, role):
                return found
        return self.line(frame, role) if frames.line[frame] else self._top_of_file(frame, role)

    def has_generated_line(self, frame: int, role: Role = Role.CURRENT) -> bool:
        """Whether the frame's recorded line is one of code that was compiled in memory."""
        file = self._file_of(frame, role)
        return file is not None and frame in file.placement.generated

    def recorded_file(self, recorded: str) -> Spot | None:
        """The start of the document that a recorded path means."""
        frames = self.view.recording.profile.frames
        if recorded not in frames.files:
            return None
        frame = int(np.argmax(frames.file == frames.files.index(recorded)))
        document = self.view.recording.placer.document_of(frame)
        return start_of(document) if document else None

    def frames_at(self, spot: Spot) -> FrameSets:
        """The frames of a line, or of a function, on each side."""
        found = {}
        for role, recording in self.view.recordings.items():
            file = self.file(spot.document, role)
            if file is None:
                found[role] = np.zeros(len(recording.profile.frames), np.bool_)
                continue
            keyed = file.placement.functions if spot.place.name else file.placement.lines
            places = file.places.functions if spot.place.name else file.places.lines
            keys = [
                key
                for key, place in places.items()
                if place.line == spot.place.line and place.columns == spot.place.columns
            ]
            found[role] = np.isin(keyed.of_frame, keys)
        return found

    def frames_in(self, document: DocumentId) -> FrameSets:
        found = {}
        for role, recording in self.view.recordings.items():
            placer = recording.placer
            keys = [key for key, each in enumerate(placer.documents) if each == document]
            found[role] = np.isin(placer.document_keys, keys)
        return found

    def line_identity(self, role: Role, frame: int) -> Hashable | None:
        """Lines of two recordings are one line if they lead to one line of today's text, and both recordings fit."""
        file = self._file_of(frame, role)
        if file is None:
            return None
        for each in self.view.recordings:
            placed = self.file(file.document, each)
            if placed is None or placed.placement.is_doubtful:
                return None
        key = file.placement.lines.keys.get(frame)
        if key is None:
            return None
        if place := file.places.lines.get(key):
            return file.document, place.line
        return file.document, role, key  # a deleted line equals no line of the other side

    def location(self, spot: Spot) -> Location:
        place = in_its_cell(spot.document, spot.place, self.reader)
        document = spot.document._replace(cell=place.cell) if place.cell else spot.document
        lines = [] if document.is_whole_notebook else self.reader.lines(document)
        text = lines[place.line - 1] if place.line <= len(lines) else ""
        if place.name:
            return Location(document, place.line, place.columns, text, place.span)
        without_indentation = Columns(len(text) - len(text.lstrip()), len(text))
        return Location(document, place.line, without_indentation, text, LineSpan(place.line, place.line))

    def _file_of(self, frame: int, role: Role) -> PlacedFile | None:
        document = self.view.recordings[role].placer.document_of(frame)
        return self.file(document, role) if document else None

    def _top_of_file(self, frame: int, role: Role) -> Spot | None:
        """For the code that is in no function, which has no definition to lead to."""
        from profls.languages.names import parse_name  # a plain table needs no language

        recording = self.view.recordings[role]
        function = recording.profile.functions[recording.profile.frames.function.item(frame)]
        is_top_level = parse_name(function.name).kind == "top level" or (not function.name and function.line == 1)
        document = recording.placer.document_of(frame)
        return start_of(document) if is_top_level and document and not document.is_whole_notebook else None

    def _definition(self, frame: int, role: Role) -> Spot | None:
        recording = self.view.recordings[role]
        home = recording.placer.home_of(recording.profile.frames.function.item(frame))
        file = self.file(home, role) if home else self._file_of(frame, role)
        if file and (place := file.function_of(frame)):
            return Spot(file.document, place)
        return None


def start_of(document: DocumentId) -> Spot:
    return Spot(document, Place(line=1, stale=False))
