"""Which files came from one run of a program."""

import re
from collections.abc import Sequence
from itertools import combinations

from profls.workspace.loading.loaded import Loaded

_NODE_NAME = re.compile(r"(?P<kind>CPU|Heap)\.\d{8}\.\d{6}\.(?P<pid>\d+)\.(?P<thread>\d+)\.\d+\.")
_AFTERWARDS = 2.0
"""Seconds in which a program that has stopped its CPU profile writes its other ones."""


def group_runs(files: Sequence[Loaded]) -> list[list[Loaded]]:
    """In the order of each run's first file. Equal modification times alone prove nothing."""
    run_of = {index: [index] for index in range(len(files))}
    links = [
        (not _share_a_metric(files[i], files[j]), gap, i, j)
        for i, j in combinations(range(len(files)), 2)
        if (gap := _gap(files[i], files[j])) is not None
    ]
    # Workers first. Then each heap profile joins the one run that is nearest, and never ties two together.
    for adds_metrics, _, i, j in sorted(links):
        clash = _share_a_metric if adds_metrics else _are_rivals
        if run_of[i] is not run_of[j] and not any(clash(files[a], files[b]) for a in run_of[i] for b in run_of[j]):
            run = sorted(run_of[i] + run_of[j])
            run_of.update(dict.fromkeys(run, run))
    return [[files[index] for index in run] for first, run in run_of.items() if run[0] == first]


def _gap(one: Loaded, other: Loaded) -> float | None:
    """Seconds between two files that may be of one run; None for two that are not."""
    a, b = one.profile.span, other.profile.span
    gap = max(a.start, b.start) - min(a.end, b.end) if a and b and a.clock == b.clock else None
    if _node_part(one, "pid") and _node_part(one, "pid") == _node_part(other, "pid"):
        apart = abs(one.modified - other.modified)
        return apart if (gap or 0) < 60 and apart < 24 * 3600 else None  # containers reuse pids
    if gap is None or not (a and b and a.start and b.start):
        return None
    # Uptimes can be compared only within one boot, which shows in when the files were written.
    if a.clock == "uptime" and abs((one.modified - a.end) - (other.modified - b.end)) > 60:
        return None
    if _share_a_metric(one, other):
        return gap if gap <= 0.001 else None  # anything looser would merge runs that were made back to back
    if max(a, b).start == max(a, b).end:
        return gap if gap <= _AFTERWARDS else None
    return _AFTERWARDS + max(gap, 0) if gap <= 0.1 else None  # a snapshot is likelier of the run before it


def _are_rivals(one: Loaded, other: Loaded) -> bool:
    """Whether they are of two runs, or adding them would count something twice."""
    identity = _node_part(one, "kind", "pid", "thread")
    if identity and identity == _node_part(other, "kind", "pid", "thread"):
        return True
    a, b = one.profile.span, other.profile.span
    is_snapshot = any(span and span.start == span.end for span in (a, b))
    is_conversion = one.profile.format != other.profile.format
    return is_snapshot or is_conversion or (a == b and one.digest == other.digest)


def _share_a_metric(one: Loaded, other: Loaded) -> bool:
    return not one.profile.data.weights.keys().isdisjoint(other.profile.data.weights)


def _node_part(file: Loaded, *parts: str) -> tuple[str, ...] | None:
    found = _NODE_NAME.match(file.path.name)
    return tuple(found[part] for part in parts) if found else None
