"""The ways to say which function a request is about, and where a function is."""

from typing import NamedTuple

from msgspec import Struct

from profls.analysis.figures import Figures
from profls.analysis.tables import FrameSets
from profls.queries.context import Context
from profls.queries.replies import Location, SourcePosition
from profls.queries.views.cells import in_whole_document
from profls.queries.views.locator import Locator, Spot
from profls.queries.views.rows import RowMaker, function_of_id


class FunctionChoice(Struct, frozen=True, kw_only=True):
    """The first field that is set decides."""

    id: str | None = None
    name: str | None = None
    """Exactly as the profile spells it. It covers every function so named."""
    position: SourcePosition | None = None
    """The function around this position."""


class ChosenFunction(NamedTuple):
    locator: Locator
    frames: FrameSets | None
    """None for a position that is in no function with figures."""


def find_function(context: Context, choice: FunctionChoice) -> ChosenFunction | None:
    """For other queries. None if no recording is shown."""
    if choice.id is not None:
        function = function_of_id(context, choice.id)
        return ChosenFunction(context.locator(function.view), function.view.tables.frames_of(function.key))
    if choice.name is None and choice.position and (found := _function_around(context, choice.position)):
        return found
    view = context.active_view()
    if view is None:
        return None
    frames = None if choice.name is None else view.tables.frames_named(choice.name)
    return ChosenFunction(context.locator(view), frames)


def _function_around(context: Context, position: SourcePosition) -> ChosenFunction | None:
    annotator = context.annotator(position.document)
    if annotator is None:
        return None
    shown = context.locator(annotator.view)
    position = in_whole_document(position, shown.reader)
    function = annotator.function_at(position.line, position.column, shown)
    if function is None:
        return None
    # The position is judged by what the editor shows, and the figures are those of the request's own filters.
    locator = Locator(context.view(context.number_of(annotator.view)), shown.reader)
    return ChosenFunction(locator, locator.frames_at(Spot(position.document, function.place)))


def locate(context: Context, id: str) -> Location | None:
    """Where a row's function is defined."""
    function = function_of_id(context, id)
    row = function.view.tables.keys("function").row(function.key, Figures(self=0, total=0))
    return RowMaker(context, context.locator(function.view), "source").row(row).location
