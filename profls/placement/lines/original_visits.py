"""Turns the visits to a generated file into visits to the sources that it was made from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from profls.languages.names import Name
from profls.placement.lines.anchors import Anchors
from profls.placement.lines.source_map import OriginalPosition, SourceMap
from profls.placement.visits import Visit

# A shorter name is likely to be a minifier's.
_SHORTEST_REAL_NAME = 3


def original_visits(source_map: SourceMap, visits: Sequence[Visit], generated: Anchors) -> dict[str, list[Visit]]:
    """The visits to each source. `generated` is where the given visits lie in the generated text."""
    by_source = defaultdict(list)
    for visit in visits:
        start = _original_start(source_map, visit)
        # A map for another build would give plausible but wrong places. Then only the name is left to go by.
        is_trusted = generated.doubtful.isdisjoint(visit.lines)
        positions = _original_positions(source_map, visit, generated) if is_trusted else {}
        for source, lines in _lines_by_source(visit, start, positions).items():
            if is_trusted and start:
                name = Name(visit.name.simple, kind="any")
                original = Visit(visit.recorded_name, name, start=start.line, column=start.column, lines=lines)
                by_source[source].append(original)
            elif is_trusted or len(visit.name.simple) >= _SHORTEST_REAL_NAME:
                by_source[source].append(replace(visit, start=0, column=0, lines=lines, ticks=None))
    return by_source


def _original_start(source_map: SourceMap, visit: Visit) -> OriginalPosition | None:
    if visit.name.kind == "top level":
        return None
    # The header of a function that the compiler made up has no origin, but the first line of its body has.
    return source_map.position(visit.start, visit.column) or source_map.position(visit.start + 1, 1)


def _original_positions(source_map: SourceMap, visit: Visit, generated: Anchors) -> dict[int, OriginalPosition]:
    """By frame. V8 records no column for a sample, so a frame on a minified line has no position."""
    positions = {}
    for frame in visit.lines:
        if line := generated.lines.get(frame):
            is_indented = generated.outline.lines[line - 1][:1].isspace()
            if position := source_map.position_of_line(line, is_indented):
                positions[frame] = position
    return positions


def _lines_by_source(
    visit: Visit, start: OriginalPosition | None, positions: dict[int, OriginalPosition]
) -> dict[str, dict[int, int]]:
    """The line of each frame. A frame without a position in its function's source stays there, with line 0."""
    by_source: dict[str, dict[int, int]] = defaultdict(dict)
    for frame in visit.lines:
        position = positions.get(frame)
        if position and (start is None or position.source == start.source):
            by_source[position.source][frame] = position.line
        elif start:
            by_source[start.source][frame] = 0
    return by_source
