"""line_profiler: the pickle that kernprof writes (.lprof), and the report that it prints."""

import re
from dataclasses import dataclass, field

import msgspec

from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.python_data import unpickle
from profls.formats.common.stream import ProfileStream
from profls.formats.python import LINE_PROFILER, REPORT_NUMBER
from profls.model import CALLS, TIME, Profile, Traits

_CAVEAT = (
    "A line's time includes what it calls, again at each level of a recursion; "
    "shares are of all line times, not of the run."
)

_Key = tuple[str, int, str]  # file, first line, name
_Row = tuple[int, float, float]  # line, hits, time


def read(source: ProfileStream) -> Profile:
    builder = CostBuilder(LINE_PROFILER.name)
    builder.traits = Traits(line_times_include_callees=True)
    builder.caveat = _CAVEAT
    timings = _from_pickle(source) if source.head(True).data[0] == 0x80 else _from_report(source, builder)
    frames, hits, times = [], [], []
    for (file, start, name), rows in timings:
        for line, count, seconds in rows:
            frames.append(builder.frame(builder.function(name, file, start), line, type="cpython"))
            hits.append(count)
            times.append(seconds * 1e9)
    builder.costs(frames, {TIME: times, CALLS: hits})
    return builder.finish(TIME)


def _from_pickle(source: ProfileStream) -> list[tuple[_Key, list[_Row]]]:
    state = msgspec.convert(unpickle(source.read()), dict[str, object])
    unit = msgspec.convert(state["unit"], float)
    timings = msgspec.convert(state["timings"], dict[_Key, list[_Row]])
    return [(key, [(line, hits, time * unit) for line, hits, time in rows]) for key, rows in timings.items()]


@dataclass
class _Table:
    """One function's part of a report, in seconds."""

    file: str = ""
    start: int = 0
    name: str = "(unnamed)"  # a report leaves the name out if it cannot find the source
    total: float = 0
    rounding: float = 0
    rows: list[_Row] = field(default_factory=list)
    source_column: int = 0

    @property
    def lacks_rows(self) -> bool:
        return sum(row[2] for row in self.rows) + self.rounding < self.total * (1 - 1e-5)


def _from_report(source: ProfileStream, builder: CostBuilder) -> list[tuple[_Key, list[_Row]]]:
    heading = re.compile(
        rf"Timer unit: (?P<unit>{REPORT_NUMBER}) s|Total time: (?P<total>{REPORT_NUMBER}) s"
        r"|(?:File:|Could not find file) (?P<file>.+)|Function: (?P<name>.+) at line (?P<start>\d+)"
    )
    row = re.compile(rf"\s*(\d+)(?:\s+({REPORT_NUMBER})\s+({REPORT_NUMBER})\s+{REPORT_NUMBER})?(?!\S)")
    tables, unit, skipped = [table := _Table()], 0.0, 0
    for line in source.lines():
        line = re.sub(r"\x1b\[[\d;]*m", "", line).rstrip()  # the colours of --rich
        if unit and table.source_column and (found := row.match(line)):
            table.start = table.start or int(found[1])
            # A line that never ran has no figures, though its source may start with numbers.
            if found[2] and found.start(2) < table.source_column:
                table.rows.append((int(found[1]), float(found[2]), float(found[3]) * unit))
                table.rounding += unit * (float(found[3]) * 0.005 if "e" in found[3] else 0.05)
            elif line[found.end(1) : table.source_column].strip():
                skipped += 1
        elif line.startswith("Line #"):
            table.source_column = max(line.find("Line Contents"), 0)
        elif found := heading.fullmatch(line):
            if table.source_column or (found["total"] and table.total):
                tables.append(table := _Table())
            unit, table.total = float(found["unit"] or unit), float(found["total"] or table.total)
            table.file, table.name = found["file"] or table.file, found["name"] or table.name
            table.start = int(found["start"] or table.start)
    builder.skipped(skipped)
    if tables[-1].lacks_rows:
        builder.cut_short()
    if any(table.lacks_rows for table in tables[:-1]):
        builder.warn("the lines of some functions add up to less than their stated total time")
    return [((table.file, table.start, table.name), table.rows) for table in tables]
