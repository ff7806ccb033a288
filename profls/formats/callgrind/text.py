"""The syntax of a callgrind file: compressed names and relative positions in, rows of costs out."""

from array import array
from typing import NamedTuple, TypeAlias

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.stream import ProfileStream
from profls.model import NONE, Floats

_NAME_SPACES = {
    **dict.fromkeys(("fl", "fi", "fe", "cfi", "cfl", "jfi"), "file"),
    **dict.fromkeys(("fn", "cfn", "jfn"), "function"),
    **dict.fromkeys(("ob", "cob"), "object"),
}
_COST_STARTS = frozenset("0123456789+-*")
_MOST_EVENTS = 256
_NEWEST_VERSION = 1

CostPlace: TypeAlias = tuple[int, str, int]
"""A symbol, a file and a line. Every cost line looks one up, so it is a plain tuple, the quickest key to make."""


class Symbol(NamedTuple):
    """A function as the file spells it. What is unknown is empty."""

    binary: str
    file: str
    name: str


class _CostLine(msgspec.Struct, gc=False):
    """What the text of a cost line says, wherever in the file it occurs."""

    line: int
    is_relative: bool
    """Whether `line` counts from the line of the previous row."""
    costs: int
    """An index in `Dump._distinct_costs`."""


class _PendingCall(msgspec.Struct, gc=False):
    """A `calls=` line, whose cost is on the next line."""

    callee: int
    count: int


class Dump:
    """All parts of a file. The columns have a row for each cost line."""

    def __init__(self, source: ProfileStream) -> None:
        self.headers: dict[str, str] = {}
        self.events: list[str] = []
        self.symbols: dict[Symbol, int] = {}
        self.places: dict[CostPlace, int] = {}
        self.place = array("i")
        """A value of `places`."""
        self.callee = array("i")
        """A symbol, or NONE in a row of self cost."""
        self.count = array("q")
        """The number of calls, only for the rows that have a callee."""
        self.blocks = array("i")
        """The first row after each `fn=`."""
        self.skipped = 0
        self.cut_short = False

        # The same text recurs on many cost lines, so each text is parsed once and rows refer to the result.
        self._parsed: dict[str, _CostLine] = {}
        self._distinct_costs: list[list[float]] = []
        self._costs_of_row = array("i")

        self._columns: list[int] = []
        """For each number on a cost line, its index in `events`."""
        self._position_count = 1
        self._has_lines = True
        self._names: dict[tuple[str, str], str] = {}
        """The compressed names, by name space and number."""
        self._current = dict.fromkeys(("ob", "fl", "cob", "cfl", "cfn"), "")
        """The binary and file in force, and the binary, file and function of the next callee."""
        self._function = NONE
        self._line = 0
        self._call: _PendingCall | None = None
        self._is_closed = False
        """Whether the line that ends a part has come since the last `fn=`."""
        self._read(source)

    @property
    def producer(self) -> str:
        """In lower case, with its version. Cachegrind does not sign its files, and has no calls."""
        if "cmd" in self.headers and not (self.count or self.headers.keys() & {"creator", "version"}):
            return "cachegrind"
        return self.headers.get("creator", "").lower()

    @property
    def is_from_valgrind(self) -> bool:
        return self.producer.startswith(("callgrind-", "cachegrind"))

    @property
    def is_from_xdebug(self) -> bool:
        return self.producer.startswith("xdebug")

    def costs(self, event: int) -> Floats:
        """By row. The cost is 0 in the parts that came before the event was first named."""
        distinct = np.array([costs[event] if event < len(costs) else 0 for costs in self._distinct_costs], np.float64)
        return distinct.take(np.asarray(self._costs_of_row))

    def _read(self, source: ProfileStream) -> None:
        last = ""
        for block in source.text_blocks():
            *lines, last = block.decode(errors="replace").split("\n")
            for line in lines:
                if line:
                    self._read_line(line)
        # Where a producer is known to close its files, a last line without an ending may be half a number.
        closes = self.is_from_valgrind or self.is_from_xdebug
        if last and (last.startswith(("totals:", "summary:")) or not (closes or source.cut_short)):
            self._read_line(last)
        self.cut_short = self._call is not None or (closes and not self._is_closed)

    def _read_line(self, line: str) -> None:
        if line[0] in _COST_STARTS:
            try:
                self._read_costs(line)
            except ValueError:
                self.skipped += 1
            self._call = None
            return
        key, _, value = line.partition("=")
        if key in _NAME_SPACES:
            self._select(key, self._name(_NAME_SPACES[key], value.strip()))
        elif key == "calls":
            current = self._current
            callee = Symbol(current["cob"] or current["ob"], current["cfl"] or current["fl"], current["cfn"])
            fields = value.split()
            self._call = _PendingCall(self._symbol(callee), _number(fields[0]) if fields else 0)
            current["cob"] = current["cfl"] = ""
        elif line[0].isspace():
            if line := line.strip():
                self._read_line(line)
        elif key not in ("jump", "jcnd") and line[0] not in "#=":  # Xdebug rules off its runs with `====`
            key, colon, value = line.partition(":")
            if colon and key.isidentifier():
                self._read_header(key, value.strip())
            else:
                self.skipped += 1

    def _read_costs(self, text: str) -> None:
        parsed = self._parsed.get(text) or self._parse(text)
        self._line = self._line + parsed.line if parsed.is_relative else parsed.line
        self._costs_of_row.append(parsed.costs)
        place = (self._function, self._current["fl"], self._line)
        self.place.append(self.places.setdefault(place, len(self.places)))
        if self._call is None:
            self.callee.append(NONE)
        else:
            self.callee.append(self._call.callee)
            self.count.append(self._call.count)

    def _parse(self, text: str) -> _CostLine:
        """Parse a cost line, and remember the result. Raises ValueError if the line is not valid here."""
        fields = text.split()
        positions = fields[: self._position_count]
        values = fields[self._position_count :]
        if len(positions) < self._position_count or len(values) > len(self._columns) or self._function == NONE:
            raise ValueError(text)
        costs = [0.0] * len(self.events)
        for column, value in zip(self._columns, values, strict=False):  # trailing zeros are left out
            costs[column] = 0 if value == "." else _number(value)
        line = positions[-1] if self._has_lines else "0"
        parsed = _CostLine(
            line=0 if line == "*" else _number(line),  # `*` repeats the previous line
            is_relative=line[0] in "+-*",
            costs=len(self._distinct_costs),
        )
        self._distinct_costs.append(costs)
        self._parsed[text] = parsed
        return parsed

    def _select(self, key: str, name: str) -> None:
        if key == "fn":
            self._function = self._symbol(Symbol(self._current["ob"], self._current["fl"], name))
            self.blocks.append(len(self.place))
            self._is_closed = False
        elif key in ("fi", "fe"):
            self._current["fl"] = name
        else:
            self._current["cfl" if key == "cfi" else key] = name

    def _symbol(self, symbol: Symbol) -> int:
        return self.symbols.setdefault(symbol, len(self.symbols))

    def _name(self, space: str, text: str) -> str:
        """`(7) name` defines the number 7, and a later `(7)` stands for that name."""
        number, bracket, name = text[1:].partition(")")
        if not (text.startswith("(") and bracket and number.isdecimal()):
            return text
        if name:
            self._names[space, number] = name.lstrip()
        elif (space, number) not in self._names:
            raise ProflsError(f"it refers to a {space} ({number}) that it does not define")
        return self._names[space, number]

    def _read_header(self, key: str, value: str) -> None:
        self.headers[key] = value
        if key == "events":
            self._set_events(value.split())
        elif key == "positions" and (names := value.split()):
            self._position_count = len(names)
            self._has_lines = names[-1] == "line"
            self._line = 0
            self._parsed = {}
        elif key == "version":
            major = value.partition(".")[0]
            if major.isdecimal() and int(major) > _NEWEST_VERSION:
                raise ProflsError(f"it is in version {value} of the callgrind format, which is newer than profls")
        # Callgrind ends a part with `totals:`, and has `summary:` in its header. Others end with `summary:`.
        elif key == ("totals" if self.producer.startswith("callgrind-") else "summary"):
            self._is_closed = True

    def _set_events(self, names: list[str]) -> None:
        has_repeats = len(set(names)) < len(names)
        if not names or has_repeats or len({*names, *self.events}) > _MOST_EVENTS:
            raise ProflsError("its `events:` line is empty, too long, or names an event twice")
        self.events += [name for name in names if name not in self.events]
        self._columns = [self.events.index(name) for name in names]
        self._parsed = {}


def _number(text: str) -> int:
    return int(text, 16 if "x" in text else 10)
