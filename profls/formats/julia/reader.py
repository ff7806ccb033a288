"""Julia's printed profile. The tree has whole stacks, and the flat table has the counts of each line alone."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from profls.errors import ProflsError
from profls.formats.common.base_builder import Builder
from profls.formats.common.builder import StackBuilder
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.stated_totals import CountedPlace, add_places_without_calls, total_between
from profls.formats.common.stream import ProfileStream
from profls.formats.julia import COLOURS, FLAT_HEADER, JULIA, TREE_HEADER
from profls.formats.julia.frames import JuliaFrame
from profls.model import IDLE, NONE, SAMPLES, Profile, Traits

_TREE_ROW = re.compile(r" *\d*╎(?P<indent>[ ╎]*)(?P<deeper>\+(?P<levels>\d+) )?(?P<count>\d+) +(?P<rest>.*?)\s*")
_PLACE_AND_FUNCTION = re.compile(r"(?P<file>.*?):(?P<line>-?\d{1,9}|\?)(?:; |  )(?P<function>.*)")
_FLAT_ROW = re.compile(
    r" *(?P<count>\d+) +(?P<own>\d+) (?:(?P<file>.+?) +(?P<line>\d{1,9}|\?) (?P<function>.*?)|(?P<unknown>[\[@].*?))\s*"
)
_GROUP = re.compile(r"\s*(?:Thread (?P<thread>\d+)|Task 0x)")
_LEAST_SUSPECT_COUNT = 5
_LEAST_TELLING_COUNT = 10
"""Smaller counts are often equal by chance."""
_TOTAL = "Total snapshots:"
_IDLE_TASKS = ("start_profile_listener", "profile_printing_listener", "task_done_hook")
"""A stack that starts in one of these and ends in the scheduler is that of a thread with nothing to do."""
_SCHEDULER = ("poptask", "wait", "wait_forever")
_IDLE_IN_FLAT = "The shares include threads that were idle in poptask, which only the tree tells apart."
_HOW_TO_GET_STACKS = "Print the tree, which is the default, to get every total."


class _TreeRow(NamedTuple):
    depth: int
    samples: int
    frame: JuliaFrame
    thread: str


def read(source: ProfileStream) -> Profile:
    lines = [re.sub(COLOURS, "", line) if "\x1b" in line else line for line in source.lines()]
    if source.ends_mid_line and _TOTAL not in lines[-1]:
        lines.pop()
    has_groups = any(_GROUP.match(line) for line in lines)
    headers = [line for line in lines if re.fullmatch(f"{TREE_HEADER}|{FLAT_HEADER}", line)]
    is_tree = any(re.fullmatch(TREE_HEADER, line) for line in headers)
    if len(headers) > 1 and (is_tree or not has_groups):
        raise ProflsError("it holds several reports, which may be of the same samples; print one to a file")
    builder = StackBuilder(JULIA.name) if is_tree else CostBuilder(JULIA.name)
    builder.traits = Traits(functions_have_files=True, has_plain_names=True)
    if not any(_TOTAL in line for line in lines):
        _note_cut(builder, is_tree)
    if isinstance(builder, CostBuilder):
        places = _flat_places(lines, builder)
        add_places_without_calls(builder, places, _HOW_TO_GET_STACKS)
        if any(function.name in _IDLE_TASKS for function in builder.functions):
            builder.caveat = f"{builder.caveat or ''} {_IDLE_IN_FLAT}".strip()
        _warn_if_pruned(builder, [place.total for place in places], "the shares are too large")
    else:
        rows = _tree_rows(lines)
        _add_tree(builder, rows)
        _warn_if_pruned(builder, [row.samples for row in rows], "the rows that are missing count as their callers' own")
    return builder.finish(SAMPLES, sampled=[SAMPLES])


def _warn_if_pruned(builder: Builder, counts: Sequence[float], consequence: str) -> None:
    """The report does not say that `mincount` was given, but without it some rows are nearly always tiny."""
    least = min(counts, default=0)
    if least >= _LEAST_SUSPECT_COUNT:
        builder.warn(f"no row has fewer than {least:,} samples; if it was printed with `mincount`, {consequence}")


def _note_cut(builder: Builder, is_tree: bool) -> None:
    if not is_tree:  # the rows that are missing could be the largest, and every share would then be wrong
        raise ProflsError("the file is cut short")
    builder.cut_short()
    builder.warn("the samples of the calls that are missing count as their callers' own")


def _tree_rows(lines: list[str]) -> list[_TreeRow]:
    rows = []
    thread = ""
    for line in lines:
        if found := _TREE_ROW.fullmatch(line):
            # Where the indentation would be too wide, `+N` stands for N more levels, and takes the place of some.
            depth = len(found["indent"]) + len(found["deeper"] or "") + int(found["levels"] or 0)
            rows.append(_TreeRow(depth, int(found["count"]), _frame_of(found["rest"]), thread))
        elif group := _GROUP.match(line):
            thread = group["thread"] or thread
    return rows


def _frame_of(text: str) -> JuliaFrame:
    found = _PLACE_AND_FUNCTION.fullmatch(text)
    if found is None:
        return JuliaFrame(text)
    return JuliaFrame(found["function"], found["file"], _line_number(found["line"]))


def _line_number(text: str) -> int:
    return 0 if text == "?" else int(text)


def _add_tree(builder: StackBuilder, rows: list[_TreeRow]) -> None:
    """A row's own samples are those that its children lack. The column `Overhead` misses those that were in C."""
    frames = [row.frame.frame_in(builder) for row in rows]
    own = [row.samples for row in rows]
    parents = []
    roots = []
    above: list[int] = []
    for index, row in enumerate(rows):
        if row.depth > len(above):
            raise ProflsError("the indentation of its tree is damaged")
        del above[row.depth :]
        parents.append(above[-1] if above else NONE)
        if above:
            own[above[-1]] -= row.samples
        above.append(index)
        roots.append(rows[above[0]].frame)
    if min(own, default=0) < 0:
        raise ProflsError("its calls have more samples than their callers; print it without `recur`")

    stacks = builder.tree(frames, parents).tolist()
    sampled = [index for index in range(len(rows)) if own[index]]
    for index in sampled:
        if _is_idle(roots[index], rows[index].frame):
            stacks[index] = builder.child(NONE, builder.frame(builder.function(IDLE)))
    threads = [builder.thread(f"Thread {row.thread}", row.thread) if row.thread else NONE for row in rows]
    builder.samples(
        [stacks[index] for index in sampled],
        {SAMPLES: [own[index] for index in sampled]},
        thread=[threads[index] for index in sampled],
    )


def _is_idle(outermost: JuliaFrame, innermost: JuliaFrame) -> bool:
    is_idle_task = outermost.file.startswith("@Base") and any(name in outermost.text for name in _IDLE_TASKS)
    return is_idle_task and innermost.text.partition("(")[0] in _SCHEDULER


def _flat_places(lines: list[str], builder: CostBuilder) -> list[CountedPlace]:
    """With `groupby`, a place is in several tables. Those are of different samples, so its counts add up."""
    own: Counter[JuliaFrame] = Counter()
    totals: Counter[JuliaFrame] = Counter()
    for found in filter(None, map(_FLAT_ROW.fullmatch, lines)):
        frame = JuliaFrame(
            found["unknown"] or found["function"], found["file"] or "", _line_number(found["line"] or "?")
        )
        own[frame] += int(found["own"])
        totals[frame] += int(found["count"])
    by_frame: dict[int, list[JuliaFrame]] = defaultdict(list)
    for frame in totals:
        by_frame[frame.frame_in(builder)].append(frame)
    places = []
    for index, frames in by_frame.items():
        line = (frames[0].file, frames[0].line) if frames[0].line else index
        rows = [CountedPlace(each.function_in(builder), index, line, own[each], totals[each]) for each in frames]
        is_also_inlined = [each.is_inlined for each in frames] in ([True, False], [False, True])
        places += _without_self_inlining(rows) if is_also_inlined else rows
    return places


def _without_self_inlining(rows: list[CountedPlace]) -> list[CountedPlace]:
    """A recursive function is inlined into itself, and a line of it then has two rows of nearly the same samples."""
    fewer, more = sorted(rows, key=lambda place: place.total)
    if fewer.total < _LEAST_TELLING_COUNT or math.isnan(total_between(fewer.total, more.total)):
        return rows
    own = fewer.self + more.self
    return [more._replace(self=own)] if own <= more.total else rows
