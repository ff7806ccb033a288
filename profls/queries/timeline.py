"""When the weight was spent, thread by thread: as figures, and as tracks to draw."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.filters import TimeRange as TimeRange
from profls.analysis.thread_names import is_thread_named
from profls.analysis.timeline import last_time, untimed_weight, weigh_spans
from profls.analysis.timeline_bars import Axis as Axis
from profls.analysis.timeline_bars import LaneGroup, bars_of, group_lanes
from profls.analysis.timeline_bars import in_steps as in_steps
from profls.model import Bools, Floats
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice
from profls.queries.replies import Heading
from profls.queries.selection import Filters
from profls.queries.views.chart_functions import FrameNamer
from profls.queries.views.timed import TimedView, shown_view, timed_view, times_of

DEFAULT_SPANS = 60
_FEWEST_SPANS = 16
_STEPS_OF_A_DECADE = (1, 2, 5, 10)


class TimelineFacts(Struct, frozen=True):
    heading: Heading
    runs: int
    untimed: float
    """The weight of the samples that have no timestamp."""


class ThreadSpans(NamedTuple):
    name: str
    weights: list[float]
    idle: list[float] | None
    """The part of each weight that is V8's `(idle)`, if the thread has any."""


class Timeline(Struct, frozen=True):
    facts: TimelineFacts
    total: float
    length: float
    """The nanoseconds from the first sample to the last, whatever the filters."""
    threads: list[ThreadSpans]


def timeline(context: Context, spans: int) -> Timeline:
    timed = timed_view(shown_view(context))
    lanes = weigh_spans(timed.shown, timed.time, timed.metric, spans)
    threads = [
        ThreadSpans(timed.lane_names[lane], weights.tolist(), idle.tolist() if idle.any() else None)
        for lane, weights, idle in lanes
    ]
    total = sum(float(lane.weights.sum()) for lane in lanes)
    return Timeline(_facts(timed), total, last_time(timed.time), threads)


class TracksRequest(Struct, frozen=True, kw_only=True):
    spans: int
    is_exact: bool = False
    """Otherwise there are fewer spans if they would be shorter than the time between two samples."""
    most_threads: int
    """If there are many more, only this many get a track of their own."""
    whole_run: bool
    """Draw all threads and all the time, whichever are selected."""
    function: FunctionChoice | None = None
    """The one to light up."""


class ThreadTrack(Struct, frozen=True, kw_only=True):
    name: str | None
    """Of a group, the name that its threads share, with `#` for each number. None if they share none."""
    threads: int
    can_be_selected: bool
    is_left_out: bool
    """Another thread is selected."""
    weight: float
    """Without V8's `(idle)`."""
    busy: Floats
    lasting: Floats
    lit: Floats
    """These three are the heights of `analysis.timeline_bars.Bars`."""


class Tracks(Struct, frozen=True, kw_only=True):
    facts: TimelineFacts
    axis: Axis
    full_weight: float
    """The weight of a full bar of one thread."""
    tracks: list[ThreadTrack]
    selected_time: TimeRange | None
    selected_thread: str | None
    lit_name: str | None


def tracks(context: Context, request: TracksRequest) -> Tracks:
    view = shown_view(context)
    selection = view.selection
    timed = timed_view(context.refiltered(view, Filters(time=None, thread=None)) if request.whole_run else view)
    times = timed.times
    lane_count = len(timed.lane_names)
    is_busy = timed.shown.is_busy(times.rows)
    weights = np.where(is_busy, times.weights, 0)
    by_lane = np.bincount(times.lanes, weights, lane_count)
    sizes = np.bincount(times.lanes, np.abs(weights), lane_count)
    # A thread that was idle throughout keeps its empty track.
    has_samples = np.bincount(times.lanes[timed.shown.counts(times.rows)], minlength=lane_count) > 0
    busiest_first = [lane for lane in np.argsort(-sizes, kind="stable").tolist() if has_samples[lane]]

    selected_lanes = _lanes_named(timed, selection.sample_filter.thread)
    always_alone = selected_lanes if len(selected_lanes) <= request.most_threads else ()
    groups = group_lanes(busiest_first, timed.lane_names, request.most_threads, always_alone)
    lit_frames = timed.frames_of(context, request.function)
    is_lit = None if lit_frames is None else timed.shown.passes_through(lit_frames, times.rows)
    axis = _axis(timed, request)
    bars = bars_of(times, timed.metric, is_busy, is_lit, groups, axis)

    def track(number: int, group: LaneGroup) -> ThreadTrack:
        is_alone = len(group.lanes) == 1
        return ThreadTrack(
            name=timed.lane_names[group.lanes[0]] if is_alone else group.pattern,
            threads=len(group.lanes),
            can_be_selected=is_alone and group.lanes[0] < len(timed.shown.samples.threads),
            is_left_out=bool(selected_lanes) and selected_lanes.isdisjoint(group.lanes),
            weight=float(by_lane[group.lanes].sum()),
            busy=bars.busy[number],
            lasting=bars.lasting[number],
            lit=bars.lit[number],
        )

    return Tracks(
        facts=_facts(timed),
        axis=axis,
        full_weight=bars.full_weight,
        tracks=[track(number, group) for number, group in enumerate(groups)],
        selected_time=selection.time,
        selected_thread=selection.sample_filter.thread,
        lit_name=_name_of(context, timed, lit_frames),
    )


def ranges_to_pick(context: Context, most: int) -> list[TimeRange]:
    """The selected time, or else the whole run, in parts of a round length. There are none without timestamps."""
    view = context.active_view()
    time = times_of(view.recording.profile, view.current.metric) if view else None
    if view is None or time is None:
        return []
    whole = view.selection.time or TimeRange(0, math.inf)
    start = max(whole.start, 0)
    end = min(whole.end, last_time(time))
    if end - start < most:
        return []
    step = round_step((end - start) / most)
    edges = [start, *(number * step for number in range(int(start // step) + 1, math.ceil(end / step)))]
    # The last part ends where the whole does, so that it includes the last sample.
    return [TimeRange(first, last) for first, last in zip(edges, [*edges[1:], whole.end], strict=True)]


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on that is at least this large."""
    decade = 10 ** math.floor(math.log10(max(least, 1)))
    return float(next(step * decade for step in _STEPS_OF_A_DECADE if step * decade >= least))


def _facts(timed: TimedView) -> TimelineFacts:
    untimed = untimed_weight(timed.shown, timed.time, timed.metric)
    return TimelineFacts(timed.view.heading, len(timed.view.recording.runs), untimed)


def _axis(timed: TimedView, request: TracksRequest) -> Axis:
    """It reaches to the end of the last sample, which may be a long one."""
    times = timed.times
    start = 0.0
    end = max(float(times.ends.max(initial=0)), last_time(timed.time), times.usual_gap)
    selected = timed.view.selection.time
    if selected and selected.start < end and selected.end > 0:
        start = max(selected.start, 0)
        end = min(selected.end, end)
    useful_spans = max(int((end - start) / times.usual_gap), _FEWEST_SPANS)
    return Axis(start, end, request.spans if request.is_exact else min(request.spans, useful_spans))


def _lanes_named(timed: TimedView, spelling: str | None) -> set[int]:
    threads = timed.shown.samples.threads
    return {lane for lane, thread in enumerate(threads) if is_thread_named(thread, spelling)} if spelling else set()


def _name_of(context: Context, timed: TimedView, frames: Bools | None) -> str | None:
    if frames is None or not frames.any():
        return None
    return FrameNamer(context, timed.view).row(int(frames.argmax())).short_name
