"""The timeline in words and as JSON. As with all JSON, only ever add keys."""

import math

from msgspec import UNSET, Struct, UnsetType

from profls.present import summaries
from profls.present.escaping import plain
from profls.present.numbers import amount, counted, duration, number
from profls.queries.replies import BYTES, TIME, TRACED, WALL, Metric
from profls.queries.timeline import ThreadTrack, Timeline, TimelineFacts, TimeRange, Tracks, in_steps

SECOND = 1e9
_FULL_HEIGHT = 100
"""Of a bar in JSON."""
_DECIMALS_OF_A_NANOSECOND = 9
_PALE_BAR_THAT_SHOWS = 0.5
_ABOUT_THE_SAME = 1.02
_LONGEST_NAME = 200
_PALE_BARS = "A pale bar is the rest of a long sample. A range counts a sample whole, at the time when it began."


class ThreadSpansJson(Struct):
    name: str
    weights: list[float | None]
    idle: list[float | None] | UnsetType = UNSET


class TimelineJson(Struct, kw_only=True):
    metric: str
    unit: str
    total: float | None
    seconds: float
    threads: list[ThreadSpansJson]
    notes: list[str]


def timeline_json(timeline: Timeline) -> TimelineJson:
    metric = timeline.facts.heading.metric
    threads = [
        ThreadSpansJson(name, list(map(number, weights)), UNSET if idle is None else list(map(number, idle)))
        for name, weights, idle in timeline.threads
    ]
    return TimelineJson(
        metric=metric.name,
        unit=metric.unit,
        total=number(timeline.total),
        seconds=timeline.length / SECOND,
        threads=threads,
        notes=_notes_of_clock(timeline.facts) + summaries.notes(timeline.facts.heading),
    )


class TrackJson(Struct, kw_only=True):
    name: str
    label: str
    threads: int
    selectable: bool
    left_out: bool
    busy: list[int]
    lasting: list[int]
    lit: list[int]


class SelectedRangeJson(Struct):
    start: float
    end: float
    label: str


class TracksJson(Struct, kw_only=True):
    recording: str
    seconds: float
    scale: str
    tracks: list[TrackJson]
    range: SelectedRangeJson | None
    thread: str | None
    lit: str | None
    notes: list[str]


def tracks_json(tracks: Tracks) -> TracksJson:
    selected = tracks.selected_time
    end = tracks.axis.end
    marked = None
    if selected:
        edges = [min(max(edge, 0), end) / SECOND for edge in (selected.start, selected.end)]
        marked = SelectedRangeJson(edges[0], edges[1], range_in_words(selected))
    heading = tracks.facts.heading
    return TracksJson(
        recording=heading.recording.name,
        seconds=end / SECOND,
        scale=scale(tracks),
        tracks=[_track_json(tracks, track) for track in tracks.tracks],
        range=marked,
        thread=tracks.selected_thread,
        lit=tracks.lit_name,
        notes=[*notes(tracks), *map(plain, heading.recording.warnings)],
    )


def _track_json(tracks: Tracks, track: ThreadTrack) -> TrackJson:
    return TrackJson(
        name=track_name(track),
        label=track_label(tracks, track),
        threads=track.threads,
        selectable=track.can_be_selected,
        left_out=track.is_left_out,
        busy=in_steps(track.busy, _FULL_HEIGHT),
        lasting=in_steps(track.lasting, _FULL_HEIGHT) if track.lasting.any() else [],
        lit=in_steps(track.lit, _FULL_HEIGHT) if track.lit.any() else [],
    )


def track_name(track: ThreadTrack) -> str:
    """A single thread's is just as the filter `thread` takes it, and so is not yet safe for a terminal."""
    if track.threads == 1:
        return track.name or ""
    if track.name is None:
        return counted(track.threads, "other thread")
    return f"{track.threads:,} more: {plain(track.name, _LONGEST_NAME)}"


def track_label(tracks: Tracks, track: ThreadTrack) -> str:
    metric = tracks.facts.heading.metric
    total = amount(track.weight, metric)
    if not _has_rate(metric):
        return total
    return f"{total} · {_rate(track.weight, tracks.axis.end - tracks.axis.start, tracks)}"


def scale(tracks: Tracks) -> str:
    """What the height of a bar means."""
    metric = tracks.facts.heading.metric
    length = tracks.axis.span_length
    if _has_rate(metric):
        return f"a full bar is {_rate(tracks.full_weight, length, tracks)}"
    if metric.kind == "held":
        return f"a full bar is {amount(tracks.full_weight, metric)} that came to be held within {duration(length)}"
    if metric.unit == "nanoseconds" and tracks.full_weight <= length * _ABOUT_THE_SAME:
        return "a full bar is all of the time, waiting or not" if metric == WALL else "a full bar means fully busy"
    return f"a full bar is {named_amount(tracks.full_weight, metric)} in {duration(length)}"


def named_amount(weight: float, metric: Metric) -> str:
    """With the metric's name, unless the unit says it all."""
    if metric.unit == "count" or metric in (TIME, TRACED, BYTES):
        return amount(weight, metric)
    return f"{amount(weight, metric)} {plain(metric.name, summaries.LONGEST_NAME)}"


def notes(tracks: Tracks) -> list[str]:
    found = _notes_of_clock(tracks.facts)
    if any(track.lasting.max(initial=0) > _PALE_BAR_THAT_SHOWS for track in tracks.tracks):
        found.append(_PALE_BARS)
    if any(track.threads > 1 for track in tracks.tracks):
        found.append("A track of several threads has a scale of its own.")
    if tracks.facts.heading.comparison:
        found.append("The baseline is not drawn.")
    return found


def range_in_words(selected: TimeRange) -> str:
    if selected.end == math.inf:
        return f"{seconds_text(selected.start)} s to the end"
    return f"{seconds_text(selected.start)} s to {seconds_text(selected.end)} s"


def range_as_flag(selected: TimeRange) -> str:
    return f"{seconds_text(selected.start)}:{'' if selected.end == math.inf else seconds_text(selected.end)}"


def seconds_text(nanoseconds: float) -> str:
    """With all the digits that it has, since two times that differ little must still differ."""
    return f"{nanoseconds / SECOND:.{_DECIMALS_OF_A_NANOSECOND}f}".rstrip("0").removesuffix(".")


def _notes_of_clock(facts: TimelineFacts) -> list[str]:
    found = []
    if facts.runs > 1:
        found.append(f"The {facts.runs} runs are laid over each other: each counts from its own first sample.")
    if facts.untimed:
        found.append(f"The timeline leaves out {amount(facts.untimed, facts.heading.metric)} without a timestamp.")
    return found


def _has_rate(metric: Metric) -> bool:
    return metric.unit == "bytes" and metric.kind != "held"


def _rate(weight: float, nanoseconds: float, tracks: Tracks) -> str:
    """Several runs lie on one axis, and together took that many times as long."""
    facts = tracks.facts
    return f"{amount(weight * SECOND / (nanoseconds * facts.runs), facts.heading.metric)}/s"
