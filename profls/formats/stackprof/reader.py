"""stackprof's dump. It has stacks only if it was recorded with `raw: true`, and otherwise counts of lines and calls."""

import math
from collections import defaultdict

import msgspec

from profls.formats.common.base_builder import Builder
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.stated_totals import CountedPlace, by_line, state_totals_of_lines, total_of
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND
from profls.formats.stackprof import MARSHAL_START, STACKPROF, marshal
from profls.formats.stackprof.dump import RubyMethod, StackprofDump
from profls.formats.stackprof.raw import RawStacks
from profls.model import SAMPLES, Profile, Traits

_TIMED_MODES = ("cpu", "wall")
_LEFT_OUT = (
    "stackprof counts a line again for each block or recursive call that is on the stack. Where that may have "
    "happened, a line's total is only its self. Record with `raw: true`, from stackprof 0.2.26, to get every total."
)


def read(source: ProfileStream) -> Profile:
    data = source.read()
    if data.startswith(MARSHAL_START):
        dump = msgspec.convert(marshal.load(data), StackprofDump)
    else:
        dump = msgspec.json.decode(data, type=StackprofDump)
    if dump.raw:
        stacks = RawStacks(dump)
        _describe(stacks.builder, dump, lacks_totals=stacks.lacks_lines_of_calls)
        return stacks.builder.finish(SAMPLES, sampled=[SAMPLES])
    builder = CostBuilder(STACKPROF.name)
    line_totals = _add_counts(builder, dump)
    _describe(builder, dump, lacks_totals=any(map(math.isnan, line_totals)))
    return builder.finish(SAMPLES, sampled=[SAMPLES])


def _describe(builder: Builder, dump: StackprofDump, lacks_totals: bool) -> None:
    builder.traits = Traits(functions_have_files=True)
    caveats = [_LEFT_OUT] if lacks_totals else []
    if dump.mode in _TIMED_MODES and dump.interval:
        builder.interval = dump.interval * MICROSECOND
    elif dump.mode == "object":
        caveats.insert(
            0, f"A sample stands for {dump.interval or 1:g} of the objects that were allocated, and not for time."
        )
    builder.caveat = " ".join(caveats) or None


def _add_counts(builder: CostBuilder, dump: StackprofDump) -> list[float]:
    """Returns the total of each line, which is NaN where it is left out."""
    methods = list(dump.frames.values())
    places = [place for method in methods for place in _places_of(method, builder)]
    builder.costs([place.frame for place in places], {SAMPLES: [place.self for place in places]})
    whole = sum(method.samples for method in methods)
    lines = by_line(place for place in places if place.line)
    line_totals = [
        math.nan if any(math.isnan(each.total) for each in line) else total_of(line, whole) for line in lines
    ]
    state_totals_of_lines(builder, lines, line_totals)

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
    return line_totals


def _places_of(method: RubyMethod, builder: CostBuilder) -> list[CountedPlace]:
    """Its lines, and a place without a line for the samples that they lack."""
    function = method.function_in(builder)
    places = []
    for line, counts in method.lines.items():
        total: float = counts.total
        if method.recurs and counts.total > counts.self:
            total = method.total_samples if len(method.lines) == 1 else math.nan
        places.append(CountedPlace(function, method.frame_in(builder, line), (method.file, line), counts.self, total))
    rest = max(method.samples - sum(counts.self for counts in method.lines.values()), 0)
    return [*places, CountedPlace(function, method.frame_in(builder), None, rest, rest)]
