"""Keys that group frames as they were recorded."""

from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Keys
from profls.model import IDLE, NONE, Floats, Function, Ints, Profile

By: TypeAlias = Literal["function", "line", "file", "module", "type"]
UNKNOWN = "(unknown)"
_T = TypeVar("_T", bound=Hashable)


class Group(NamedTuple):
    name: str
    file: str | None = None
    line: int | None = None
    frame: int = NONE
    """One of its frames, for a function or a line."""


class Grouping(Struct, frozen=True, eq=False):
    profile: Profile
    by: By
    keys: Keys
    _names: list[str]
    _frames: Ints

    def group(self, key: int) -> Group:
        if self.by not in ("function", "line"):
            name = self._names[key]
            return Group(name, name if self.by == "file" and name not in (UNKNOWN, IDLE) else None)
        frames, frame = self.profile.frames, self._frames.item(key)
        index = frames.function.item(frame)
        function = self.profile.functions[index]
        if self.by == "function":
            return Group(function.name, self.profile.function_files[index], function.line or None, frame)
        file = frames.files[frames.file[frame]] if frames.file[frame] != NONE else None
        return Group(function.name, file, int(frames.line[frame]), frame)


def group_by(profile: Profile, by: By, weights: Floats | None = None) -> Grouping:
    """Given the weights of the frames, a line that several functions share is named after the heaviest."""
    frames = profile.frames
    names: list[str] = []
    if by == "function":
        keys, size = frames.function, len(profile.functions)
    elif by == "line":
        # Without a file, line 7 of one function is not line 7 of another.
        scope = np.where(frames.file != NONE, frames.file, len(frames.files) + frames.function)
        known = frames.line > 0
        places, inverse = np.unique(scope[known].astype(np.int64) << 32 | frames.line[known], return_inverse=True)
        keys, size = np.full(len(frames), NONE), len(places)
        keys[known] = inverse
    else:
        if by == "module":
            ids, names = number(map(module_of, profile.functions, profile.function_files))
            keys = ids[frames.function]
        else:
            texts, column = (frames.files, frames.file) if by == "file" else (frames.types, frames.type)
            keys, names = np.where(column == NONE, len(texts), column), [*texts, UNKNOWN]
        # Idle time is no part of any share, so it may not swell a group's.
        keys, names = np.where(profile.idle_functions[frames.function], len(names), keys), [*names, IDLE]
        size = len(names)
    order = np.arange(len(frames)) if weights is None else np.argsort(weights, kind="stable")
    example = np.zeros(size + 1, np.int64)
    example[keys[order]] = order
    return Grouping(profile, by, Keys(keys, size, by == "line"), names, example)


def number(values: Iterable[_T | None]) -> tuple[Ints, list[_T]]:
    """An index for each value (NONE for None), and the distinct values."""
    ids: dict[_T, int] = {}
    indices = [NONE if value is None else ids.setdefault(value, len(ids)) for value in values]
    return np.array(indices, np.int32), list(ids)


def module_of(function: Function, file: str | None) -> str:
    """The GHC module or the Go or Java package, else the binary, else the file."""
    from profls.languages.packages import package_of

    return function.module or package_of(function.name, file) or function.binary or file or UNKNOWN
