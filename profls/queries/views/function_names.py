"""Names many functions as the rows of a table are named, and remembers the names until the source is edited."""

import numpy as np

from profls.analysis.figures import Figures
from profls.analysis.sides import Role
from profls.model import NONE, Bools
from profls.queries.context import Context
from profls.queries.replies import Row
from profls.queries.views.rows import RowMaker
from profls.queries.views.view import View

_NO_WEIGHT = Figures(self=0, total=0)


class FunctionNames:
    """For the current side of one view, in one generation and one state of the documents. Threads may share it."""

    def __init__(self, context: Context, view: View) -> None:
        self._generation = context.generation
        self._documents = context.documents
        self._rows: dict[int, Row] = {}
        placer = view.recording.placer
        self._has_source = _having_frames(view, placer.document_keys != NONE)
        self.is_mine = _having_frames(view, placer.mine)
        """For each function, whether it is in the workspace's own code."""

    def holds_for(self, context: Context) -> bool:
        return context.generation == self._generation and context.documents is self._documents

    def rows(self, context: Context, view: View, keys: list[int], may_read_source: bool = True) -> list[Row]:
        """Rows without figures. If the source may not be read, a function that was not named before is as recorded."""
        locator = context.locator(view)
        from_source = RowMaker(context, locator, "source")
        as_recorded = RowMaker(context, locator, "ids")
        functions = view.tables.keys("function")
        rows = []
        for key in keys:
            row = self._rows.get(key)
            if row is None:
                found = functions.row(key, _NO_WEIGHT)
                if not self._has_source[key]:
                    row = self._rows[key] = as_recorded.row(found)
                elif may_read_source:
                    row = self._rows[key] = from_source.row(found)
                else:
                    row = as_recorded.row(found)
                row.source_name = row.source_name or "(anonymous)"
            rows.append(row)
        return rows


def _having_frames(view: View, frames: Bools) -> Bools:
    has_frames = np.zeros(view.tables.keys("function").size, np.bool_)
    has_frames[view.tables.pairing.function_keys(Role.CURRENT)[frames]] = True
    return has_frames
