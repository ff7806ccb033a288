"""What the rows of a callgrind file mean: functions, frames, units and recursion, by producer."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from profls.errors import ProflsError
from profls.formats.callgrind import CALLGRIND
from profls.formats.callgrind.text import Dump, Symbol
from profls.formats.callgrind.totals import CallTotals
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.metrics import named_metric
from profls.formats.common.stream import ProfileStream
from profls.model import CALLS, NONE, Bools, Floats, Ints, Metric, Profile
from profls.model.arrays import lookup, sum_by

_NANOSECONDS = {"ns": 1, "10ns": 10, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9, "hrs": 3600e9}
_BYTES = {"bytes": 1, "B": 1, "kB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}
_XDEBUG_2_UNITS = {"Time": "us", "Memory": "bytes"}
_NO_FILE = ("", "???", "php:internal", "~")
_TRANSLATION_UNITS = (".c", ".cc", ".cpp", ".cxx")


def read(source: ProfileStream) -> Profile:
    dump = Dump(source)
    if not dump.events:
        raise ProflsError("it has no `events:` line")
    builder = CostBuilder(CALLGRIND.name)
    builder.skipped(dump.skipped)
    if dump.cut_short:
        builder.cut_short()
    symbols, is_nested = _plain_symbols(dump)
    place, callee = np.asarray(dump.place), np.asarray(dump.callee)
    symbol = np.array([symbol for symbol, _, _ in dump.places], np.int64)[place]
    function_ids, frames = _intern(builder, dump, symbols)
    callees = lookup(function_ids, callee)
    nested = _nested_invocations(dump, symbol) if dump.producer.startswith("xdebug") else is_nested[symbol]
    # Rows repeat (by instruction, by invocation), so join them once rather than for each event.
    keys, joined = np.unique(frames << 32 | (callees + 1) << 1 | nested, return_inverse=True)
    counted = joined[callee != NONE]
    frames, callees, nested = keys >> 32, ((keys & 0xFFFFFFFF) >> 1) - 1, keys % 2 == 1
    function_of, is_call = builder.frames().function, callees != NONE
    graph = CallTotals(function_of, len(builder.functions), frames, callees, nested)
    if graph.recurs.any() and not nested.any():
        builder.caveat = "This file does not tell levels of recursion apart: totals inside it are upper bounds."

    all_functions, all_frames = np.arange(len(builder.functions)), np.arange(len(function_of))
    metrics = [_metric(event, dump.producer) for event in dump.events]
    for event, (metric, scale) in enumerate(metrics):
        weights = sum_by(joined, dump.costs(event), len(keys)) * scale
        builder.costs(frames[~is_call], {metric: weights[~is_call]})
        if is_call.any():
            totals = graph.of(weights)
            builder.function_totals(all_functions, {metric: totals.functions})
            builder.frame_totals(all_frames, {metric: totals.frames})
            builder.calls(frames[is_call], callees[is_call], {metric: totals.rows[is_call]})
    if any(dump.count) and CALLS.name not in dump.events:
        counts = sum_by(counted, np.asarray(dump.count, np.float64), len(keys))
        _count_calls(builder, frames[is_call], callees[is_call], counts[is_call])
    return builder.finish(metrics[0][0])


def _metric(event: str, producer: str) -> tuple[Metric, float]:
    """The metric of an event such as `Ir`, `ns` or `cpu(ms)`, and the factor to its unit."""
    unit = event.rpartition("(")[2].removesuffix(")") if event.endswith(")") or event == "ns" else ""
    if producer.startswith("xdebug"):
        unit = _XDEBUG_2_UNITS.get(event, unit)
    if unit in _NANOSECONDS:
        return named_metric(event, "nanoseconds"), _NANOSECONDS[unit]
    return (named_metric(event, "bytes"), _BYTES[unit]) if unit in _BYTES else (named_metric(event, "count"), 1)


def _plain_symbols(dump: Dump) -> tuple[list[Symbol], Bools]:
    """The symbols without Valgrind's contexts (`f'2`, `f'caller`), and which were nested activations."""
    known = {symbol.name.partition("'")[0] for symbol in dump.symbols}
    symbols, nested = [], []
    for binary, file, name in dump.symbols:
        # An apostrophe may also belong to the name, as in Rust's `for<'a>`.
        parts = name.split("'")
        end = next((i for i, part in enumerate(parts) if i and (part.isdecimal() or part in known)), None)
        nested.append(end is not None and parts[end].isdecimal())
        symbols.append(
            Symbol("" if binary == "???" else binary, "" if file in _NO_FILE else file, "'".join(parts[:end]))
        )
    return symbols, np.array(nested, np.bool_)


def _identities(dump: Dump, symbols: list[Symbol]) -> list[Symbol]:
    """For each symbol, only as much of it as tells its function from others."""
    # Inlining spreads a function over files, so within a binary the file says nothing.
    identities = [symbol._replace(file="") if symbol.binary else symbol for symbol in symbols]
    described: dict[str, set[Symbol]] = defaultdict(set)
    for symbol, _, _ in dump.places:
        described[symbols[symbol].name].add(identities[symbol])
    if dump.producer == "cachegrind":  # no binaries, and inlined code repeats a name under another file
        inlined = {
            name
            for name, found in described.items()
            if len(found) > 1 >= sum(symbol.file.endswith(_TRANSLATION_UNITS) for symbol in found)
        }
        return [s._replace(file="") if s.name in inlined and s.name != "???" else s for s in identities]
    # Some producers leave out the file or the binary of a callee.
    return [next(iter(found)) if len(found := described[s.name]) == 1 else s for s in identities]


def _intern(builder: CostBuilder, dump: Dump, symbols: list[Symbol]) -> tuple[Ints, Ints]:
    """The function of each symbol, and the frame of each row."""
    identities, places = _identities(dump, symbols), list(dump.places)
    keys, key_of_row = np.unique(
        np.asarray(dump.place, np.int64) * 2 + (np.asarray(dump.callee) != NONE), return_inverse=True
    )
    used: list[int] = keys.tolist()
    sites = [(*places[key // 2], bool(key % 2)) for key in used]
    # Xdebug puts self cost on the line where the function starts. Converters from pstats put all cost there.
    is_php = dump.producer.startswith("xdebug")
    is_converted = dump.events in (["ns"], ["Ticks"]) and len({symbol for symbol, _, line in places if line}) == sum(
        line != 0 for _, _, line in places
    )
    starts = {
        identities[symbol]: line
        for symbol, file, line, is_call in sites
        if (is_php or is_converted) and not is_call and file not in _NO_FILE
    }

    def function(identity: Symbol) -> int:
        binary, file, name = identity
        address = int(name, 16) if binary and re.fullmatch("0x[0-9a-fA-F]{1,16}", name) else None
        return builder.function(name, file, starts.get(identity, 0), binary=binary, address=address)

    functions = [function(identity) for identity in identities]
    type = "native" if dump.producer.startswith(("callgrind-", "cachegrind")) else "php" if is_php else None

    def frame(symbol: int, file: str, line: int, is_call: bool) -> int:
        file = "" if file in _NO_FILE else file
        executes = bool(is_call and file) if is_php else not is_converted  # a built-in has its caller's line
        return builder.frame(functions[symbol], line if executes else 0, file, type)

    return np.array(functions, np.int64), np.array([frame(*site) for site in sites], np.int64)[key_of_row]


def _count_calls(builder: CostBuilder, callers: Ints, callees: Ints, counts: Floats) -> None:
    """The calls of a function are its own figure: in the file where most of it lies, but on no line."""
    frames, size = builder.frames(), len(builder.functions)
    by_function = sum_by(callees, counts, size)
    found: list[Counter[tuple[int, int]]] = [Counter() for _ in range(size)]
    for function, file, type in np.column_stack((frames.function, frames.file, frames.type)).tolist():
        found[function][file, type] += 1
    files, types = (*frames.files, None), (*frames.types, None)
    usual = [max(kinds, key=kinds.__getitem__, default=(NONE, NONE)) for kinds in found]
    entries = [builder.frame(f, 0, files[file], types[type]) for f, (file, type) in enumerate(usual)]
    builder.costs(entries, {CALLS: by_function})
    builder.function_totals(range(size), {CALLS: by_function})
    builder.calls(callers, callees, {CALLS: counts})


def _nested_invocations(dump: Dump, symbol: Ints) -> Bools:
    """Which of Xdebug's rows belong to an invocation inside another of the same function.

    It writes a block as each invocation ends, so a block's calls are the latest blocks without a caller.
    """
    bounds = np.unique(np.append(np.asarray(dump.blocks), len(symbol)))
    functions = symbol[bounds[:-1]].tolist()
    orphans: list[int] = []
    first_inside: list[int] = []
    for block, (start, end) in enumerate(pairwise(bounds.tolist())):
        called = [callee for callee in dump.callee[start:end] if callee != NONE]
        children = orphans[len(orphans) - len(called) :]
        if called != [functions[child] for child in children]:
            return np.zeros(len(symbol), np.bool_)
        first_inside.append(first_inside[children[0]] if children else block)
        orphans[len(orphans) - len(called) :] = [block]
    nested = np.zeros(len(functions), np.bool_)
    outermost_from: dict[int, int] = {}
    for block, function in reversed(list(enumerate(functions))):
        if block >= outermost_from.get(function, len(functions)):
            nested[block] = True
        else:
            outermost_from[function] = first_inside[block]
    return np.repeat(nested, np.diff(bounds))
