"""The syntax of a callgrind file: compressed names and relative positions in, rows of costs out.

Most lines select something that holds until another line changes it. So a block of lines is not walked. Each row
instead looks up, for all rows at once, the last line before it that selected its function, its file and so on.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import msgspec
import numpy as np

from profls.formats.callgrind.costs import BlockCosts, CostReader, StatedCosts
from profls.formats.callgrind.lines import LineBlock, LineKind
from profls.formats.callgrind.names import NO_NAME, NameLines, NameTable, name_lines
from profls.formats.common.second_core import results_of
from profls.formats.common.stream import ProfileStream
from profls.model import NONE, Bools, Floats, Ints
from profls.model.arrays import renumbered, rows_of

_SLOTS = 1 << 17
_BLOCKS_AHEAD = 2


class Symbol(msgspec.Struct, frozen=True, gc=False):
    """A function as the file spells it. What is unknown is empty."""

    binary: str
    file: str
    name: str


class CostRows(NamedTuple):
    """A row for each cost line, or for several in a row that have the self cost of one source line."""

    symbol: Ints
    file: Ints
    """An index into `Dump.names`."""
    line: Ints
    callee: Ints
    """A symbol, or NONE in a row of self cost."""
    call_count: Floats
    """The number of calls, only for the rows that have a callee."""
    blocks: Ints
    """The first row after each `fn=`."""


class _ParsedBlock(NamedTuple):
    block: LineBlock
    names: NameLines
    costs: BlockCosts


class _Selected:
    """A value that some lines set, and that holds into the next block."""

    def __init__(self, value: int) -> None:
        self.value = value
        """At the end of the last block."""
        self._before: Ints = np.zeros(0, np.int32)

    def set_by(self, is_setter: Bools, value_of_line: Ints) -> None:
        """Goes on to the next block."""
        setters = np.flatnonzero(is_setter)
        values = np.append(np.int32(self.value), value_of_line.take(setters))
        self._before = np.repeat(values, np.diff(setters, prepend=-1, append=len(is_setter) - 1))
        self.value = int(values[-1])

    def before(self, lines: Ints) -> Ints:
        return self._before.take(lines)


class _SymbolIndex:
    """Numbers the symbols, each given as the numbers of its binary, its file and its name."""

    def __init__(self) -> None:
        self.known: dict[tuple[int, int, int], int] = defaultdict(count().__next__)
        self._recent = np.full((_SLOTS, 4), NONE, np.int32)
        """In the slot of a name, the last symbol with that name, and then its index. That spares most look-ups."""

    def indices(self, binaries: Ints, files: Ints, names: Ints) -> Ints:
        slots = names & (_SLOTS - 1)
        recent = self._recent.take(slots, axis=0)
        wrong = np.flatnonzero((recent[:, 0] != binaries) | (recent[:, 1] != files) | (recent[:, 2] != names))
        columns = [binaries[wrong], files[wrong], names[wrong]]
        keys = zip(*(column.tolist() for column in columns), strict=True)
        found = np.fromiter(map(self.known.__getitem__, keys), np.int32, len(wrong))
        self._recent[slots[wrong]] = np.column_stack([*columns, found])
        recent[wrong, 3] = found
        return recent[:, 3]


class Dump:
    """All parts of a file."""

    def __init__(self, source: ProfileStream) -> None:
        self._cost_reader = CostReader()
        self._headers = self._cost_reader.headers
        self._names = NameTable()
        self._symbols = _SymbolIndex()
        self._rows: list[CostRows] = []
        self._costs: list[StatedCosts] = []
        self._row_count = 0
        self._has_calls = False

        self._binary = _Selected(NO_NAME)
        self._file = _Selected(NO_NAME)
        self._function = _Selected(NONE)
        self._callee_binary = _Selected(NO_NAME)
        self._callee_file = _Selected(NO_NAME)
        self._callee_name = _Selected(NO_NAME)
        self._callee = _Selected(NONE)
        """Of a `calls=` line, until the next cost line uses it up."""
        self._last_count = 0.0

        self.cut_short = self._read(source)
        self.skipped = self._cost_reader.skipped
        self.events = self._headers.events
        self.names = names = list(self._names.numbers)
        self.symbols = [Symbol(names[binary], names[file], names[name]) for binary, file, name in self._symbols.known]
        self.rows = CostRows._make(map(np.concatenate, zip(*self._rows, strict=True)))
        del self._rows, self._names, self._symbols  # they are large

    @property
    def producer(self) -> str:
        """In lower case, with its version. Cachegrind does not sign its files, and has no calls."""
        keys = self._headers.values.keys()
        if "cmd" in keys and not (self._has_calls or keys & {"creator", "version"}):
            return "cachegrind"
        return self._headers.creator

    @property
    def is_from_valgrind(self) -> bool:
        return self.producer.startswith(("callgrind-", "cachegrind"))

    @property
    def is_from_xdebug(self) -> bool:
        return self.producer.startswith("xdebug")

    def costs(self, event: int) -> Floats:
        """By row. The cost is 0 in the parts that do not name the event."""
        costs = np.zeros(self._row_count)
        for stated in self._costs:
            own = rows_of(stated.events == event)
            np.add.at(costs, stated.rows[own], stated.values[own])
        return costs

    def _read(self, source: ProfileStream) -> bool:
        """Returns whether the file is cut short."""
        last = b""

        def parsing() -> Iterator[Callable[[], _ParsedBlock]]:
            nonlocal last
            for text in source.text_blocks():
                whole, _, last = text.rpartition(b"\n")
                yield partial(self._parse, whole)

        for parsed in results_of(parsing(), _BLOCKS_AHEAD):
            self._add_rows(parsed)
        # Where a producer is known to close its files, a last line without an ending may be half a number.
        closes = self.is_from_valgrind or self.is_from_xdebug
        is_whole = last.startswith((b"totals:", b"summary:")) or not (closes or source.cut_short)
        self._add_rows(self._parse(last if is_whole else b""))
        return self._callee.value != NONE or (closes and not self._cost_reader.is_closed)

    def _parse(self, text: bytes) -> _ParsedBlock:
        """The part of the work that needs no names, and so can go ahead on another thread."""
        block = LineBlock(text)
        return _ParsedBlock(block, name_lines(block), self._cost_reader.read(block))

    def _add_rows(self, parsed: _ParsedBlock) -> None:
        block, names, costs = parsed
        self._select(block, names)
        callees = self._callee.before(costs.lines)
        is_call = callees != NONE
        # The instructions of one source line follow one another. They become one row, which spares all later steps.
        continues = np.zeros(len(callees), np.bool_)
        continues[1:] = (np.diff(costs.lines) == 1) & (np.diff(costs.source_lines) == 0) & ~is_call[:-1]
        firsts = np.flatnonzero(~continues)
        lines = costs.lines.take(firsts)
        counts = np.append(self._last_count, costs.call_counts)
        self._last_count = counts[-1]
        self._rows.append(
            CostRows(
                symbol=self._function.before(lines),
                file=self._file.before(lines),
                line=costs.source_lines.take(firsts),
                callee=callees.take(firsts),
                call_count=counts.take(np.searchsorted(block.lines_of(LineKind.CALLS), costs.lines[is_call])),
                blocks=np.searchsorted(lines, block.lines_of(LineKind.FUNCTION)) + self._row_count,
            )
        )
        rows = renumbered(~continues).take(costs.stated.rows) + self._row_count
        self._costs.append(costs.stated._replace(rows=rows))
        self._row_count += len(lines)
        self._has_calls |= bool(is_call.any())

    def _select(self, block: LineBlock, name_lines: NameLines) -> None:
        """Follows the lines that select a name, and the calls, which have the callee that was selected."""

        def is_a(kind: LineKind) -> Bools:
            is_it: Bools = block.kinds == kind.value
            return is_it

        names = np.full(len(block.kinds), NO_NAME, np.int32)
        names[name_lines.lines] = self._names.numbers_of(name_lines)
        is_call = is_a(LineKind.CALLS)
        self._binary.set_by(is_a(LineKind.BINARY), names)
        self._file.set_by(is_a(LineKind.FILE), names)
        self._callee_name.set_by(is_a(LineKind.CALLEE), names)
        # These two hold for one call.
        self._callee_binary.set_by(is_a(LineKind.CALLEE_BINARY) | is_call, names)
        self._callee_file.set_by(is_a(LineKind.CALLEE_FILE) | is_call, names)

        lines = np.flatnonzero(is_a(LineKind.FUNCTION) | is_call)
        calls = is_call.take(lines)

        def of_callee_or(callee: _Selected, otherwise: Ints) -> Ints:
            selected = callee.before(lines)
            return np.where(calls & (selected != NO_NAME), selected, otherwise)

        symbols = np.full(len(block.kinds), NONE, np.int32)
        symbols[lines] = self._symbols.indices(
            binaries=of_callee_or(self._callee_binary, self._binary.before(lines)),
            files=of_callee_or(self._callee_file, self._file.before(lines)),
            names=of_callee_or(self._callee_name, names.take(lines)),
        )
        self._function.set_by(is_a(LineKind.FUNCTION), symbols)
        self._callee.set_by(is_call | is_a(LineKind.COST), symbols)
