"""Where to look first: the hottest lines and files, and the hot path from a function."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Keys
from profls.analysis.grouping import Group
from profls.analysis.tables import MAX_DEPTH, Row
from profls.model import IDLE, NONE, Bools, Floats, Samples
from profls.model.arrays import sum_by
from profls.placement.placer import Keyed, Place
from profls.queries.annotations import Annotator
from profls.queries.details import neighbour
from profls.queries.view import Location, View


class Stop(NamedTuple):
    row: Row
    location: Location | None


def hot_files(view: View) -> list[Stop]:
    placer, side = view.recording.placer, view.sides[0]
    keys = Keys(np.where(placer.mine, placer.path_keys, NONE), len(placer.paths))
    weights = side.aggregator.weigh(keys, side.measure)
    stops = [
        Stop(
            Row(key, Group(path.name, str(path)), 0, own, None if np.isnan(total) else total),
            Location(path, Place(1, False)),
        )
        for key, (path, own, total) in enumerate(
            zip(placer.paths, weights.self.tolist(), weights.total.tolist(), strict=True)
        )
        if own or np.nan_to_num(total)
    ]
    return sorted(stops, key=lambda stop: -abs(stop.row.self))


def heaviest_files(view: View) -> list[tuple[Path, float]]:
    """All of the workspace's own, by absolute self weight. Nothing is parsed, and no total is counted."""
    placer, side = view.recording.placer, view.sides[0]
    own = np.abs(side.aggregator.self_weights(side.measure))
    by_file, mine = sum_by(placer.path_keys, own * placer.mine, len(placer.paths)), set(placer.my_paths)
    return [(path, by_file[key]) for key in np.argsort(-by_file).tolist() if (path := placer.paths[key]) in mine]


def hot_lines(view: View, limit: int) -> list[Stop]:
    """By self weight, with a library's charged to the line that called it. Without lines, functions stand in."""
    charged = view.changed(only_my_code=True) if isinstance(view.recording.profile.data, Samples) else view
    annotators, stops = _with_hot_lines(charged, limit), []
    found = [
        (figure, annotator)
        for annotator in annotators
        for figure in [each for each in annotator.lines if each.self] or annotator.functions
        if figure.self
    ]
    for figure, annotator in sorted(found, key=lambda each: -abs(each[0].self))[: limit or None]:
        keyed = annotator.spots.functions if figure.place.name else annotator.spots.lines
        frame = min(frame for frame, key in keyed.keys.items() if key == figure.key)
        stops.append(_stop(view, frame, figure.self, figure.total, Location(annotator.path, figure.place)))
    return stops


def _with_hot_lines(view: View, limit: int) -> list[Annotator]:
    """The files that hold the heaviest lines, found by self weights alone: totals cost far more."""
    side = view.sides[0]
    own = side.aggregator.self_weights(side.measure)
    heaviest: list[float] = []
    peaks: list[tuple[float, Annotator]] = []
    for path, weight in heaviest_files(view):
        # No line is heavier than its file, so the rest need not be parsed.
        if not weight or (limit and len(heaviest) == limit and heaviest[-1] >= weight):
            break
        if placed := view.places(path):
            spots, lines, functions = placed
            if weights := _selves(own, spots.lines, lines) or _selves(own, spots.functions, functions):
                heaviest = nlargest(limit, [*heaviest, *weights])
                peaks.append((max(weights), Annotator(view, path, spots)))
    return [annotator for peak, annotator in peaks if peak >= min(heaviest, default=0)]


def _selves(own: Floats, keyed: Keyed, places: Iterable[int]) -> list[float]:
    """The absolute self weights of the keys that have a place and a weight."""
    keys = np.array([*keyed.keys.values()], np.int64)
    return list(filter(None, np.abs(sum_by(keys, own[[*keyed.keys]], keyed.size)[[*places]]).tolist()))


def hot_path(view: View, start: Sequence[Bools] | None) -> list[Stop]:
    """Follows the heaviest callee for as long as it outweighs the function's own work."""
    tables, side = view.tables, view.sides[0]
    if start is None:
        has_stacks = isinstance(side.profile.data, Samples)
        roots = view.tree("top-down").rows(depth=1) if has_stacks else tables.top(sort="total", limit=2)
        roots = [row for row in roots if row.group.name != IDLE]
        if not roots:
            return []
        start = tables.frames_of(roots[0].key)
    chain, stops = [start], []
    subject = tables.subject(start)
    weight, seen = (subject.total or 0, {subject.key}) if subject else (0, set())
    while subject and len(chain) < MAX_DEPTH:
        rows = [row for row in tables.calls(chain, "callees") if row.key not in seen and row.total]
        if not rows or abs(rows[0].total or 0) < abs(weight - sum(row.total or 0 for row in rows)):
            break
        callee, weight = rows[0], rows[0].total or 0
        frame = callee.sites[0][2] if callee.sites else int(np.argmax(chain[-1][0]))
        stops.append(_stop(view, frame, 0, weight, view.locate(frame, line=True)))
        chain.append(tables.frames_of(callee.key))
        seen.add(callee.key)
    if subject:
        own = np.abs(side.aggregator.self_weights(side.measure))
        frame = int(np.argmax(np.where(chain[-1][0], own, -1)))
        stops.append(_stop(view, frame, 0, weight, view.locate(frame, line=True)))
    return stops


def _stop(view: View, frame: int, own: float, total: float | None, location: Location | None) -> Stop:
    frames = view.recording.profile.frames
    key = int(frames.function[frame])
    row = view.tables.aligned("function").row(key, own, np.nan if total is None else total)
    line = location.place.line if location else int(frames.line[frame]) or row.group.line
    row.group = row.group._replace(line=line, frame=frame)
    return Stop(row, location or neighbour(view, row).site)
