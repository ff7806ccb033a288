"""Works out ahead of time what the first questions about a large profile would otherwise wait for."""

from collections.abc import Iterator

from profls.queries.hot import heaviest_files
from profls.queries.session import Session

_MOST_COUNTED, _MOST_PARSED = 24, 500


def warm(session: Session) -> Iterator[None]:
    """Yields between steps of a few milliseconds."""
    if (view := session.active) is None:
        return
    paths = [path for path, _ in heaviest_files(view)]
    # The hottest files are the likeliest to be opened, and take longest to count.
    for path in paths[:_MOST_COUNTED]:
        if annotator := session.annotator(path):
            yield from annotator.warm()
    view.tables.aligned("function")
    yield
    view.tables.aligned("line")
    # One list of callers can lead to hundreds of files.
    for path in paths[:_MOST_PARSED]:
        yield
        view.places(path)
