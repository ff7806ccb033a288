"""Adds the figures of a view's second metrics to its rows, and to its places in a document."""

import math

import numpy as np
from msgspec.structs import replace

from profls.analysis.aggregator import Keys, Weights
from profls.analysis.figures import Figures
from profls.analysis.grouping import By
from profls.analysis.pairing import GroupRow, SharedKeys
from profls.analysis.sides import Role
from profls.documents.identity import DocumentId
from profls.model import NONE
from profls.model.arrays import lookup
from profls.placement.places import Columns
from profls.queries.views.annotator import Annotator, PlacedFigures, Target
from profls.queries.views.locator import Locator
from profls.queries.views.view import View

_NO_WEIGHT = Figures(self=0, total=0)


def add_to_rows(rows: list[GroupRow], by: By, locator: Locator) -> None:
    """The rows are those of a table of the locator's view. They stay the same rows, in the same order."""
    view = locator.view
    if not view.seconds:
        return
    also: list[dict[str, Figures]] = [{} for _ in rows]
    for second in view.seconds:
        if second.view is None or (by == "line" and not _has_lines(second.view)):
            continue
        if second.joint:
            found = _in_other_recording(rows, by, Locator(second.joint, locator.reader))
        else:
            side = second.view.current
            weights = side.aggregator.weigh(view.tables.keys(by).keys[Role.CURRENT], side.measure)
            found = [_figures_at(weights, row.key) for row in rows]
        for of_row, figures in zip(also, found, strict=True):
            if figures:
                of_row[second.metric.name] = figures
    for row, of_row in zip(rows, also, strict=True):
        row.figures = replace(row.figures, also=of_row)


def _has_lines(view: View) -> bool:
    """A run may have a CPU profile with lines and a heap profile without. Its lines do not then have 0 bytes."""
    profiles = [file.profile for file in view.recording.files if view.current.metric in file.profile.metrics]
    return any(profile.frames.line.any() for profile in profiles or [view.recording.profile])


def _in_other_recording(rows: list[GroupRow], by: By, joint: Locator) -> list[Figures | None]:
    """None for a row of which it is not known what it is in the other recording."""
    shared = joint.view.tables.keys(by, joint.line_identity)
    keys = _function_keys(rows, shared, joint) if by == "function" else shared.keys[Role.BASELINE]
    other = joint.view.sides.by_role[Role.BASELINE]
    weights = other.aggregator.weigh(keys, other.measure)
    return [
        _figures_at(weights, row.key) if row.role is Role.CURRENT and row.key not in shared.unsure else None
        for row in rows
    ]


def _function_keys(rows: list[GroupRow], shared: SharedKeys, joint: Locator) -> Keys:
    """Two profilers may spell one function differently. Those that are unmatched by name meet in the source."""

    def definition(frame: int, role: Role) -> tuple[DocumentId, int, Columns] | None:
        spot = joint.function(frame, role)
        return (spot.document, spot.place.line, spot.place.columns) if spot and spot.place.name else None

    row_at = {definition(row.group.frame, row.role): row.key for row in reversed(rows) if row.role is Role.CURRENT}
    new_keys = np.arange(shared.size)
    for key in range(shared.size - len(shared.baseline_only), shared.size):
        if place := definition(shared.group(key).frame, Role.BASELINE):
            new_keys[key] = row_at.get(place, key)
    keys = shared.keys[Role.BASELINE]
    return replace(keys, of_frame=lookup(new_keys, keys.of_frame))


def _figures_at(weights: Weights, key: int) -> Figures:
    total = weights.total.item(key)
    return Figures(self=weights.self.item(key), total=None if math.isnan(total) else total)


def placed_figures(annotator: Annotator, target: Target, locator: Locator) -> list[PlacedFigures]:
    """The annotator's figures with the second metrics. A place that has weight only in one of those is added."""
    main = annotator.figures(target, locator)
    if not annotator.view.seconds:
        return main
    placed = {(each.place.line, each.place.columns): each for each in main}
    by_metric: dict[str, dict[tuple[int, Columns], Figures]] = {}
    for second in annotator.view.seconds:
        if second.view is None or (target == "lines" and not _has_lines(second.view)):
            continue
        by_metric[second.metric.name] = {}
        for each in _places_in(second.view, annotator, target, locator):
            position = each.place.line, each.place.columns
            by_metric[second.metric.name][position] = each.figures
            shown = placed.setdefault(position, PlacedFigures(each.place, NONE, _NO_WEIGHT))
            if each.place.stale:
                placed[position] = shown._replace(place=shown.place._replace(stale=True))

    found = []
    for position, each in sorted(placed.items()):
        also = {name: figures.get(position, _NO_WEIGHT) for name, figures in by_metric.items()}
        found.append(each._replace(figures=replace(each.figures, also=also)))
    return found


def _places_in(view: View, main: Annotator, target: Target, locator: Locator) -> list[PlacedFigures]:
    """Each recording is placed by the text that it ran, and so the two meet in today's text."""
    annotator = main.in_view(view)
    return annotator.figures(target, Locator(view, locator.reader)) if annotator else []
