"""Which files came from one run of a program."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.merge import distinct_metric_names
from profls.model import Profile, Samples, Span, Thread
from profls.workspace.loading.loaded import Loaded

_NODE_NAME = re.compile(r"(?P<kind>CPU|Heap)\.\d{8}\.\d{6}\.(?P<pid>\d+)\.(?P<thread>\d+)\.\d+\.")
# Containers reuse pids, so files of one pid must also be close: by their own times, and by when they were written.
_ONE_PID_GAP_SECONDS = 60
ONE_PID_WRITTEN_SECONDS = 24 * 3600
_ONE_BOOT_SECONDS = 60
"""How far two estimates of when the machine started may differ."""
_WORKERS_GAP_SECONDS = 0.001
"""Anything looser would merge runs that were made back to back."""
_METRICS_GAP_SECONDS = 0.1
"""The gap allowed between two profiles that measure different things over the same time."""
_AFTERWARDS_SECONDS = 2.0
"""The time in which a program that has stopped its CPU profile writes its snapshots."""
_FILES_COMPARED = 16
"""A file is compared with this many before it in time, and as many after it."""
_NAMES_REMEMBERED = 8192


class NodeName(NamedTuple):
    """What Node puts in the name of a profile."""

    kind: str
    pid: str
    thread: str


class _Pair(NamedTuple):
    """Two files that may be of one run, by index. Workers sort first, and then the pairs that are closest in time."""

    adds_metrics: bool
    gap: float
    first: int
    second: int


class _GrowingRun(Struct):
    """Some files of one run, with all that decides whether others may join them."""

    indices: list[int]
    metrics: set[str]
    formats: set[tuple[str, ...]]
    marks: set[Hashable]
    """What no two files of a run share: the name that Node gives a thread's file, and the content."""
    has_snapshot: bool

    def is_rival_of(self, other: "_GrowingRun") -> bool:
        """Whether the two are of different runs, or adding them would count something twice."""
        was_converted = len(self.formats | other.formats) > 1
        return self.has_snapshot or other.has_snapshot or was_converted or not self.marks.isdisjoint(other.marks)

    def take_in(self, other: "_GrowingRun") -> None:
        self.indices += other.indices
        self.metrics |= other.metrics
        self.formats |= other.formats
        self.marks |= other.marks
        self.has_snapshot |= other.has_snapshot


def group_runs(files: Sequence[Loaded]) -> list[list[Loaded]]:
    """The runs are in the order of their first files. Equal modification times alone prove nothing."""
    metrics = [frozenset(distinct_metric_names(file.profile)) for file in files]
    pairs = []
    whole_runs = {index for index, file in enumerate(files) if file.is_a_whole_run}
    for first, second in _close_pairs(files, metrics):
        if first in whole_runs or second in whole_runs:
            continue
        adds_metrics = metrics[first].isdisjoint(metrics[second])
        gap = _gap(files[first], files[second], adds_metrics)
        if gap is not None:
            pairs.append(_Pair(adds_metrics=adds_metrics, gap=gap, first=first, second=second))
    run_of = _each_alone(files, metrics)
    # Workers join first. Then each heap profile joins the one run that is nearest, and never ties two together.
    for pair in sorted(pairs):
        one = run_of[pair.first]
        other = run_of[pair.second]
        if one is other:
            continue
        may_join = one.metrics.isdisjoint(other.metrics) if pair.adds_metrics else not one.is_rival_of(other)
        if may_join:
            smaller, larger = sorted([one, other], key=lambda run: len(run.indices))
            larger.take_in(smaller)
            for index in smaller.indices:
                run_of[index] = larger
    runs = defaultdict(list)
    for file, run in zip(files, run_of, strict=True):
        runs[run.indices[0]].append(file)
    return list(runs.values())


def _each_alone(files: Sequence[Loaded], metrics: Sequence[frozenset[str]]) -> list[_GrowingRun]:
    files_with_span = Counter(file.profile.span for file in files)
    runs = []
    for index, file in enumerate(files):
        span = file.profile.span
        name = node_name(file.path.name)
        marks: set[Hashable] = {name} if name else set()
        if (span or name) and files_with_span[span] > 1:  # only then can it be a copy, and a digest takes time
            marks.add(file.digest)
        runs.append(_GrowingRun([index], set(metrics[index]), {file.profile.formats}, marks, _is_snapshot(span)))
    return runs


def _close_pairs(files: Sequence[Loaded], metrics: Sequence[frozenset[str]]) -> set[tuple[int, int]]:
    """The pairs that are worth comparing, by index. A file joins a large run through the files that are next to it."""
    on_one_clock: dict[Hashable, list[int]] = defaultdict(list)
    of_one_pid: dict[Hashable, list[int]] = defaultdict(list)
    spans = {index: file.profile.span for index, file in enumerate(files) if file.profile.span}
    for index, file in enumerate(files):
        name = node_name(file.path.name)
        # Each file is listed among all, and again among its like, which many others may lie between.
        for like in (None, metrics[index]):
            if index in spans:
                on_one_clock[spans[index].clock, like].append(index)
                on_one_clock[spans[index].clock, like, name and name.pid].append(index)
            if name:
                of_one_pid[name.pid, like].append(index)
    pairs: set[tuple[int, int]] = set()
    for indices in of_one_pid.values():
        pairs.update(_pairs_nearby(sorted(indices, key=lambda index: files[index].modified)))
    for indices in on_one_clock.values():
        indices.sort(key=lambda index: spans[index].start)
        pairs.update(_pairs_nearby(indices))
        # A main thread may have begun long before, and outlast many short workers.
        last_to_end = indices[0]
        for index in indices[1:]:
            pairs.add((last_to_end, index))
            if spans[index].end > spans[last_to_end].end:
                last_to_end = index
    return {(min(pair), max(pair)) for pair in pairs}


def _pairs_nearby(indices: Sequence[int]) -> Iterator[tuple[int, int]]:
    for distance in range(1, _FILES_COMPARED + 1):
        yield from zip(indices, indices[distance:], strict=False)


def profiles_of_run(files: Sequence[Loaded]) -> list[Profile]:
    """Node writes a file for each thread, and no thread in any. Each gets one here, so that they stay apart."""
    profiles = [file.profile for file in files]
    nameless = {
        index: profile.data
        for index, profile in enumerate(profiles)
        if isinstance(profile.data, Samples) and profile.data.time is not None and not profile.threads
    }
    if len(nameless) > 1:
        for index, samples in nameless.items():
            threads = (_thread_of(files[index].path.name),)
            with_thread = replace(samples, threads=threads, thread=np.zeros_like(samples.thread))
            profiles[index] = replace(profiles[index], data=with_thread)
    return profiles


def _thread_of(file_name: str) -> Thread:
    name = node_name(file_name)
    if name is None:
        return Thread(file_name)
    return Thread("main" if name.thread == "0" else f"worker {name.thread}", f"{name.pid}.{name.thread}")


def _gap(one: Loaded, other: Loaded, adds_metrics: bool) -> float | None:
    """The seconds between two files that may be of one run; None for two that are not."""
    a = one.profile.span
    b = other.profile.span
    gap = None
    if a and b and a.clock == b.clock:
        gap = max(a.start, b.start) - min(a.end, b.end)
    if _have_one_pid(one, other):
        written_apart = abs(one.modified - other.modified)
        is_close = (gap or 0) < _ONE_PID_GAP_SECONDS and written_apart < ONE_PID_WRITTEN_SECONDS
        return written_apart if is_close else None
    if gap is None or not (a and b and a.start and b.start):
        return None
    # Uptimes can be compared only within one boot, which shows in when the files were written.
    if a.clock == "uptime" and abs((one.modified - a.end) - (other.modified - b.end)) > _ONE_BOOT_SECONDS:
        return None
    if not adds_metrics:
        return gap if gap <= _WORKERS_GAP_SECONDS else None
    if _is_snapshot(max(a, b)):
        return gap if gap <= _AFTERWARDS_SECONDS else None
    # A snapshot is likelier to be of the run before it than of the run after it, so this pair counts as further apart.
    return _AFTERWARDS_SECONDS + max(gap, 0) if gap <= _METRICS_GAP_SECONDS else None


def _is_snapshot(span: Span | None) -> bool:
    return span is not None and span.start == span.end


def _have_one_pid(one: Loaded, other: Loaded) -> bool:
    a = node_name(one.path.name)
    b = node_name(other.path.name)
    return a is not None and b is not None and a.pid == b.pid


@lru_cache(maxsize=_NAMES_REMEMBERED)  # each file is compared with many others
def node_name(name: str) -> NodeName | None:
    found = _NODE_NAME.match(name)
    return NodeName(**found.groupdict()) if found else None
