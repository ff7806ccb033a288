"""The flame chart: as much of one thread's calls as some pixels can show, and the details of one call."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from profls.analysis.flame_chart import ChartLevel, FlameChart
from profls.analysis.flame_chart import Stretches as Stretches
from profls.analysis.timeline_bars import Axis
from profls.model import Bools, Ints
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice
from profls.queries.replies import Heading, Row
from profls.queries.views.chart_functions import FrameNamer, frames_of_possible_namesakes, keys_with_namesakes_apart
from profls.queries.views.timed import TimedView, shown_view, timed_view
from profls.queries.views.view import View

Kind: TypeAlias = Literal["mine", "library", "lit"]
"""What a function's colour says: it is the workspace's, it is not, or it is the one to light up."""
KINDS: tuple[Kind, ...] = ("mine", "library", "lit")
_PIXELS_IN_A_SPAN = 3
"""A narrower call could be neither told from its neighbours nor clicked."""
_PIXELS_FOR_A_NAME = 24


class ChartRequest(Struct, frozen=True, kw_only=True):
    thread: str | None
    """A track's name. If the selection leaves that thread no samples, the busiest one is shown."""
    start: float
    end: float
    """In nanoseconds."""
    pixels: int
    depth: int
    """How many levels, from the outermost."""
    function: FunctionChoice | None = None
    """The one to light up."""
    reads_source: bool = True
    """Otherwise only the names that are already known are given, since the others may take many files to be read."""


class ChartFunction(NamedTuple):
    name: str
    short_name: str | None
    """As a table's row has it. It may be None if all the function's calls are too narrow for a name."""
    kind: Kind


class ChartRow(NamedTuple):
    calls: Stretches
    functions: Ints
    """For each call, an index into the chart's functions."""
    crowded: Stretches
    """Where calls are too short to be drawn."""
    crowded_kinds: list[Kind]


class Chart(Struct, frozen=True, kw_only=True):
    thread: str | None
    """None if the selection leaves no samples."""
    depth: int
    """Of the thread's deepest stack, whether or not that is in view."""
    rows: list[ChartRow]
    functions: list[ChartFunction]
    unsampled: Stretches
    run: int | None
    """Of several runs, the one that is shown, from 1."""
    has_simultaneous_samples: bool
    is_cut: bool
    lacks_names: bool
    """Reading the source would give better names, or may tell two functions of one name apart."""


def flame_chart(context: Context, request: ChartRequest) -> Chart:
    timed = timed_view(shown_view(context))
    charted = _charted_thread(context, timed, request.thread, request.reads_source)
    chart = charted.chart
    axis = Axis(request.start, request.end, max(request.pixels // _PIXELS_IN_A_SPAN, 1))
    kinds = _kinds_of_frames(context, timed, request.function)
    levels = chart.levels(axis, kinds, request.depth)
    seen = _functions_in(levels, chart.keys, axis)
    described = _describe(context, timed, seen, kinds, request.reads_source)
    rows = [
        ChartRow(
            calls=level.calls,
            functions=np.searchsorted(seen.keys, chart.keys[level.frames]),
            crowded=level.crowded,
            crowded_kinds=[KINDS[kind] for kind in level.crowded_kinds.tolist()],
        )
        for level in levels
    ]
    return Chart(
        thread=charted.thread,
        depth=chart.depth,
        rows=rows,
        functions=described.functions,
        unsampled=chart.unsampled(axis),
        run=charted.run,
        has_simultaneous_samples=chart.has_simultaneous_samples,
        is_cut=chart.is_cut,
        lacks_names=described.lacks_names or bool(charted.possible_namesakes),
    )


class _SeenFunctions(NamedTuple):
    """A row for each function that has a call in the picture."""

    keys: Ints
    frames: Ints
    """One of its frames."""
    has_room_for_a_name: Bools


def _functions_in(levels: list[ChartLevel], keys_of_frames: Ints, axis: Axis) -> _SeenFunctions:
    frames = np.concatenate([np.zeros(0, np.int32), *(level.frames for level in levels)])
    lengths = np.concatenate([np.zeros(0), *(level.calls.ends - level.calls.starts for level in levels)])
    keys, first_calls, function_of_call = np.unique(keys_of_frames[frames], return_index=True, return_inverse=True)
    has_room = np.zeros(len(keys), np.bool_)
    has_room[function_of_call[lengths >= axis.span_length * _PIXELS_FOR_A_NAME / _PIXELS_IN_A_SPAN]] = True
    return _SeenFunctions(keys, frames[first_calls], has_room)


class _DescribedFunctions(NamedTuple):
    functions: list[ChartFunction]
    lacks_names: bool


def _kinds_of_frames(context: Context, timed: TimedView, lit: FunctionChoice | None) -> Ints:
    """As indices into KINDS. If none of the code is the workspace's, calling it all a library would say nothing."""
    mine = timed.view.recording.placer.mine
    kinds = np.full(len(mine), KINDS.index("mine"), np.int8)
    if mine.any():
        kinds[~mine] = KINDS.index("library")
    lit_frames = timed.frames_of(context, lit)
    if lit_frames is not None:
        kinds[lit_frames] = KINDS.index("lit")
    return kinds


def _describe(
    context: Context, timed: TimedView, seen: _SeenFunctions, kinds: Ints, reads_source: bool
) -> _DescribedFunctions:
    keys, frames, has_room = seen
    namer = FrameNamer(context, timed.view)
    known = timed.source_names(context.documents)
    meanwhile = {}
    for key, frame in zip(keys[has_room].tolist(), frames[has_room].tolist(), strict=True):
        if key in known:
            continue
        if not namer.has_source(frame):
            known[key] = namer.recorded_name(frame)
        elif reads_source:
            known[key] = namer.row(frame).short_name
        else:
            meanwhile[key] = namer.recorded_name(frame)

    profile = timed.shown.profile
    columns = (keys, profile.frames.function[frames], kinds[frames])
    functions = [
        ChartFunction(profile.functions[function].name, known.get(key) or meanwhile.get(key), KINDS[kind])
        for key, function, kind in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return _DescribedFunctions(functions, lacks_names=bool(meanwhile))


class CallRequest(Struct, frozen=True, kw_only=True):
    thread: str | None
    time: float
    """In nanoseconds."""
    depth: int
    """From 0."""


class CallDetails(Struct, frozen=True, kw_only=True):
    heading: Heading
    function: Row
    """It has names and a place, and no figures."""
    start: float
    end: float
    weight: float


def call_details(context: Context, request: CallRequest) -> CallDetails | None:
    timed = timed_view(shown_view(context))
    chart = _charted_thread(context, timed, request.thread, reads_source=True).chart
    call = chart.call_at(request.time, request.depth)
    if call is None:
        return None
    function = FrameNamer(context, timed.view).row(call.frame)
    return CallDetails(
        heading=timed.view.heading, function=function, start=call.start, end=call.end, weight=call.weight
    )


@dataclass(frozen=True, kw_only=True)
class _ChartedThread:
    """What each step of a zoom would otherwise work out again."""

    asked_for: str | None
    thread: str | None
    run: int | None
    samples: Ints
    """As positions in the view's times."""
    chart: FlameChart
    possible_namesakes: list[list[int]]
    """The frames of each function that the source may yet show to be several."""


_latest_chart: WeakKeyDictionary[View, _ChartedThread] = WeakKeyDictionary()


def _charted_thread(context: Context, timed: TimedView, thread: str | None, reads_source: bool) -> _ChartedThread:
    charted = _latest_chart.get(timed.view)
    if charted is None or (thread != charted.asked_for and (thread is None or thread != charted.thread)):
        charted = _latest_chart[timed.view] = _new_chart(timed, thread)
    if reads_source and charted.possible_namesakes:
        chart = charted.chart
        keys = keys_with_namesakes_apart(context.locator(timed.view), charted.possible_namesakes)
        if keys is not None:
            chart = FlameChart(timed.shown, timed.times, charted.samples, timed.metric, keys)
        charted = _latest_chart[timed.view] = replace(charted, chart=chart, possible_namesakes=[])
    return charted


def _new_chart(timed: TimedView, thread: str | None) -> _ChartedThread:
    times = timed.times
    chosen = np.zeros(0, np.intp)
    if thread in timed.lane_names:
        chosen = _busy_samples(timed, timed.lane_names.index(thread))
    if not len(chosen):
        sizes = np.where(timed.shown.is_busy(times.rows), np.abs(times.weights), 0)
        chosen = _busy_samples(timed, int(np.bincount(times.lanes, sizes, minlength=1).argmax()))
    run = None
    first_rows = timed.shown.samples.runs
    if first_rows and len(chosen):
        # Each run counts from its own start, so the calls of two runs would lie on top of each other.
        runs = np.searchsorted(first_rows, times.rows[chosen], "right")
        run = int(runs[-1])
        chosen = chosen[runs == run]
    chart = FlameChart(timed.shown, times, chosen, timed.metric, timed.shown.profile.frames.function)
    return _ChartedThread(
        asked_for=thread,
        thread=timed.lane_names[times.lanes[chosen[0]]] if len(chosen) else None,
        run=run,
        samples=chosen,
        chart=chart,
        possible_namesakes=frames_of_possible_namesakes(timed.view.recording, chart.frames),
    )


def _busy_samples(timed: TimedView, lane: int) -> Ints:
    """As positions in the view's times."""
    of_lane = timed.times.of_lane(lane)
    return np.arange(of_lane.start, of_lane.stop)[timed.shown.is_busy(timed.times.rows[of_lane])]
