"""Where to look first: the hottest files and lines of the workspace."""

import math
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Keys
from profls.analysis.figures import Figures
from profls.analysis.grouping import Group
from profls.analysis.pairing import GroupRow
from profls.analysis.sides import Role
from profls.documents.identity import DocumentId
from profls.model import NONE, Floats, Samples
from profls.model.arrays import sum_by
from profls.queries.context import Context
from profls.queries.replies import Table
from profls.queries.selection import Filters
from profls.queries.views.annotator import Annotator, PlacedFigures, Target, keyed_by
from profls.queries.views.locator import Locator, PlacedFile, Spot, start_of
from profls.queries.views.rows import RowMaker
from profls.queries.views.view import View


def hot_files(context: Context) -> Table:
    """Every file of the workspace that has weight, by self weight."""
    view = context.active_view()
    if view is None:
        return Table(heading=None, rows=[])
    placer = view.recording.placer
    keys = Keys(np.where(placer.mine, placer.document_keys, NONE), len(placer.documents))
    weights = view.current.aggregator.weigh(keys, view.current.measure)
    maker = RowMaker(context, context.locator(view), "source")
    rows = []
    for key, document in enumerate(placer.documents):
        total = weights.total.item(key)
        figures = Figures(self=weights.self.item(key), total=None if math.isnan(total) else total)
        if figures.self or figures.total:
            group = Group(document.path.name, file=str(document.path))
            rows.append(maker.row(GroupRow(key, group, Role.CURRENT, figures), start_of(document)))
    rows.sort(key=lambda row: -abs(row.figures.self))
    return Table(view.heading, rows, lead="self")


class WeighedDocument(NamedTuple):
    document: DocumentId
    weight: float


def heaviest_documents(view: View) -> list[WeighedDocument]:
    """The workspace's own documents, by absolute self weight. Nothing is parsed, and no total is counted."""
    placer = view.recording.placer
    own = np.where(placer.mine, np.abs(view.current.self_weights), 0)
    weights = sum_by(placer.document_keys, own, len(placer.documents))
    ranked = [WeighedDocument(placer.documents[key], weights.item(key)) for key in np.argsort(-weights).tolist()]
    mine = set(placer.my_documents)
    return [each for each in ranked if each.document in mine]


class _HotLine(NamedTuple):
    annotator: Annotator
    placed: PlacedFigures


def hot_lines(context: Context, limit: int) -> Table:
    """By self weight, with a library's charged to the line that called it. Without lines, functions stand in."""
    view = context.active_view()
    if view is None:
        return Table(heading=None, rows=[])
    has_stacks = isinstance(view.recording.profile.data, Samples)
    charged = context.locator(context.refiltered(view, Filters(only_my_code=True)) if has_stacks else view)

    found = []
    for file in _files_with_hot_lines(charged, limit):
        annotator = Annotator(charged.view, file.document, file.placement)
        with_self = [each for each in annotator.figures("lines", charged) if each.figures.self]
        with_self = with_self or [each for each in annotator.figures("functions", charged) if each.figures.self]
        found += [_HotLine(annotator, placed) for placed in with_self]
    found.sort(key=lambda each: -abs(each.placed.figures.self))

    maker = RowMaker(context, Locator(view, charged.reader), "source")
    rows = []
    for annotator, placed in found[: limit or None]:
        keyed = keyed_by(annotator.placement, "functions" if placed.place.name else "lines")
        frame = min(frame for frame, key in keyed.keys.items() if key == placed.key)
        figures = Figures(self=placed.figures.self, total=placed.figures.total)
        rows.append(maker.row_of_frame(frame, figures, Spot(annotator.document, placed.place)))
    return Table(view.heading, rows, lead="self")


class _Peak(NamedTuple):
    file: PlacedFile
    heaviest_line: float


def _files_with_hot_lines(locator: Locator, limit: int) -> list[PlacedFile]:
    """The files that hold the heaviest lines. Self weights alone find them, since totals cost far more."""
    own = locator.view.current.self_weights
    heaviest: list[float] = []
    peaks = []
    for document, weight in heaviest_documents(locator.view):
        # No line is heavier than its file, so the lighter files need not be parsed.
        has_enough = limit > 0 and len(heaviest) == limit and heaviest[-1] >= weight
        if has_enough or not weight:
            break
        if file := locator.file(document):
            weights = _self_weights(own, file, "lines") or _self_weights(own, file, "functions")
            if weights:
                heaviest = nlargest(limit, heaviest + weights)
                peaks.append(_Peak(file, max(weights)))
    lightest_wanted = min(heaviest, default=0)
    return [peak.file for peak in peaks if peak.heaviest_line >= lightest_wanted]


def _self_weights(by_frame: Floats, file: PlacedFile, target: Target) -> list[float]:
    """The absolute self weights of the lines or functions that have a place and a weight."""
    keyed = keyed_by(file.placement, target)
    by_key = sum_by(np.array(list(keyed.keys.values()), np.int64), by_frame[list(keyed.keys)], keyed.size)
    placed_keys = list(file.places.lines if target == "lines" else file.places.functions)
    weights = np.abs(by_key[placed_keys])
    not_zero: list[float] = weights[weights != 0].tolist()
    return not_zero
