"""Rows of figures by function, line, file, module or type."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec.structs import replace

from profls.analysis.aggregator import Keys, Measure
from profls.analysis.compare import column
from profls.analysis.figures import Changes, Column, figures_at
from profls.analysis.grouping import By
from profls.analysis.pairing import GroupRow, LineIdentity, Pairing, SharedKeys
from profls.analysis.sides import Role, Sides
from profls.errors import ProflsError, listed
from profls.model import IDLE, NONE, Bools, Floats, Ints
from profls.model.arrays import lookup, sum_by
from profls.system.cancellation import check_cancelled

Sort: TypeAlias = Literal["self", "total", "change"]
FrameSets: TypeAlias = dict[Role, Bools]
"""Some frames of each side."""
MAX_DEPTH = 200
"""Levels in one answer. Deeper ones are reached by expanding a row."""
_MOST_SUGGESTIONS = 5


class _HeaviestTotals(NamedTuple):
    rows: int
    column: Column


class Tables:
    """The tables of one selection. Threads may share it."""

    def __init__(self, sides: Sides, pairing: Pairing) -> None:
        self.sides = sides
        self.pairing = pairing
        self._keys: dict[By, SharedKeys] = {}
        self._self_columns: dict[By, Column] = {}
        self._total_columns: dict[By, Column] = {}
        self._heaviest_totals: dict[By, _HeaviestTotals] = {}

    def keys(self, by: By, line_identity: LineIdentity | None = None) -> SharedKeys:
        if by not in self._keys:
            groupings = {
                role: self.pairing.grouping(role, by).named_after_heaviest(np.abs(side.self_weights))
                for role, side in self.sides.by_role.items()
            }
            # If two threads get here, both go on with the first one's keys, which the columns are made for.
            self._keys.setdefault(by, self.pairing.share_keys(groupings, line_identity))
        return self._keys[by]

    def top(
        self,
        by: By = "function",
        sort: Sort = "self",
        limit: int = 0,
        module: str | None = None,
        line_identity: LineIdentity | None = None,
    ) -> list[GroupRow]:
        """The heaviest groups. A `limit` of 0 gives all of them."""
        keys = self.keys(by, line_identity)
        own = self.self_column(by)
        only_self_decides = limit > 0 and sort == "self" and module is None and self.sides.baseline is None
        total = self._totals_of_heaviest(by, limit) if only_self_decides else self._total_column(by)

        shown = own.has_weight | total.has_weight
        if module is not None:
            shown &= self._in_module(keys, module)
        order = _by_change(own, total, keys.unsure) if sort == "change" else _by_weight(own, total, sort)

        rows = []
        for key in order[shown[order]][: limit or None].tolist():
            check_cancelled()
            rows.append(keys.row(key, figures_at(own, total, key)))
        return rows

    def one_row(self, frames: FrameSets) -> GroupRow | None:
        """The figures of these frames together, named after the function of the first."""
        named_by = next((role for role in frames if frames[role].any()), None)
        if named_by is None:
            return None
        sides = self.sides.by_role
        keys = {role: Keys(np.where(frames[role], 0, NONE), size=1) for role in sides}

        def weigh_self(role: Role, measure: Measure) -> Floats:
            return sum_by(keys[role].of_frame, sides[role].aggregator.self_weights(measure), 1)

        def weigh_total(role: Role, measure: Measure) -> Floats:
            return sides[role].aggregator.totals(keys[role], measure)

        profile = self.sides.current.profile
        own = column(self.sides, weigh_self, rows_in_all=len(profile.functions))
        total = column(self.sides, weigh_total, rows_in_all=len(profile.functions))
        functions = self.keys("function")
        key = functions.keys[named_by].of_frame.item(int(frames[named_by].argmax()))
        row = functions.row(key, figures_at(own, total, 0))
        row.frames = np.flatnonzero(frames[row.role])
        return row

    def frames_of(self, function_key: int) -> FrameSets:
        return {role: keys.of_frame == function_key for role, keys in self.keys("function").keys.items()}

    def frames_named(self, name: str) -> FrameSets:
        """The frames of every function with exactly this name."""
        found = {}
        for role, side in self.sides.by_role.items():
            is_named = np.array([function.name == name for function in side.profile.functions], np.bool_)
            found[role] = is_named[side.profile.frames.function]
        if not any(frames.any() for frames in found.values()):
            raise ProflsError(f"there is no function {name!r}; the nearest names are: {self._names_like(name)}")
        return found

    def self_column(self, by: By) -> Column:
        keys = self.keys(by)

        def weigh(role: Role, measure: Measure) -> Floats:
            by_frame = self.sides.by_role[role].aggregator.self_weights(measure)
            return sum_by(keys.keys[role].of_frame, by_frame, keys.size)

        if by not in self._self_columns:
            self._self_columns[by] = column(self.sides, weigh)
        return self._self_columns[by]

    def _total_column(self, by: By) -> Column:
        def weigh(role: Role, measure: Measure) -> Floats:
            return self.sides.by_role[role].aggregator.totals(self.keys(by).keys[role], measure)

        if by not in self._total_columns:
            self._total_columns[by] = column(self.sides, weigh)
        return self._total_columns[by]

    def _totals_of_heaviest(self, by: By, count: int) -> Column:
        """Totals are the costly part, so this counts them only for the rows that self weight puts in view."""
        known = self._heaviest_totals.get(by)
        if known and known.rows == count:
            return known.column
        own = np.abs(self.self_column(by).weights)
        lightest_in_view = np.sort(own)[-count:].min(initial=np.inf)
        if lightest_in_view == 0:  # rows without self weight are in view, and their totals rank them
            return self._total_column(by)
        in_view = np.where(own >= lightest_in_view, np.arange(len(own)), NONE)
        keys = self.keys(by).keys[Role.CURRENT]
        current = self.sides.current
        totals = current.aggregator.totals(replace(keys, of_frame=lookup(in_view, keys.of_frame)), current.measure)
        self._heaviest_totals[by] = _HeaviestTotals(count, Column(totals))
        return Column(totals)

    def _in_module(self, keys: SharedKeys, module: str) -> Bools:
        modules = self.keys("module")
        names = [modules.group(key).name for key in range(modules.size)]
        if module not in names:
            known = listed(name for name in names if name != IDLE)
            raise ProflsError(f"there is no module {module!r}; the modules are: {known}")
        is_wanted = np.array([name == module for name in names])
        inside = np.zeros(keys.size + 1, np.bool_)  # the spare last slot takes the frames with the key NONE
        for role in self.sides.by_role:
            frames = is_wanted[modules.keys[role].of_frame]
            inside[keys.keys[role].of_frame[frames]] = True
        return inside[:-1]

    def _names_like(self, name: str) -> str:
        from rapidfuzz import fuzz, process  # slow to import, and needed only for this message

        names = sorted({function.name for function in self.sides.current.profile.functions})
        matches = process.extract(name, names, scorer=fuzz.WRatio, limit=_MOST_SUGGESTIONS)
        return listed(near for near, _score, _index in matches)


def _by_weight(own: Column, total: Column, sort: Sort) -> Ints:
    self_rank = _rank(own.weights, own.changes)
    total_rank = _rank(np.where(np.isnan(total.weights), own.weights, total.weights), total.changes)
    # `lexsort` sorts by its last column first.
    return np.lexsort([-self_rank, -total_rank] if sort == "total" else [-total_rank, -self_rank])


def _rank(weights: Floats, changes: Changes | None) -> Floats:
    """Negative weights, as in a difference of profiles, matter as much as positive ones."""
    rank = np.abs(weights)
    if changes is None:
        return rank
    # What was optimised away is news too, so a row that changed ranks by the heavier of its two sides.
    heavier: Floats = np.fmax(rank, np.where(changes.has_moved, np.abs(changes.baseline), 0))
    return heavier


def _by_change(own: Column, total: Column, unsure: frozenset[int]) -> Ints:
    """The rows whose own work changed, then their callers, then the rest; in each part, the largest change first."""
    if own.changes is None or total.changes is None:
        raise ProflsError("sorting by change needs a baseline; give --baseline or --previous")
    self_change = np.nan_to_num(np.abs(own.weights - own.changes.baseline))
    total_change = np.nan_to_num(np.abs(total.weights - total.changes.baseline))
    only_total_moved = total.changes.has_moved & ~own.changes.has_moved
    size = np.where(only_total_moved, total_change, self_change)
    has_no_baseline = np.isin(np.arange(len(size)), list(unsure))
    return np.lexsort([-total_change, -size, ~only_total_moved, ~own.changes.has_moved, has_no_baseline])
