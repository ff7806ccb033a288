"""The heaviest functions, lines, files, modules or types of frame."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.grouping import By as By
from profls.analysis.pairing import GroupRow
from profls.analysis.tables import Sort as Sort
from profls.model.paths import JAVASCRIPT_FILE, TYPESCRIPT_FILE, components
from profls.queries.context import Context
from profls.queries.replies import Detail, Row, Table
from profls.queries.views import second_metrics
from profls.queries.views.locator import Locator
from profls.queries.views.rows import RowMaker
from profls.queries.views.view import View

_COMPONENTS_OF_A_FOREIGN_PATH = 2


class TopRequest(Struct, frozen=True, kw_only=True):
    by: By = "function"
    sort: Sort = "self"
    limit: int = 0
    """0 is every row."""
    module: str | None = None
    """Keep only the rows of this module."""
    only_changed: bool = False
    """Keep only the rows whose verdict is less or more."""
    detail: Detail = "source"


def top(context: Context, request: TopRequest) -> Table:
    view = context.active_view()
    if view is None:
        return Table(heading=None, rows=[])
    locator = context.locator(view)
    maker = RowMaker(context, locator, request.detail)
    may_have_generated_lines = request.by == "line" and _has_typescript(view)
    limit = 0 if may_have_generated_lines else request.limit
    found = view.tables.top(request.by, request.sort, limit, request.module, locator.line_identity)
    heading = view.heading
    if may_have_generated_lines:
        of_source = [each for each in found if not locator.has_generated_line(each.group.frame, each.role)]
        heading = replace(heading, lacks_generated_lines=len(of_source) < len(found))
        found = of_source[: request.limit or None]
    if request.only_changed:
        found = [each for each in found if each.figures.verdict in ("less", "more")]
    second_metrics.add_to_rows(found, request.by, locator)
    if request.by == "function" or request.detail != "source":
        rows = [maker.row(each, is_line=request.by == "line") for each in found]
    elif request.by == "line":
        rows = [_row_of_line(each, maker, locator) for each in found]
    else:
        rows = [_row_of_group(each, maker, locator) for each in found]
    return Table(heading, rows, lead="total" if request.sort == "total" else "self", detail=request.detail)


def _has_typescript(view: View) -> bool:
    """Only then does a table of lines need the source, to tell whether they are the source's."""
    functions = view.recording.profile.functions
    return any(each.column and each.file and TYPESCRIPT_FILE.search(each.file) for each in functions)


def _row_of_line(found: GroupRow, maker: RowMaker, locator: Locator) -> Row:
    """A line of a bundle that holds several places of the source leads to none, since none has all of its weight."""
    spot = locator.line(found.group.frame, found.role)
    if spot and JAVASCRIPT_FILE.search(found.group.file or ""):
        keys = locator.view.tables.keys("line", locator.line_identity).keys[found.role]
        frames = np.flatnonzero(keys.of_frame == found.key).tolist()
        spots = filter(None, (locator.line(frame, found.role) for frame in frames))
        if any((each.document, each.place.line) != (spot.document, spot.place.line) for each in spots):
            return maker.line_without_a_place(found)
    return maker.row(found, spot, is_line=True)


def _row_of_group(found: GroupRow, maker: RowMaker, locator: Locator) -> Row:
    """A file leads to its start and gets a short name. A module may be a file too."""
    name = found.group.name
    spot = locator.recorded_file(name)
    if spot and spot.document.is_whole_notebook:  # The row is of one cell, and leads there.
        return maker.row(found)
    row = maker.row(found, spot)
    in_workspace = locator.view.recording.placer.files.relative(spot.document.path) if spot else None
    if in_workspace:
        row.source_name = "/".join(in_workspace)
    elif spot or name.startswith("/"):
        row.source_name = "/".join(components(name)[-_COMPONENTS_OF_A_FOREIGN_PATH:])
    return row
