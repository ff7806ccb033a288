"""The tables of mappings, functions and locations that pprof and OTLP share, as frames and stacks."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import Struct

from profls.formats.common.builder import StackBuilder
from profls.formats.common.messages import Lists, Table
from profls.formats.pprof.pruning import Pruner
from profls.model import NONE, Ints
from profls.model.arrays import check_indices, offsets_of, ranges
from profls.system import limits

_T = TypeVar("_T")
_PLACEHOLDERS = ("", "?", "??", "UNKNOWN", "UNREPORTED", "UNRESOLVED")
_MACHINE_CODE = (None, "native", "kernel", "go", "rust")
"""In frames of other types, the address is no machine address and the mapping may be a dummy."""
_LIBRARY = re.compile(r"\.(so(\.\d+)*|dylib|dll)$|^\[vdso\]$")
_PYROSCOPE_NAME = re.compile(r"(\S+):(-?\d{1,9}) - ")
_PERF_MAP_NAME = re.compile(r"(?:JS|Function|LazyCompile|Script|Eval):.* (\S+?):(\d{1,9})(?::\d+)?$")
_DOTNET_NAME = re.compile(r"[\w.]+![\w<]")
_JAVA_SIGNATURE = re.compile(r"\S+ ([a-z_]\w*(?:\.[a-z_]\w*)*)\.[A-Z]")


def pick(table: Sequence[_T], indices: Ints, what: str = "string") -> list[_T]:
    check_indices(indices, len(table), what)
    return [table[index] for index in indices.tolist()]


class Binary(NamedTuple):
    """A mapping: the part of a binary that was loaded at some addresses."""

    path: str = ""
    start: int = 0
    limit: int = 0
    offset: int = 0
    build_id: str | None = None


def read_binaries(mappings: Table[Any], strings: list[str], build_ids: Sequence[str | None]) -> list[Binary]:
    paths = ["" if p in _PLACEHOLDERS else p for p in pick(strings, mappings.numbers("mapping.filename"))]
    places = (_unsigned(mappings.numbers(f"mapping.{field}")) for field in ("start", "limit", "offset"))
    return [Binary(*row) for row in zip(paths, *places, build_ids, strict=True)]


class Symbol(Struct, frozen=True, gc=False):
    """A row of the function table."""

    name: str
    file: str = ""
    start_line: int = 0


def read_symbols(functions: Table[Any], strings: list[str]) -> list[Symbol]:
    *texts, starts = functions.columns(*(f"function.{f}" for f in ("name", "system_name", "filename", "start_line")))
    rows = zip(*(pick(strings, column) for column in texts), starts.tolist(), strict=True)
    return [
        Symbol(name or mangled, "" if file in _PLACEHOLDERS else file, start) for name, mangled, file, start in rows
    ]


class Lines(NamedTuple):
    """The lines of all locations, end to end, each location's innermost first."""

    symbols: Ints
    numbers: Ints
    counts: Ints


class Locations:
    """The frames of each location: several where calls were inlined, and one even where it has no symbol."""

    def __init__(
        self,
        builder: StackBuilder,
        symbols: list[Symbol],
        binaries: list[Binary],
        lines: Lines,
        *,
        mappings: Ints,
        addresses: Ints,
        types: Sequence[str | None],
    ) -> None:
        """The last three are columns of the locations. A mapping is an index into `binaries`, or NONE."""
        check_indices(lines.symbols, len(symbols), "function")
        check_indices(mappings, len(binaries), "mapping", NONE)
        self._builder = builder
        self._frame_count = 0
        self._counts = np.maximum(lines.counts, 1)
        self._starts = offsets_of(self._counts)[:-1]
        owners = np.repeat(np.arange(len(mappings)), self._counts)
        symbol_ids, numbers = np.full(len(owners), NONE), np.zeros(len(owners), np.int64)
        has_line = lines.counts[owners] > 0
        symbol_ids[has_line], numbers[has_line] = lines.symbols, lines.numbers
        symbols, binaries = [*symbols, Symbol("")], [*binaries, Binary()]  # so that NONE is an index
        # Lines are of one function if they have one symbol, mapping and type; without a name, one address.
        is_named = np.array([symbol.name not in _PLACEHOLDERS for symbol in symbols])[symbol_ids]
        kinds = {kind: index for index, kind in enumerate(dict.fromkeys(types))}
        settings = (mappings + 1) * len(kinds) + np.array([*map(kinds.__getitem__, types)], np.int64)
        keys = np.where(is_named, settings[owners] * len(symbols) + symbol_ids, -1 - np.arange(len(owners)))
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        found = []
        at = owners[firsts]
        rows = zip(
            symbol_ids[firsts].tolist(),
            mappings[at].tolist(),
            at.tolist(),
            _unsigned(addresses[at]),
            strict=True,
        )
        for symbol_id, mapping, location, address in rows:
            symbol, binary, type = symbols[symbol_id], binaries[mapping], types[location]
            is_unnamed = symbol.name in _PLACEHOLDERS
            found.append(
                self._unnamed(symbol, binary, type, address) if is_unnamed else self._named(symbol, binary, type)
            )
        homes = np.array([builder.home(function, None, type) for function, _, type in found], np.int64)
        lines_in_names = np.array([line for _, line, _ in found], np.int64)
        self._frames = builder.frames_at(homes[which], np.where(numbers != 0, numbers, lines_in_names[which]))
        self._has_inlining = len(self._frames) > len(mappings)

    def stacks(self, stacks: Lists, pruner: Pruner | None = None) -> Ints:
        """Add stacks of locations, each leaf first, and return their ids."""
        locations, lengths = stacks
        check_indices(locations, len(self._counts), "location")
        if self._has_inlining:
            counts = self._counts.take(locations)
            lengths = np.diff(offsets_of(counts)[offsets_of(lengths)])
            self.reserve(int(lengths.sum()))
            locations = ranges(self._starts.take(locations), counts)
        # Reversing the lot turns each stack root first, and the order of the stacks around.
        frames = Lists(self._frames.take(locations)[::-1], lengths[::-1])
        return self._builder.stacks(*(pruner.prune(frames) if pruner else frames))[::-1]

    def reserve(self, frames: int) -> None:
        """Stacks share their parts in the file, so a small one could unfold into any number of frames."""
        self._frame_count += frames
        limits.SIZE.check(self._frame_count * self._frames.itemsize)

    def _named(self, symbol: Symbol, binary: Binary, type: str | None) -> tuple[int, int, str | None]:
        """The function, the executing line if the name holds one, and the frame type."""
        name, file, start_line = symbol.name, symbol.file, symbol.start_line
        path, line = binary.path if type in _MACHINE_CODE else "", 0
        if not file:
            if match := _PYROSCOPE_NAME.match(name):
                file, line = match[1], int(match[2])
            elif len(name) < 1000 and (match := _PERF_MAP_NAME.match(name)):
                file, start_line, type = match[1], int(match[2]), type or "v8js"
        elif _is_library(file) or (path and (file == path or file.endswith(f"/{path}"))):
            file, path = "", path or file  # some symbolisers give the binary where they know no source
        elif "!" in name and "/" not in file and not file.endswith(".cs") and _DOTNET_NAME.match(name):
            file, path, type = "", file, type or "dotnet"  # in place of a file, it has the assembly
        package = _JAVA_SIGNATURE.match(name) if type == "jvm" else None
        function = self._builder.function(name, file, start_line, binary=path, module=package[1] if package else None)
        return function, line, type or _type_of(path)

    def _unnamed(self, symbol: Symbol, binary: Binary, type: str | None, address: int) -> tuple[int, int, str | None]:
        if type not in _MACHINE_CODE:
            return self._builder.function(symbol.name or f"({type})", symbol.file), 0, type
        offset = address - binary.start + binary.offset if binary.start <= address < binary.limit else None
        base_name = binary.path.replace("\\", "/").rpartition("/")[2]
        place = f"{base_name}+{address if offset is None else offset:#x}" if base_name else f"{address:#x}"
        function = self._builder.function(
            symbol.name or place, symbol.file, binary=binary.path, address=offset, build_id=binary.build_id
        )
        return function, 0, type or _type_of(binary.path)


@lru_cache(maxsize=1024)
def _is_library(file: str) -> bool:
    return _LIBRARY.search(file) is not None


@lru_cache(maxsize=1024)
def _type_of(binary: str) -> str | None:
    """The frame type, where the binary's name leaves no doubt."""
    if binary.startswith("[kernel") or binary.endswith((".ko", "vmlinux")):
        return "kernel"
    return "native" if _is_library(binary) else None


def _unsigned(numbers: Ints) -> list[int]:
    values: list[int] = numbers.astype(np.uint64).tolist()
    return values
