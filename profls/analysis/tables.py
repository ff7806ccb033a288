"""Rows of figures: by function, line, file, module or type, and the callers and callees of a function."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from profls.analysis.aggregator import Calls, Direction, Keys, Measure
from profls.analysis.align import Alignment, align_files, align_functions
from profls.analysis.compare import Change, Changes, Side, Weigh, compare
from profls.analysis.grouping import By, Group, Grouping, group_by
from profls.analysis.selection import listed
from profls.errors import ProflsError
from profls.model import IDLE, NONE, Bools, Floats, Ints, Samples
from profls.model.arrays import lookup, rows_of, sum_by

Sort: TypeAlias = Literal["self", "total"]
MAX_DEPTH = 200
"""Levels in one answer. Deeper ones are reached by expanding a row."""
LineIdentity: TypeAlias = Callable[[int, int], object | None]
"""For a side and a frame, something that is equal for one line in two versions of the source; None if unknown."""


class Row(Struct):
    key: int
    group: Group
    side: int
    """Whose frame the group names: 0, or 1 for a row that only the baseline has."""
    self: float
    total: float | None
    self_change: Change | None = None
    total_change: Change | None = None
    sites: list[tuple[int, float, int]] | None = None
    """Of a caller or callee: the line, weight and calling frame of each call site, heaviest first."""
    children: list["Row"] | None = None
    expandable: bool = False


class Aligned(Struct, frozen=True, eq=False):
    """One space of keys for all sides: the current profile's groups, then those that only the baseline has."""

    groupings: list[Grouping]
    keys: list[Keys]
    _baseline_only: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    _unsure: frozenset[int] = frozenset()

    @property
    def size(self) -> int:
        return self.keys[0].size

    def row(self, key: int, own: float, total: float, changes: Sequence[Change] = ()) -> Row:
        """`changes` are those of self and of total, where there is a baseline."""
        if key in self._unsure:
            changes = [Change(math.nan, None, None) for _ in changes]
        extra = key - self.groupings[0].keys.size
        group = self.groupings[0].group(key) if extra < 0 else self.groupings[1].group(self._baseline_only[extra])
        row = Row(key, group, int(extra >= 0), float(own), None if math.isnan(total) else float(total))
        if changes:
            row.self_change, row.total_change = changes
        return row


class Tables:
    """The tables of one selection. `sides` is the current profile, then its baseline if there is one."""

    def __init__(self, sides: Sequence[Side], line_identity: LineIdentity | None = None) -> None:
        self.sides = sides
        self._line_identity = line_identity
        self._aligned: dict[By, Aligned] = {}
        self._totals: dict[tuple[By, int, Measure], Floats] = {}

    def top(self, by: By = "function", sort: Sort = "self", limit: int = 0, module: str | None = None) -> list[Row]:
        aligned = self.aligned(by)
        selves = [partial(self.self_weights, aligned, side) for side in range(len(self.sides))]
        totals = [partial(self._total_weights, by, side) for side in range(len(self.sides))]
        own = selves[0](self.sides[0].measure)
        least = np.sort(np.abs(own))[-limit:].min(initial=np.inf) if limit and sort == "self" else 0
        if least and module is None and len(self.sides) == 1:
            # Totals are the costly part, and are needed only for the rows that self weight puts in view.
            in_view = np.where(np.abs(own) >= least, np.arange(len(own)), NONE)
            few = replace(aligned.keys[0], of_frame=lookup(in_view, aligned.keys[0].of_frame))
            total = self.sides[0].aggregator.totals(few, self.sides[0].measure)
        else:
            total = totals[0](self.sides[0].measure)
        changes = self.changes(selves, totals)
        shown = np.any([np.nan_to_num(column) != 0 for column in (own, total, *(c.baseline for c in changes))], axis=0)
        if module is not None:
            shown &= self._in_module(aligned, module)
        # Negative weights, as in a difference of profiles, matter as much as positive ones.
        ranks = [np.abs(own), np.abs(np.where(np.isnan(total), own, total))]
        for rank, change in zip(ranks, changes, strict=False):  # what was optimised away is news too
            moved = True if change.beyond_noise is None else change.beyond_noise
            np.fmax(rank, np.abs(change.baseline) * moved, out=rank)
        order = np.lexsort([-rank for rank in (ranks if sort == "total" else ranks[::-1])])
        keys = order[shown[order]][: limit or None].tolist()
        return [aligned.row(key, own[key], total[key], [each[key] for each in changes]) for key in keys]

    def calls(
        self, chain: Sequence[Sequence[Bools]], direction: Direction, depth: int = 1, limit: int = 0
    ) -> list[Row]:
        """A row for each function that calls, or is called by, the last of a chain of frames (given for each side).

        `total` is the weight through the pair, and `self` is the function's own in the whole profile.
        """
        aligned, profile = self.aligned("function"), self.sides[0].profile
        if depth != 1 and not isinstance(profile.data, Samples):
            raise ProflsError(f"a {profile.format} profile has no stacks, so it gives one level of calls at a time")
        calls = [side.aggregator.calls([step[n] for step in chain], direction) for n, side in enumerate(self.sides)]
        keys = [
            side.of_frame[each.callers if direction == "callers" else each.callees]
            for side, each in zip(aligned.keys, calls, strict=True)
        ]
        totals: list[Weigh] = [partial(c.weigh, k, aligned.size) for c, k in zip(calls, keys, strict=True)]
        selves = [partial(self.self_weights, aligned, side) for side in range(len(self.sides))]
        own, total = selves[0](self.sides[0].measure), totals[0](self.sides[0].measure)
        changes = self.changes(selves, totals)
        shown = (total != 0) | (changes[1].baseline != 0 if changes else False)
        if not isinstance(profile.data, Samples):  # a recorded call may have cost nothing measurable
            shown[keys[0]] = True
        order = np.flatnonzero(shown)
        order = order[np.lexsort((total[order] == 0, -np.abs(np.nan_to_num(total[order]))))][: limit or None]
        rows = [aligned.row(k, own[k], total[k], [each[k] for each in changes]) for k in order.tolist()]
        sites = self._sites(calls[0], keys[0], order)
        for row in rows:
            row.sites = sites.get(row.key, [])
            if depth != 1:
                frames = self.frames_of(row.key)
                # A function that is in the chain already is listed, but leads nowhere new.
                is_new = not any((step[0] & frames[0]).any() for step in chain) and len(chain) < MAX_DEPTH
                row.children = self.calls([*chain, frames], direction, max(depth - 1, 0)) if is_new else []
                row.expandable = bool(row.children)
        return rows

    def subject(self, frames: Sequence[Bools]) -> Row | None:
        """One row for some frames of each side, named after the first."""
        if not frames[0].any():
            return None
        sides = [(side.aggregator, Keys(np.where(f, 0, NONE), 1)) for side, f in zip(self.sides, frames, strict=True)]
        selves = [partial(self.self_weights, Aligned([], [keys for _, keys in sides]), n) for n in range(len(sides))]
        totals = [partial(aggregator.totals, keys) for aggregator, keys in sides]
        own, total = (weighs[0](self.sides[0].measure)[0] for weighs in (selves, totals))
        changes = self.changes(selves, totals, rows=len(self.sides[0].profile.functions))
        key = int(self.sides[0].profile.frames.function[frames[0].argmax()])
        return self.aligned("function").row(key, own, total, [each[0] for each in changes])

    def frames_of(self, key: int) -> list[Bools]:
        return [keys.of_frame == key for keys in self.aligned("function").keys]

    def frames_named(self, name: str) -> list[Bools]:
        found = [
            np.array([function.name == name for function in side.profile.functions], np.bool_)[
                side.profile.frames.function
            ]
            for side in self.sides
        ]
        if not any(frames.any() for frames in found):
            from rapidfuzz import fuzz, process

            names = {function.name for function in self.sides[0].profile.functions}
            near = [each for each, *_ in process.extract(name, sorted(names), scorer=fuzz.WRatio, limit=5)]
            raise ProflsError(f"there is no function {name!r}; the nearest names are: {', '.join(near) or 'none'}")
        return found

    def changes(self, selves: Sequence[Weigh], totals: Sequence[Weigh], rows: int = 0) -> list[Changes]:
        """Of self and of total, given how to weigh each side; empty without a baseline."""
        pairs = (selves, totals) if len(selves) > 1 else ()
        return [compare(self.sides[0], self.sides[1], now, then, rows) for now, then in pairs]

    def self_weights(self, aligned: Aligned, side: int, measure: Measure) -> Floats:
        return sum_by(aligned.keys[side].of_frame, self.sides[side].aggregator.self_weights(measure), aligned.size)

    def aligned(self, by: By) -> Aligned:
        if by not in self._aligned:
            groupings = [group_by(s.profile, by, np.abs(s.aggregator.self_weights(s.measure))) for s in self.sides]
            self._aligned[by] = (
                self._align(groupings) if len(groupings) > 1 else Aligned(groupings, [groupings[0].keys])
            )
        return self._aligned[by]

    def _total_weights(self, by: By, side: int, measure: Measure) -> Floats:
        if (by, side, measure) not in self._totals:
            self._totals[by, side, measure] = self.sides[side].aggregator.totals(self.aligned(by).keys[side], measure)
        return self._totals[by, side, measure]

    def _in_module(self, aligned: Aligned, module: str) -> Bools:
        modules, inside = self.aligned("module"), np.zeros(aligned.size + 1, np.bool_)
        names = [modules.row(key, 0, 0).group.name for key in range(modules.size)]
        if module not in names:
            raise ProflsError(
                f"there is no module {module!r}; the modules are: {listed(n for n in names if n != IDLE)}"
            )
        wanted = np.array(names) == module
        for keys, module_keys in zip(aligned.keys, modules.keys, strict=True):
            inside[keys.of_frame[wanted[module_keys.of_frame]]] = True
        return inside[:-1]

    def _sites(self, calls: Calls, keys: Ints, wanted: Ints) -> dict[int, list[tuple[int, float, int]]]:
        is_wanted = np.zeros(self.aligned("function").size, np.bool_)
        is_wanted[wanted] = True
        kept = rows_of(is_wanted[keys])
        lines = self.aligned("line").groupings[0].keys.of_frame[calls.callers[kept]]
        numbers = np.full(len(keys), NONE)
        pairs, numbers[kept] = np.unique(keys[kept].astype(np.int64) << 32 | lines + 1, return_inverse=True)
        weights = calls.weigh(numbers, len(pairs), self.sides[0].measure)
        sites: dict[int, list[tuple[int, float, int]]] = {}
        order = np.argsort(-np.abs(weights), kind="stable")
        frames = np.full(len(pairs), np.iinfo(np.int32).max, np.int32)
        np.minimum.at(frames, numbers[kept], calls.callers[kept])
        frames = frames[order]
        columns = pairs[order] >> 32, self.sides[0].profile.frames.line[frames], np.nan_to_num(weights[order]), frames
        for key, line, weight, frame in zip(*(column.tolist() for column in columns), strict=True):
            if line and weight:
                sites.setdefault(key, []).append((line, weight, frame))
        return sites

    def _align(self, groupings: list[Grouping]) -> Aligned:
        now, then = groupings
        if now.by == "function":
            matched = self._functions.current
        else:
            current = {self._identity(0, now.group(key)): key for key in range(now.keys.size)}
            matched = np.array([current.get(self._identity(1, then.group(key)), NONE) for key in range(then.keys.size)])
        only = np.flatnonzero(matched == NONE)
        matched = matched.astype(np.int64)
        matched[only] = now.keys.size + np.arange(len(only))
        size, are_lines = now.keys.size + len(only), now.keys.are_lines
        keys = [
            Keys(now.keys.of_frame, size, are_lines),
            Keys(lookup(matched, then.keys.of_frame), size, are_lines),
        ]
        unsure = [*self._functions.unsure[0], *matched[self._functions.unsure[1]]] if now.by == "function" else []
        return Aligned(groupings, keys, only, frozenset(map(int, unsure)))

    def _identity(self, side: int, group: Group) -> object:
        if group.line is None:
            return self._files.get(group.name, group.name) if side else group.name
        if self._line_identity and (identity := self._line_identity(side, group.frame)):
            return identity
        # Without the source, a line is known by its distance from its function's start, where that was recorded.
        profile = self.sides[side].profile
        index = profile.frames.function[group.frame]
        function, start = profile.functions[index], profile.functions[index].line
        now = self._functions.current[index] if side else index
        if start and now != NONE and function.file == group.file:
            return int(now), group.line - start
        return (self._files.get(group.file or "", group.file) if side else group.file) or function.name, group.line

    @cached_property
    def _functions(self) -> Alignment:
        return align_functions(self.sides[0].profile, self.sides[1].profile)

    @cached_property
    def _files(self) -> dict[str, str]:
        return align_files(self.sides[0].profile.frames.files, self.sides[1].profile.frames.files)
