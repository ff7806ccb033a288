"""The syntax of a callgrind file: compressed names and relative positions in, rows of costs out."""

from array import array
from typing import NamedTuple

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


class Symbol(NamedTuple):
    """A function as the file spells it. What is unknown is empty."""

    binary: str
    file: str
    name: str


class Dump:
    """All parts of a file. The columns have a row for each cost line."""

    def __init__(self, source: ProfileStream) -> None:
        self.headers: dict[str, str] = {}
        self.events: list[str] = []
        self.symbols: dict[Symbol, int] = {}
        self.places: dict[tuple[int, str, int], int] = {}
        """Each is a symbol, a file and a line."""
        self.place = array("i")
        self.callee = array("i")
        """A symbol, or NONE in a row of self cost."""
        self.count = array("q")
        """The number of calls, only for the rows that have a callee."""
        self.blocks = array("i")
        """The first row after each `fn=`."""
        self.skipped = 0
        self.cut_short = False

        self._cost = array("i")
        self._costs: list[list[float]] = []
        self._parsed: dict[str, tuple[bool, int, int]] = {}
        self._columns: list[int] = []
        self._position_count, self._has_lines = 1, True
        self._names: dict[tuple[str, str], str] = {}
        self._current = dict.fromkeys(("ob", "fl", "cob", "cfl", "cfn"), "")
        self._function = NONE
        self._line = 0
        self._call: tuple[int, int] | None = None
        self._is_closed = False
        self._read(source)

    @property
    def producer(self) -> str:
        """In lower case, with its version. Cachegrind does not sign its files, and has no calls."""
        if "cmd" in self.headers and not (self.count or self.headers.keys() & {"creator", "version"}):
            return "cachegrind"
        return self.headers.get("creator", "").lower()

    def costs(self, event: int) -> Floats:
        distinct = np.array([costs[event] if event < len(costs) else 0 for costs in self._costs], np.float64)
        return distinct.take(np.asarray(self._cost))

    def _read(self, source: ProfileStream) -> None:
        last = ""
        for block in source.text_blocks():
            *lines, last = block.decode(errors="replace").split("\n")
            for line in lines:
                if line:
                    self._read_line(line)
        # Where a producer is known to close its files, a last line without an ending may be half a number.
        closes = self.producer.startswith(("callgrind-", "cachegrind", "xdebug"))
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
            self._call = self._symbol(callee), _number((value.split() or ["0"])[0])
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
        is_relative, line, cost = self._parsed.get(text) or self._parse(text)
        self._line = self._line + line if is_relative else line
        self._cost.append(cost)
        place = (self._function, self._current["fl"], self._line)
        self.place.append(self.places.setdefault(place, len(self.places)))
        self.callee.append(self._call[0] if self._call else NONE)
        if self._call:
            self.count.append(self._call[1])

    def _parse(self, text: str) -> tuple[bool, int, int]:
        """Whether a cost line's line number is relative, that number, and its index in `_costs`."""
        fields, costs = text.split(), [0.0] * len(self.events)
        positions, values = fields[: self._position_count], fields[self._position_count :]
        if len(positions) < self._position_count or len(values) > len(self._columns) or self._function == NONE:
            raise ValueError(text)
        for column, value in zip(self._columns, values, strict=False):  # trailing zeros are left out
            costs[column] = 0 if value == "." else _number(value)
        line = positions[-1] if self._has_lines else "0"
        self._parsed[text] = line[0] in "+-*", 0 if line == "*" else _number(line), len(self._costs)
        self._costs.append(costs)
        return self._parsed[text]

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
            names = value.split()
            if not 0 < len(set(names)) == len(names) or len({*names, *self.events}) > 256:
                raise ProflsError("its `events:` line is empty, too long, or names an event twice")
            self.events += [name for name in names if name not in self.events]
            self._columns = [self.events.index(name) for name in names]
            self._parsed = {}
        elif key == "positions" and (names := value.split()):
            self._position_count, self._has_lines, self._line = len(names), names[-1] == "line", 0
            self._parsed = {}
        elif key == "version" and (major := value.partition(".")[0]).isdecimal() and int(major) > 1:
            raise ProflsError(f"it is in version {value} of the callgrind format, which is newer than profls")
        elif key == ("totals" if self.producer.startswith("callgrind-") else "summary"):
            self._is_closed = True


def _number(text: str) -> int:
    return int(text, 16 if "x" in text else 10)
