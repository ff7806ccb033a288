"""The call tree, or the part of it below one node."""

from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.pairing import GroupRow
from profls.analysis.tables import MAX_DEPTH as MAX_DEPTH
from profls.analysis.trees import TreeShape as TreeShape
from profls.queries.context import Context
from profls.queries.folding import FoldedNode, folded_tree
from profls.queries.replies import Detail, Folded, Heading, Row, Table
from profls.queries.views.paths import library_path
from profls.queries.views.rows import RowMaker, function_of_id

_STARTS_OF_BUILT_IN_FILES = ("<", "node:")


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
    most_rows: int = 0
    """Fold the tree to this many rows in all. 0 does not fold it."""
    detail: Detail = "source"


def tree(context: Context, request: TreeRequest) -> Table:
    view = context.active_view()
    if view is None:
        return Table(heading=None, rows=[])
    path = [function_of_id(context, id).key for id in request.path]
    found = view.tree(request.shape).rows(path, request.depth, request.min_share, request.limit)
    maker = RowMaker(context, context.locator(view), request.detail)
    if request.most_rows:
        return _folded(found, request, view.heading, maker)
    rows = maker.rows(found)
    # In a list, a caller's weight is that of a pair. A flame graph, which sets `min_share`, labels every node alike.
    is_list_of_callers = request.shape == "bottom-up" and not request.min_share
    return Table(view.heading, rows, lead="pair" if is_list_of_callers else "total", detail=request.detail)


def _folded(roots: list[GroupRow], request: TreeRequest, heading: Heading, maker: RowMaker) -> Table:
    def is_library(row: GroupRow) -> bool:
        file = row.group.file
        return not file or file.startswith(_STARTS_OF_BUILT_IN_FILES) or library_path(file) is not None

    def row_of(node: FoldedNode) -> Row:
        row = maker.row(replace(node.row, children=None))
        row.calls_folded = node.calls_folded
        row.children = [row_of(child) for child in node.children]
        return row

    short = folded_tree(roots, request.most_rows, is_library)
    shares = [abs(heading.whole.share(row.figures.weight)) for row in short.lighter]
    folded = Folded(lighter_rows=len(shares), heaviest_share=max(shares, default=request.min_share))
    return Table(heading, [row_of(root) for root in short.roots], detail=request.detail, folded=folded)
