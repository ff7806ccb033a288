"""Functions, and the frames that execute them."""

from collections import defaultdict
from itertools import count

import numpy as np
from msgspec import Struct

from profls.model.arrays import NONE, Ints

_MOST_LINES = (1 << 31) - 1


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

    In the two Firefox formats it counts from the start of the loaded image, and a caller's lies within the call.
    """
    build_id: str | None = None


class Frames(Struct, frozen=True, eq=False):
    function: Ints
    file: Ints
    """Index into `files`, or NONE. It differs from the function's own where code was inlined."""
    line: Ints
    """The executing line (in a caller, the call site), or 0."""
    type: Ints
    """Index into `types`, or NONE."""
    files: tuple[str, ...]
    types: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.function)


class SymbolTable:
    """Interns functions and frames, giving each an index."""

    def __init__(self) -> None:
        self.functions: list[Function] = []
        self._function_ids: dict[Function, int] = {}
        self._homes: dict[tuple[int, str | None, str | None], int] = defaultdict(count().__next__)
        self._frames: dict[int, int] = defaultdict(count().__next__)
        """By home and line, packed into one number."""

    def add_function(self, function: Function) -> int:
        index = self._function_ids.setdefault(function, len(self.functions))
        if index == len(self.functions):
            self.functions.append(function)
        return index

    def frame(self, function: int, line: int = 0, file: str | None = None, type: str | None = None) -> int:
        """`function` executing `line` of `file`, which is the function's own unless given."""
        return self.frame_at(self.home(function, file, type), line)

    def home(self, function: int, file: str | None = None, type: str | None = None) -> int:
        """A frame less its line."""
        return self._homes[function, file or self.functions[function].file, type]

    def frame_at(self, home: int, line: int) -> int:
        return self._frames[home << 32 | (line if 0 < line <= _MOST_LINES else 0)]

    def frames_at(self, homes: Ints, lines: Ints) -> Ints:
        keys = homes.astype(np.int64) << 32 | np.where((lines > 0) & (lines <= _MOST_LINES), lines, 0)
        return np.fromiter(map(self._frames.__getitem__, keys.tolist()), np.int32, len(keys))

    def add_all(self, functions: tuple[Function, ...], frames: Frames) -> tuple[Ints, Ints]:
        """Intern another table's functions and frames, and return their indices here."""
        ids = [self.add_function(function) for function in functions]
        files, types = (*frames.files, None), (*frames.types, None)
        rows = zip(frames.function.tolist(), frames.file.tolist(), frames.type.tolist(), strict=True)
        homes = [self.home(ids[function], files[file], types[type]) for function, file, type in rows]
        return np.array(ids, np.int32), self.frames_at(np.array(homes, np.int64), frames.line)

    def frames(self) -> Frames:
        functions, files, types = zip(*self._homes, strict=True) if self._homes else ((), (), ())
        (file_ids, file_names), (type_ids, type_names) = _intern(files), _intern(types)
        homes, lines = np.divmod(np.fromiter(self._frames, np.int64, len(self._frames)), 1 << 32)
        columns = np.array(functions, np.int32)[homes], file_ids[homes], lines.astype(np.int32), type_ids[homes]
        return Frames(*columns, file_names, type_names)


def _intern(texts: tuple[str | None, ...]) -> tuple[Ints, tuple[str, ...]]:
    distinct = tuple(text for text in dict.fromkeys(texts) if text)
    ids: dict[str | None, int] = {text: index for index, text in enumerate(distinct)}
    return np.array([ids.get(text, NONE) for text in texts], np.int32), distinct
