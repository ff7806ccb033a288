"""stackprof's dump. It has stacks only if it was recorded with `raw: true`, and otherwise counts of lines and calls."""

import math
from collections import defaultdict
from typing import NamedTuple, cast

import msgspec
from msgspec.structs import replace

from profls.formats.common.base_builder import Builder
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.stated_totals import CountedPlace, by_line, state_totals_of_lines, total_of
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND
from profls.formats.stackprof import MARSHAL_START, STACKPROF, marshal
from profls.formats.stackprof.dump import EqualSamples, StackprofDump
from profls.formats.stackprof.line_totals import totals_of_lines
from profls.formats.stackprof.raw import RawStacks
from profls.model import SAMPLES, Profile, Traits

_TIMED_MODES = ("cpu", "wall")
_LEFT_OUT = (
    "stackprof counts a line again for each block or recursive call that is on the stack. Where that may have "
    "happened, a line's total is only its self. Record with `raw: true`, from stackprof 0.2.26, to get every total."
)


class _CountedLine(NamedTuple):
    place: tuple[str, int]
    """A file and a line."""
    parts: list[CountedPlace]
    """One for each method that has the line."""
    total: float
    """NaN if it is left out."""


def read(source: ProfileStream) -> Profile:
    data = source.read()
    if data.startswith(MARSHAL_START):
        dump = msgspec.convert(marshal.load(data), StackprofDump)
    else:
        dump = msgspec.json.decode(data, type=StackprofDump)
    if dump.raw:
        return _with_stacks(dump)
    builder = CostBuilder(STACKPROF.name)
    lines = _add_counts(builder, dump)
    _describe(builder, dump, lines)
    return builder.finish(SAMPLES, sampled=[SAMPLES])


def _with_stacks(dump: StackprofDump) -> Profile:
    stacks = RawStacks(dump)
    lines = [] if dump.raw_lines else _counted_lines(_places(dump, stacks.runs, stacks.builder))
    _describe(stacks.builder, dump, lines)
    totals = {line.place: line.total for line in lines if not math.isnan(line.total)}
    return replace(stacks.builder.finish(SAMPLES, sampled=[SAMPLES]), line_totals=totals)


def _describe(builder: Builder, dump: StackprofDump, lines: list[_CountedLine]) -> None:
    builder.traits = Traits(functions_have_files=True)
    caveats = [_LEFT_OUT] if any(math.isnan(line.total) for line in lines) else []
    if dump.mode in _TIMED_MODES and dump.interval:
        builder.interval = dump.interval * MICROSECOND
    elif dump.mode == "object":
        caveats.insert(
            0, f"A sample stands for {dump.interval or 1:g} of the objects that were allocated, and not for time."
        )
    builder.caveat = " ".join(caveats) or None


def _add_counts(builder: CostBuilder, dump: StackprofDump) -> list[_CountedLine]:
    methods = list(dump.frames.values())
    places = _places(dump, [], builder)
    builder.costs([place.frame for place in places], {SAMPLES: [place.self for place in places]})
    whole = sum(method.samples for method in methods)
    lines = _counted_lines(places)
    state_totals_of_lines(builder, [line.parts for line in lines], [line.total for line in lines])

    # Two blocks that start on one line have one name, and so are one function.
    namesakes = defaultdict(list)
    for method in methods:
        function = method.function_in(builder)
        namesakes[function].append(CountedPlace(function, 0, None, method.samples, method.total_samples))
    builder.function_totals(list(namesakes), {SAMPLES: [total_of(each, whole) for each in namesakes.values()]})

    calls = [(method, dump.frames[callee], count) for method in methods for callee, count in method.edges.items()]
    builder.calls(
        [caller.frame_in(builder) for caller, _callee, _count in calls],
        [callee.function_in(builder) for _caller, callee, _count in calls],
        # A stack can have a call twice only if it has both its ends twice.
        {SAMPLES: [math.nan if caller.recurs and callee.recurs else count for caller, callee, count in calls]},
    )
    return lines


def _places(dump: StackprofDump, runs: list[EqualSamples], builder: Builder) -> list[CountedPlace]:
    """The lines of each method, and a place without a line for the samples that they lack."""
    totals = totals_of_lines(dump.frames, runs)
    places = []
    for key, method in dump.frames.items():
        function = method.function_in(builder)
        for line, counts in method.lines.items():
            frame = method.frame_in(builder, line)
            places.append(CountedPlace(function, frame, (method.file, line), counts.self, totals[key][line]))
        rest = max(method.samples - sum(counts.self for counts in method.lines.values()), 0)
        places.append(CountedPlace(function, method.frame_in(builder), None, rest, rest))
    return places


def _counted_lines(places: list[CountedPlace]) -> list[_CountedLine]:
    whole = sum(place.self for place in places)
    lines = []
    for parts in by_line(place for place in places if place.line):
        total = math.nan if any(math.isnan(part.total) for part in parts) else total_of(parts, whole)
        lines.append(_CountedLine(cast(tuple[str, int], parts[0].line), parts, total))
    return lines
