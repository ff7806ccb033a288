"""The rows of the function and mapping tables that pprof and OTLP share, and how producers fill them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct

from profls.formats.common.base_builder import Builder
from profls.formats.common.message_tables import MessageTable, pick
from profls.model import Ints
from profls.model.paths import base_name

_PLACEHOLDERS = ("", "?", "??", "UNKNOWN", "UNREPORTED", "UNRESOLVED")
_MACHINE_CODE = (None, "native", "kernel", "go", "rust")
"""In frames of other types, the address is no machine address and the mapping may be a dummy."""
_LIBRARY = re.compile(r"\.(so(\.\d+)*|dylib|dll)$|^\[vdso\]$")
_PYROSCOPE_NAME = re.compile(r"(?P<file>\S+):(?P<line>-?\d{1,9}) - ")
_PERF_MAP_NAME = re.compile(r"(?:JS|Function|LazyCompile|Script|Eval):.* (?P<file>\S+?):(?P<line>\d{1,9})(?::\d+)?$")
_LONGEST_PERF_MAP_NAME = 1000
"""That pattern backtracks, so longer names are not tried."""
_DOTNET_NAME = re.compile(r"[\w.]+![\w<]")
_JAVA_SIGNATURE = re.compile(r"\S+ (?P<package>[a-z_]\w*(?:\.[a-z_]\w*)*)\.[A-Z]")


class MappingRow(Struct, frozen=True, gc=False):
    """The part of a binary that was loaded at some addresses."""

    path: str = ""
    start: int = 0
    limit: int = 0
    offset: int = 0
    build_id: str | None = None


class FunctionRow(Struct, frozen=True, gc=False):
    name: str = ""
    file: str = ""
    start_line: int = 0

    @property
    def is_named(self) -> bool:
        return self.name not in _PLACEHOLDERS


class AddedFunction(Struct, frozen=True, gc=False):
    id: int
    """In the builder."""
    frame_type: str | None
    line: int = 0
    """The executing line, if the function's name holds one."""


def read_mappings(table: MessageTable[Any], strings: list[str], build_ids: Sequence[str | None]) -> list[MappingRow]:
    paths = pick(strings, table.numbers("mapping.filename"))
    starts = unsigned(table.numbers("mapping.start"))
    limits = unsigned(table.numbers("mapping.limit"))
    offsets = unsigned(table.numbers("mapping.offset"))
    return [
        MappingRow(path=_unless_placeholder(path), start=start, limit=limit, offset=offset, build_id=build_id)
        for path, start, limit, offset, build_id in zip(paths, starts, limits, offsets, build_ids, strict=True)
    ]


def read_functions(table: MessageTable[Any], strings: list[str]) -> list[FunctionRow]:
    names, system_names, files, start_lines = table.columns(
        "function.name", "function.system_name", "function.filename", "function.start_line"
    )
    rows = zip(
        pick(strings, names), pick(strings, system_names), pick(strings, files), start_lines.tolist(), strict=True
    )
    return [
        FunctionRow(name=name or system_name, file=_unless_placeholder(file), start_line=start_line)
        for name, system_name, file, start_line in rows
    ]


def add_named(builder: Builder, function: FunctionRow, mapping: MappingRow, type: str | None) -> AddedFunction:
    name = function.name
    file = function.file
    start_line = function.start_line
    binary = mapping.path if type in _MACHINE_CODE else ""
    line = 0
    if not file:
        if match := _PYROSCOPE_NAME.match(name):
            file = match["file"]
            line = int(match["line"])
        elif len(name) < _LONGEST_PERF_MAP_NAME and (match := _PERF_MAP_NAME.match(name)):
            file = match["file"]
            start_line = int(match["line"])
            type = type or "v8js"
    elif _is_library(file) or (binary and (file == binary or file.endswith(f"/{binary}"))):
        # Some symbolisers give the binary where they know no source.
        binary = binary or file
        file = ""
    elif "!" in name and "/" not in file and not file.endswith(".cs") and _DOTNET_NAME.match(name):
        # In place of a file, it has the assembly.
        binary = file
        file = ""
        type = type or "dotnet"
    signature = _JAVA_SIGNATURE.match(name) if type == "jvm" else None
    id = builder.function(name, file, start_line, binary=binary, module=signature["package"] if signature else None)
    return AddedFunction(id, type or _type_of(binary), line)


def add_unnamed(
    builder: Builder, function: FunctionRow, mapping: MappingRow, type: str | None, address: int
) -> AddedFunction:
    if type not in _MACHINE_CODE:
        return AddedFunction(builder.function(function.name or f"({type})", function.file), type)
    is_mapped = mapping.start <= address < mapping.limit
    offset = address - mapping.start + mapping.offset if is_mapped else None
    place = f"{address:#x}"
    if binary_name := base_name(mapping.path):
        place = f"{binary_name}+{offset if is_mapped else address:#x}"
    id = builder.function(
        function.name or place, function.file, binary=mapping.path, address=offset, build_id=mapping.build_id
    )
    return AddedFunction(id, type or _type_of(mapping.path))


def unsigned(numbers: Ints) -> list[int]:
    values: list[int] = numbers.astype(np.uint64).tolist()
    return values


def _unless_placeholder(text: str) -> str:
    return "" if text in _PLACEHOLDERS else text


@lru_cache(maxsize=1024)
def _is_library(file: str) -> bool:
    return _LIBRARY.search(file) is not None


@lru_cache(maxsize=1024)
def _type_of(binary: str) -> str | None:
    """The frame type, where the binary's name leaves no doubt."""
    if binary.startswith("[kernel") or binary.endswith((".ko", "vmlinux")):
        return "kernel"
    return "native" if _is_library(binary) else None
