"""Works out ahead of time what the first questions about a large profile would otherwise wait for."""

from profls.analysis.sides import Role
from profls.queries.context import Context
from profls.queries.hot_spots import heaviest_documents
from profls.system.cancellation import check_cancelled

_MOST_FILES_COUNTED = 24
_MOST_FILES_PARSED = 500


def warm(context: Context) -> None:
    """No answer depends on this having run."""
    view = context.active_view()
    if view is None:
        return
    documents = [each.document for each in heaviest_documents(view)]
    # The hottest files are the likeliest to be opened, and take longest to count.
    for document in documents[:_MOST_FILES_COUNTED]:
        check_cancelled()
        if annotator := context.annotator(document):
            locator = context.locator(annotator.view)
            annotator.figures("lines", locator)
            annotator.heaviest_callees()
            annotator.figures("functions", locator)
            annotator.caller_counts()
    view.tables.keys("function")
    check_cancelled()
    view.tables.pairing.grouping(Role.CURRENT, "line")
    # One list of callers can lead to hundreds of files.
    for document in documents[:_MOST_FILES_PARSED]:
        context.locator(view).file(document)
