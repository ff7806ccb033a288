"""The figures of one document, at their places in today's text."""

from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np

from profls.analysis.aggregator import Direction, Keys, Measure, Weights
from profls.analysis.compare import column
from profls.analysis.figures import Figures, figures_at
from profls.analysis.sides import Role
from profls.documents.identity import DocumentId
from profls.errors import ProflsError
from profls.model import NONE, Floats, Ints
from profls.model.arrays import pack_pairs, sum_by, unpack_pairs
from profls.placement.places import Columns, LineSpan, Place
from profls.queries.views.locator import Locator, PlacedFile
from profls.queries.views.view import View

if TYPE_CHECKING:
    from profls.documents.outline import Outline
    from profls.placement.file_placement import FilePlacement, Keyed

Target: TypeAlias = Literal["lines", "functions"]


class PlacedFigures(NamedTuple):
    place: Place
    key: int
    """In the current recording's placement. It is NONE for a place that only the baseline has."""
    figures: Figures


class HeaviestCallee(NamedTuple):
    function: int
    weight: float


class _CallPairs(NamedTuple):
    """Each (key, function at the other end of a call) that has weight."""

    keys: Ints
    functions: Ints
    weights: Floats


class _Shown(NamedTuple):
    outline: "Outline"
    figures: list[PlacedFigures]


class _PlacedRow(NamedTuple):
    number: int
    place: Place
    key: int


class Annotator:
    """One document in one view. Weights are counted once, on the profiled text, and an edit only moves them.

    Threads may share it. At worst, two of them count the same thing.
    """

    def __init__(self, view: View, document: DocumentId, placement: "FilePlacement") -> None:
        self.view = view
        self.document = document
        self.placement = placement
        self._weights: dict[tuple[Role, FilePlacement, Target, Measure], Weights] = {}
        self._shown: dict[Target, _Shown] = {}
        self._heaviest_callees: dict[int, HeaviestCallee] | None = None
        self._caller_counts: Ints | None = None
        self._in_other_views: dict[View, Annotator | None] = {}

    def in_view(self, view: View) -> "Annotator | None":
        """The same document in the view of a second metric. None if that has no frames in it."""
        if view not in self._in_other_views:
            placement = view.recording.placer.placement(self.document)
            self._in_other_views[view] = Annotator(view, self.document, placement) if placement else None
        return self._in_other_views[view]

    def outline(self, locator: Locator) -> "Outline":
        return locator.reader.outline(self.document, self.placement.outline)

    def figures(self, target: Target, locator: Locator) -> list[PlacedFigures]:
        """In the order of the text."""
        outline = self.outline(locator)
        shown = self._shown.get(target)
        if shown is None or shown.outline is not outline:
            shown = _Shown(outline, self._place(target, locator))
            self._shown[target] = shown
        return shown.figures

    def function_at(self, line: int, column: int, locator: Locator) -> PlacedFigures | None:
        """The function whose name is here, and otherwise the innermost one around the line."""
        functions = self.figures("functions", locator)
        for function in functions:
            if is_on_name(function.place, line, column):
                return function
        definitions = self.outline(locator).definitions
        if not definitions:  # no grammar says where functions end
            return next((function for function in reversed(functions) if function.place.line <= line), None)

        around = [each for each in definitions if each.start <= line <= each.end]
        # A closure that starts on this line is only part of the line.
        enclosing = [each for each in around if not (each.is_closure and each.start == line)] or around[:1]
        by_span = {function.place.span: function for function in reversed(functions)}
        for definition in reversed(enclosing):
            found = by_span.get(LineSpan(definition.start, definition.end))
            # A closure without figures is passed over. A function without figures is the answer: there are none.
            if found or not definition.is_closure:
                return found
        return None

    def weights(self, target: Target, measure: Measure) -> Weights:
        """The current recording's weights, by key."""
        return self._weigh(Role.CURRENT, self.placement, target, measure)

    def heaviest_callees(self) -> dict[int, HeaviestCallee]:
        """For each line's key, the function that the line passes most weight to."""
        if self._heaviest_callees is None:
            pairs = self._call_pairs(self.placement.lines, "callees")
            heaviest = {}
            for pair in np.argsort(np.abs(pairs.weights), kind="stable").tolist():
                heaviest[pairs.keys.item(pair)] = HeaviestCallee(pairs.functions.item(pair), pairs.weights.item(pair))
            self._heaviest_callees = heaviest
        return self._heaviest_callees

    def caller_counts(self) -> Ints:
        """For each function's key, how many functions call it."""
        if self._caller_counts is None:
            pairs = self._call_pairs(self.placement.functions, "callers")
            self._caller_counts = np.bincount(pairs.keys, minlength=self.placement.functions.size)
        return self._caller_counts

    def _call_pairs(self, keyed: "Keyed", direction: Direction) -> _CallPairs:
        side = self.view.current
        key_of_frame = keyed.of_frame
        try:
            calls = side.aggregator.calls([key_of_frame != NONE], direction)
        except ProflsError:  # the format records no calls
            return _CallPairs(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        packed = pack_pairs(key_of_frame[calls.near], side.profile.frames.function[calls.far])
        distinct, pair_of_call = np.unique(packed, return_inverse=True)
        weights = calls.weigh(pair_of_call, len(distinct), side.measure)
        pairs = unpack_pairs(distinct[weights != 0])
        return _CallPairs(keys=pairs.high, functions=pairs.low, weights=weights[weights != 0])

    def _weigh(self, role: Role, placement: "FilePlacement", target: Target, measure: Measure) -> Weights:
        cache_key = role, placement, target, measure
        if cache_key not in self._weights:
            keyed = keyed_by(placement, target)
            keys = Keys(keyed.of_frame, keyed.size, are_lines=target == "lines")
            self._weights[cache_key] = self.view.sides.by_role[role].aggregator.weigh(keys, measure)
        return self._weights[cache_key]

    def _place(self, target: Target, locator: Locator) -> list[PlacedFigures]:
        files = self._files_to_compare(target, locator)

        # Each place in today's text becomes a row. The two sides meet in a row where their keys lead to one place.
        rows: dict[tuple[int, Columns], _PlacedRow] = {}
        row_of_key: dict[Role, Ints] = {}
        for role, file in files.items():
            row_of_key[role] = np.full(keyed_by(file.placement, target).size, NONE)
            places = file.places.lines if target == "lines" else file.places.functions
            for key, place in places.items():
                if role is Role.CURRENT:
                    new_row = _PlacedRow(len(rows), place, key)
                else:
                    new_row = _PlacedRow(len(rows), place._replace(stale=False), NONE)
                row_of_key[role][key] = rows.setdefault((place.line, place.columns), new_row).number

        # No two keys of a side share a row, so these sums only move totals and add none.
        def weigh_self(role: Role, measure: Measure) -> Floats:
            return sum_by(row_of_key[role], self._weigh(role, files[role].placement, target, measure).self, len(rows))

        def weigh_total(role: Role, measure: Measure) -> Floats:
            return sum_by(row_of_key[role], self._weigh(role, files[role].placement, target, measure).total, len(rows))

        sides = self.view.sides if Role.BASELINE in files else self.view.sides.without_baseline()
        rows_in_all = len(self.view.recording.profile.functions)
        own = column(sides, weigh_self, rows_in_all)
        total = column(sides, weigh_total, rows_in_all)
        placed = [PlacedFigures(row.place, row.key, figures_at(own, total, row.number)) for row in rows.values()]
        shown = [each for each in placed if _is_worth_showing(each.figures, target)]
        return sorted(shown, key=lambda each: (each.place.line, each.place.columns))

    def _files_to_compare(self, target: Target, locator: Locator) -> dict[Role, PlacedFile]:
        places = self.placement.in_text(self.outline(locator))
        files = {Role.CURRENT: PlacedFile(self.document, self.placement, places)}
        if self.view.sides.baseline and (baseline := locator.file(self.document, Role.BASELINE)):
            # A baseline's line that may be another line is worse than none.
            has_sure_lines = baseline.placement.lines.size > 0 and not baseline.placement.is_doubtful
            if target == "functions" or has_sure_lines:
                files[Role.BASELINE] = baseline
        return files


def keyed_by(placement: "FilePlacement", target: Target) -> "Keyed":
    return placement.lines if target == "lines" else placement.functions


def is_on_name(function: Place, line: int, column: int) -> bool:
    return function.line == line and function.columns.start <= column <= function.columns.end


def _is_worth_showing(figures: Figures, target: Target) -> bool:
    """What has lost its weight stays in view: any function, and a line that is shown to have lost it."""
    if figures.self or figures.total:
        return True
    if target == "functions" and figures.total_change and np.nan_to_num(figures.total_change.baseline):
        return True
    return bool(figures.self_change and (figures.self_change.has_moved or figures.self_change.significant))
