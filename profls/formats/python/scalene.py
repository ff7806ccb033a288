"""Scalene's rows say what each line cost; its stacks, how that is shared among the ways to the line."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import msgspec

from profls.formats.common.base_builder import Builder
from profls.formats.common.builder import StackBuilder
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import SECOND
from profls.formats.python import SCALENE
from profls.model import BYTES, TIME, Metric, Profile, Span

_DEFINITION = re.compile(r"\s*(?:async\s+)?(?:def|class)\s+(\w+)")
_FRAME = re.compile(r"(.+) (\S+):(\d+);")
_MODULE = "<module>"
_MEGABYTE = 2**20
_NANOSECONDS_PER_PERCENT = SECOND / 100
"""Of one second."""
_TOLERATED_WITHOUT_STACK = 0.01
"""The share of a metric that may lack a stack without a warning."""


class _ScaleneRow(msgspec.Struct, gc=False):
    lineno: int
    line: str
    """The source text of a line, or the name of a function."""
    n_cpu_percent_python: float
    n_cpu_percent_c: float
    n_sys_percent: float = 0
    n_malloc_mb: float = 0
    start_function_line: int | None = None


class _ScaleneSource(msgspec.Struct):
    lines: list[_ScaleneRow]
    functions: list[_ScaleneRow] = []


class _CpuUsage(msgspec.Struct, gc=False):
    cpu_samples: float


class _MemoryFrame(msgspec.Struct, gc=False):
    filename_or_module: str
    display_name: str
    line: int | None = None


class _ScaleneReport(msgspec.Struct):
    elapsed_time_sec: float
    files: dict[str, _ScaleneSource]
    memory: bool = False
    start_time_absolute: float = 0
    stacks: list[tuple[list[str | tuple[str, str, int]], _CpuUsage | float]] = []
    memory_stacks: list[tuple[list[_MemoryFrame], float]] = []


class _NamedLine(NamedTuple):
    file: str
    name: str
    line: int


class _CostedLine(NamedTuple):
    file: str
    line: int


class _SampledStack(msgspec.Struct, gc=False):
    places: list[_NamedLine]
    """Root first."""
    weight: float


class _Route(msgspec.Struct, gc=False):
    """A way to a line or a function."""

    frames: list[int]
    weight: float


class _OpenDefinition(NamedTuple):
    indent: int
    line: int


def read(source: ProfileStream) -> Profile:
    report = msgspec.json.decode(source.read(), type=_ScaleneReport)
    stacks = {TIME: [_SampledStack(list(map(_place, stack)), _weight(usage)) for stack, usage in report.stacks]}
    if report.memory:
        stacks[BYTES] = [_SampledStack(list(map(_memory_place, stack)), size) for stack, size in report.memory_stacks]
    builder = StackBuilder(SCALENE.name) if any(stacks.values()) else CostBuilder(SCALENE.name)
    if start := report.start_time_absolute:
        builder.span = Span(start, start + report.elapsed_time_sec)
    frames = _ScaleneFrames(builder, report.files, {place for stack in stacks[TIME] for place in stack.places})
    for metric, found in stacks.items():
        costs = _costs(report, metric)
        if isinstance(builder, CostBuilder):
            ids = [frames.of_place(frames.place_of(line)) for line in costs]
            builder.costs(ids, {metric: list(costs.values())})
        else:
            _share_out(builder, frames, metric, costs, found)
    return builder.finish(TIME)


def _place(frame: str | tuple[str, str, int]) -> _NamedLine:
    if not isinstance(frame, str):
        return _NamedLine(*frame)
    if not (found := _FRAME.fullmatch(frame)):
        raise ValueError(f"a frame is spelled {frame!r}")
    return _NamedLine(found[1], found[2], int(found[3]))


def _memory_place(frame: _MemoryFrame) -> _NamedLine:
    return _NamedLine(frame.filename_or_module, frame.display_name, frame.line or 0)


def _weight(usage: _CpuUsage | float) -> float:
    return usage.cpu_samples if isinstance(usage, _CpuUsage) else usage


def _costs(report: _ScaleneReport, metric: Metric) -> dict[_CostedLine, float]:
    costs = {}
    for path, file in report.files.items():
        for row in file.lines:
            if metric == TIME:
                percent = row.n_cpu_percent_python + row.n_cpu_percent_c + row.n_sys_percent
                cost = percent * report.elapsed_time_sec * _NANOSECONDS_PER_PERCENT
            else:
                cost = row.n_malloc_mb * _MEGABYTE
            if cost:
                costs[_CostedLine(path, row.lineno)] = cost
    return costs


class _ScaleneFrames:
    """Gives rows and stacks the same functions: rows know where one starts, and stacks its full name."""

    def __init__(self, builder: Builder, files: dict[str, _ScaleneSource], sampled: Iterable[_NamedLine]) -> None:
        self._builder = builder
        self._owners = {
            (path, line): owner for path, file in files.items() for line, owner in _owners(path, file.lines).items()
        }
        """By file and line, the owner: the name and the first line of the innermost definition around it."""
        self._qualified_names: dict[_NamedLine, str] = {}
        """By owner, such as `Cart.total` for `total`."""
        for place in (*self._listed_functions(files), *sorted(sampled)):
            owner = self._owner(place)
            if owner and _is_named(owner, place.name):
                self._qualified_names[owner] = place.name
        self.of_place = cache(self._of_place)

    def _listed_functions(self, files: dict[str, _ScaleneSource]) -> Iterator[_NamedLine]:
        """The definitions of the functions that have rows, under the names that those rows give them."""
        for path, file in files.items():
            owners = dict.fromkeys(self._owners.get((path, row.lineno)) for row in file.lines)
            for row in file.functions:
                # A function's row is at its first decorator; the next definition of that name is the function.
                for owner in owners:
                    if owner and owner.line >= row.lineno and _is_named(owner, row.line):
                        yield owner._replace(name=row.line)
                        break

    def place_of(self, line: _CostedLine) -> _NamedLine:
        owner = self._owners.get((line.file, line.line))
        return _NamedLine(line.file, owner.name if owner else _MODULE, line.line)

    def folded(self, stack: list[_NamedLine]) -> list[_NamedLine]:
        """As in the rows, an innermost comprehension or lambda is part of the function that runs it."""
        *callers, leaf = stack
        while leaf.name.endswith(">") and callers and self._have_one_owner(callers[-1], leaf):
            leaf = callers.pop()._replace(line=leaf.line)
        return [*callers, leaf]

    def function(self, place: _NamedLine) -> int:
        if (owner := self._owner(place)) and _is_named(owner, place.name):
            return self._builder.function(self._qualified_names.get(owner, owner.name), place.file, owner.line)
        return self._builder.function(place.name, place.file)

    def _owner(self, place: _NamedLine) -> _NamedLine | None:
        return self._owners.get((place.file, place.line))

    def _have_one_owner(self, one: _NamedLine, other: _NamedLine) -> bool:
        return one.file == other.file and self._owner(one) == self._owner(other)

    def _of_place(self, place: _NamedLine) -> int:
        return self._builder.frame(self.function(place), place.line, type="cpython")


def _is_named(owner: _NamedLine, qualified: str) -> bool:
    return qualified.rpartition(".")[2] == owner.name


def _owners(path: str, rows: list[_ScaleneRow]) -> dict[int, _NamedLine]:
    """The innermost definition around each line. Older versions leave it to be told by indentation."""
    defined: dict[int, _NamedLine] = {}
    around: list[_OpenDefinition] = []
    owners = {}
    for row in rows:
        text = row.line.lstrip()
        indent = len(row.line) - len(text)
        # A blank line, a comment and the end of a list of parameters close no definition.
        while around and indent <= around[-1].indent and text[:1] not in ("", "#", ")"):
            around.pop()
        if found := _DEFINITION.match(text):
            defined[row.lineno] = _NamedLine(path, found[1], row.lineno)
            around.append(_OpenDefinition(indent, row.lineno))
        start = row.start_function_line
        if start is None and around:
            start = around[-1].line
        if start:
            owners[row.lineno] = defined.get(start) or _NamedLine(path, "(unnamed)", start)
    return owners


def _share_out(
    builder: StackBuilder,
    frames: _ScaleneFrames,
    metric: Metric,
    costs: dict[_CostedLine, float],
    stacks: list[_SampledStack],
) -> None:
    """Share the cost of each line among the stacks that end there, in proportion to their weights."""
    to_line: dict[_CostedLine, list[_Route]] = defaultdict(list)
    to_function: dict[int, list[_Route]] = defaultdict(list)  # these lack the frame of the function itself
    for stack in stacks:
        if stack.places and stack.weight > 0:
            places = frames.folded(stack.places)
            leaf = places[-1]
            path = [frames.of_place(place) for place in places]
            to_line[_CostedLine(leaf.file, leaf.line)].append(_Route(path, stack.weight))
            to_function[frames.function(leaf)].append(_Route(path[:-1], stack.weight))

    rows: list[_Route] = []
    without_stack = 0.0
    for line, cost in costs.items():
        routes = to_line[line]
        if not routes:
            # Scalene spreads a loop's time over its lines, also over some where no sample fell.
            place = frames.place_of(line)
            callers = to_function[frames.function(place)]
            if not callers:
                callers = [_Route([], 1)]
                without_stack += cost
            routes = [_Route([*route.frames, frames.of_place(place)], route.weight) for route in callers]
        whole = sum(route.weight for route in routes)
        rows += [_Route(route.frames, cost * route.weight / whole) for route in routes]
    if without_stack > sum(costs.values()) * _TOLERATED_WITHOUT_STACK:
        builder.warn(f"some lines have {metric.name} but no stack, so their callers' totals leave that out")
    ids = builder.stacks([frame for row in rows for frame in row.frames], [len(row.frames) for row in rows])
    builder.samples(ids, {metric: [row.weight for row in rows]})
