"""The flame graph and its searches as JSON, with their labels."""

from msgspec import UNSET, Struct, UnsetType

from profls.present import changes, labels, summaries
from profls.present.json_replies import DECIMALS
from profls.present.numbers import amount, counted, number, percent
from profls.queries.flame import (
    Course,
    FlameFrame,
    FlameFunction,
    FlameGraph,
    FlamePart,
    FrameAddress,
    FunctionIdentity,
    SearchResult,
    base_name,
)
from profls.queries.replies import Heading, Lead, Row, Verdict
from profls.system.cancellation import check_cancelled


class FlameFunctionJson(Struct, kw_only=True, gc=False):
    id: str | None
    identity: FunctionIdentity
    name: str
    place: str
    mine: bool


class FlameFrameJson(Struct, kw_only=True, gc=False):
    parent: int | None
    function: int | None
    total: float
    omitted: float
    label: str
    verdict: Verdict | UnsetType = UNSET


class FlamePartJson(Struct, kw_only=True):
    part: Course
    frames: list[FlameFrameJson]
    zoomed: int
    selected: int | None


class FlameJson(Struct, kw_only=True):
    parts: list[FlamePartJson]
    functions: list[FlameFunctionJson]
    notes: list[str]


class FlameSearchJson(Struct, kw_only=True):
    count: int
    total: float
    share: float
    label: str
    index: int
    match: FrameAddress | None
    zoom: FrameAddress | None


def flame_json(graph: FlameGraph) -> FlameJson:
    index_of_key = {key: index for index, key in enumerate(graph.functions)}
    return FlameJson(
        parts=[_part_json(graph, part, index_of_key) for part in graph.parts],
        functions=[_function_json(function) for function in graph.functions.values()],
        notes=summaries.notes(graph.heading),
    )


def search_json(found: SearchResult) -> FlameSearchJson:
    share = found.heading.whole.share(found.weight)
    label = "No frame matches"
    if found.frame_count:
        position = f"{found.index + 1} of {counted(found.frame_count, 'frame')}"
        label = f"{position} · {percent(share)} in all · {amount(found.weight, found.heading.metric)}"
    return FlameSearchJson(
        count=found.frame_count,
        total=number(found.weight) or 0,
        share=round(share, DECIMALS),
        label=label,
        index=found.index,
        match=found.match,
        zoom=found.zoom,
    )


def _part_json(graph: FlameGraph, part: FlamePart, index_of_key: dict[int, int]) -> FlamePartJson:
    root, *others = part.flame.frames
    if graph.subject is None:
        frames = [_whole_profile_json(graph.heading, root)]
    else:
        frames = [_frame_json(graph, root, graph.subject, "total", index_of_key)]
    # Walking outwards, a frame has only what passed on along its path, which is not the function's total.
    lead: Lead = "pair" if part.course in ("bottom-up", "callers") else "total"
    frames += [_frame_json(graph, frame, frame.function, lead, index_of_key) for frame in others]
    return FlamePartJson(part=part.course, frames=frames, zoomed=part.flame.zoomed, selected=part.selected)


def _whole_profile_json(heading: Heading, root: FlameFrame) -> FlameFrameJson:
    comparison = heading.comparison
    change = changes.whole_change(heading, comparison) if comparison else None
    return FlameFrameJson(
        parent=None,
        function=None,
        total=number(root.figures.weight) or 0,
        omitted=number(root.omitted) or 0,
        label=summaries.join_present(summaries.summary(heading), change),
        verdict=comparison.change.verdict if comparison else UNSET,
    )


def _frame_json(
    graph: FlameGraph, frame: FlameFrame, key: int, lead: Lead, index_of_key: dict[int, int]
) -> FlameFrameJson:
    check_cancelled()
    row = Row(graph.functions[key].row.name, file=None, line=None, figures=frame.figures)
    return FlameFrameJson(
        parent=frame.parent if frame.parent >= 0 else None,
        function=index_of_key[key],
        total=number(frame.figures.weight) or 0,
        omitted=number(frame.omitted) or 0,
        label=labels.row_label(graph.heading, row, lead),
        verdict=changes.verdict_of(frame.figures, lead) or UNSET,
    )


def _function_json(function: FlameFunction) -> FlameFunctionJson:
    row = function.row
    return FlameFunctionJson(
        id=row.id, identity=function.identity, name=row.source_name, place=_place(function), mine=function.is_mine
    )


def _place(function: FlameFunction) -> str:
    """In today's text, or else as it was recorded."""
    row = function.row
    if row.location:
        document = row.location.document
        return labels.file_and_line(document.path.name, document.cell, row.location.line)
    if row.in_notebook:
        return labels.place_in_notebook(row.in_notebook, row.in_notebook.notebook.name)
    if row.file:
        return labels.file_and_line(base_name(row.file), cell=None, line=row.line)
    return function.identity.binary or ""
