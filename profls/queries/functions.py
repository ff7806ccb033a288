"""The ways to say which function a request is about, and where a function is."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.figures import Figures
from profls.analysis.tables import FrameSets
from profls.queries.called_function import frames_of_called_function
from profls.queries.context import Context
from profls.queries.replies import Location, SourcePosition, Table
from profls.queries.views.annotator import Annotator
from profls.queries.views.cells import in_whole_document
from profls.queries.views.locator import Locator, Spot
from profls.queries.views.naming import namesakes_in
from profls.queries.views.rows import RowMaker, frames_of_function, function_of_id
from profls.queries.views.second_metrics import placed_figures


class FunctionChoice(Struct, frozen=True, kw_only=True):
    """The first field that is set decides."""

    id: str | None = None
    name: str | None = None
    """Exactly as the profile spells it. It covers every function so named."""
    position: SourcePosition | None = None
    """The function around this position."""
    prefers_call: bool = False
    """If the position is on a call, the function that is called."""


class ChosenFunction(NamedTuple):
    locator: Locator
    frames: FrameSets | None
    """None for a position that is in no function with figures."""


def find_function(context: Context, choice: FunctionChoice) -> ChosenFunction | None:
    """For other queries. None if no recording is shown."""
    if choice.id is not None:
        function = function_of_id(context, choice.id)
        locator = context.locator(function.view)
        return ChosenFunction(locator, frames_of_function(function, locator))
    if (
        choice.name is None
        and choice.position
        and (found := _function_at(context, choice.position, choice.prefers_call))
    ):
        return found
    view = context.active_view()
    if view is None:
        return None
    frames = None if choice.name is None else view.tables.frames_named(choice.name)
    return ChosenFunction(context.locator(view), frames)


def _function_at(context: Context, position: SourcePosition, prefers_call: bool) -> ChosenFunction | None:
    annotator = context.annotator(position.document)
    if annotator is None:
        return None
    shown = context.locator(annotator.view)
    position = in_whole_document(position, shown.reader)
    # The position is judged by what the editor shows, and the figures are those of the request's own filters.
    locator = Locator(context.view(context.number_of(annotator.view)), shown.reader)
    if prefers_call and (called := frames_of_called_function(annotator, locator, position)):
        return ChosenFunction(locator, called)
    function = annotator.function_at(position.line, position.column, shown)
    return ChosenFunction(locator, locator.frames_at(Spot(position.document, function.place))) if function else None


def locate(context: Context, id: str) -> Location | None:
    """Where a row's function is defined."""
    function = function_of_id(context, id)
    row = function.view.tables.keys("function").row(function.key, Figures(self=0, total=0))
    row.frames = None if function.frame is None else np.array([function.frame])
    return RowMaker(context, context.locator(function.view), "source").row(row).location


def definitions(context: Context, id: str) -> Table:
    """A row for each of the definitions that a row adds up, with the figures of its lens."""
    function = function_of_id(context, id)
    view = function.view
    locator = context.locator(view)
    functions = view.tables.keys("function")
    role = functions.role_of(function.key)
    namesakes = namesakes_in(locator, functions.group(function.key).frame, role)
    file = locator.file(namesakes[0].spot.document) if namesakes else None
    if file is None:
        return Table(view.heading, rows=[], lead="self")

    placed = placed_figures(Annotator(view, file.document, file.placement), "functions", locator)
    figures_at = {(each.place.line, each.place.columns): each.figures for each in placed}
    rows = []
    for spot, frame in namesakes:
        if figures := figures_at.get((spot.place.line, spot.place.columns)):
            rows.append(functions.row(function.key, figures))
            rows[-1].frames = np.array([frame])
    rows.sort(key=lambda row: (-abs(row.figures.self), -abs(row.figures.weight)))
    return Table(view.heading, RowMaker(context, locator, "source").rows(rows), lead="self")
