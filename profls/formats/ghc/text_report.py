"""GHC's cost-centre profile as text, from `+RTS -p`, `-P` and `-pa`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.stream import ProfileStream
from profls.formats.ghc import GHC_TEXT
from profls.formats.ghc.builder import GhcBuilder
from profls.model import NONE, Floats, Profile
from profls.model.arrays import sum_by

_ROUNDING = 0.05
"""How far a printed percentage may be from the true one."""


class _Header(NamedTuple):
    ticks: int
    interval: float
    alloc: int
    has_spans: bool
    has_counts: bool


class _Tree(NamedTuple):
    frames: list[int]
    parents: list[int]
    numbers: Floats
    """For each node: entries, own %time and %alloc, the same inherited, and with -P own ticks and bytes."""


def read(source: ProfileStream) -> Profile:
    builder = GhcBuilder(GHC_TEXT.name)
    lines = filter(None, map(str.rstrip, source.lines()))
    header = _read_header(lines)
    builder.note_ticks(header.ticks, header.interval)
    tree, skipped = _read_tree(lines, header, builder)
    if header.has_counts:
        is_short = bool((tree.numbers[:, 5:].sum(axis=0) < [header.ticks, header.alloc]).any())
        if is_short and not skipped:  # the last row may end in the middle of its last number
            tree = _Tree(tree.frames[:-1], tree.parents[:-1], tree.numbers[:-1])
        ticks, alloc = tree.numbers[:, 5:].T
    else:
        ticks, alloc = (tree.numbers[:, 1:3] / 100 * [header.ticks, header.alloc]).T
        # While a tick is more than a rounding step, the nearest whole number is the true count.
        ticks, alloc = ticks.round() if header.ticks < 1000 else ticks, alloc.round()
        is_short = _lacks_children(tree)
        builder.caveat = "Time and bytes come from percentages rounded to 0.1; `+RTS -P` records exact figures."
    builder.skipped(skipped)
    if is_short and not skipped:
        builder.cut_short()
    return builder.finish_tree(tree.frames, tree.parents, ticks=ticks, alloc=alloc, entries=tree.numbers[:, 0])


def _read_header(lines: Iterator[str]) -> _Header:
    """Read up to the tree's heading. The summary on the way repeats part of the tree, and is passed over."""
    time = alloc = None
    for line in lines:
        time = time or re.match(r"\s*total time\s*=[^(]*\((\d+) ticks @ (\d+) (us|ms)", line)
        alloc = alloc or re.match(r"\s*total alloc\s*=\s*(\d[\d,]*) bytes", line)
        if line.startswith("COST CENTRE") and "entries" in (columns := line.split()):
            if not (time and alloc):
                raise ProflsError("its header lacks the total time or the total allocation")
            interval = int(time[2]) * (1e3 if time[3] == "us" else 1e6)
            total_alloc = int(alloc[1].replace(",", ""))
            return _Header(int(time[1]), interval, total_alloc, "SRC" in columns, "ticks" in columns)
    raise ProflsError("the file is cut short or damaged: it has no tree of cost centres")


def _read_tree(lines: Iterator[str], header: _Header, builder: GhcBuilder) -> tuple[_Tree, int]:
    """Also returns how many lines before the last could not be read."""
    width = 7 if header.has_counts else 5
    are_numbers = re.compile(r"\d+( \d+\.\d){4}" + r" \d+ \d+" * header.has_counts, re.ASCII).fullmatch

    @cache
    def frame_of(place: str) -> int | None:
        words = place.split(None, 2)  # only the span can hold spaces
        if len(words) != 2 + header.has_spans:
            return None
        return builder.cost_centre(words[0], words[1], words[2] if header.has_spans else "")

    frames: list[int] = []
    parents: list[int] = []
    numbers: list[str] = []
    path: list[int] = []
    skipped, frame = 0, None
    for line in lines:
        row = line.lstrip(" ")
        depth = len(line) - len(row)
        start, *fields = row.rsplit(None, width)
        # `no.` numbers the node. Before GHC 8.0 a long module name could run into it.
        place = start.rstrip("0123456789").rstrip()
        text = " ".join(fields)
        frame = frame_of(place) if place != start and depth <= len(path) and are_numbers(text) else None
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
    if frame is None:
        builder.cut_short()
    table = np.fromstring(" ".join(numbers), sep=" ").reshape(-1, width)
    return _Tree(frames, parents, table), skipped - (frame is None)


def _lacks_children(tree: _Tree) -> bool:
    """Whether some node inherits more than its rows account for, beyond what rounding explains."""
    parents, size = np.array(tree.parents), len(tree.parents)
    slack = _ROUNDING * (sum_by(parents, np.ones(size), size) + 2) + 1e-6
    return any(
        (inherited - own - sum_by(parents, inherited, size) > slack).any()
        for own, inherited in zip(tree.numbers.T[1:3], tree.numbers.T[3:5], strict=True)
    )
