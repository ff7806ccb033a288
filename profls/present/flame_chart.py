"""The flame chart as JSON. Its calls are in columns, since there may be thousands at each step of a zoom."""

from msgspec import Struct

from profls.present.escaping import plain
from profls.present.json_replies import ConvertLocation, short_place
from profls.present.json_types import LocationJson
from profls.present.labels import row_name
from profls.present.numbers import duration
from profls.present.timeline import SECOND, named_amount
from profls.queries.flame_chart import CallDetails, Chart, Kind, Stretches
from profls.queries.tree import MAX_DEPTH

_LONGEST_NAME = 300
_MOST_DECIMALS = 9
_ROUNDINGS_IN_A_CALL = 100
"""A call's start is given to within this part of its length."""


class StretchesJson(Struct, gc=False):
    starts: list[float]
    ends: list[float]


class ChartRowJson(Struct, gc=False):
    calls: StretchesJson
    functions: list[int]
    crowded: StretchesJson
    crowded_kinds: list[Kind]


class ChartFunctionJson(Struct, gc=False):
    name: str
    short_name: str | None
    kind: Kind


class ChartJson(Struct, kw_only=True):
    thread: str | None
    depth: int
    rows: list[ChartRowJson]
    functions: list[ChartFunctionJson]
    unsampled: StretchesJson
    notes: list[str]
    lacks_names: bool


class ChartCallJson(Struct, kw_only=True):
    name: str
    short_name: str
    place: str
    label: str
    start: float
    end: float
    location: LocationJson | None


class FoundCallJson(Struct):
    call: ChartCallJson | None


def chart_json(chart: Chart) -> ChartJson:
    return ChartJson(
        thread=chart.thread,
        depth=chart.depth,
        rows=[
            ChartRowJson(_seconds(row.calls), row.functions.tolist(), _seconds(row.crowded), row.crowded_kinds)
            for row in chart.rows
        ],
        functions=[ChartFunctionJson(each.name, each.short_name, each.kind) for each in chart.functions],
        unsampled=_seconds(chart.unsampled),
        notes=_notes(chart),
        lacks_names=chart.lacks_names,
    )


def call_json(call: CallDetails | None, convert_location: ConvertLocation) -> FoundCallJson:
    if call is None:
        return FoundCallJson(None)
    function = call.function
    found = ChartCallJson(
        name=plain(function.name, _LONGEST_NAME),
        short_name=plain(row_name(function), _LONGEST_NAME),
        place=plain(short_place(function) or "", _LONGEST_NAME),
        label=_call_label(call),
        start=call.start / SECOND,
        end=call.end / SECOND,
        location=convert_location(function.location) if function.location else None,
    )
    return FoundCallJson(found)


def _call_label(call: CallDetails) -> str:
    weight = named_amount(call.weight, call.heading.metric)
    length = call.end - call.start
    decimals = _MOST_DECIMALS
    while decimals > 0 and SECOND / 10 ** (decimals - 1) <= length / _ROUNDINGS_IN_A_CALL:
        decimals -= 1
    # Samples do not say exactly when a call began or ended.
    return f"{weight} · from {call.start / SECOND:.{decimals}f} s, for about {duration(length)}"


def _seconds(stretches: Stretches) -> StretchesJson:
    return StretchesJson((stretches.starts.round() / SECOND).tolist(), (stretches.ends.round() / SECOND).tolist())


def _notes(chart: Chart) -> list[str]:
    found = []
    if chart.run:
        found.append(f"The chart shows run {chart.run} alone.")
    if chart.has_simultaneous_samples:
        found.append("Where this track has several stacks at one moment, as with tasks, the chart shows the first.")
    if chart.is_cut:
        found.append(f"The chart shows the outer {MAX_DEPTH} levels.")
    return found
