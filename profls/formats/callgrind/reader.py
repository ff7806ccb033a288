"""What the rows of a callgrind file mean: units, calls and recursion, by producer."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.callgrind import CALLGRIND
from profls.formats.callgrind.symbols import add_frames, plain_symbols
from profls.formats.callgrind.text import Dump
from profls.formats.callgrind.totals import CallTotals
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.metrics import named_metric
from profls.formats.common.stream import ProfileStream
from profls.model import CALLS, NONE, Bools, Floats, Ints, Metric, Profile
from profls.model.arrays import lookup, pack_pairs, sum_by, unpack_pairs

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
    _add_costs(builder, dump, rows, metrics)
    if any(dump.count) and CALLS.name not in dump.events:
        of_call_line = rows.of_cost_line[np.asarray(dump.callee) != NONE]
        counts = sum_by(of_call_line, np.asarray(dump.count, np.float64), len(rows.frames))
        is_call = rows.callees != NONE
        _count_calls(builder, rows.frames[is_call], rows.callees[is_call], counts[is_call])
    return builder.finish(metrics[0].metric)


def _joined_rows(builder: CostBuilder, dump: Dump) -> _JoinedRows:
    """Rows repeat, by instruction or by invocation, so they are joined once rather than for each event."""
    plain = plain_symbols(dump)
    ids = add_frames(builder, dump, plain.symbols)
    symbol_of_place = np.array([symbol for symbol, _file, _line in dump.places], np.int64)
    symbols = symbol_of_place[np.asarray(dump.place)]
    is_nested = _nested_invocations(dump, symbols) if dump.is_from_xdebug else plain.is_nested[symbols]
    callees = lookup(ids.function_of_symbol, np.asarray(dump.callee))

    # One sort finds the distinct rows. A callee, counted from 1 to make room for NONE, has two targets:
    # an even one for calls from an outermost activation, and the next for calls from a nested one.
    targets = (callees + 1) * 2
    targets[is_nested] += 1
    keys, of_cost_line = np.unique(pack_pairs(ids.frame_of_row, targets), return_inverse=True)
    frames, targets = unpack_pairs(keys)
    return _JoinedRows(frames=frames, callees=targets // 2 - 1, is_nested=targets % 2 == 1, of_cost_line=of_cost_line)


def _add_costs(builder: CostBuilder, dump: Dump, rows: _JoinedRows, metrics: list[_EventMetric]) -> None:
    function_of = builder.frames().function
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


def _count_calls(builder: CostBuilder, callers: Ints, callees: Ints, counts: Floats) -> None:
    """The calls of a function are its own figure: in the file where most of it lies, but on no line."""
    frames = builder.frames()
    size = len(builder.functions)
    # For each function, how many of its frames have each file and type.
    tallies: list[Counter[tuple[int, int]]] = [Counter() for _ in range(size)]
    for function, file, type in np.column_stack((frames.function, frames.file, frames.type)).tolist():
        tallies[function][file, type] += 1
    # As an index, NONE is the last item.
    files = (*frames.files, None)
    types = (*frames.types, None)
    entries = []
    for function, tally in enumerate(tallies):
        file, type = max(tally, key=tally.__getitem__, default=(NONE, NONE))
        entries.append(builder.frame(function, 0, files[file], types[type]))
    by_function = sum_by(callees, counts, size)
    builder.costs(entries, {CALLS: by_function})
    builder.function_totals(range(size), {CALLS: by_function})
    builder.calls(callers, callees, {CALLS: counts})


def _nested_invocations(dump: Dump, symbols: Ints) -> Bools:
    """Which of Xdebug's rows belong to an invocation inside another of the same function. `symbols` is by row.

    Xdebug writes a block as each invocation ends, so a block's calls are the latest blocks without a caller.
    In a file that breaks this rule, no row counts as nested.
    """
    bounds = np.unique(np.append(np.asarray(dump.blocks), len(symbols)))
    functions = symbols[bounds[:-1]].tolist()
    without_caller: list[int] = []
    first_inside: list[int] = []  # for each block, the earliest block that ran during it, or else itself
    for block, (start, end) in enumerate(pairwise(bounds.tolist())):
        called = [callee for callee in dump.callee[start:end] if callee != NONE]
        first_child = len(without_caller) - len(called)
        children = without_caller[first_child:]
        if called != [functions[child] for child in children]:
            return np.zeros(len(symbols), np.bool_)
        first_inside.append(first_inside[children[0]] if children else block)
        without_caller[first_child:] = [block]

    # Going backwards, an outermost invocation comes before all that ran during it.
    is_nested = np.zeros(len(functions), np.bool_)
    outermost_from: dict[int, int] = {}  # by function, the first block inside its latest outermost invocation
    for block, function in reversed(list(enumerate(functions))):
        if block >= outermost_from.get(function, len(functions)):
            is_nested[block] = True
        else:
            outermost_from[function] = first_inside[block]
    return np.repeat(is_nested, np.diff(bounds))
