"""The figures on the lines and functions of one document: what hints and lenses show."""

import re
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.aggregator import Measure
from profls.documents.identity import is_notebook
from profls.documents.notebook import read_cells
from profls.errors import ProflsError
from profls.model import NONE, SAMPLES, TRACED
from profls.queries.context import Context
from profls.queries.replies import DocumentId, Figures, Heading, LineSpan, Metric, Place
from profls.queries.views.annotator import Annotator, HeaviestCallee, PlacedFigures, Target
from profls.queries.views.cells import in_its_cell, with_notes_on_equal_cells
from profls.queries.views.naming import short_recorded_name
from profls.queries.views.second_metrics import placed_figures

MOST_LENSES_ON_A_LINE = 3
"""A line with more hot functions, as in minified code, gets one list of them."""
_OTHER_METRIC = {TRACED.name: SAMPLES, SAMPLES.name: TRACED}


class AnnotationsRequest(Struct, frozen=True, kw_only=True):
    document: DocumentId
    lines: bool = True
    functions: bool = True
    within: LineSpan | None = None
    count_callers: bool = False


class Callee(NamedTuple):
    name: str
    weight: float


class OtherShare(NamedTuple):
    """A function's share of the samples when it is shown by traced time, or the other way round."""

    metric: Metric
    share: float


class Annotation(Struct, gc=False):
    """The fields after `is_hot` are filled only where it is true."""

    place: Place
    figures: Figures
    is_hot: bool
    """It reaches the threshold, so the editor shows it."""
    heaviest_callee: Callee | None = None
    other_share: OtherShare | None = None
    caller_count: int = 0


class Annotations(Struct, frozen=True, kw_only=True):
    heading: Heading
    threshold: float
    """In percent."""
    source: list[str] | None = None
    """The lines of the document. None if no recording has frames in it."""
    lines: list[Annotation] = []
    functions: list[Annotation] = []
    cells: dict[int, list[str]] = {}
    """For a whole notebook, the lines of each cell by its number. Its `source` is empty."""


def annotations(context: Context, request: AnnotationsRequest) -> Annotations | None:
    """None if no recording is shown."""
    threshold = context.snapshot.settings.threshold
    annotator = context.annotator(request.document)
    if annotator is None:
        return no_annotations(context)
    locator = context.locator(annotator.view)

    document = request.document

    def wanted(target: Target) -> list[PlacedFigures]:
        span = request.within
        found = placed_figures(annotator, target, locator)
        if annotator.document.is_whole_notebook:
            found = [each._replace(place=in_its_cell(annotator.document, each.place, locator.reader)) for each in found]
            found = [each for each in found if document.cell in (None, each.place.cell)]
        return found if span is None else [each for each in found if span.first <= each.place.line <= span.last]

    lines = wanted("lines") if request.lines else []
    functions = wanted("functions") if request.functions else []
    heading = with_notes_on_equal_cells(annotator.view.heading, document, locator)
    if (file := locator.file(annotator.document)) and file.placement.generated:
        heading = replace(heading, lacks_generated_lines=True)
    cells = {}
    if document.is_whole_notebook:
        script = locator.reader.script(document)
        cells = {number: script.lines_of(number) for number in script.numbers}
    return Annotations(
        heading=heading,
        threshold=threshold,
        source=[] if document.is_whole_notebook else locator.reader.lines(document),
        cells=cells,
        lines=[_annotate_line(annotator, each, threshold) for each in lines],
        functions=[annotate_function(annotator, each, threshold, request.count_callers) for each in functions],
    )


def check_annotatable(path: Path) -> None:
    if is_notebook(path) and read_cells(path) is None:
        raise ProflsError(f"{path}: it cannot be read as a Jupyter notebook of format 4")


def no_annotations(context: Context) -> Annotations | None:
    """The reply for a document without figures."""
    view = context.active_view()
    return Annotations(heading=view.heading, threshold=context.snapshot.settings.threshold) if view else None


def has_figures(context: Context, document: DocumentId) -> bool:
    return context.annotator(document) is not None


def _annotate_line(annotator: Annotator, line: PlacedFigures, threshold: float) -> Annotation:
    annotation = Annotation(line.place, line.figures, _is_hot(annotator.view.heading, line.figures, threshold))
    passes_weight_on = line.figures.weight != line.figures.self
    if annotation.is_hot and passes_weight_on and (heaviest := annotator.heaviest_callees().get(line.key)):
        annotation.heaviest_callee = Callee(_callee_name(annotator, line.key, heaviest), heaviest.weight)
    return annotation


def _callee_name(annotator: Annotator, line_key: int, callee: HeaviestCallee) -> str:
    """What the runtime does by itself is put in words and brackets, since the line calls no such function."""
    # A plain table needs no language.
    from profls.languages.implicit_calls import implicit_work, is_signal_handler
    from profls.languages.names import name_of

    profile = annotator.view.recording.profile
    function = profile.functions[callee.function]
    shortened = replace(function, name=short_recorded_name(function))
    name = name_of(shortened, profile.traits).simple or function.name or "(anonymous)"
    if re.search(rf"(?<![\w$]){re.escape(name)}\s*\(", annotator.placement.profiled_line(line_key)):
        return name
    if work := implicit_work(function.name, profile.function_files[callee.function]):
        return f"({work})"
    return "(a signal)" if is_signal_handler(name, annotator.placement.outline.text) else name


def annotate_function(
    annotator: Annotator, function: PlacedFigures, threshold: float, count_callers: bool = False
) -> Annotation:
    """For other queries too."""
    is_hot = _is_hot(annotator.view.heading, function.figures, threshold)
    annotation = Annotation(function.place, function.figures, is_hot)
    if is_hot and function.key != NONE:
        annotation.other_share = _other_share(annotator, function.key)
        if count_callers:
            annotation.caller_count = annotator.caller_counts().item(function.key)
    return annotation


def _other_share(annotator: Annotator, key: int) -> OtherShare | None:
    current = annotator.view.current
    other = _OTHER_METRIC.get(current.metric.name)
    if other is None or TRACED not in current.profile.metrics or other.name not in current.profile.data.weights:
        return None
    measure = Measure(other.name)
    total = annotator.weights("functions", measure).total.item(key)
    return OtherShare(other, current.aggregator.whole(measure).share(total))


def _is_hot(heading: Heading, figures: Figures, threshold: float) -> bool:
    shares = [heading.whole.share(figures.self), heading.whole.share(figures.weight)]
    # What was hot in the baseline stays in view, to show that it is gone.
    change = figures.weight_change
    if heading.comparison and change and change.verdict != "same":
        shares.append(heading.comparison.share_before(change))
    for second in heading.second_metrics:
        if second.whole and figures.also and (other := figures.also.get(second.metric.name)):
            shares += [second.whole.share(other.self), second.whole.share(other.weight)]
    return any(abs(share) * 100 >= threshold for share in shares)
