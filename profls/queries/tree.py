"""The call tree, or the part of it below one node."""

from msgspec import Struct

from profls.analysis.tables import MAX_DEPTH as MAX_DEPTH
from profls.analysis.trees import TreeShape as TreeShape
from profls.queries.context import Context
from profls.queries.replies import Detail, Table
from profls.queries.views.rows import RowMaker, function_of_id


class TreeRequest(Struct, frozen=True, kw_only=True):
    shape: TreeShape = "top-down"
    path: tuple[str, ...] = ()
    """The ids of the rows from a root to the node whose children are wanted."""
    depth: int = 1
    """0 is all levels, up to MAX_DEPTH."""
    min_share: float = 0
    """Leave out the nodes with less than this share of the first level."""
    limit: int = 0
    """Keep only this many rows of the first level. 0 keeps all."""
    detail: Detail = "source"


def tree(context: Context, request: TreeRequest) -> Table:
    view = context.active_view()
    if view is None:
        return Table(heading=None, rows=[])
    path = [function_of_id(context, id).key for id in request.path]
    found = view.tree(request.shape).rows(path, request.depth, request.min_share, request.limit)
    rows = RowMaker(context, context.locator(view), request.detail).rows(found)
    # In a list, a caller's weight is that of a pair. A flame graph, which sets `min_share`, labels every node alike.
    is_list_of_callers = request.shape == "bottom-up" and not request.min_share
    return Table(view.heading, rows, lead="pair" if is_list_of_callers else "total", detail=request.detail)
