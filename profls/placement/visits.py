"""What a profile says about each file: the evidence from which its places are found."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from profls.languages.names import Name, name_of, parse_name
from profls.model import NONE, Function, Ints, Profile, Samples, Traits
from profls.model.arrays import Groups, pack_pairs, unpack_pairs

# Calls only check that a text fits, so those of this many samples, chosen in each of two ways, are enough.
_SAMPLES_CHECKED = 2000
_JVM_CONSTRUCTOR = "<init>"


class ForeignCallee(NamedTuple):
    """A called function in another file."""

    start: int
    lines: frozenset[int]
    """The lines on which it was sampled."""

    def spans(self, line: int) -> bool:
        return self.start <= line <= max(self.lines, default=self.start)


@dataclass(frozen=True)
class Ticks:
    """A function's callees, two levels deep, in a profile of V8. Any of the function's lines may be one of theirs."""

    foreign: list[ForeignCallee]
    local: frozenset[str]
    """The names of the callees in the same file."""


@dataclass(frozen=True)
class Visit:
    """The frames of one recorded function in one recorded file."""

    recorded_name: str
    name: Name
    start: int = 0
    """The line on which the function starts, or 0."""
    column: int = 0
    lines: dict[int, int] = field(default_factory=dict)
    """The executing line of each frame, or 0."""
    elsewhere: list[int] = field(default_factory=list)
    """Its frames in other files, or in none: code that was inlined into it."""
    ticks: Ticks | None = None
    calls: Mapping[int, set[str]] = field(default_factory=dict)
    """For some frames, the names of the functions that they call."""
    quoted: Mapping[int, str] = field(default_factory=dict)
    """The lines of its file that the profile quotes, without indentation."""
    may_have_return_lines: bool = False
    traces_every_line: bool = False
    """These two are the profile's `Traits`."""


class _RecordedCalls(NamedTuple):
    """A row for each distinct call."""

    calling_frames: Ints
    called_functions: Ints


class Visits(Mapping[str, list[Visit]]):
    """By recorded file. They are made when asked for and not kept: most files of a large profile are never opened."""

    def __init__(self, profile: Profile) -> None:
        frames = profile.frames
        self._profile = profile
        self._frames_of_function = Groups(frames.function, len(profile.functions))
        self._frames_of_file = Groups(frames.file, len(frames.files))
        self._files = {file: index for index, file in enumerate(frames.files) if len(self._frames_of_file[index])}
        self._has_ticks = isinstance(profile.data, Samples) and len(profile.data.split.source) > 0
        self._may_have_return_lines = profile.traits.may_have_return_lines and bool(frames.line.any())
        self._calls = _recorded_calls(profile, of_every_stack=self._has_ticks or self._may_have_return_lines)
        self._calls_of_function = Groups(frames.function[self._calls.calling_frames], len(profile.functions))
        self._foreign_callees: dict[int, ForeignCallee] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, recorded: str) -> list[Visit]:
        file = self._files[recorded]
        functions = self._profile.frames.function[self._frames_of_file[file]].tolist()
        return [self._visit(index, file) for index in dict.fromkeys(functions)]

    def frames_in(self, recorded: str) -> list[int]:
        frames: list[int] = self._frames_of_file[self._files[recorded]].tolist()
        return frames

    def without_a_file(self) -> dict[int, Visit]:
        """The visit of each function that names no file, by the function's index."""
        visits = {}
        for index, function in enumerate(self._profile.functions):
            if function.file:
                continue
            frames = self._frames_of_function[index]
            if not len(frames):
                continue
            if (self._profile.frames.file[frames] == NONE).all():
                visits[index] = self._visit(index, NONE)
            else:
                # Frames that name a file are of inlined code, so their lines are not in the function's own file.
                visits[index] = Visit(
                    function.name, _name_of(function, self._profile.traits), lines=dict.fromkeys(frames.tolist(), 0)
                )
        return visits

    def _visit(self, index: int, file: int) -> Visit:
        function = self._profile.functions[index]
        frames = self._profile.frames
        own = self._frames_of_function[index]
        lines = {}
        elsewhere = []
        for frame, its_file, line in zip(
            own.tolist(), frames.file[own].tolist(), frames.line[own].tolist(), strict=True
        ):
            if its_file == file:
                lines[frame] = line
            else:
                elsewhere.append(frame)
        is_own_file = not function.file or function.file == frames.files[file]
        return Visit(
            recorded_name=function.name,
            name=_name_of(function, self._profile.traits),
            start=function.line if is_own_file else 0,
            column=function.column if is_own_file else 0,
            lines=lines,
            elsewhere=elsewhere,
            ticks=self._ticks(index) if self._has_ticks else None,
            calls=self._names_called(index),
            quoted=self._profile.quoted_lines.get(function.file or "", {}),
            may_have_return_lines=self._may_have_return_lines,
            traces_every_line=self._profile.traits.traces_every_line,
        )

    def _names_called(self, index: int) -> dict[int, set[str]]:
        rows = self._calls_of_function[index]
        calling_frames = self._calls.calling_frames[rows].tolist()
        called_functions = self._calls.called_functions[rows].tolist()
        names = defaultdict(set)
        for frame, called in zip(calling_frames, called_functions, strict=True):
            callee = self._profile.functions[called]
            names[frame].add(parse_name(callee.name, callee.module).simple)
        return names

    def _callees(self, index: int) -> set[int]:
        return set(self._calls.called_functions[self._calls_of_function[index]].tolist())

    def _ticks(self, index: int) -> Ticks:
        functions = self._profile.functions
        direct = self._callees(index)
        foreign = []
        local = set()
        for callee in direct.union(*map(self._callees, direct)):
            function = functions[callee]
            if not function.file:
                continue
            if function.file == functions[index].file:
                local.add(parse_name(function.name).simple)
            else:
                foreign.append(self._foreign_callee(callee))
        return Ticks(foreign, frozenset(local))

    def _foreign_callee(self, index: int) -> ForeignCallee:
        if index not in self._foreign_callees:
            lines = self._profile.frames.line[self._frames_of_function[index]].tolist()
            start = self._profile.functions[index].line
            self._foreign_callees[index] = ForeignCallee(start, frozenset(filter(None, lines)))
        return self._foreign_callees[index]


def _name_of(function: Function, traits: Traits) -> Name:
    if function.name == _JVM_CONSTRUCTOR and function.file:  # JFR has the class in the place of the file.
        return parse_name(f"{function.file}.{function.name}")
    name = name_of(function, traits)
    # V8 records a script's top-level code as an anonymous function at its very start.
    is_script = name.kind == "closure" and function.line == 1 and function.column == 1
    return Name(function.name, kind="top level") if is_script else name


def _spread_stacks(profile: Profile, samples: Samples) -> Ints:
    """The stacks of samples at even steps by row, and at even steps by weight, which finds the heavy ones.

    Samples are chosen and not stacks, so that the result is the same however the stacks are stored.
    """
    weight_so_far = np.cumsum(np.abs(samples.weights[profile.default_metric]))
    total = weight_so_far[-1:]  # This is empty if there are no samples, and then so are the steps.
    weight_steps = np.linspace(0, total, _SAMPLES_CHECKED, endpoint=False).ravel()
    by_weight = samples.stack[np.searchsorted(weight_so_far, weight_steps)]
    row_step = len(weight_so_far) // _SAMPLES_CHECKED + 1
    return np.append(samples.stack[::row_step], by_weight)


def _recorded_calls(profile: Profile, of_every_stack: bool) -> _RecordedCalls:
    if not isinstance(profile.data, Samples):
        return _RecordedCalls(np.zeros(0, np.int64), np.zeros(0, np.int64))
    stacks = profile.data.stacks
    checked = np.arange(len(stacks)) if of_every_stack else _spread_stacks(profile, profile.data)
    # Every entry of those stacks that has a caller makes a pair with it.
    callees = stacks.along(checked)
    callers, called = stacks.callers(callees)
    calling_frames = stacks.frames[callers.entries]
    called_functions = profile.frames.function[stacks.frames[callees.entries[called]]]
    distinct = unpack_pairs(np.unique(pack_pairs(calling_frames, called_functions)))
    return _RecordedCalls(calling_frames=distinct.high, called_functions=distinct.low)
