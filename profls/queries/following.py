"""Which of a snapshot's recordings belongs to a document. Recordings are given by their number in the snapshot."""

from profls.documents.identity import DocumentId
from profls.workspace.snapshot import Snapshot
from profls.workspace.territory import Territory, territory_of


def recording_shown_in(document: DocumentId, snapshot: Snapshot, active: int) -> int | None:
    """The recording whose figures stand in the document, or whose baseline has some there."""
    territories = [territory_of(recording) for recording in snapshot.recordings]
    having = []
    for number, recording in enumerate(snapshot.recordings):
        baseline = snapshot.baselines.get(recording)
        territory = territories[number]
        has_frames = document in territory.documents or (baseline and document in territory_of(baseline).documents)
        if has_frames and not any(_replaces(better, territory, document) for better in territories[:number]):
            having.append(number)
    # Several programs use one library, and the user has come there from the active one.
    is_library = not any(document in territory.own_documents for territory in territories)
    if is_library and active in having:
        return active
    return having[0] if having else None


def recording_to_describe(document: DocumentId, snapshot: Snapshot, active: int) -> int | None:
    """The recording that the status and the tables describe while the user looks at the document, if it tells."""
    shown = recording_shown_in(document, snapshot, active)
    if shown is not None:
        return shown
    for number, recording in enumerate(snapshot.recordings):
        is_its_profile = any(file.path == document.path for file in recording.files)
        if is_its_profile or territory_of(recording).has_neighbour_of(document):
            return number
    of_its_language = [
        number
        for number, recording in enumerate(snapshot.recordings)
        if territory_of(recording).has_language_of(document)
    ]
    if active in of_its_language:
        return active
    return of_its_language[0] if of_its_language else None


def _replaces(better: Territory, other: Territory, document: DocumentId) -> bool:
    """A newer run of a program speaks for all the code of its language, even for files that it did not reach."""
    return better.has_language_of(document) and not better.is_apart_from(other)
