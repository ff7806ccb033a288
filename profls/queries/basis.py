"""What a report or an agent's answer rests on. Its reader sees no editor, and so must be told."""

from msgspec import Struct

from profls.documents.identity import DocumentId
from profls.queries.context import Context
from profls.queries.hot_spots import heaviest_documents
from profls.queries.replies import Heading
from profls.queries.views.locator import Locator
from profls.queries.views.paths import own_path
from profls.workspace.history.by_facts import uncounted_repeats

_MOST_FILES_CHECKED = 10


class Basis(Struct, frozen=True, kw_only=True):
    heading: Heading
    runs: int
    """How many runs the figures add up."""
    edited_files: list[str]
    """Those among the heaviest files, and the one asked about, that have changed since the recording."""
    uncounted_runs: int
    """In a comparison: the earlier runs of the recording's command and source that are on neither side."""


def basis_of(context: Context, heading: Heading | None = None, document: DocumentId | None = None) -> Basis:
    """A recording must be shown. `heading` is that of a reply, if it has one of its own."""
    view = context.active_view()
    assert view
    if document and (annotator := context.annotator(document)):
        view = annotator.view
    heaviest = [each.document for each in heaviest_documents(view)[:_MOST_FILES_CHECKED]]
    locator = context.locator(view)
    edited = [each for each in dict.fromkeys([document, *heaviest]) if each and _is_edited(locator, each)]
    baseline = view.choice.baseline
    return Basis(
        heading=heading or view.heading,
        runs=len(view.recording.runs),
        edited_files=[path for each in edited if (path := own_path(view.recording, each.path))],
        uncounted_runs=len(uncounted_repeats(view.recording, baseline)) if baseline else 0,
    )


def _is_edited(locator: Locator, document: DocumentId) -> bool:
    placement = locator.view.recording.placer.placement(document)
    if placement is None:
        return False
    return locator.reader.outline(document, placement.outline).text != placement.outline.text
