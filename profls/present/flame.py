"""The flame graph and its searches as JSON, with their labels."""

from msgspec import UNSET, Struct, UnsetType

from profls.present import changes, labels, summaries
from profls.present.json_replies import DECIMALS, short_place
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
)
from profls.queries.replies import Heading, Lead, Row, Verdict
from profls.system.cancellation import check_cancelled


class FlameFunctionJson(Struct, kw_only=True, gc=False):
    id: str | None
    identity: FunctionIdentity
    name: str
    searched_names: list[str]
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
    return FlameJson(
        parts=[_part_json(graph, part) for part in graph.parts],
        functions=[_function_json(function) for function in graph.functions],
        notes=[*summaries.warnings(graph.heading), *summaries.notes(graph.heading)],
    )


def search_json(found: SearchResult) -> FlameSearchJson:
    share = found.heading.whole.share(found.weight)
    label = "No frame matches"
    if found.frame_count:
        weight = amount(found.weight, found.heading.metric)
        label = f"{counted(found.frame_count, 'frame')} · {percent(share)} together · {weight}"
    return FlameSearchJson(
        count=found.frame_count,
        total=number(found.weight) or 0,
        share=round(share, DECIMALS),
        label=label,
        index=found.index,
        match=found.match,
        zoom=found.zoom,
    )


def _part_json(graph: FlameGraph, part: FlamePart) -> FlamePartJson:
    # Walking outwards, a frame has only what passed on along its path, which is not the function's total.
    below_root: Lead = "pair" if part.course in ("bottom-up", "callers") else "total"
    frames: list[FlameFrameJson] = []
    for frame, function in zip(part.flame.frames, part.functions, strict=True):
        if function is None:
            frames.append(_whole_profile_json(graph.heading, frame))
        else:
            frames.append(_frame_json(graph, frame, function, lead=below_root if frames else "total"))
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


def _frame_json(graph: FlameGraph, frame: FlameFrame, function: int, lead: Lead) -> FlameFrameJson:
    check_cancelled()
    row = Row(graph.functions[function].row.name, file=None, line=None, figures=frame.figures)
    return FlameFrameJson(
        parent=frame.parent if frame.parent >= 0 else None,
        function=function,
        total=number(frame.figures.weight) or 0,
        omitted=number(frame.omitted) or 0,
        label=labels.row_label(graph.heading, row, lead),
        verdict=changes.verdict_of(frame.figures, lead) or UNSET,
    )


def _function_json(function: FlameFunction) -> FlameFunctionJson:
    return FlameFunctionJson(
        id=function.row.id,
        identity=function.identity,
        name=labels.row_name(function.row),
        searched_names=function.searched_names,
        place=short_place(function.row) or function.identity.binary or "",
        mine=function.is_mine,
    )
