"""What a profile says about each file: the evidence from which its places are found."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from profls.languages.names import Name, parse_name
from profls.model import NONE, Function, Ints, Profile, Samples
from profls.model.arrays import Groups

_SAMPLES_CHECKED = 2000


@dataclass(frozen=True)
class Ticks:
    """V8 files the lines of inlined code under the caller, so any of a function's lines may be a callee's."""

    foreign: list[tuple[int, frozenset[int]]]
    """The start and the lines of each callee in another file."""
    local: frozenset[str]
    """The names of its callees in the same file."""


@dataclass(frozen=True)
class Visit:
    """The frames of one recorded function in one recorded file."""

    recorded_name: str
    name: Name
    start: int = 0
    column: int = 0
    lines: dict[int, int] = field(default_factory=dict)
    """The executing line of each frame, or 0."""
    elsewhere: list[int] = field(default_factory=list)
    """Its frames in other files, or in none: code that was inlined into it."""
    ticks: Ticks | None = None
    calls: Mapping[int, set[str]] = field(default_factory=dict)
    """For some frames, the names of the functions that they call."""


class Visits(Mapping[str, list[Visit]]):
    """By recorded file. They are made when asked for and not kept: most files of a large profile are never opened."""

    def __init__(self, profile: Profile) -> None:
        frames = profile.frames
        self._profile = profile
        self._of_function = Groups(frames.function, len(profile.functions))
        self._of_file = Groups(frames.file, len(frames.files))
        self._files = {file: index for index, file in enumerate(frames.files) if len(self._of_file[index])}
        self._has_ticks = isinstance(profile.data, Samples) and len(profile.data.split.source) > 0
        callers, self._callees = _calls(profile, every_one=self._has_ticks)
        self._callers, self._calls_of = callers, Groups(frames.function[callers], len(profile.functions))
        self._extents: dict[int, tuple[int, frozenset[int]]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, recorded: str) -> list[Visit]:
        file = self._files[recorded]
        functions = self._profile.frames.function[self._of_file[file]].tolist()
        return [self._visit(index, file) for index in dict.fromkeys(functions)]

    def frames_in(self, recorded: str) -> list[int]:
        frames: list[int] = self._of_file[self._files[recorded]].tolist()
        return frames

    def without_a_file(self) -> Iterator[tuple[int, Visit]]:
        """Of each function that names no file. Where its frames do, they are of inlined code, and have no line here."""
        for index, function in enumerate(self._profile.functions):
            if not function.file and len(frames := self._of_function[index]):
                if (self._profile.frames.file[frames] == NONE).all():
                    yield index, self._visit(index, NONE)
                else:
                    yield index, Visit(function.name, _name_of(function), lines=dict.fromkeys(frames.tolist(), 0))

    def _visit(self, index: int, file: int) -> Visit:
        functions, frames, own = self._profile.functions, self._profile.frames, self._of_function[index]
        function, lines, elsewhere = functions[index], {}, []
        for frame, its_file, line in zip(
            own.tolist(), frames.file[own].tolist(), frames.line[own].tolist(), strict=True
        ):
            if its_file == file:
                lines[frame] = line
            else:
                elsewhere.append(frame)
        calls, rows = defaultdict(set), self._calls_of[index]
        for frame, callee in zip(self._callers[rows].tolist(), self._callees[rows].tolist(), strict=True):
            calls[frame].add(parse_name(functions[callee].name, functions[callee].module).simple)
        is_home = not function.file or function.file == frames.files[file]
        start = (function.line, function.column) if is_home else (0, 0)
        ticks = self._ticks(index) if self._has_ticks else None
        return Visit(function.name, _name_of(function), *start, lines, elsewhere, ticks, calls)

    def _ticks(self, index: int) -> Ticks:
        functions, near = self._profile.functions, set(self._callees[self._calls_of[index]].tolist())
        near = near.union(*(self._callees[self._calls_of[callee]].tolist() for callee in near))
        others = [each for each in near if functions[each].file]
        local = {each for each in others if functions[each].file == functions[index].file}
        return Ticks(
            [self._extent(each) for each in others if each not in local],
            frozenset(parse_name(functions[each].name).simple for each in local),
        )

    def _extent(self, index: int) -> tuple[int, frozenset[int]]:
        if index not in self._extents:
            lines = self._profile.frames.line[self._of_function[index]].tolist()
            self._extents[index] = self._profile.functions[index].line, frozenset(filter(None, lines))
        return self._extents[index]


def _name_of(function: Function) -> Name:
    name = parse_name(function.name, function.module)
    is_script = name.kind == "closure" and (function.line, function.column) == (1, 1)  # as V8 names one
    return Name(function.name, (), "top level") if is_script else name


def _spread(profile: Profile, samples: Samples) -> Ints:
    """The stacks of samples at even steps, by row and by weight: the same ones however the stacks are stored."""
    reached = np.cumsum(np.abs(samples.weights[profile.default_metric]))
    heavy = np.searchsorted(reached, np.linspace(0, reached[-1:], _SAMPLES_CHECKED, endpoint=False).ravel())
    return np.append(samples.stack[:: len(reached) // _SAMPLES_CHECKED + 1], samples.stack[heavy])


def _calls(profile: Profile, every_one: bool) -> tuple[Ints, Ints]:
    """Pairs of a calling frame and a called function."""
    if not isinstance(profile.data, Samples):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    stacks = profile.data.stacks
    checked = np.arange(len(stacks)) if every_one else _spread(profile, profile.data)
    callees = stacks.along(checked)
    callers, called = stacks.callers(callees)
    functions = profile.frames.function[stacks.frames[callees.entries[called]]]
    packed = stacks.frames[callers.entries].astype(np.int64) << 32 | functions
    return np.divmod(np.unique(packed), 1 << 32)
