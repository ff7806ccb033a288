"""The processed format's tables of stacks, frames and functions."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.json_numbers import indices
from profls.formats.firefox.builder import FirefoxBuilder, follow
from profls.formats.firefox.locations import CodeLocation, binary_type, parse_location, real_script
from profls.formats.firefox.processed_schema import (
    IndexColumn,
    Library,
    ProcessedFile,
    ProcessedTables,
    ResourceTable,
    SourceLocations,
    Sources,
    cell,
    referred,
)
from profls.formats.firefox.samply_symbols import SamplySymbols
from profls.model import NONE, Ints
from profls.model.arrays import check_indices, distinct_rows

_T = TypeVar("_T")
_LIBRARY_RESOURCE = 1
"""A value of the resource table's `type`."""
_ADDRESS_LIMIT = 2**64
_VERSION_WITH_FILES = 4
"""Before it, a script's file and position are part of its function's name."""
_VERSION_WITH_COLUMNS = 18
"""Before it, a position was split at its last colon: the file ends in the line, and the line is the column."""
_EXECUTING = -1
"""In place of the line of a kind of frame: each frame of the kind has its own."""
# Files in a repository or a package, as `TAG:HOME:PATH` with extras.
_TAGGED_FILE = re.compile(
    r"(?:hg|git):([^:]+):(.+):[^:]*|s3:([^:]+):\w+/(.+):|(?:cargo:[^:]+|gem|rubylib):([^:]+):(.+)"
)


class _FrameBinary(NamedTuple):
    library: Library | None
    name: str | None


class _OriginalPlace(msgspec.Struct, gc=False):
    """What a source map gave."""

    file: str | None
    line: int
    column: int


def add_stacks(builder: FirefoxBuilder, file: ProcessedFile, tables: ProcessedTables, symbols: SamplySymbols) -> Ints:
    """The builder's stack for each row of the stack table in `tables`."""
    stacks = tables.stack_table
    if not stacks:
        raise ProflsError("it has no stack table")
    if stacks.prefix_offset is None:
        parents = indices(stacks.prefix or [])
    else:
        # Each row says how many rows above it its parent is, or 0 if it has none.
        offsets = np.array(stacks.prefix_offset, np.int64)
        rows = np.arange(len(offsets))
        if (offsets > rows).any():
            raise ProflsError("it refers to a parent stack that it does not define")
        parents = np.where(offsets == 0, NONE, rows - offsets)
    frames = _FrameReader(builder, file, tables, symbols).add_all()
    return builder.tree(follow(frames, np.array(stacks.frame, np.int64), "frame", lowest=0), parents)


class _FrameReader:
    def __init__(
        self, builder: FirefoxBuilder, file: ProcessedFile, tables: ProcessedTables, symbols: SamplySymbols
    ) -> None:
        if not tables.frame_table or not tables.func_table:
            raise ProflsError("it has no table of frames, or none of functions")
        self.builder = builder
        self.symbols = symbols
        self.meta = file.meta
        self.frames = tables.frame_table
        self.funcs = tables.func_table
        self.resources = tables.resource_table or ResourceTable()
        old_strings = tables.string_table and tables.string_table.array
        self.strings = tables.string_array or old_strings or file.shared.string_array or []
        self.libraries = tables.libs or file.libs
        self.sources = file.shared.sources or Sources()
        self.originals = file.shared.source_location_table or SourceLocations()
        # `isJS` marks any interpreted code.
        self.script_type = "js" if file.meta.is_from_firefox else None
        if "Ruby" in (file.meta.product or ""):
            self.script_type = "ruby"
        # The import of Chrome's profiles fills this column with the functions' start lines.
        self.executing_lines = None if "Chrome" in (file.meta.imported_from or "") else self.frames.line
        self.binary = cache(self._binary)
        self.file_name = cache(self._file_name)

    def add_all(self) -> Ints:
        """The builder's frame for each row of the frame table.

        Frames that differ only in their line are of one kind. Python does its work once for each kind, and NumPy
        then adds the lines of all frames at once.
        """
        size = len(self.frames.func)
        funcs = indices(self.frames.func)
        locations = self._locations()
        check_indices(funcs, len(locations), "function")
        libs = _indices(self.frames.lib, size)
        originals = _indices(self.frames.original_location, size)
        # A frame without a symbol is known by its address, so it is a kind of its own.
        has_no_symbol = np.array([at.name.startswith("0x") for at in locations], np.bool_)[funcs]
        firsts, kind_of_frame = distinct_rows(funcs, libs, originals, np.where(has_no_symbol, np.arange(size), NONE))

        is_mapped = _indices(self.funcs.original_location, len(locations)) != NONE
        resources = _indices(self.funcs.resource, len(locations))
        columns = [column[firsts].tolist() for column in (funcs, resources[funcs], libs, originals, has_no_symbol)]
        homes = []
        lines = []
        for row, func, resource, lib, original_row, is_address in zip(firsts.tolist(), *columns, strict=True):
            at = locations[func]
            binary = self.binary(resource, lib)
            function = self._function(at, binary, cell(self.frames.address, row) if is_address else None)
            original = self._original(original_row)
            homes.append(self.builder.home(function, original.file if original else None, self._type(at, binary)))
            if original:
                lines.append(max(original.line, 0))
            elif at.file and not is_mapped[func]:
                lines.append(_EXECUTING)
            else:  # a label's line has no file, and a generated line is not one of the original file
                lines.append(0)

        line_of_kind = indices(lines)[kind_of_frame]
        executing = np.where(line_of_kind == _EXECUTING, _indices(self.executing_lines, size), line_of_kind)
        return self.builder.frames_at(indices(homes)[kind_of_frame], executing)

    def _binary(self, resource: int, lib: int) -> _FrameBinary:
        """A frame names its library itself (`lib`), or else through its function's resource."""
        library = referred(self.libraries, cell(self.resources.lib, resource) if lib == NONE else lib, "library")
        name = (library.path or library.name) if library else None
        if not name and cell(self.resources.type, resource) == _LIBRARY_RESOURCE:
            name = self._string(cell(self.resources.name, resource))
        return _FrameBinary(library, name)

    def _function(self, at: CodeLocation, binary: _FrameBinary, address: float | None) -> int:
        """The builder's function. `address` is given where there is no symbol."""
        library = binary.library
        if not library or address is None or not 0 <= address < _ADDRESS_LIMIT:
            return self.builder.function(at.name, at.file, at.start_line, at.start_column, binary=binary.name)
        if symbol := self.symbols.find(library, int(address)):
            return self.builder.function(symbol.name, untagged(symbol.file), binary=binary.name)
        return self.builder.function(at.name, binary=binary.name, address=int(address), build_id=library.code_id)

    def _type(self, at: CodeLocation, binary: _FrameBinary) -> str | None:
        if at.is_script:
            return self.script_type
        return binary_type(binary.name) if binary.name else None

    def _locations(self) -> list[CodeLocation]:
        """For each row of the function table."""
        funcs = self.funcs
        size = len(funcs.name)
        check_indices(indices(funcs.name), len(self.strings), "string")
        locations = map(
            self._location,
            map(self.strings.__getitem__, funcs.name),
            map(bool, _padded(funcs.is_script, size)),
            map(self.file_name, _padded(funcs.source, size), _padded(funcs.file_name, size)),
            _padded(funcs.line_number, size),
            _padded(funcs.column_number, size),
            _padded(funcs.original_location, size),
        )
        return list(locations)

    def _location(
        self,
        name: str,
        is_script: bool,
        file: str | None,
        line: int | None,
        column: int | None,
        original_row: int | None,
    ) -> CodeLocation:
        version = self.meta.preprocessed_profile_version
        if is_script and version < _VERSION_WITH_FILES and self.funcs.file_name is None:
            return parse_location(name)
        if original := self._original(original_row):
            return CodeLocation(name, original.file, original.line, original.column, is_script=is_script)
        if is_script and version < _VERSION_WITH_COLUMNS and (split_late := re.fullmatch(r"(.+):(\d+)", file or "")):
            column = line
            file = split_late[1]
            line = int(split_late[2])
        # DHAT's import makes a function of each call site. Python's sampler gives the first line that it sampled.
        if (self.meta.imported_from or "").startswith(("dhat", "Tachyon")):
            return CodeLocation(name, file, is_script=is_script)
        return CodeLocation(name, file, line or 0, column or 0, is_script=is_script)

    def _file_name(self, source: int | None, string: int | None) -> str | None:
        return self._source(source) or untagged(self._string(string))

    def _original(self, row: int | None) -> _OriginalPlace | None:
        if row is None or row == NONE:
            return None
        source = referred(self.originals.source, row, "source location")
        return _OriginalPlace(
            file=self._source(source),
            line=cell(self.originals.line, row) or 0,
            column=cell(self.originals.column, row) or 0,
        )

    def _source(self, index: int | None) -> str | None:
        return untagged(self._string(referred(self.sources.filename, index, "source")))

    def _string(self, index: int | None) -> str | None:
        return referred(self.strings, index, "string")


def _indices(column: IndexColumn, size: int) -> Ints:
    return indices(_padded(column, size)) if column else np.full(size, NONE)


def _padded(column: Sequence[_T | None] | None, size: int) -> list[_T | None]:
    """The column, cut to `size` or filled up to it with None."""
    cells = list((column or [])[:size])
    cells.extend([None] * (size - len(cells)))
    return cells


def untagged(file: str | None) -> str | None:
    """A path that can be matched by its end, under its repository or package to tell it from namesakes."""
    tagged = _TAGGED_FILE.fullmatch(file or "")
    if tagged:
        return "/".join(filter(None, tagged.groups()))
    return real_script(file) if file else file
