"""The numbers of a callgrind file: positions, costs and counts of calls, as its headers lay them out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profls.formats.callgrind.headers import DumpHeaders
from profls.formats.callgrind.lines import LineBlock, LineKind
from profls.model import NONE, Bools, Floats, Ints
from profls.model.arrays import offsets_of, renumbered, rows_of

_FARTHEST_LINE = 1 << 40
"""No file has such a line, and sums of many of these do not overflow."""


class StatedCosts(NamedTuple):
    """The costs of a block, but for those that are 0."""

    rows: Ints
    events: NDArray[np.uint8]
    values: Floats


class BlockCosts(NamedTuple):
    """A *row* is a cost line that can be read."""

    lines: Ints
    """For each row, its line in the block."""
    source_lines: Ints
    stated: StatedCosts
    call_counts: Floats
    """For each `calls=` line."""


class _CostLayout(NamedTuple):
    """What the headers so far say of a cost line."""

    part: int
    """How many `positions:` lines of the block came before. Each goes back to line 0."""
    position_count: int
    has_lines: bool
    column_count: int
    first_column: int
    """An index into `_BlockLayouts.columns`."""


class _BlockLayouts(NamedTuple):
    """The fields of `_CostLayout`, for each cost line of a block."""

    part: Ints
    position_count: Ints
    has_lines: Ints
    column_count: Ints
    first_column: Ints
    columns: NDArray[np.uint8]
    """The events of each layout's costs, end to end."""
    last_part: int


class CostReader:
    """It must be given the blocks in order."""

    def __init__(self) -> None:
        self.headers = DumpHeaders()
        self.skipped = 0
        self.is_closed = False
        """Whether the line that ends a part has come since the last `fn=`."""
        self._has_function = False
        self._line = 0

    def read(self, block: LineBlock) -> BlockCosts:
        fields = block.fields
        lines = block.lines_of(LineKind.COST)
        function_lines = block.lines_of(LineKind.FUNCTION)
        layouts = self._read_headers(block, lines, last_function=int(function_lines.max(initial=NONE)))
        cost_counts = fields.counts.take(lines) - layouts.position_count  # trailing zeros are left out
        is_valid = (cost_counts >= 0) & (cost_counts <= layouts.column_count)
        if not self._has_function:
            is_valid &= lines > function_lines.min(initial=len(block.kinds))
            self._has_function = len(function_lines) > 0

        cost_counts *= is_valid
        owners = np.repeat(np.arange(len(lines)), cost_counts)
        first_costs = fields.firsts.take(lines) + layouts.position_count
        places = np.arange(len(owners)) - offsets_of(cost_counts).take(owners)  # on its line, of each cost
        cost_fields = first_costs.take(owners) + places
        costs = fields.numbers(fields.starts.take(cost_fields), fields.ends.take(cost_fields), zero=".")
        is_valid[owners[~costs.is_valid]] = False
        source_lines = self._source_lines(block, first_costs - 1, layouts, is_valid)

        stated = rows_of(is_valid.take(owners) & (costs.values != 0))
        owners = owners[stated]
        events = layouts.columns.take(layouts.first_column.take(owners) + places[stated])
        kept = rows_of(is_valid)
        self.skipped += len(lines) - int(np.count_nonzero(is_valid))
        return BlockCosts(
            lines=lines[kept],
            source_lines=source_lines[kept],
            stated=StatedCosts(renumbered(is_valid).take(owners), events, costs.values[stated]),
            call_counts=_call_counts(block),
        )

    def _read_headers(self, block: LineBlock, cost_lines: Ints, last_function: int) -> _BlockLayouts:
        headers = self.headers
        self.is_closed &= last_function == NONE
        layouts: list[_CostLayout] = []
        columns: list[int] = []
        changes = []

        def add_layout(part: int) -> None:
            layouts.append(
                _CostLayout(part, headers.position_count, headers.has_lines, len(headers.columns), len(columns))
            )
            columns.extend(headers.columns)

        add_layout(part=0)
        lines = block.lines_of(LineKind.OTHER)
        for line, text in zip(lines.tolist(), block.texts(block.value_starts[lines], block.ends(lines)), strict=True):
            key, colon, value = text.partition(":")
            if not (colon and key.isidentifier()):
                self.skipped += 1
                continue
            headers.read(key, value.strip())
            if key == headers.closing_key and line > last_function:
                self.is_closed = True
            if key in ("events", "positions") and value.strip():
                changes.append(line)
                add_layout(part=layouts[-1].part + (key == "positions"))
        uses = np.diff(np.searchsorted(cost_lines, changes), prepend=0, append=len(cost_lines))
        part, position_count, has_lines, column_count, first_column = np.array(layouts).T.repeat(uses, axis=1)
        return _BlockLayouts(
            part, position_count, has_lines, column_count, first_column, np.array(columns, np.uint8), layouts[-1].part
        )

    def _source_lines(self, block: LineBlock, line_fields: Ints, layouts: _BlockLayouts, is_valid: Bools) -> Ints:
        """For each cost line. One whose position is no number is marked in `is_valid`."""
        fields = block.fields
        has_line = rows_of(is_valid & (layouts.has_lines > 0))
        starts = fields.starts.take(line_fields[has_line])
        numbers = fields.numbers(starts, fields.ends.take(line_fields[has_line]), zero="*")  # `*` is the same line
        is_valid[has_line] = numbers.is_valid
        steps = np.zeros(len(line_fields), np.int64)
        steps[has_line] = (numbers.values * numbers.is_valid).clip(-_FARTHEST_LINE, _FARTHEST_LINE)

        # A position with a sign adds to the line before. One without starts a new sum, and so does a part.
        starts_sum = np.diff(layouts.part, prepend=0) > 0
        starts_sum[has_line] |= numbers.is_valid & (fields.codes.take(starts) >= ord("0"))
        firsts = np.flatnonzero(starts_sum)
        lines: Ints = np.cumsum(steps)
        before_each_sum = np.append(-self._line, lines[firsts] - steps[firsts])
        lines -= np.repeat(before_each_sum, np.diff(firsts, prepend=0, append=len(lines)))
        if layouts.last_part > layouts.part.max(initial=0):
            self._line = 0
        elif len(lines):
            self._line = int(lines[-1])
        return lines


def _call_counts(block: LineBlock) -> Floats:
    """Of the lines `calls=COUNT TARGET`."""
    fields = block.fields
    lines = block.lines_of(LineKind.CALLS)
    firsts = fields.firsts.take(lines)
    starts = block.value_starts.take(lines)
    ends = fields.ends.take(firsts)
    is_after_a_space = (starts == ends) & (fields.counts.take(lines) > 1)
    starts[is_after_a_space] = fields.starts[firsts[is_after_a_space] + 1]
    ends[is_after_a_space] = fields.ends[firsts[is_after_a_space] + 1]
    counts = fields.numbers(starts, ends)
    if not (counts.is_valid | (starts == ends)).all():
        raise ValueError("a count of calls is not a number")
    return counts.values * counts.is_valid
