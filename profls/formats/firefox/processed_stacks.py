"""The processed format's tables of stacks, frames and functions."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.json_numbers import indices
from profls.formats.firefox.locations import Location, binary_type, parse_location, real_script
from profls.formats.firefox.processed_schema import (
    Column,
    File,
    Library,
    ResourceTable,
    SourceLocations,
    Sources,
    Tables,
    cell,
    referred,
)
from profls.formats.firefox.recording import Recording, follow
from profls.formats.firefox.samply_symbols import SamplySymbols
from profls.model import NONE, Ints
from profls.model.arrays import check_indices, distinct_rows

_T = TypeVar("_T")
_LIBRARY_RESOURCE = 1
_EXECUTING = -1
"""In place of a line: each frame's own."""
# Files in a repository or a package, as `TAG:HOME:PATH` with extras.
_TAGGED_FILE = re.compile(
    r"(?:hg|git):([^:]+):(.+):[^:]*|s3:([^:]+):\w+/(.+):|(?:cargo:[^:]+|gem|rubylib):([^:]+):(.+)"
)


def add_stacks(recording: Recording, file: File, tables: Tables, symbols: SamplySymbols) -> Ints:
    """The builder's stack for each row of the stack table in `tables`."""
    stacks = tables.stack_table
    if not stacks:
        raise ProflsError("it has no stack table")
    if stacks.prefix_offset is None:
        parents = indices(stacks.prefix or [])
    else:
        offsets = np.array(stacks.prefix_offset, np.int64)
        rows = np.arange(len(offsets))
        if (offsets > rows).any():
            raise ProflsError("it refers to a parent stack that it does not define")
        parents = np.where(offsets == 0, NONE, rows - offsets)
    frames = _Frames(recording, file, tables, symbols).add_all()
    return recording.tree(follow(frames, np.array(stacks.frame, np.int64), "frame", lowest=0), parents)


class _Frames:
    def __init__(self, recording: Recording, file: File, tables: Tables, symbols: SamplySymbols) -> None:
        if not tables.frame_table or not tables.func_table:
            raise ProflsError("it has no table of frames, or none of functions")
        self.recording, self.symbols, self.meta = recording, symbols, file.meta
        self.frames, self.funcs = tables.frame_table, tables.func_table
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
        self.library = cache(self._library)
        self.file_name = cache(self._file_name)

    def add_all(self) -> Ints:
        """The work is done once for the frames that differ only in their line."""
        frames, size = self.frames, len(self.frames.func)
        funcs, locations = indices(frames.func), self._locations()
        check_indices(funcs, len(locations), "function")
        has_no_symbol = np.array([at.name.startswith("0x") for at in locations], np.bool_)[funcs]
        libs, originals = _indices(frames.lib, size), _indices(frames.original_location, size)
        firsts, which = distinct_rows(funcs, libs, originals, np.where(has_no_symbol, np.arange(size), NONE))
        is_mapped = _indices(self.funcs.original_location, len(locations)) != NONE
        resources = _indices(self.funcs.resource, len(locations))
        columns = (column[firsts].tolist() for column in (funcs, resources[funcs], libs, originals, has_no_symbol))
        homes, lines = [], []
        for row, func, resource, lib, original_row, is_address in zip(firsts.tolist(), *columns, strict=True):
            at, address = locations[func], cell(frames.address, row) if is_address else None
            function, type = self._function(at, *self.library(resource, lib), address)
            original = self._original(original_row)
            homes.append(self.recording.home(function, original and original[0], type))
            # A line is no use without its file: not a label's, and not a generated one beside an original file.
            lines.append(max(original[1], 0) if original else _EXECUTING if at.file and not is_mapped[func] else 0)
        known = indices(lines)[which]
        executing = np.where(known == _EXECUTING, _indices(self.executing_lines, size), known)
        return self.recording.frames_at(indices(homes)[which], executing)

    def _library(self, resource: int, lib: int) -> tuple[Library | None, str | None]:
        """Of a frame, with the name of its binary."""
        library = referred(self.libraries, cell(self.resources.lib, resource) if lib == NONE else lib, "library")
        binary = (library.path or library.name) if library else None
        if not binary and cell(self.resources.type, resource) == _LIBRARY_RESOURCE:
            binary = self._string(cell(self.resources.name, resource))
        return library, binary

    def _function(
        self, at: Location, library: Library | None, binary: str | None, address: float | None
    ) -> tuple[int, str | None]:
        """The builder's function and the type of its frames. `address` is given where there is no symbol."""
        add = self.recording.function
        if not library or address is None or not 0 <= address < 1 << 64:
            function = add(at.name, at.file, at.start_line, at.start_column, binary=binary)
        elif symbol := self.symbols.find(library, int(address)):
            function = add(symbol.name, untagged(symbol.file), binary=binary)
        else:
            function = add(at.name, binary=binary, address=int(address), build_id=library.code_id)
        return function, self.script_type if at.is_script else binary_type(binary) if binary else None

    def _locations(self) -> list[Location]:
        funcs, size = self.funcs, len(self.funcs.name)
        check_indices(indices(funcs.name), len(self.strings), "string")
        files = map(self.file_name, _padded(funcs.source, size), _padded(funcs.file_name, size))
        places = (_padded(column, size) for column in (funcs.line_number, funcs.column_number, funcs.original_location))
        is_script = map(bool, _padded(funcs.is_script, size))
        return list(map(self._location, map(self.strings.__getitem__, funcs.name), is_script, files, *places))

    def _location(
        self,
        name: str,
        is_script: bool,
        file: str | None,
        line: int | None,
        column: int | None,
        original_row: int | None,
    ) -> Location:
        version = self.meta.preprocessed_profile_version
        if is_script and version < 4 and self.funcs.file_name is None:
            return parse_location(name)
        if original := self._original(original_row):
            return Location(name, *original, is_script=is_script)
        if is_script and version < 18 and (split_late := re.fullmatch(r"(.+):(\d+)", file or "")):
            file, line, column = split_late[1], int(split_late[2]), line
        if self.meta.imported_from == "dhat":  # it makes a function of each call site
            line = column = 0
        return Location(name, file, line or 0, column or 0, is_script=is_script)

    def _file_name(self, source: int | None, string: int | None) -> str | None:
        return self._source(source) or untagged(self._string(string))

    def _original(self, row: int | None) -> tuple[str | None, int, int] | None:
        """The file, line and column that a source map gave."""
        if row is None or row == NONE or (source := referred(self.originals.source, row, "source location")) is None:
            return None
        return (
            self._source(source),
            cell(self.originals.line, row) or 0,
            cell(self.originals.column, row) or 0,
        )

    def _source(self, index: int | None) -> str | None:
        return untagged(self._string(referred(self.sources.filename, index, "source")))

    def _string(self, index: int | None) -> str | None:
        return referred(self.strings, index, "string")


def _indices(column: Column, size: int) -> Ints:
    return indices(_padded(column, size)) if column else np.full(size, NONE)


def _padded(column: Sequence[_T | None] | None, size: int) -> list[_T | None]:
    return [*(column or [])[:size], *[None] * (size - len(column or []))]


def untagged(file: str | None) -> str | None:
    """A path that can be matched by its end, under its repository or package to tell it from namesakes."""
    tagged = _TAGGED_FILE.fullmatch(file or "")
    return "/".join(filter(None, tagged.groups())) if tagged else file and real_script(file)
