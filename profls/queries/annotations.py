"""The figures of one file, at their places in today's text."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Direction, Keys, Measure, Weights
from profls.analysis.compare import Change
from profls.documents.outline import Outline
from profls.errors import ProflsError
from profls.languages.names import parse_name
from profls.model import NONE, TRACED, Floats, Ints
from profls.model.arrays import sum_by
from profls.placement.placer import FilePlacement, Keyed, Place
from profls.queries.view import View


class Figure(NamedTuple):
    place: Place
    key: int
    """In the file's spots; NONE for a place that only the baseline has."""
    self: float
    total: float | None
    self_change: Change | None = None
    total_change: Change | None = None

    @property
    def weight(self) -> float:
        return self.self if self.total is None else self.total


class Annotator:
    """One file in one view. Weights are counted once, on the profiled text; an edit only moves them."""

    def __init__(self, view: View, path: Path, spots: FilePlacement) -> None:
        self.view, self.path, self.spots = view, path, spots
        self._weights: dict[tuple[int, FilePlacement, bool, Measure], Weights] = {}
        self._figures: dict[bool, tuple[Outline, list[Figure]]] = {}

    @property
    def outline(self) -> Outline:
        return self.view.texts.outline(self.path, self.spots.anchors.outline)

    @property
    def lines(self) -> list[Figure]:
        return self._cached(are_lines=True)

    @property
    def functions(self) -> list[Figure]:
        return self._cached(are_lines=False)

    def function_at(self, line: int, column: int) -> Figure | None:
        """The function whose name is here, else the innermost one around the line."""
        for figure in self.functions:
            if figure.place.line == line and figure.place.columns[0] <= column <= figure.place.columns[1]:
                return figure
        # A closure that starts on this line is only part of it, and a function without figures still encloses.
        around = [d for d in self.outline.definitions if d.start <= line <= d.end]
        around = [d for d in around if not (d.is_closure and d.start == line)] or around[:1]
        by_span: dict[tuple[int, int], Figure] = {figure.place.span: figure for figure in reversed(self.functions)}
        for definition in reversed(around):
            if (found := by_span.get((definition.start, definition.end))) or not definition.is_closure:
                return found
        if self.outline.definitions:
            return None
        return next((figure for figure in reversed(self.functions) if figure.place.line <= line), None)

    def weights(self, are_lines: bool, measure: Measure, side: int = 0, spots: FilePlacement | None = None) -> Weights:
        spots = spots or self.spots
        if (key := (side, spots, are_lines, measure)) not in self._weights:
            keyed = spots.lines if are_lines else spots.functions
            self._weights[key] = self.view.sides[side].aggregator.weigh(
                Keys(keyed.of_frame, keyed.size, are_lines), measure
            )
        return self._weights[key]

    def other_share(self, figure: Figure) -> tuple[str, float] | None:
        """A function's share by samples, when it is shown by traced time, or the other way round."""
        other = {"traced": "samples", "samples": "traced"}.get(self.view.metric.name)
        profile = self.view.recording.profile
        if not other or figure.key == NONE or TRACED not in profile.metrics or other not in profile.data.weights:
            return None
        whole = self.view.sides[0].aggregator.whole(Measure(other))
        return other, whole.share(float(self.weights(False, Measure(other)).total[figure.key]))

    def warm(self) -> Iterator[None]:
        """Count what hints and lenses need, a part at a time."""
        for part in (
            lambda: self.lines,
            lambda: self._heaviest_callees,
            lambda: self.functions,
            lambda: self._caller_counts,
        ):
            yield
            part()

    def heaviest_callee(self, line: Figure) -> tuple[str, float] | None:
        """The function that a line passes most weight to, and that weight."""
        if (found := self._heaviest_callees.get(line.key)) is None:
            return None
        function = self.view.recording.profile.functions[found[0]]
        return parse_name(function.name, function.module).simple or function.name or "(anonymous)", found[1]

    @cached_property
    def _heaviest_callees(self) -> dict[int, tuple[int, float]]:
        pairs = self._pairs(self.spots.lines, "callees")
        order = np.argsort(np.abs(pairs[2]), kind="stable")
        keys, functions, weights = (column[order].tolist() for column in pairs)
        return dict(zip(keys, zip(functions, weights, strict=True), strict=True))

    def caller_count(self, function: Figure) -> int:
        return 0 if function.key == NONE else int(self._caller_counts[function.key])

    @cached_property
    def _caller_counts(self) -> Ints:
        return np.bincount(self._pairs(self.spots.functions, "callers")[0], minlength=self.spots.functions.size)

    def _pairs(self, keyed: Keyed, direction: Direction) -> tuple[Ints, Ints, Floats]:
        """The (key, other function) pairs that have weight."""
        side, upwards = self.view.sides[0], direction == "callers"
        try:
            calls = side.aggregator.calls([keyed.of_frame != NONE], direction)
        except ProflsError:
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        own, other = (calls.callees, calls.callers) if upwards else (calls.callers, calls.callees)
        packed = keyed.of_frame[own].astype(np.int64) << 32 | side.profile.frames.function[other]
        pairs, inverse = np.unique(packed, return_inverse=True)
        weights = calls.weigh(inverse, len(pairs), side.measure)
        return pairs[weights != 0] >> 32, pairs[weights != 0] & 0xFFFFFFFF, weights[weights != 0]

    def _cached(self, are_lines: bool) -> list[Figure]:
        outline = self.outline
        if are_lines not in self._figures or self._figures[are_lines][0] is not outline:
            self._figures[are_lines] = outline, self._place(are_lines)
        return self._figures[are_lines][1]

    def _place(self, are_lines: bool) -> list[Figure]:
        view, sides = self.view, []
        rows: dict[tuple[int, tuple[int, int]], tuple[int, Place, int]] = {}
        for side in range(len(view.sides)):
            placed = view.places(self.path, side)
            # A baseline's line that may be another line is worse than none.
            if placed is None or (side and are_lines and (placed[0].anchors.doubtful or not placed[0].lines.size)):
                continue
            spots, places = placed[0], placed[1] if are_lines else placed[2]
            row_of = np.full((spots.lines if are_lines else spots.functions).size, NONE)
            for key, place in places.items():
                new = (len(rows), place._replace(stale=False), NONE) if side else (len(rows), place, key)
                row_of[key] = rows.setdefault((place.line, place.columns), new)[0]
            sides.append((side, spots, row_of))

        def weigh(column: str, side: int, spots: FilePlacement, row_of: Ints, measure: Measure) -> Floats:
            # No two keys share a row, so this moves totals and adds none.
            return sum_by(row_of, getattr(self.weights(are_lines, measure, side, spots), column), len(rows))

        own, total = ([partial(weigh, column, *side) for side in sides] for column in ("self", "total"))
        changes = view.tables.changes(own, total, rows=len(view.recording.profile.functions))
        columns: Sequence[list[float]] = [weighs[0](view.sides[0].measure).tolist() for weighs in (own, total)]
        figures = []
        for row, place, key in rows.values():
            passing = None if math.isnan(columns[1][row]) else columns[1][row]
            figure = Figure(place, key, columns[0][row], passing, *(each[row] for each in changes))
            was_there = figure.total_change and not are_lines and np.nan_to_num(figure.total_change.baseline)
            if figure.self or figure.total or was_there or (figure.self_change and figure.self_change.significant):
                figures.append(figure)
        return sorted(figures, key=lambda figure: (figure.place.line, figure.place.columns))
