"""Keys that group frames as they were recorded: by function, line, file, module or type of frame."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.aggregator import Keys
from profls.model import IDLE, NONE, Floats, Function, Ints, Profile
from profls.model.arrays import pack_pairs

By: TypeAlias = Literal["function", "line", "file", "module", "type"]
UNKNOWN = "(unknown)"
_T = TypeVar("_T", bound=Hashable)


class Group(NamedTuple):
    name: str
    file: str | None = None
    line: int | None = None
    frame: int = NONE
    """One of its frames, if it is a function or a line."""


class Grouping(Struct, frozen=True, eq=False):
    profile: Profile
    by: By
    keys: Keys
    names: Sequence[str]
    """The name of each group, if they are files, modules or types."""
    examples: Ints
    """One frame of each group."""

    def group(self, key: int) -> Group:
        if self.by not in ("function", "line"):
            name = self.names[key]
            is_file = self.by == "file" and name not in (UNKNOWN, IDLE)
            return Group(name, file=name if is_file else None)
        frames = self.profile.frames
        frame = self.examples.item(key)
        index = frames.function.item(frame)
        function = self.profile.functions[index]
        if self.by == "function":
            return Group(function.name, self.profile.function_files[index], function.line or None, frame)
        file = frames.file.item(frame)
        return Group(function.name, None if file == NONE else frames.files[file], frames.line.item(frame), frame)

    def named_after_heaviest(self, weights: Floats) -> "Grouping":
        """With each group's heaviest frame as its example. This matters for a line that several functions share."""
        keys = self.keys.of_frame
        heaviest = np.zeros(self.keys.size + 1)  # the spare last slot takes the frames with the key NONE
        np.maximum.at(heaviest, keys, weights)
        return replace(self, examples=_examples(self.keys, np.flatnonzero(weights == heaviest[keys])))


def group_by(profile: Profile, by: By) -> Grouping:
    frames = profile.frames
    if by == "file":
        return _by_name(profile, by, frames.file, frames.files)
    if by == "type":
        return _by_name(profile, by, frames.type, frames.types)
    if by == "module":
        module_of_function, modules = number(map(module_of, profile.functions, profile.function_files))
        return _by_name(profile, by, module_of_function[frames.function], modules)
    keys = Keys(frames.function, len(profile.functions)) if by == "function" else _line_keys(profile)
    return Grouping(profile, by, keys, names=(), examples=_examples(keys, np.arange(len(frames))))


def _line_keys(profile: Profile) -> Keys:
    frames = profile.frames
    # Without a file, line 7 of one function is not line 7 of another.
    scope = np.where(frames.file != NONE, frames.file, len(frames.files) + frames.function)
    has_line = frames.line > 0
    places, place_of_frame = np.unique(pack_pairs(scope[has_line], frames.line[has_line]), return_inverse=True)
    keys = np.full(len(frames), NONE)
    keys[has_line] = place_of_frame
    return Keys(keys, len(places), are_lines=True)


def _by_name(profile: Profile, by: By, name_of_frame: Ints, known_names: Sequence[str]) -> Grouping:
    names = list(known_names)
    keys = name_of_frame
    if by != "module":  # the modules include the unknown one already
        keys = np.where(keys == NONE, len(names), keys)
        names.append(UNKNOWN)
    # Idle time is no part of any share, so it may not swell a group's.
    keys = np.where(profile.idle_functions[profile.frames.function], len(names), keys)
    names.append(IDLE)
    return Grouping(profile, by, Keys(keys, len(names)), names, examples=np.zeros(0, np.intp))


def _examples(keys: Keys, candidates: Ints) -> Ints:
    """For each key, the last of the candidate frames that has it."""
    examples = np.zeros(keys.size + 1, np.intp)
    examples[keys.of_frame[candidates]] = candidates
    return examples


def number(values: Iterable[_T | None]) -> tuple[Ints, list[_T]]:
    """An index for each value (NONE for None), and the distinct values."""
    ids: dict[_T, int] = {}
    indices = [NONE if value is None else ids.setdefault(value, len(ids)) for value in values]
    return np.array(indices, np.int32), list(ids)


def module_of(function: Function, file: str | None) -> str:
    """The GHC module or the Go or Java package, else the binary, else the file."""
    from profls.languages.packages import package_of  # most tables need no language

    return function.module or package_of(function.name, file) or function.binary or file or UNKNOWN
