"""Works out ahead of time what the first questions about a large profile would otherwise wait for."""

from collections.abc import Iterator

import numpy as np

from profls.model.arrays import sum_by
from profls.workspace.session import Session

_MOST_COUNTED, _MOST_PARSED = 24, 500


def warm(session: Session) -> Iterator[None]:
    """Yields between steps of a few milliseconds."""
    if (view := session.active) is None:
        return
    placer, side = view.recording.placer, view.sides[0]
    by_file = sum_by(placer.path_keys, np.abs(side.aggregator.self_weights(side.measure)), len(placer.paths))
    mine = set(placer.my_paths)
    paths = [path for key in np.argsort(-by_file).tolist() if (path := placer.paths[key]) in mine]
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
