"""The functions and frames that the names in a callgrind file stand for, by producer."""

import re
from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np

from profls.formats.callgrind.text import Dump, Symbol
from profls.formats.common.base_builder import Builder
from profls.model import NONE, Bools, Ints
from profls.model.arrays import pack_pairs, unpack_pairs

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


class _CostSite(msgspec.Struct, gc=False):
    """A place with self cost, or one with calls. A place that has both is two sites."""

    symbol: int
    file: str
    line: int
    is_call: bool


def plain_symbols(dump: Dump) -> PlainSymbols:
    known = {symbol.name.partition("'")[0] for symbol in dump.symbols}
    symbols = []
    is_nested = []
    for symbol in dump.symbols:
        parts = symbol.name.split("'")
        context = _start_of_context(parts, known)
        is_nested.append(context < len(parts) and parts[context].isdecimal())
        binary = "" if symbol.binary == _UNKNOWN else symbol.binary
        file = "" if symbol.file in _NO_FILE else symbol.file
        symbols.append(Symbol(binary, file, "'".join(parts[:context])))
    return PlainSymbols(symbols, np.array(is_nested, np.bool_))


def _start_of_context(parts: list[str], known: set[str]) -> int:
    """The first part that is a depth or a caller. An apostrophe may also belong to a name, as in Rust's `for<'a>`."""
    for index in range(1, len(parts)):
        if parts[index].isdecimal() or parts[index] in known:
            return index
    return len(parts)


def add_frames(builder: Builder, dump: Dump, symbols: list[Symbol]) -> DumpIds:
    """`symbols` are the plain ones."""
    identities = _identities(dump, symbols)
    places = list(dump.places)
    # Rows far outnumber sites, so each distinct pair of a place and a kind of cost gets its frame once.
    is_call = np.asarray(dump.callee) != NONE
    keys, site_of_row = np.unique(pack_pairs(np.asarray(dump.place), is_call.astype(np.int8)), return_inverse=True)
    site_places, site_is_call = unpack_pairs(keys)
    sites = []
    for place, calls in zip(site_places.tolist(), site_is_call.tolist(), strict=True):
        symbol, file, line = places[place]
        sites.append(_CostSite(symbol=symbol, file=file, line=line, is_call=bool(calls)))

    # Xdebug puts self cost on the line where the function starts. Converters from pstats put all cost there.
    is_php = dump.is_from_xdebug
    is_converted = _is_from_pstats(dump)
    start_lines = {}
    if is_php or is_converted:
        for site in sites:
            if not site.is_call and site.file not in _NO_FILE:
                start_lines[identities[site.symbol]] = site.line
    functions = [_add_function(builder, identity, start_lines.get(identity, 0)) for identity in identities]

    type = _frame_type(dump)
    frames = []
    for site in sites:
        file = "" if site.file in _NO_FILE else site.file
        # In PHP only a call has an executing line, and a built-in, which has no file, repeats its caller's.
        has_executing_line = site.is_call and bool(file) if is_php else not is_converted
        frames.append(builder.frame(functions[site.symbol], site.line if has_executing_line else 0, file, type))
    return DumpIds(np.array(functions, np.int64), np.array(frames, np.int64)[site_of_row])


def _identities(dump: Dump, symbols: list[Symbol]) -> list[Symbol]:
    """For each symbol, only as much of it as tells its function from others."""
    # Inlining spreads a function over files, so within a binary the file says nothing.
    identities = [symbol._replace(file="") if symbol.binary else symbol for symbol in symbols]
    with_costs: dict[str, set[Symbol]] = defaultdict(set)  # by name
    for symbol, _file, _line in dump.places:
        with_costs[symbols[symbol].name].add(identities[symbol])

    if dump.producer == "cachegrind":  # no binaries, and inlined code repeats a name under another file
        inlined = {name for name, found in with_costs.items() if name != _UNKNOWN and _are_one_function(found)}
        return [identity._replace(file="") if identity.name in inlined else identity for identity in identities]

    # Some producers leave out the file or the binary of a callee. It is the only function of its name, if one is.
    only = {name: next(iter(found)) for name, found in with_costs.items() if len(found) == 1}
    return [only.get(identity.name, identity) for identity in identities]


def _are_one_function(namesakes: set[Symbol]) -> bool:
    """Namesakes in two translation units are static functions. Those in headers are code inlined into one."""
    in_units = [symbol for symbol in namesakes if symbol.file.endswith(_TRANSLATION_UNITS)]
    return len(namesakes) > 1 and len(in_units) <= 1


def _is_from_pstats(dump: Dump) -> bool:
    """The converters do not sign their files. They name one of two events, and give no function a second line."""
    if dump.events not in (["ns"], ["Ticks"]):
        return False
    symbols_with_line = [symbol for symbol, _file, line in dump.places if line]
    return len(set(symbols_with_line)) == len(symbols_with_line)


def _add_function(builder: Builder, identity: Symbol, start_line: int) -> int:
    is_address = identity.binary and _ADDRESS.fullmatch(identity.name)
    address = int(identity.name, 16) if is_address else None
    return builder.function(identity.name, identity.file, start_line, binary=identity.binary, address=address)


def _frame_type(dump: Dump) -> str | None:
    if dump.is_from_valgrind:
        return "native"
    return "php" if dump.is_from_xdebug else None
