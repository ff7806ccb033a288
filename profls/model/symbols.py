"""Functions, and the frames that execute them."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.model.arrays import NONE, Ints
from profls.model.numbering import Numbering

_MOST_LINES = (1 << 31) - 1
_KEYS_PER_HOME = 0x9E3779B1
"""More than `_MOST_LINES`. With a power of two, all frames of one line number would collide in a dictionary."""


class Function(Struct, frozen=True, gc=False):
    """All fields together are its identity. Positions are 1-based, and 0 is unknown."""

    name: str
    file: str | None = None
    line: int = 0
    """Where the definition starts. Never an executing line: that belongs to the frame."""
    column: int = 0
    binary: str | None = None
    module: str | None = None
    """The module or package, where the producer records one."""
    address: int | None = None
    """Of a function that has no symbol: its offset in the binary's file. A caller's may be the one to return to.

    With `Traits.addresses_from_image_base` it counts from the start of the loaded image, and a caller's lies within
    the call.
    """
    build_id: str | None = None
    script: str | None = None
    """Of a function whose file was not recorded: an id that it shares with the other functions of that file."""


class Frames(Struct, frozen=True, eq=False):
    """A row for each frame, which is a function at one executing line."""

    function: Ints
    file: Ints
    """Index into `files`, or NONE. It differs from the function's own where code was inlined."""
    line: Ints
    """The executing line (in a caller, the call site), or 0."""
    type: Ints
    """Index into `types`, or NONE."""
    site: Ints
    """Keeps frames of one line apart, where the line may be a return address's and so mean a different call for each.

    It is part of an address, or 0.
    """
    files: tuple[str, ...]
    types: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.function)


class AddedIds(NamedTuple):
    """For each function and each frame of one table, its index in another."""

    functions: Ints
    frames: Ints


class SymbolTable:
    """Interns functions and frames, giving each an index.

    A *home* is a frame without its line: a function, a file, a type and a site. Readers look up each home once, and
    then need only numbers for each of its lines.
    """

    def __init__(self) -> None:
        self.functions: list[Function] = []
        self._function_ids: dict[Function, int] = {}
        # Looking up a new key gives it the next index, without running any Python code.
        self._homes: dict[tuple[int, str | None, str | None, int], int] = defaultdict(count().__next__)
        """By function, file, type and site."""
        self._frames = Numbering()
        """By `home * _KEYS_PER_HOME + line`."""
        self._as_columns: Frames | None = None

    def add_function(self, function: Function) -> int:
        index = self._function_ids.setdefault(function, len(self.functions))
        if index == len(self.functions):
            self.functions.append(function)
        return index

    def frame(self, function: int, line: int = 0, file: str | None = None, type: str | None = None) -> int:
        """`function` executing `line` of `file`, which is the function's own unless given."""
        return self.frame_at(self.home(function, file, type), line)

    def home(self, function: int, file: str | None = None, type: str | None = None, site: int = 0) -> int:
        return self._homes[function, file or self.functions[function].file, type, site]

    def frame_at(self, home: int, line: int) -> int:
        """A line that no file can have counts as unknown."""
        if not 0 < line <= _MOST_LINES:
            line = 0
        return self._frames.index_of(home * _KEYS_PER_HOME + line)

    def frames_at(self, homes: Ints, lines: Ints) -> Ints:
        """`frame_at` for columns."""
        is_possible = (lines > 0) & (lines <= _MOST_LINES)
        keys = homes.astype(np.int64) * _KEYS_PER_HOME + np.where(is_possible, lines, 0)
        return self._frames.indices_of(keys)

    def add_all(self, functions: tuple[Function, ...], frames: Frames) -> AddedIds:
        """Intern another table's functions and frames."""
        ids = [self.add_function(function) for function in functions]
        # As an index, NONE is the last item.
        files = (*frames.files, None)
        types = (*frames.types, None)
        rows = zip(
            frames.function.tolist(), frames.file.tolist(), frames.type.tolist(), frames.site.tolist(), strict=True
        )
        homes = [self.home(ids[function], files[file], types[type], site) for function, file, type, site in rows]
        frame_ids = self.frames_at(np.array(homes, np.int64), frames.line)
        return AddedIds(functions=np.array(ids, np.int32), frames=frame_ids)

    def frames(self) -> Frames:
        """All frames so far, as columns."""
        if self._as_columns is None or len(self._as_columns) != len(self._frames):
            self._as_columns = self._columns()
        return self._as_columns

    def _columns(self) -> Frames:
        functions = np.array([function for function, _, _, _ in self._homes], np.int32)
        files = _intern([file for _, file, _, _ in self._homes])
        types = _intern([type for _, _, type, _ in self._homes])
        sites = np.array([site for _, _, _, site in self._homes], np.int32)
        homes, lines = np.divmod(self._frames.keys(), _KEYS_PER_HOME)
        return Frames(
            function=functions[homes],
            file=files.indices[homes],
            line=lines.astype(np.int32),
            type=types.indices[homes],
            site=sites[homes],
            files=files.distinct,
            types=types.distinct,
        )


class _InternedTexts(NamedTuple):
    distinct: tuple[str, ...]
    indices: Ints
    """For each text that was given, its index in `distinct`. An empty or absent one has NONE."""


def _intern(texts: list[str | None]) -> _InternedTexts:
    distinct = tuple(text for text in dict.fromkeys(texts) if text)
    index_of: dict[str | None, int] = {text: index for index, text in enumerate(distinct)}
    return _InternedTexts(distinct, np.array([index_of.get(text, NONE) for text in texts], np.int32))
