"""The callers and callees of a function."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from profls.analysis.aggregator import Calls, Direction, Measure
from profls.analysis.compare import column
from profls.analysis.figures import figures_at
from profls.analysis.pairing import CallLine, GroupRow
from profls.analysis.sides import Role
from profls.analysis.tables import MAX_DEPTH, FrameSets, Tables
from profls.errors import ProflsError
from profls.model import NONE, Floats, Ints, Samples
from profls.model.arrays import pack_pairs, rows_of, unpack_pairs
from profls.system.cancellation import check_cancelled


def call_rows(
    tables: Tables,
    chain: Sequence[FrameSets],
    direction: Direction,
    depth: int = 1,
    limit: int = 0,
    with_frames: bool = False,
) -> list[GroupRow]:
    """A row for each function that calls, or is called by, the last frames of a chain.

    A row's `total` is the weight through the pair, and its `self` is the function's own in the whole profile.
    A `depth` of 0 gives all levels. `limit` keeps only the heaviest rows of each list.
    `with_frames` fills in the `frames` of the first level.
    """
    profile = tables.sides.current.profile
    if depth != 1 and not isinstance(profile.data, Samples):
        raise ProflsError(f"a {profile.format} profile has no stacks, so it gives one level of calls at a time")
    calls = {
        role: side.aggregator.calls([frames[role] for frames in chain], direction)
        for role, side in tables.sides.by_role.items()
    }
    rows = _one_level(tables, calls, limit)
    if with_frames:
        _add_frames(tables, rows, calls[Role.CURRENT])
    if depth != 1:
        in_chain = {key for frames in chain for key in profile.frames.function[frames[Role.CURRENT]].tolist()}
        last_level = len(chain) + depth - 1 if depth else None
        _Descent(tables, limit, last_level).add_children(rows, calls, in_chain, level=len(chain))
    return rows


def _add_frames(tables: Tables, rows: list[GroupRow], calls: Calls) -> None:
    """Only a function without a start line may stand for several definitions, which its frames then tell apart."""
    wanted = [row for row in rows if row.role is Role.CURRENT and row.group.line is None]
    if not wanted:
        return
    current = tables.sides.current
    function_of_frame = current.profile.frames.function
    frames = np.flatnonzero(calls.weigh(calls.far, len(function_of_frame), current.measure))
    frames = frames[np.argsort(function_of_frame[frames], kind="stable")]
    functions = function_of_frame[frames]
    for row in wanted:
        start, end = np.searchsorted(functions, [row.key, row.key + 1])
        row.frames = frames[start:end] if start < end else None


class _Descent:
    """Adds the levels below some rows. Each level goes on from the calls of the level above, and searches nothing."""

    def __init__(self, tables: Tables, limit: int, last_level: int | None) -> None:
        self._tables = tables
        self._limit = limit
        self._last_level = last_level

    def add_children(self, rows: list[GroupRow], calls: dict[Role, Calls], in_chain: set[int], level: int) -> None:
        """`level` is the length of the chain that leads to the rows, and `in_chain` has the functions in it."""
        if level == self._last_level:
            return
        for row in rows:
            row.children = []
            # A function that is in the chain already is listed, but leads nowhere new.
            if row.key in in_chain or level >= MAX_DEPTH:
                continue
            frames = self._tables.frames_of(row.key)
            further = {role: calls[role].further(frames[role]) for role in calls}
            row.children = _one_level(self._tables, further, self._limit)
            row.expandable = bool(row.children)
            self.add_children(row.children, further, in_chain | {row.key}, level + 1)


def _one_level(tables: Tables, calls: dict[Role, Calls], limit: int) -> list[GroupRow]:
    functions = tables.keys("function")
    key_of_call = {role: functions.keys[role].of_frame[calls[role].far] for role in calls}

    def weigh(role: Role, measure: Measure) -> Floats:
        return calls[role].weigh(key_of_call[role], functions.size, measure)

    own = tables.self_column("function")
    total = column(tables.sides, weigh)
    # A weight that the format does not record is NaN, and so is shown too.
    shown = total.weights != 0
    if total.changes:
        shown |= total.changes.baseline != 0
    if not isinstance(tables.sides.current.profile.data, Samples):
        shown[key_of_call[Role.CURRENT]] = True  # a recorded call may have cost nothing measurable

    keys = np.flatnonzero(shown)
    weights = total.weights[keys]
    # The heaviest come first, then those of unknown weight, then those of none.
    keys = keys[np.lexsort((weights == 0, -np.abs(np.nan_to_num(weights))))][: limit or None]

    call_lines = _call_lines(tables, calls[Role.CURRENT], key_of_call[Role.CURRENT], keys)
    rows = []
    for key in keys.tolist():
        check_cancelled()
        row = functions.row(key, figures_at(own, total, key))
        row.call_lines = call_lines.get(key, [])
        rows.append(row)
    return rows


def _call_lines(tables: Tables, calls: Calls, key_of_call: Ints, wanted_keys: Ints) -> dict[int, list[CallLine]]:
    """For each wanted function, the lines that its calls are made on, the heaviest first."""
    current = tables.sides.current
    is_wanted = np.zeros(tables.keys("function").size, np.bool_)
    is_wanted[wanted_keys] = True
    kept = rows_of(is_wanted[key_of_call])
    callers = calls.callers[kept]

    # Give each distinct (function, line) a number, and weigh those. Adding 1 makes room for the line NONE.
    line_of_call = tables.pairing.grouping(Role.CURRENT, "line").keys.of_frame[callers]
    pairs, pair_of_kept_call = np.unique(pack_pairs(key_of_call[kept], line_of_call + 1), return_inverse=True)
    pair_of_call = np.full(len(key_of_call), NONE)
    pair_of_call[kept] = pair_of_kept_call
    weights = calls.weigh(pair_of_call, len(pairs), current.measure)
    first_frame = np.full(len(pairs), np.iinfo(np.int32).max, np.int32)
    np.minimum.at(first_frame, pair_of_kept_call, callers)

    order = np.argsort(-np.abs(weights), kind="stable")
    frames = first_frame[order]
    found = defaultdict(list)
    for key, line, weight, frame in zip(
        unpack_pairs(pairs[order]).high.tolist(),
        current.profile.frames.line[frames].tolist(),
        np.nan_to_num(weights[order]).tolist(),
        frames.tolist(),
        strict=True,
    ):
        if line and weight:
            found[key].append(CallLine(line, weight, frame))
    return found
