"""What the rows of a callgrind file mean: units, calls and recursion, by producer."""

from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.callgrind import CALLGRIND
from profls.formats.callgrind.symbols import add_frames, distinct_keys, plain_symbols
from profls.formats.callgrind.text import CostRows, Dump
from profls.formats.callgrind.totals import CallTotals
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.metrics import named_metric
from profls.formats.common.stream import ProfileStream
from profls.model import CALLS, NONE, Bools, Floats, Frames, Ints, Metric, Profile
from profls.model.arrays import distinct_rows, lookup, offsets_of, pack_pairs, ranges, sum_by, unpack_pairs

_NANOSECONDS = {"ns": 1, "10ns": 10, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9, "hrs": 3600e9}
_BYTES = {"bytes": 1, "B": 1, "kB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}
_XDEBUG_2_UNITS = {"Time": "us", "Memory": "bytes"}


class _EventMetric(NamedTuple):
    metric: Metric
    factor: float
    """From the file's unit to the metric's."""


class _JoinedRows(NamedTuple):
    """The distinct combinations of a frame, a callee and nesting."""

    frames: Ints
    callees: Ints
    """A function, or NONE for self cost."""
    is_nested: Bools
    of_cost_line: Ints
    """For each row of the dump, the joined row that it adds to."""


def read(source: ProfileStream) -> Profile:
    dump = Dump(source)
    if not dump.events:
        raise ProflsError("it has no `events:` line")
    builder = CostBuilder(CALLGRIND.name)
    builder.skipped(dump.skipped)
    if dump.cut_short:
        builder.cut_short()
    rows = _joined_rows(builder, dump)
    metrics = [_metric(event, dump) for event in dump.events]
    frames = builder.frames()
    _add_costs(builder, dump, rows, frames.function, metrics)
    if dump.rows.call_count.any() and CALLS.name not in dump.events:
        of_call_line = rows.of_cost_line[dump.rows.callee != NONE]
        counts = sum_by(of_call_line, dump.rows.call_count, len(rows.frames))
        is_call = rows.callees != NONE
        _count_calls(builder, frames, rows.frames[is_call], rows.callees[is_call], counts[is_call])
    return builder.finish(metrics[0].metric)


def _joined_rows(builder: CostBuilder, dump: Dump) -> _JoinedRows:
    """Rows repeat, by instruction or by invocation, so they are joined once rather than for each event."""
    plain = plain_symbols(dump)
    ids = add_frames(builder, dump, plain.symbols)
    is_nested = _nested_invocations(dump.rows) if dump.is_from_xdebug else plain.is_nested[dump.rows.symbol]
    callees = lookup(ids.function_of_symbol, dump.rows.callee)

    # One sort finds the distinct rows. A callee, counted from 1 to make room for NONE, has two targets:
    # an even one for calls from an outermost activation, and the next for calls from a nested one.
    targets = (callees + 1) * 2
    targets[is_nested] += 1
    key_of_row = pack_pairs(ids.frame_of_row, targets)
    joined = distinct_keys(key_of_row)
    frames, targets = unpack_pairs(key_of_row[joined.firsts])
    return _JoinedRows(frames=frames, callees=targets // 2 - 1, is_nested=targets % 2 == 1, of_cost_line=joined.kinds)


def _add_costs(
    builder: CostBuilder, dump: Dump, rows: _JoinedRows, function_of: Ints, metrics: list[_EventMetric]
) -> None:
    graph = CallTotals(function_of, len(builder.functions), rows.frames, rows.callees, rows.is_nested)
    if graph.recurs.any() and not rows.is_nested.any():
        builder.caveat = "This file does not tell levels of recursion apart: totals inside it are upper bounds."

    is_call = rows.callees != NONE
    all_functions = np.arange(len(builder.functions))
    all_frames = np.arange(len(function_of))
    for event, (metric, factor) in enumerate(metrics):
        weights = sum_by(rows.of_cost_line, dump.costs(event), len(rows.frames)) * factor
        builder.costs(rows.frames[~is_call], {metric: weights[~is_call]})
        if is_call.any():
            totals = graph.of(weights)
            builder.function_totals(all_functions, {metric: totals.functions})
            builder.frame_totals(all_frames, {metric: totals.frames})
            builder.calls(rows.frames[is_call], rows.callees[is_call], {metric: totals.rows[is_call]})


def _metric(event: str, dump: Dump) -> _EventMetric:
    """Of an event such as `Ir`, `ns` or `cpu(ms)`."""
    unit = ""
    if event.endswith(")") or event == "ns":
        unit = event.rpartition("(")[2].removesuffix(")")
    if dump.is_from_xdebug:
        unit = _XDEBUG_2_UNITS.get(event, unit)
    if unit in _NANOSECONDS:
        return _EventMetric(named_metric(event, "nanoseconds"), _NANOSECONDS[unit])
    if unit in _BYTES:
        return _EventMetric(named_metric(event, "bytes"), _BYTES[unit])
    return _EventMetric(named_metric(event, "count"), 1)


def _count_calls(builder: CostBuilder, frames: Frames, callers: Ints, callees: Ints, counts: Floats) -> None:
    """The calls of a function are its own figure: in the file where most of it lies, but on no line."""
    size = len(builder.functions)
    # As an index, NONE is the last item. That stands for the functions without frames too.
    files = (*frames.files, None)
    types = (*frames.types, None)
    homes = distinct_rows(pack_pairs(frames.function, frames.file + 1))  # all frames have one type
    # A function's likeliest home comes first: that with the most frames, and of those the earliest.
    by_size = homes.firsts[np.argsort(-np.bincount(homes.kinds), kind="stable")]
    functions, firsts = np.unique(frames.function[by_size], return_index=True)
    usual_frame = np.full(size, NONE)
    usual_frame[functions] = by_size[firsts]
    usual = zip(lookup(frames.file, usual_frame).tolist(), lookup(frames.type, usual_frame).tolist(), strict=True)
    entries = [builder.home(function, files[file], types[type]) for function, (file, type) in enumerate(usual)]
    by_function = sum_by(callees, counts, size)
    builder.costs(builder.frames_at(np.array(entries, np.int64), np.zeros(size, np.int64)), {CALLS: by_function})
    builder.function_totals(np.arange(size), {CALLS: by_function})
    builder.calls(callers, callees, {CALLS: counts})


def _nested_invocations(rows: CostRows) -> Bools:
    """Which of Xdebug's rows belong to an invocation inside another of the same function.

    Xdebug writes a block as each invocation ends, so a block's calls are the latest blocks without a caller.
    In a file that breaks this rule, no row counts as nested.
    """
    bounds = np.append(rows.blocks, len(rows.symbol))
    bounds = bounds[np.diff(bounds, prepend=NONE) > 0]  # without the empty blocks
    functions = rows.symbol[bounds[:-1]]
    blocks = np.arange(len(functions))
    is_call = rows.callee != NONE
    call_counts = np.diff(offsets_of(is_call.view(np.int8))[bounds])
    # Think of the blocks without a caller as a pile. Each block takes its calls off the top, and then lies there.
    heights = np.cumsum(1 - call_counts)
    if (heights < 1).any():
        return np.zeros(len(is_call), np.bool_)
    by_height = np.sort(pack_pairs(heights, blocks))

    def lying_at(height: Ints, before: Ints) -> Ints:
        return unpack_pairs(by_height[np.searchsorted(by_height, pack_pairs(height, before)) - 1]).low

    called = lying_at(ranges(heights, call_counts), before=np.repeat(blocks, call_counts))
    if (functions[called] != rows.callee[is_call]).any():
        return np.zeros(len(is_call), np.bool_)

    # All blocks since the one that lies below it ran during a block.
    first_inside = np.where(heights > 1, lying_at(heights - 1, before=blocks) + 1, 0)
    # A block is nested if it ran during a later one of its function. A running minimum, taken backwards over each
    # function's blocks, gives the earliest block that ran during any later one.
    order = unpack_pairs(np.sort(pack_pairs(functions, blocks))).low
    earliest = np.minimum.accumulate(pack_pairs(functions, first_inside)[order][::-1])[::-1]
    is_nested = np.zeros(len(blocks), np.bool_)
    is_nested[order[:-1]] = earliest[1:] <= pack_pairs(functions, blocks)[order[:-1]]
    return np.repeat(is_nested, np.diff(bounds))
