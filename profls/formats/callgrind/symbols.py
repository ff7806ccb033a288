"""The functions and frames that the names in a callgrind file stand for, by producer."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from profls.formats.callgrind.text import CostRows, Dump, Symbol
from profls.formats.common.base_builder import Builder
from profls.model import NONE, Bools, Ints
from profls.model.arrays import LOW_HALF, DistinctRows, distinct_rows, pack_pairs, renumbered

_UNKNOWN = "???"
_NO_FILE = ("", _UNKNOWN, "php:internal", "~")
_TRANSLATION_UNITS = (".c", ".cc", ".cpp", ".cxx")
_ADDRESS = re.compile("0x[0-9a-fA-F]{1,16}")


class PlainSymbols(NamedTuple):
    """For each symbol of a dump."""

    symbols: list[Symbol]
    """It without Valgrind's context: the `'2` of `f'2`, or the `'caller` of `f'caller`."""
    is_nested: Bools
    """Whether its context says that the function was already on the stack."""


class DumpIds(NamedTuple):
    function_of_symbol: Ints
    frame_of_row: Ints


class _CostSites(NamedTuple):
    """A site is a place with self cost, or one with calls. A place that has both is two sites."""

    scope: Ints
    line: Ints
    is_call: Bools
    of_row: Ints


def plain_symbols(dump: Dump) -> PlainSymbols:
    symbols = [
        Symbol("" if each.binary == _UNKNOWN else each.binary, "" if each.file in _NO_FILE else each.file, each.name)
        for each in dump.symbols
    ]
    is_nested = np.zeros(len(symbols), np.bool_)
    with_apostrophe = [index for index, symbol in enumerate(symbols) if "'" in symbol.name]
    known = {symbol.name.partition("'")[0] for symbol in symbols} if with_apostrophe else set()
    for index in with_apostrophe:
        symbol = symbols[index]
        parts = symbol.name.split("'")
        context = _start_of_context(parts, known)
        is_nested[index] = context < len(parts) and parts[context].isdecimal()
        symbols[index] = Symbol(symbol.binary, symbol.file, "'".join(parts[:context]))
    return PlainSymbols(symbols, is_nested)


def _start_of_context(parts: list[str], known: set[str]) -> int:
    """The first part that is a depth or a caller. An apostrophe may also belong to a name, as in Rust's `for<'a>`."""
    for index in range(1, len(parts)):
        if parts[index].isdecimal() or parts[index] in known:
            return index
    return len(parts)


def add_frames(builder: Builder, dump: Dump, symbols: list[Symbol]) -> DumpIds:
    """`symbols` are the plain ones."""
    rows = dump.rows
    # A *scope* is a symbol in one file, and a *place* is a line of a scope. Python code runs only for each scope.
    scopes = distinct_keys(pack_pairs(rows.symbol, rows.file))
    scope_symbols = rows.symbol[scopes.firsts].tolist()
    files = ["" if name in _NO_FILE else name for name in dump.names]
    scope_files = [files[file] for file in rows.file[scopes.firsts].tolist()]
    identities = _identities(dump, symbols, with_costs=list(dict.fromkeys(scope_symbols)))
    sites = _sites(rows, scopes.kinds)
    has_file = np.array([bool(file) for file in scope_files], np.bool_)[sites.scope]

    # Xdebug puts self cost on the line where the function starts. Converters from pstats put all cost there.
    is_php = dump.is_from_xdebug
    is_converted = _is_from_pstats(dump)
    start_lines = {}
    if is_php or is_converted:
        is_start = has_file & ~sites.is_call
        for scope, line in zip(sites.scope[is_start].tolist(), sites.line[is_start].tolist(), strict=True):
            start_lines[identities[scope_symbols[scope]]] = line
    function_of = {each: _add_function(builder, each, start_lines.get(each, 0)) for each in dict.fromkeys(identities)}
    functions = list(map(function_of.__getitem__, identities))

    type = _frame_type(dump)
    homes = [
        builder.home(functions[symbol], file, type) for symbol, file in zip(scope_symbols, scope_files, strict=True)
    ]
    # In PHP only a call has an executing line, and a built-in, which has no file, repeats its caller's.
    has_executing_line = sites.is_call & has_file if is_php else not is_converted
    frames = builder.frames_at(np.array(homes, np.int64)[sites.scope], np.where(has_executing_line, sites.line, 0))
    return DumpIds(np.array(functions, np.int64), frames[sites.of_row])


def _sites(rows: CostRows, scope_of_row: Ints) -> _CostSites:
    places = distinct_keys(pack_pairs(scope_of_row, rows.line.clip(0, LOW_HALF)))
    # Each place has two slots: an even one for its self cost, and the next for its calls.
    slot_of_row = places.kinds * 2 + (rows.callee != NONE)
    is_used = np.zeros(len(places.firsts) * 2, np.bool_)
    is_used[slot_of_row] = True
    slots = np.flatnonzero(is_used)
    first_rows = places.firsts[slots // 2]
    return _CostSites(
        scope=scope_of_row[first_rows],
        line=rows.line[first_rows],
        is_call=slots % 2 == 1,
        of_row=renumbered(is_used)[slot_of_row],
    )


def distinct_keys(keys: Ints) -> DistinctRows:
    """`distinct_rows` of one column. A row often has the key of the one before, and then it need not be sorted."""
    starts_stretch = np.ones(len(keys), np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=starts_stretch[1:])
    starts = np.flatnonzero(starts_stretch)
    found = distinct_rows(keys.take(starts))
    return DistinctRows(starts.take(found.firsts), np.repeat(found.kinds, np.diff(starts, append=len(keys))))


def _identities(dump: Dump, symbols: list[Symbol], with_costs: list[int]) -> list[Symbol]:
    """For each symbol, only as much of it as tells its function from others."""
    # Inlining spreads a function over files, so within a binary the file says nothing.
    identities = [Symbol(symbol.binary, "", symbol.name) if symbol.binary else symbol for symbol in symbols]
    namesakes: dict[str, list[Symbol]] = defaultdict(list)
    for identity in dict.fromkeys(map(identities.__getitem__, with_costs)):
        namesakes[identity.name].append(identity)

    if dump.producer == "cachegrind":  # no binaries, and inlined code repeats a name under another file
        inlined = {name for name, found in namesakes.items() if name != _UNKNOWN and _are_one_function(found)}
        return [Symbol(each.binary, "", each.name) if each.name in inlined else each for each in identities]

    # Some producers leave out the file or the binary of a callee. It is the only function of its name, if one is.
    only = {name: found[0] for name, found in namesakes.items() if len(found) == 1}
    return [only.get(identity.name, identity) for identity in identities]


def _are_one_function(namesakes: list[Symbol]) -> bool:
    """Namesakes in two translation units are static functions. Those in headers are code inlined into one."""
    in_units = [symbol for symbol in namesakes if symbol.file.endswith(_TRANSLATION_UNITS)]
    return len(namesakes) > 1 and len(in_units) <= 1


def _is_from_pstats(dump: Dump) -> bool:
    """The converters do not sign their files. They name one of two events, and give no function a second line."""
    if dump.events not in (["ns"], ["Ticks"]):
        return False
    rows = dump.rows
    has_line = rows.line != 0
    symbols = rows.symbol[has_line]
    places = distinct_rows(symbols, rows.file[has_line], rows.line[has_line])
    return len(np.unique(symbols)) == len(places.firsts)


def _add_function(builder: Builder, identity: Symbol, start_line: int) -> int:
    is_address = identity.binary and _ADDRESS.fullmatch(identity.name)
    address = int(identity.name, 16) if is_address else None
    return builder.function(identity.name, identity.file, start_line, binary=identity.binary, address=address)


def _frame_type(dump: Dump) -> str | None:
    if dump.is_from_valgrind:
        return "native"
    return "php" if dump.is_from_xdebug else None
