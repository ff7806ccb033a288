"""All that a hover says about one line or function."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Direction, Measure
from profls.analysis.call_tables import call_rows
from profls.analysis.grouping import UNKNOWN, module_of
from profls.analysis.pairing import GroupRow
from profls.analysis.sides import Role
from profls.analysis.tables import FrameSets
from profls.errors import ProflsError
from profls.model import NONE, SAMPLES, TRACED
from profls.placement.files.paths import parse_path
from profls.queries.annotations import MOST_LENSES_ON_A_LINE, Annotation, annotate_function
from profls.queries.context import Context
from profls.queries.replies import Figures, Heading, Metric, Place, Row, SourcePosition, Whole
from profls.queries.selection import Filters
from profls.queries.views.annotator import Annotator, PlacedFigures, is_on_name
from profls.queries.views.cells import in_its_cell, in_whole_document, with_notes_on_equal_cells
from profls.queries.views.locator import Locator, Spot
from profls.queries.views.rows import RowMaker
from profls.queries.views.second_metrics import placed_figures
from profls.queries.views.view import View

_MOST_METRICS = 6
_MOST_CALLS = 5


class Reading(NamedTuple):
    """The weights of the place in one metric."""

    metric: Metric
    figures: Figures
    whole: Whole
    is_sample_count: bool
    """The weights are numbers of samples, so their sampling error is known."""
    is_of_another_recording: bool = False


class Details(Struct, frozen=True, kw_only=True):
    heading: Heading
    place: Place
    figures: Figures
    readings: list[Reading]
    """The shown metric comes first, and then the second metrics."""
    interval: float | None
    """Nanoseconds between samples, where the producer's word can be trusted."""
    callers: list[Row]
    more_callers: int
    callees: list[Row]
    has_more_callees: bool
    frame_types: list[str]
    binaries: list[str]
    libraries: list[str]
    """The libraries whose time was charged here, under "only my code"."""
    inlined: float
    """The self weight that V8 recorded here, or under a caller, for inlined code."""
    has_generated_lines: bool
    """The function has no figures on its lines, because those that were recorded are not the source's."""


class FunctionList(Struct, frozen=True):
    """The hot functions of a line that has too many for lenses."""

    heading: Heading
    functions: list[Annotation]


def details(context: Context, position: SourcePosition) -> Details | FunctionList | None:
    """Of the function whose name is at the position; else of its line; else of a function that starts on the line."""
    annotator = context.annotator(position.document)
    if annotator is None:
        return None
    locator = context.locator(annotator.view)
    position = in_whole_document(position, locator.reader)
    functions = [each for each in placed_figures(annotator, "functions", locator) if each.place.line == position.line]
    for function in functions:
        if is_on_name(function.place, position.line, position.column):
            return _details_of(context, annotator, locator, function)

    threshold = context.snapshot.settings.threshold
    annotated = [annotate_function(annotator, function, threshold) for function in functions]
    hot = [function for function in annotated if function.is_hot]
    if len(hot) > MOST_LENSES_ON_A_LINE:
        return FunctionList(annotator.view.heading, hot)

    lines = [each for each in placed_figures(annotator, "lines", locator) if each.place.line == position.line]
    candidates = lines + functions
    return _details_of(context, annotator, locator, candidates[0]) if candidates else None


def _details_of(context: Context, annotator: Annotator, locator: Locator, placed: PlacedFigures) -> Details:
    view = annotator.view
    profile = view.recording.profile
    frames = locator.frames_at(Spot(annotator.document, placed.place))
    here = frames[Role.CURRENT]

    callers = _calls(view, frames, "callers", _MOST_CALLS) if placed.place.name else []
    callees = _calls(view, frames, "callees", _MOST_CALLS + 1) if placed.figures.has_callees else []
    more_callers = 0
    if len(callers) == _MOST_CALLS and placed.key != NONE:
        more_callers = max(annotator.caller_counts().item(placed.key) - _MOST_CALLS, 0)

    functions = [profile.functions[index] for index in np.unique(profile.frames.function[here])]
    inlined_frames = [frame for frame in annotator.placement.inlined if here[frame]]
    maker = RowMaker(context, locator, "source")
    place = in_its_cell(annotator.document, placed.place, locator.reader)
    return Details(
        heading=with_notes_on_equal_cells(view.heading, annotator.document._replace(cell=place.cell), locator),
        place=place,
        figures=placed.figures,
        readings=_readings(annotator, placed),
        interval=profile.interval,
        callers=maker.rows(callers, "callers"),
        more_callers=more_callers,
        callees=maker.rows(callees[:_MOST_CALLS], "callees"),
        has_more_callees=len(callees) > _MOST_CALLS,
        frame_types=[profile.frames.types[index] for index in np.unique(profile.frames.type[here]) if index != NONE],
        binaries=list(dict.fromkeys(function.binary for function in functions if function.binary)),
        libraries=_libraries(context, view, frames) if view.selection.filters.only_my_code else [],
        has_generated_lines=bool(here[list(annotator.placement.generated)].any()),
        inlined=float(view.current.self_weights[inlined_frames].sum()),
    )


def _readings(annotator: Annotator, placed: PlacedFigures) -> list[Reading]:
    current = annotator.view.current
    profile = current.profile
    by_use = sorted(profile.metrics, key=lambda m: (m != current.metric, m.name not in (SAMPLES.name, TRACED.name)))
    seconds = _second_readings(annotator.view, placed.figures)
    chosen = {second.metric.name for second in annotator.view.seconds} - {current.metric.name}
    readings = []
    for metric in [metric for metric in by_use if metric.name not in chosen][:_MOST_METRICS]:
        measure = Measure(metric.name)
        figures = Figures(self=0, total=0)
        if placed.key != NONE:
            weights = annotator.weights("functions" if placed.place.name else "lines", measure)
            total = weights.total.item(placed.key)
            figures = Figures(self=weights.self.item(placed.key), total=None if math.isnan(total) else total)
        if figures.self or figures.total or metric == current.metric:
            is_sample_count = metric.name == SAMPLES.name and metric.name in profile.sampled
            readings.append(Reading(metric, figures, current.aggregator.whole(measure), is_sample_count))
    return [readings[0], *seconds, *readings[1:]]


def _second_readings(view: View, figures: Figures) -> list[Reading]:
    readings = []
    for second in view.seconds:
        found = (figures.also or {}).get(second.metric.name)
        if second.view and found and second.metric != view.current.metric:
            side = second.view.current
            is_sample_count = side.metric.name == SAMPLES.name and side.is_sampled
            readings.append(Reading(side.metric, found, side.whole, is_sample_count, second.joint is not None))
    return readings


def _calls(view: View, frames: FrameSets, direction: Direction, limit: int = 0) -> list[GroupRow]:
    try:
        rows = call_rows(view.tables, [frames], direction, limit=limit, with_frames=True)
    except ProflsError:  # the format records no calls
        return []
    return [row for row in rows if row.figures.total != 0]


def _libraries(context: Context, view: View, frames: FrameSets) -> list[str]:
    """The packages, or else the functions, that these frames call outside the workspace."""
    profile = view.recording.profile
    with_libraries = context.refiltered(view, Filters(only_my_code=False))
    names = []
    for row in _calls(with_libraries, frames, "callees"):
        group = row.group
        if row.role is Role.BASELINE or view.recording.placer.mine[group.frame]:
            continue
        name = module_of(profile.functions[profile.frames.function[group.frame]], group.file)
        if name == group.file and (path := parse_path(name)):
            name = path.in_library[0] if path.in_library else path.parts[-1]
        names.append(group.name if name == UNKNOWN else name)
    return list(dict.fromkeys(names))[:_MOST_CALLS]
