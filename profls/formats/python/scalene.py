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
from profls.formats.python import SCALENE
from profls.model import BYTES, TIME, Metric, Profile, Span

_DEFINITION = re.compile(r"\s*(?:async\s+)?(?:def|class)\s+(\w+)")
_FRAME = re.compile(r"(.+) (\S+):(\d+);")
_MODULE = "<module>"


class _Row(msgspec.Struct, gc=False):
    lineno: int
    line: str
    """The source text of a line, or the name of a function."""
    n_cpu_percent_python: float
    n_cpu_percent_c: float
    n_sys_percent: float = 0
    n_malloc_mb: float = 0
    start_function_line: int | None = None


class _File(msgspec.Struct):
    lines: list[_Row]
    functions: list[_Row] = []


class _Usage(msgspec.Struct, gc=False):
    cpu_samples: float


class _MemoryFrame(msgspec.Struct, gc=False):
    filename_or_module: str
    display_name: str
    line: int | None = None


class _Report(msgspec.Struct):
    elapsed_time_sec: float
    files: dict[str, _File]
    memory: bool = False
    start_time_absolute: float = 0
    stacks: list[tuple[list[str | tuple[str, str, int]], _Usage | float]] = []
    memory_stacks: list[tuple[list[_MemoryFrame], float]] = []


class _Place(NamedTuple):
    file: str
    name: str
    line: int


_Stacks = list[tuple[list[_Place], float]]


def read(source: ProfileStream) -> Profile:
    report = msgspec.json.decode(source.read(), type=_Report)
    stacks = {TIME: [(list(map(_place, stack)), _weight(usage)) for stack, usage in report.stacks]}
    if report.memory:
        stacks[BYTES] = [
            ([_Place(frame.filename_or_module, frame.display_name, frame.line or 0) for frame in stack], size)
            for stack, size in report.memory_stacks
        ]
    builder = StackBuilder(SCALENE.name) if any(stacks.values()) else CostBuilder(SCALENE.name)
    if start := report.start_time_absolute:
        builder.span = Span(start, start + report.elapsed_time_sec)
    frames = _Frames(builder, report.files, {place for stack, _ in stacks[TIME] for place in stack})
    for metric, found in stacks.items():
        costs = dict(_costs(report, metric))
        if isinstance(builder, CostBuilder):
            ids = [frames.of_place(frames.place_of(*line)) for line in costs]
            builder.costs(ids, {metric: list(costs.values())})
        else:
            _share_out(builder, frames, metric, costs, found)
    return builder.finish(TIME)


def _place(frame: str | tuple[str, str, int]) -> _Place:
    if not isinstance(frame, str):
        return _Place(*frame)
    if not (found := _FRAME.fullmatch(frame)):
        raise ValueError(f"a frame is spelled {frame!r}")
    return _Place(found[1], found[2], int(found[3]))


def _weight(usage: _Usage | float) -> float:
    return usage.cpu_samples if isinstance(usage, _Usage) else usage


def _costs(report: _Report, metric: Metric) -> Iterator[tuple[tuple[str, int], float]]:
    for path, file in report.files.items():
        for row in file.lines:
            percent = row.n_cpu_percent_python + row.n_cpu_percent_c + row.n_sys_percent
            cost = percent * report.elapsed_time_sec * 1e7 if metric == TIME else row.n_malloc_mb * 2**20
            if cost:
                yield (path, row.lineno), cost


class _Frames:
    """Gives rows and stacks the same functions: rows know where one starts, and stacks its full name."""

    def __init__(self, builder: Builder, files: dict[str, _File], sampled: Iterable[_Place]) -> None:
        self._builder = builder
        self._owners = {
            (path, line): owner for path, file in files.items() for line, owner in _owners(path, file.lines)
        }
        # A function's row is at its first decorator; the next definition of that name is the function.
        listed = []
        for path, file in files.items():
            owners = dict.fromkeys(self._owners.get((path, row.lineno)) for row in file.lines)
            for row in file.functions:
                fitting = (o for o in owners if o and o.line >= row.lineno and _is_named(o, row.line))
                if owner := next(fitting, None):
                    listed.append(owner._replace(name=row.line))
        self._qualified = {
            owner: place.name
            for place in (*listed, *sorted(sampled))
            if (owner := self._owner(place)) and _is_named(owner, place.name)
        }
        self.of_place = cache(self._of_place)

    def place_of(self, file: str, line: int) -> _Place:
        owner = self._owners.get((file, line))
        return _Place(file, owner.name if owner else _MODULE, line)

    def folded(self, stack: list[_Place]) -> list[_Place]:
        """As in the rows, an innermost comprehension or lambda is part of the function that runs it."""
        *callers, leaf = stack
        while (
            leaf.name.endswith(">")
            and callers
            and (callers[-1].file, self._owner(callers[-1])) == (leaf.file, self._owner(leaf))
        ):
            leaf = callers.pop()._replace(line=leaf.line)
        return [*callers, leaf]

    def function(self, place: _Place) -> int:
        if (owner := self._owner(place)) and _is_named(owner, place.name):
            return self._builder.function(self._qualified.get(owner, owner.name), place.file, owner.line)
        return self._builder.function(place.name, place.file)

    def _owner(self, place: _Place) -> _Place | None:
        return self._owners.get((place.file, place.line))

    def _of_place(self, place: _Place) -> int:
        return self._builder.frame(self.function(place), place.line, type="cpython")


def _is_named(owner: _Place, qualified: str) -> bool:
    return qualified.rpartition(".")[2] == owner.name


def _owners(path: str, rows: list[_Row]) -> Iterator[tuple[int, _Place]]:
    """The innermost definition around each line. Older versions leave it to be told by indentation."""
    defined: dict[int, _Place] = {}
    around: list[tuple[int, int]] = []
    for row in rows:
        text = row.line.lstrip()
        indent = len(row.line) - len(text)
        while around and indent <= around[-1][0] and text[:1] not in ("", "#", ")"):
            around.pop()
        if found := _DEFINITION.match(text):
            defined[row.lineno] = _Place(path, found[1], row.lineno)
            around.append((indent, row.lineno))
        start = row.start_function_line
        if start is None and around:
            start = around[-1][1]
        if start:
            yield row.lineno, defined.get(start) or _Place(path, "(unnamed)", start)


def _share_out(
    builder: StackBuilder,
    frames: _Frames,
    metric: Metric,
    costs: dict[tuple[str, int], float],
    stacks: _Stacks,
) -> None:
    to_line: dict[tuple[str, int], list[tuple[list[int], float]]] = defaultdict(list)
    to_function: dict[int, list[tuple[list[int], float]]] = defaultdict(list)
    for stack, weight in stacks:
        if stack and weight > 0:
            stack = frames.folded(stack)
            path = [frames.of_place(place) for place in stack]
            to_line[stack[-1].file, stack[-1].line].append((path, weight))
            to_function[frames.function(stack[-1])].append((path[:-1], weight))
    rows: list[tuple[list[int], float]] = []
    without_stack = 0.0
    for line, cost in costs.items():
        # Scalene spreads a loop's time over its lines, also over some where no sample fell.
        place = frames.place_of(*line)
        ways = to_line[line] or [
            ([*callers, frames.of_place(place)], weight) for callers, weight in to_function[frames.function(place)]
        ]
        if not ways:
            ways, without_stack = [([frames.of_place(place)], 1)], without_stack + cost
        whole = sum(weight for _, weight in ways)
        rows += [(path, cost * weight / whole) for path, weight in ways]
    if without_stack > sum(costs.values()) / 100:
        builder.warn(f"some lines have {metric.name} but no stack, so their callers' totals leave that out")
    ids = builder.stacks([frame for stack, _ in rows for frame in stack], [len(stack) for stack, _ in rows])
    builder.samples(ids, {metric: [weight for _, weight in rows]})
