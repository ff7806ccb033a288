"""The flame chart: as much of one thread's calls as some pixels can show, and the details of one call."""

from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from profls.analysis.flame_chart import FlameChart
from profls.analysis.flame_chart import Stretches as Stretches
from profls.analysis.timeline_bars import Axis
from profls.documents.store import Documents
from profls.model import Bools, Ints
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice
from profls.queries.replies import Heading, Location
from profls.queries.views.timed import TimedView, function_name, shown_view, timed_view
from profls.queries.views.view import View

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
    function: FunctionChoice | None = None
    """The one to light up."""


class ChartFunction(NamedTuple):
    name: str
    source_name: str | None
    """None if all its calls are too narrow for a name."""
    is_lit: bool


class ChartRow(NamedTuple):
    calls: Stretches
    functions: Ints
    """For each call, an index into the chart's functions."""
    crowded: Stretches
    """Where calls are too short to be drawn."""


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


def flame_chart(context: Context, request: ChartRequest) -> Chart:
    timed = timed_view(shown_view(context))
    charted = _charted_thread(timed, request.thread)
    axis = Axis(request.start, request.end, max(request.pixels // _PIXELS_IN_A_SPAN, 1))
    levels = charted.chart.levels(axis)

    profile = timed.shown.profile
    frames = np.concatenate([np.zeros(0, np.int32), *(level.frames for level in levels)])
    lengths = np.concatenate([np.zeros(0), *(level.calls.ends - level.calls.starts for level in levels)])
    functions, first_calls, function_of_call = np.unique(
        profile.frames.function[frames], return_index=True, return_inverse=True
    )
    needs_name = np.zeros(len(functions), np.bool_)
    needs_name[function_of_call[lengths >= axis.span_length * _PIXELS_FOR_A_NAME / _PIXELS_IN_A_SPAN]] = True
    is_lit = _lit_functions(context, timed, request.function)
    names = charted.names_in(context.documents)
    locator = context.locator(timed.view)
    described = []
    for function, frame, is_named in zip(functions.tolist(), frames[first_calls].tolist(), needs_name, strict=True):
        if is_named and function not in names:
            names[function] = function_name(locator, frame)
        source_name = names[function] if is_named else None
        described.append(ChartFunction(profile.functions[function].name, source_name, is_lit.item(function)))

    rows = [
        ChartRow(level.calls, np.searchsorted(functions, profile.frames.function[level.frames]), level.crowded)
        for level in levels
    ]
    return Chart(
        thread=charted.thread,
        depth=charted.chart.depth,
        rows=rows,
        functions=described,
        unsampled=charted.chart.unsampled(axis),
        run=charted.run,
        has_simultaneous_samples=charted.chart.has_simultaneous_samples,
        is_cut=charted.chart.is_cut,
    )


class CallRequest(Struct, frozen=True, kw_only=True):
    thread: str | None
    time: float
    """In nanoseconds."""
    depth: int
    """From 0."""


class CallDetails(Struct, frozen=True, kw_only=True):
    heading: Heading
    name: str
    source_name: str
    file: str | None
    """As it was recorded."""
    location: Location | None
    start: float
    end: float
    weight: float


def call_details(context: Context, request: CallRequest) -> CallDetails | None:
    timed = timed_view(shown_view(context))
    call = _charted_thread(timed, request.thread).chart.call_at(request.time, request.depth)
    if call is None:
        return None
    profile = timed.shown.profile
    function = profile.frames.function.item(call.frame)
    locator = context.locator(timed.view)
    definition = locator.function(call.frame)
    return CallDetails(
        heading=timed.view.heading,
        name=profile.functions[function].name,
        source_name=function_name(locator, call.frame),
        file=profile.function_files[function] or profile.functions[function].binary,
        location=locator.location(definition) if definition else None,
        start=call.start,
        end=call.end,
        weight=call.weight,
    )


@dataclass
class _ChartedThread:
    """What each step of a zoom would otherwise work out again."""

    asked_for: str | None
    thread: str | None
    run: int | None
    chart: FlameChart
    _documents: Documents | None = None
    _names: dict[int, str] = field(default_factory=dict)

    def names_in(self, documents: Documents) -> dict[int, str]:
        """The source's names of the functions that were looked up since the last edit."""
        if documents is not self._documents:
            self._documents = documents
            self._names = {}
        return self._names


_latest_chart: WeakKeyDictionary[View, _ChartedThread] = WeakKeyDictionary()


def _charted_thread(timed: TimedView, thread: str | None) -> _ChartedThread:
    charted = _latest_chart.get(timed.view)
    if charted is None or (thread != charted.asked_for and (thread is None or thread != charted.thread)):
        charted = _latest_chart[timed.view] = _new_chart(timed, thread)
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
    name = timed.lane_names[times.lanes[chosen[0]]] if len(chosen) else None
    return _ChartedThread(thread, name, run, FlameChart(timed.shown, times, chosen, timed.metric))


def _busy_samples(timed: TimedView, lane: int) -> Ints:
    """As positions in the view's times."""
    of_lane = timed.times.of_lane(lane)
    return np.arange(of_lane.start, of_lane.stop)[timed.shown.is_busy(timed.times.rows[of_lane])]


def _lit_functions(context: Context, timed: TimedView, function: FunctionChoice | None) -> Bools:
    profile = timed.shown.profile
    is_lit = np.zeros(len(profile.functions), np.bool_)
    frames = timed.frames_of(context, function)
    if frames is not None:
        is_lit[profile.frames.function[frames]] = True
    return is_lit
