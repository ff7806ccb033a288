"""Which files came from one run of a program."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from profls.analysis.merge import distinct_metric_names
from profls.model import Profile, Samples, Span, Thread
from profls.workspace.loading.loaded import Loaded

_NODE_NAME = re.compile(r"(?P<kind>CPU|Heap)\.\d{8}\.\d{6}\.(?P<pid>\d+)\.(?P<thread>\d+)\.\d+\.")
# Containers reuse pids, so files of one pid must also be close: by their own times, and by when they were written.
_ONE_PID_GAP_SECONDS = 60
_ONE_PID_WRITTEN_SECONDS = 24 * 3600
_ONE_BOOT_SECONDS = 60
"""How far two estimates of when the machine started may differ."""
_WORKERS_GAP_SECONDS = 0.001
"""Anything looser would merge runs that were made back to back."""
_METRICS_GAP_SECONDS = 0.1
"""The gap allowed between two profiles that measure different things over the same time."""
_AFTERWARDS_SECONDS = 2.0
"""The time in which a program that has stopped its CPU profile writes its snapshots."""


@dataclass(frozen=True)
class _NodeName:
    """What Node puts in the name of a profile."""

    kind: str
    pid: str
    thread: str


@dataclass(frozen=True, order=True)
class _Pair:
    """Two files that may be of one run, by index. Workers sort first, and then the pairs that are closest in time."""

    adds_metrics: bool
    gap: float
    first: int
    second: int


def group_runs(files: Sequence[Loaded]) -> list[list[Loaded]]:
    """The runs are in the order of their first files. Equal modification times alone prove nothing."""
    pairs = []
    for first, second in combinations(range(len(files)), 2):
        gap = _gap(files[first], files[second])
        if gap is not None:
            adds_metrics = not _share_a_metric(files[first], files[second])
            pairs.append(_Pair(adds_metrics=adds_metrics, gap=gap, first=first, second=second))
    run_of = {index: [index] for index in range(len(files))}
    # Workers join first. Then each heap profile joins the one run that is nearest, and never ties two together.
    for pair in sorted(pairs):
        one = run_of[pair.first]
        other = run_of[pair.second]
        clash = _share_a_metric if pair.adds_metrics else _are_rivals
        if one is not other and not any(clash(files[a], files[b]) for a in one for b in other):
            run = sorted(one + other)
            run_of.update(dict.fromkeys(run, run))
    return [[files[index] for index in run] for first, run in run_of.items() if run[0] == first]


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
    name = _node_name(file_name)
    if name is None:
        return Thread(file_name)
    return Thread("main" if name.thread == "0" else f"worker {name.thread}", f"{name.pid}.{name.thread}")


def _gap(one: Loaded, other: Loaded) -> float | None:
    """The seconds between two files that may be of one run; None for two that are not."""
    if one.is_a_whole_run or other.is_a_whole_run:
        return None
    a = one.profile.span
    b = other.profile.span
    gap = None
    if a and b and a.clock == b.clock:
        gap = max(a.start, b.start) - min(a.end, b.end)
    if _have_one_pid(one, other):
        written_apart = abs(one.modified - other.modified)
        is_close = (gap or 0) < _ONE_PID_GAP_SECONDS and written_apart < _ONE_PID_WRITTEN_SECONDS
        return written_apart if is_close else None
    if gap is None or not (a and b and a.start and b.start):
        return None
    # Uptimes can be compared only within one boot, which shows in when the files were written.
    if a.clock == "uptime" and abs((one.modified - a.end) - (other.modified - b.end)) > _ONE_BOOT_SECONDS:
        return None
    if _share_a_metric(one, other):
        return gap if gap <= _WORKERS_GAP_SECONDS else None
    if _is_snapshot(max(a, b)):
        return gap if gap <= _AFTERWARDS_SECONDS else None
    # A snapshot is likelier to be of the run before it than of the run after it, so this pair counts as further apart.
    return _AFTERWARDS_SECONDS + max(gap, 0) if gap <= _METRICS_GAP_SECONDS else None


def _are_rivals(one: Loaded, other: Loaded) -> bool:
    """Whether two files are of different runs, or adding them would count something twice."""
    name = _node_name(one.path.name)
    if name and name == _node_name(other.path.name):
        return True
    if _is_snapshot(one.profile.span) or _is_snapshot(other.profile.span):
        return True
    if one.profile.formats != other.profile.formats:
        return True  # one was converted from the other
    return one.profile.span == other.profile.span and one.digest == other.digest


def _is_snapshot(span: Span | None) -> bool:
    return span is not None and span.start == span.end


def _share_a_metric(one: Loaded, other: Loaded) -> bool:
    return not distinct_metric_names(one.profile).isdisjoint(distinct_metric_names(other.profile))


def _have_one_pid(one: Loaded, other: Loaded) -> bool:
    a = _node_name(one.path.name)
    b = _node_name(other.path.name)
    return a is not None and b is not None and a.pid == b.pid


@lru_cache(maxsize=1024)  # each file is compared with every other
def _node_name(name: str) -> _NodeName | None:
    found = _NODE_NAME.match(name)
    return _NodeName(**found.groupdict()) if found else None
