"""All that a hover says about one line or function."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Direction, Measure, Whole, has_callees
from profls.analysis.grouping import module_of
from profls.analysis.tables import Row
from profls.errors import ProflsError
from profls.model import NONE, Bools, Metric
from profls.placement.files.paths import parse_path
from profls.queries.annotations import Annotator, Figure
from profls.queries.view import Location, View

_MOST_METRICS, _MOST_CALLS = 6, 5


class Reading(NamedTuple):
    metric: Metric
    self: float
    total: float | None
    whole: Whole


class Neighbour(NamedTuple):
    row: Row
    site: Location | None
    """A caller's heaviest call site, or a callee's definition."""
    name: str


@dataclass(frozen=True)
class Details:
    view: View
    path: Path
    figure: Figure
    readings: list[Reading]
    callers: list[Neighbour]
    callees: list[Neighbour]
    more_callers: int
    types: list[str]
    binaries: list[str]
    libraries: list[str]
    """Whose time was charged here, under "only my code"."""
    inlined: float
    """The self weight that V8 recorded here, or under a caller, for inlined code."""


def details_of(annotator: Annotator, figure: Figure) -> Details:
    view, is_line = annotator.view, not figure.place.name
    profile, aggregator = view.recording.profile, view.sides[0].aggregator
    frames = view.frames_at(annotator.path, figure.place)
    readings = []
    by_use = sorted(profile.metrics, key=lambda m: (m != view.metric, m.name not in ("samples", "traced")))
    for metric in by_use[:_MOST_METRICS]:
        weights = annotator.weights(is_line, Measure(metric.name))
        own, total = (weights.self[figure.key], weights.total[figure.key]) if figure.key != NONE else (0, 0)
        if own or np.nan_to_num(total) or metric == view.metric:
            whole = aggregator.whole(Measure(metric.name))
            readings.append(Reading(metric, float(own), None if math.isnan(total) else float(total), whole))
    callers = [] if is_line else _calls(view, frames, "callers", _MOST_CALLS)
    callees = _calls(view, frames, "callees", _MOST_CALLS) if has_callees(figure.self, figure.total) else []
    functions = [profile.functions[index] for index in np.unique(profile.frames.function[frames[0]])]
    inlined = [frame for frame in annotator.spots.anchors.inlined if frames[0][frame]]
    return Details(
        view,
        annotator.path,
        figure,
        readings,
        [neighbour(view, row, "callers") for row in callers],
        [neighbour(view, row, "callees") for row in callees],
        annotator.caller_count(figure) - _MOST_CALLS if len(callers) == _MOST_CALLS else 0,
        [profile.frames.types[index] for index in np.unique(profile.frames.type[frames[0]]) if index != NONE],
        list(dict.fromkeys(function.binary for function in functions if function.binary)),
        _libraries(view, frames) if view.selection.only_my_code else [],
        float(aggregator.self_weights(view.sides[0].measure)[inlined].sum()),
    )


def neighbour(view: View, row: Row, direction: Direction | None = None) -> Neighbour:
    """Where a row leads, and its name in the source."""
    definition = view.locate(row.group.frame, row.side)
    site = view.locate(row.sites[0][2], line=True) if direction == "callers" and row.sites else None
    name = definition.place.name if definition and definition.place.name else row.group.name
    return Neighbour(row, site or definition, name or "(anonymous)")


def _calls(view: View, frames: list[Bools], direction: Direction, limit: int = 0) -> list[Row]:
    with suppress(ProflsError):
        return [row for row in view.tables.calls([frames], direction, limit=limit) if row.total != 0]
    return []


def _libraries(view: View, frames: list[Bools]) -> list[str]:
    profile, mine, names = view.recording.profile, view.recording.placer.mine, []
    for row in _calls(view.with_libraries, frames, "callees"):
        if not row.side and not mine[row.group.frame]:
            module = module_of(profile.functions[profile.frames.function[row.group.frame]], row.group.file)
            path = parse_path(module) if module == row.group.file else None
            name = (path.in_library[0] if path.in_library else path.parts[-1]) if path else module
            names.append(row.group.name if name == "(unknown)" else name)
    return list(dict.fromkeys(names))[:_MOST_CALLS]
