"""Rprof's samples. In `2#7 "inner" 1#4 "outer" 1#10`, `inner` is on line 7 of file 2, and top-level code on line 10."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND
from profls.formats.rprof import HEADER, RPROF
from profls.model import BYTES, NONE, SAMPLES, Profile, Traits

_HEADER = re.compile(HEADER)
_FILE = re.compile(r"#File (?P<number>\d+): (?P<path>.*?)\s*")
_MEMORY = re.compile(r":(?P<small>\d+):(?P<large>\d+):(?P<nodes>\d+):\d+:")
_ITEM = re.compile(r'(?P<file>\d+)#(?P<line>\d{1,9})(?: +|$)|"(?P<name>.*?)"(?: +|$)')
_BYTES_PER_VECTOR_CELL = 8
_TOP_LEVEL = "<top level>"
_CAVEAT_OF_MEMORY = "bytes is how much R's heap grew since the sample before, as in summaryRprof."


class _RPosition(NamedTuple):
    file: str
    line: int


class _RCall(NamedTuple):
    name: str
    """As the call spelled it, such as `FUN`."""
    position: _RPosition | None
    is_entering: bool = False
    """It has source, but has not reached its first line."""


@dataclass
class _RprofSamples:
    intervals: set[int] = field(default_factory=set)
    distinct: list[list[_RCall]] = field(default_factory=list)
    """Each stack once, the outermost call first."""
    stacks: list[int] = field(default_factory=list)
    """For each sample, an index into `distinct`."""
    growths: list[int] = field(default_factory=list)


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(RPROF.name)
    builder.traits = Traits(has_plain_names=True)
    samples = _read_samples(source, builder)
    if len(samples.intervals) > 1:
        raise ProflsError("it holds several runs with different intervals, so their samples cannot be added")
    builder.interval = min(samples.intervals) * MICROSECOND
    homes = _homes(samples.distinct)
    stacks = np.array([_add_stack(builder, calls, homes) for calls in samples.distinct], np.int64)
    weights = {SAMPLES: np.ones(len(samples.stacks))}
    if any(samples.growths):
        weights[BYTES] = np.array(samples.growths, np.float64)
        builder.caveat = _CAVEAT_OF_MEMORY
    builder.samples(stacks[np.array(samples.stacks, np.int64)], weights)
    return builder.finish(SAMPLES, sampled=[SAMPLES])


def _read_samples(source: ProfileStream, builder: StackBuilder) -> _RprofSamples:
    samples = _RprofSamples()
    files: dict[str, str] = {}
    known: dict[str, int] = {}
    previous_heap: list[int] | None = None
    skipped = 0
    for line in source.lines():
        if source.ends_mid_line:  # the outer calls are missing
            builder.cut_short()
        elif header := _HEADER.fullmatch(line):
            # With `append = TRUE`, another run follows, which numbers its files anew.
            samples.intervals.add(int(header["interval"]))
            files, known, previous_heap = {}, {}, None
        elif file := _FILE.fullmatch(line):
            files[file["number"]] = file["path"]
        elif line.strip() and samples.intervals:
            memory = _MEMORY.match(line)
            text = line[memory.end() :] if memory else line
            if text not in known:
                calls = _calls_in(text.strip(), files)
                if calls is None:
                    skipped += 1
                    continue
                known[text] = len(samples.distinct)
                samples.distinct.append(calls)
            heap = _heap_sizes(memory) if memory else None
            samples.stacks.append(known[text])
            samples.growths.append(_growth(previous_heap, heap))
            previous_heap = heap
    builder.skipped(skipped)
    return samples


def _heap_sizes(memory: re.Match[str]) -> list[int]:
    cells = [int(memory["small"]), int(memory["large"])]
    return [*(count * _BYTES_PER_VECTOR_CELL for count in cells), int(memory["nodes"])]


def _growth(before: list[int] | None, after: list[int] | None) -> int:
    if before is None or after is None:
        return 0
    return sum(max(new - old, 0) for old, new in zip(before, after, strict=True))


def _calls_in(text: str, files: dict[str, str]) -> list[_RCall] | None:
    """The outermost first. None if the text is no sample."""
    calls = []
    position = None
    end = 0
    while end < len(text):
        item = _ITEM.match(text, end)
        if item is None or (item["file"] and item["file"] not in files):
            return None
        end = item.end()
        if item["file"]:
            position = _RPosition(files[item["file"]], int(item["line"]))
        else:
            calls.append(_RCall(item["name"], position))
            position = None
    if position:
        calls.append(_RCall(_TOP_LEVEL, position))
    calls.reverse()

    # Until a function reaches its first line, as while it is being compiled, R gives it the position of its call.
    entering = [
        depth
        for depth in range(1, len(calls))
        if calls[depth].position and calls[depth].position == calls[depth - 1].position
    ]
    for depth in entering:
        if calls[depth].name != calls[depth - 1].name:
            calls[depth] = _RCall(calls[depth].name, position=None, is_entering=True)
    return calls


def _homes(stacks: list[list[_RCall]]) -> dict[str, str]:
    """The file of each name that has lines in only one."""
    files = defaultdict(set)
    for calls in stacks:
        for call in calls:
            if call.position:
                files[call.name].add(call.position.file)
    return {name: min(found) for name, found in files.items() if len(found) == 1}


def _add_stack(builder: StackBuilder, calls: list[_RCall], homes: dict[str, str]) -> int:
    stack = NONE
    for call in calls:
        if call.position:
            frame = builder.frame(builder.function(call.name, call.position.file), call.position.line)
        else:
            frame = builder.frame(builder.function(call.name, homes.get(call.name) if call.is_entering else None))
        stack = builder.child(stack, frame)
    return stack
