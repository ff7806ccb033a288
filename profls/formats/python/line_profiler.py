"""line_profiler: the pickle that kernprof writes (.lprof), and the report that it prints."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.python_data import unpickle
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import SECOND
from profls.formats.python import LINE_PROFILER, REPORT_NUMBER
from profls.model import CALLS, TIME, Profile, Traits

_CAVEAT = (
    "A line's time includes what it calls, again at each level of a recursion; "
    "shares are of all line times, not of the run."
)

_PICKLE_START = b"\x80"
_HEADING = re.compile(
    rf"Timer unit: (?P<unit>{REPORT_NUMBER}) s|Total time: (?P<total>{REPORT_NUMBER}) s"
    r"|(?:File:|Could not find file) (?P<file>.+)|Function: (?P<name>.+) at line (?P<start>\d+)"
)
_ROW = re.compile(
    rf"\s*(?P<line>\d+)(?:\s+(?P<hits>{REPORT_NUMBER})\s+(?P<time>{REPORT_NUMBER})\s+{REPORT_NUMBER})?(?!\S)"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
"""An escape sequence, as `--rich` writes them."""

# How far a printed number may be from the true one.
_ROW_ROUNDING = 0.05
"""In timer units: a row's time has one decimal."""
_EXPONENT_ROUNDING = 0.005
"""As a share of a row's time that has an exponent, and three digits."""
_TOTAL_ROUNDING = 1e-5
"""As a share of a function's total, which has six digits."""


class _LineTiming(msgspec.Struct, gc=False):
    line: int
    hits: float
    seconds: float


@dataclass
class _TimedFunction:
    file: str = ""
    start: int = 0
    name: str = "(unnamed)"  # a report leaves the name out if it cannot find the source
    rows: list[_LineTiming] = field(default_factory=list)
    quoted: dict[int, str] = field(default_factory=dict)
    """The source of each line, which only a report has."""


def read(source: ProfileStream) -> Profile:
    builder = CostBuilder(LINE_PROFILER.name)
    builder.traits = Traits(line_times_include_callees=True, traces_every_line=True)
    builder.caveat = _CAVEAT
    is_pickle = source.head(asked=True).data.startswith(_PICKLE_START)
    frames = []
    hits = []
    times = []
    quoted_lines: dict[str, dict[int, str]] = {}
    for timed in _from_pickle(source) if is_pickle else _from_report(source, builder):
        quoted_lines.setdefault(timed.file, {}).update(timed.quoted)
        for row in timed.rows:
            function = builder.function(timed.name, timed.file, timed.start)
            frames.append(builder.frame(function, row.line, type="cpython"))
            hits.append(row.hits)
            times.append(row.seconds * SECOND)
    builder.costs(frames, {TIME: times, CALLS: hits})
    return replace(builder.finish(TIME), quoted_lines=quoted_lines)


def _from_pickle(source: ProfileStream) -> Iterator[_TimedFunction]:
    state = msgspec.convert(unpickle(source.read()), dict[str, object])
    unit = msgspec.convert(state["unit"], float)
    timings = msgspec.convert(state["timings"], dict[tuple[str, int, str], list[tuple[int, float, float]]])
    for (file, start, name), rows in timings.items():
        timed = [_LineTiming(line, hits, time * unit) for line, hits, time in rows]
        yield _TimedFunction(file=file, start=start, name=name, rows=timed)


@dataclass
class _ReportTable(_TimedFunction):
    """One function's part of a report. Times are in seconds."""

    total: float = 0
    rounding: float = 0
    """How far the sum of the rows may be from the true one."""
    source_column: int = 0
    """Where the source text starts in a row. It is 0 until the line that names the columns has been read."""

    @property
    def lacks_rows(self) -> bool:
        return sum(row.seconds for row in self.rows) + self.rounding < self.total * (1 - _TOTAL_ROUNDING)

    def read_heading(self, found: re.Match[str]) -> None:
        self.total = float(found["total"] or self.total)
        self.file = found["file"] or self.file
        self.name = found["name"] or self.name
        self.start = int(found["start"] or self.start)

    def read_row(self, found: re.Match[str], unit: float) -> bool:
        """Returns whether the row could be read."""
        self.start = self.start or int(found["line"])
        self.quoted[int(found["line"])] = found.string[self.source_column :].strip()
        # A line that never ran has no figures, though its source may start with numbers.
        if not found["hits"] or found.start("hits") >= self.source_column:
            figures = found.string[found.end("line") : self.source_column]
            return not figures.strip()
        # Figures that are too wide for their columns push the source to the right.
        _percentage, _, text = found.string[found.end() :].strip().partition(" ")
        self.quoted[int(found["line"])] = text.strip()
        time = float(found["time"])
        self.rows.append(_LineTiming(int(found["line"]), float(found["hits"]), time * unit))
        self.rounding += unit * (time * _EXPONENT_ROUNDING if "e" in found["time"] else _ROW_ROUNDING)
        return True


def _from_report(source: ProfileStream, builder: CostBuilder) -> list[_ReportTable]:
    table = _ReportTable()
    tables = [table]
    unit = 0.0
    skipped = 0
    for line in source.lines():
        line = _COLOUR.sub("", line).rstrip()
        if unit and table.source_column and (found := _ROW.match(line)):
            if not table.read_row(found, unit):
                skipped += 1
        elif line.startswith("Line #"):
            table.source_column = max(line.find("Line Contents"), 0)
        elif found := _HEADING.fullmatch(line):
            # A heading after the columns' names, or a second total, belongs to the next function.
            if table.source_column or (found["total"] and table.total):
                table = _ReportTable()
                tables.append(table)
            unit = float(found["unit"] or unit)
            table.read_heading(found)
    builder.skipped(skipped)
    if tables[-1].lacks_rows:
        builder.cut_short()
    if any(table.lacks_rows for table in tables[:-1]):
        builder.warn("the lines of some functions add up to less than their stated total time")
    return tables
