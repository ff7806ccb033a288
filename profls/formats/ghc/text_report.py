"""GHC's cost-centre profile as text, from `+RTS -p`, `-P` and `-pa`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND, MILLISECOND
from profls.formats.ghc import GHC_TEXT
from profls.formats.ghc.builder import GhcBuilder
from profls.model import NONE, Floats, Profile
from profls.model.arrays import sum_by

_ROUNDING = 0.05
"""How far a printed percentage may be from the true one."""
_EPSILON = 1e-6
"""Room for the error of adding percentages as floats."""
_ROUNDING_STEPS = 1000
"""There are this many steps of 0.1% in the whole."""

_SMALL_COSTS = "(rounded away)"
"""The name for the costs that the rows with 0.0% have together."""

# The columns of numbers in a row of the tree. Only `-P` and `-pa` print the last two.
_ENTRIES, _OWN_TIME, _OWN_ALLOC, _INHERITED_TIME, _INHERITED_ALLOC, _TICKS, _BYTES = range(7)
_PERCENTAGES = r"\d+( \d+\.\d){4}"
_PERCENTAGES_AND_COUNTS = _PERCENTAGES + r" \d+ \d+"


class _ReportHeader(NamedTuple):
    ticks: int
    interval: float
    """In nanoseconds."""
    alloc: int
    has_spans: bool
    has_counts: bool
    """Whether rows have exact ticks and bytes, besides percentages."""


class _CostCentreTree(NamedTuple):
    frames: list[int]
    parents: list[int]
    numbers: Floats
    """A row for each node, with the columns from `_ENTRIES` on."""
    skipped: int
    """How many lines before the last could not be read."""

    def without_last_row(self) -> "_CostCentreTree":
        return self._replace(frames=self.frames[:-1], parents=self.parents[:-1], numbers=self.numbers[:-1])

    def with_row_below_root(self, frame: int) -> "_CostCentreTree":
        """All of its numbers are 0."""
        numbers = np.pad(self.numbers, ((0, 1), (0, 0)))
        return self._replace(frames=[*self.frames, frame], parents=[*self.parents, 0], numbers=numbers)


def read(source: ProfileStream) -> Profile:
    builder = GhcBuilder(GHC_TEXT.name)
    lines = filter(None, map(str.rstrip, source.lines()))
    header = _read_header(lines)
    builder.note_ticks(header.ticks, header.interval)
    tree = _read_tree(lines, header, builder)
    builder.skipped(tree.skipped)
    # Costs that are missing mean a cut, unless skipped lines explain them.
    is_whole = not tree.skipped and not _lacks_costs(tree, header)
    if not tree.skipped and not is_whole:
        builder.cut_short()
        if header.has_counts:  # the last row may end in the middle of its last number
            tree = tree.without_last_row()
    if header.has_counts:
        ticks = tree.numbers[:, _TICKS]
        alloc = tree.numbers[:, _BYTES]
    else:
        ticks = tree.numbers[:, _OWN_TIME] / 100 * header.ticks
        if header.ticks < _ROUNDING_STEPS:  # a tick is more than a step, so the nearest whole number is the true count
            ticks = ticks.round()
        alloc = (tree.numbers[:, _OWN_ALLOC] / 100 * header.alloc).round()
        if is_whole:
            ticks = _adding_up_to(header.ticks, ticks)
            alloc = _adding_up_to(header.alloc, alloc)
            if ticks[-1] or alloc[-1]:
                tree = tree.with_row_below_root(builder.frame(builder.function(_SMALL_COSTS)))
            ticks = ticks[: len(tree.frames)]
            alloc = alloc[: len(tree.frames)]
        builder.caveat = "Time and bytes come from percentages rounded to 0.1; `+RTS -P` records exact figures."
    return builder.finish_tree(tree.frames, tree.parents, ticks=ticks, alloc=alloc, entries=tree.numbers[:, _ENTRIES])


def _adding_up_to(total: int, costs: Floats) -> Floats:
    """The rows' costs, with one more row, such that they have the stated total.

    The difference is spread evenly over the rows that have a cost, as far as their rounding allows. The further row
    gets the rest, which can only be that of the rows with 0.0%.
    """
    has_cost = costs > 0
    for_each = (total - costs.sum()) / max(has_cost.sum(), 1)
    adjusted = np.where(has_cost, costs + min(for_each, _ROUNDING / 100 * total), 0)
    # Rounding the running sum gives whole numbers that keep their sum.
    whole = np.diff(np.cumsum(np.maximum(adjusted, 0)).round(), prepend=0)
    return np.append(whole, max(total - whole.sum(), 0))


def _read_header(lines: Iterator[str]) -> _ReportHeader:
    """Read up to the tree's heading. The summary on the way repeats part of the tree, and is passed over."""
    time = None
    alloc = None
    for line in lines:
        time = time or re.match(r"\s*total time\s*=[^(]*\((\d+) ticks @ (\d+) (us|ms)", line)
        alloc = alloc or re.match(r"\s*total alloc\s*=\s*(\d[\d,]*) bytes", line)
        if line.startswith("COST CENTRE") and "entries" in (columns := line.split()):
            if not (time and alloc):
                raise ProflsError("its header lacks the total time or the total allocation")
            return _ReportHeader(
                ticks=int(time[1]),
                interval=int(time[2]) * float(MICROSECOND if time[3] == "us" else MILLISECOND),
                alloc=int(alloc[1].replace(",", "")),
                has_spans="SRC" in columns,
                has_counts="ticks" in columns,
            )
    raise ProflsError("the file is cut short or damaged: it has no tree of cost centres")


def _read_tree(lines: Iterator[str], header: _ReportHeader, builder: GhcBuilder) -> _CostCentreTree:
    """A row is indented by its depth, and has a label, a module, perhaps a span, the node's number, and figures."""
    last_column = _BYTES if header.has_counts else _INHERITED_ALLOC
    width = last_column + 1
    are_numbers = re.compile(_PERCENTAGES_AND_COUNTS if header.has_counts else _PERCENTAGES, re.ASCII).fullmatch

    @cache
    def frame_of(place: str) -> int | None:
        words = place.split(None, 2)  # only the span can hold spaces
        if len(words) != (3 if header.has_spans else 2):
            return None
        return builder.cost_centre(words[0], words[1], words[2] if header.has_spans else "")

    frames: list[int] = []
    parents: list[int] = []
    numbers: list[str] = []
    path: list[int] = []  # the rows from the root to the latest one
    skipped = 0
    frame = None
    for line in lines:
        row = line.lstrip(" ")
        depth = len(line) - len(row)
        start, *fields = row.rsplit(None, width)
        # `no.` numbers the node. Before GHC 8.0 a long module name could run into it.
        place = start.rstrip("0123456789").rstrip()
        text = " ".join(fields)
        is_row = place != start and depth <= len(path) and are_numbers(text)
        frame = frame_of(place) if is_row else None
        if frame is not None or depth:  # the rows below a damaged one have no known caller, and go with it
            del path[depth:]
        if frame is None:
            skipped += 1
            continue
        parents.append(path[-1] if path else NONE)
        path.append(len(frames))
        frames.append(frame)
        numbers.append(text)
    if not frames:
        raise ProflsError("the file is cut short or damaged: its tree of cost centres has no rows")
    if frame is None:  # a damaged last line is a cut, and does not count as skipped
        builder.cut_short()
        skipped -= 1
    # NumPy parses all the numbers at once far more quickly than `float` parses each.
    table = np.fromstring(" ".join(numbers), sep=" ").reshape(-1, width)
    return _CostCentreTree(frames=frames, parents=parents, numbers=table, skipped=skipped)


def _lacks_costs(tree: _CostCentreTree, header: _ReportHeader) -> bool:
    """Whether the rows add up to less than the header's totals, or some node inherits more than its rows have."""
    numbers = tree.numbers
    if header.has_counts:
        return bool(numbers[:, _TICKS].sum() < header.ticks or numbers[:, _BYTES].sum() < header.alloc)
    parents = np.array(tree.parents)
    size = len(parents)
    # The percentage of each child is rounded, and so are the node's own and inherited ones.
    child_counts = sum_by(parents, np.ones(size), size)
    slack = _ROUNDING * (child_counts + 2) + _EPSILON
    for own, inherited in ((_OWN_TIME, _INHERITED_TIME), (_OWN_ALLOC, _INHERITED_ALLOC)):
        of_children = sum_by(parents, numbers[:, inherited], size)
        if (numbers[:, inherited] - numbers[:, own] - of_children > slack).any():
            return True
    return False
