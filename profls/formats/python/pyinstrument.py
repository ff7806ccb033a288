"""pyinstrument's call tree, from `pyinstrument -r json`."""

from functools import cache

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.json_tree import flatten
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import SECOND
from profls.formats.python import PYINSTRUMENT
from profls.model import NONE, TIME, Profile, Span
from profls.model.arrays import sum_by

_ROUNDING = 1000
"""Times are printed to this many nanoseconds."""


class _TimedFrame(msgspec.Struct, gc=False):
    function: str
    time: float
    """Seconds, children included."""
    file_path: str | None = None
    line_no: int | None = None
    children: int | None = None


class _PyinstrumentSession(msgspec.Struct):
    start_time: float
    duration: float
    root_frame: _TimedFrame | None


def read(source: ProfileStream) -> Profile:
    file, nodes, parents = flatten(source.read(), _PyinstrumentSession, lambda file: file.root_frame)
    builder = StackBuilder(PYINSTRUMENT.name)
    builder.span = Span(file.start_time, file.start_time + file.duration)

    @cache
    def frame(name: str, path: str | None, line: int | None) -> int:
        if name == "[self]":  # part of its parent's own time, and not always all of it
            return NONE
        if name.startswith("["):  # such as [await]: no function, though it may carry its parent's position
            return builder.frame(builder.function(name))
        type = "native" if path == "<built-in>" else "cpython"
        return builder.frame(builder.function(name, path, line or 0), type=type)

    parent_rows = np.array(parents, np.int64)
    total = np.round(np.array([node.time for node in nodes]) * SECOND)
    own = total - sum_by(parent_rows, total, len(nodes))
    # The time of each child is rounded, and so is the node's.
    child_counts = sum_by(parent_rows, np.ones(len(nodes)), len(nodes))
    if (own < -_ROUNDING * (child_counts + 1)).any():
        raise ProflsError("one of its frames lasts less time than the frames inside it")
    stacks = builder.tree([frame(node.function, node.file_path, node.line_no) for node in nodes], parents)
    builder.samples(stacks, {TIME: np.maximum(own, 0)})
    return builder.finish(TIME)
