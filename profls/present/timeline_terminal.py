"""The timeline's tracks as lines of text."""

import math
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size

from profls.present import timeline
from profls.present.escaping import plain
from profls.present.terminal import heading_lines
from profls.queries.timeline import Axis, ThreadTrack, Tracks, in_steps, round_step

MOST_THREADS = 20
WIDTH_BESIDE_BARS = 44
"""About what a name and a total take."""
_LONGEST_NAME = 28
_BLOCKS = " ▁▂▃▄▅▆▇█"
_PALE = "░"
_CELLS_BETWEEN_TICKS = 11


def track_lines(tracks: Tracks) -> Iterator[str]:
    yield from heading_lines(tracks.facts.heading)
    if not tracks.tracks:
        yield "No samples."
        return
    names = [plain(timeline.track_name(track), _LONGEST_NAME) for track in tracks.tracks]
    name_width = max(map(cell_len, names))
    for name, track in zip(names, tracks.tracks, strict=True):
        yield f"{set_cell_size(name, name_width)} │{_bars(track)}│ {timeline.track_label(tracks, track)}"
    for line in _axis_lines(tracks.axis):
        yield f"{' ' * name_width} {line}".rstrip()
    yield ""
    scale = timeline.scale(tracks)
    yield f"{scale[0].upper()}{scale[1:]}. A blank is idle. `--time START:END` shows a range alone, in any command."
    yield from timeline.notes(tracks)


def _bars(track: ThreadTrack) -> str:
    steps = len(_BLOCKS) - 1
    heights = zip(in_steps(track.busy, steps), in_steps(track.lasting, steps), strict=True)
    return "".join(_PALE if lasting > busy else _BLOCKS[busy] for busy, lasting in heights)


def _axis_lines(axis: Axis) -> list[str]:
    """A rule with a tick below each span that holds a round time, and those times."""
    step = round_step(axis.span_length * _CELLS_BETWEEN_TICKS)
    rule = ["─"] * axis.spans
    labels = ""
    for number in range(math.ceil(axis.start / step), math.ceil(axis.end / step)):
        cell = min(int(round((number * step - axis.start) / axis.span_length, 6)), axis.spans - 1)
        if cell >= len(labels):
            rule[cell] = "┬"
            labels = f"{labels.ljust(cell)}{timeline.seconds_text(number * step)} s "
    return [f"└{''.join(rule)}┘", f" {labels}"]
