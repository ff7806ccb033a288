"""One space of keys for a profile and its baseline, so that one row can hold the figures of both."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from profls.analysis.aggregator import Keys
from profls.analysis.align import Alignment, align_files, align_functions
from profls.analysis.figures import Change, Figures
from profls.analysis.grouping import By, Group, Grouping, group_by
from profls.analysis.identities import FunctionIdentities
from profls.analysis.sides import Role
from profls.model import NONE, Ints, Profile
from profls.model.arrays import lookup
from profls.system.cancellation import check_cancelled

LineIdentity: TypeAlias = Callable[[Role, int], Hashable | None]
"""For a frame of one side, a value that is equal for one line in two versions of the source. None if unknown."""
_UNKNOWN_CHANGE = Change(baseline=math.nan)


class CallLine(NamedTuple):
    """A line on which calls are made."""

    line: int
    weight: float
    frame: int


class GroupRow(Struct, gc=False):
    """A group of frames and its figures."""

    key: int
    group: Group
    role: Role
    """The side whose frame the group names. It is the baseline for a row that only the baseline has."""
    figures: Figures
    call_lines: list[CallLine] | None = None
    """For a caller or a callee, where the calls are made, the heaviest first."""
    frames: Ints | None = None
    """The frames of its function that the row is about, where those are known and may not be all."""
    children: list["GroupRow"] | None = None
    expandable: bool = False


class SharedKeys(Struct, frozen=True, eq=False):
    """The current profile's groups keep their keys. The groups that only the baseline has come after them."""

    groupings: dict[Role, Grouping]
    keys: dict[Role, Keys]
    baseline_only: list[int] = field(default_factory=list)
    unsure: frozenset[int] = frozenset()
    """The keys of functions that may or may not have a counterpart on the other side."""

    @property
    def size(self) -> int:
        return self.keys[Role.CURRENT].size

    def row(self, key: int, figures: Figures) -> GroupRow:
        if key in self.unsure and figures.self_change:
            figures = replace(figures, self_change=_UNKNOWN_CHANGE, total_change=_UNKNOWN_CHANGE)
        return GroupRow(key, self.group(key), self.role_of(key), figures)

    def role_of(self, key: int) -> Role:
        return Role.CURRENT if key < self.groupings[Role.CURRENT].keys.size else Role.BASELINE

    def group(self, key: int) -> Group:
        current = self.groupings[Role.CURRENT]
        if key < current.keys.size:
            return current.group(key)
        return self.groupings[Role.BASELINE].group(self.baseline_only[key - current.keys.size])


class Pairing:
    """What is known of a profile and its baseline whatever the filters and the metric. Threads may share it."""

    def __init__(self, profiles: dict[Role, Profile], renamed_files: Callable[[], Mapping[str, str]] = dict) -> None:
        """`renamed_files` gives the current path for those paths of the baseline whose names do not tell it."""
        self._profiles = profiles
        self._known_renamings = renamed_files
        self._groupings: dict[tuple[Role, By], Grouping] = {}
        self._alignment: Alignment | None = None
        self._renamed_files: dict[str, str] | None = None
        self._identities: FunctionIdentities | None = None

    @property
    def identities(self) -> FunctionIdentities:
        """Of the current profile's functions, whose indices are their keys."""
        if self._identities is None:
            self._identities = FunctionIdentities(self._profiles[Role.CURRENT].functions)
        return self._identities

    def function_keys(self, role: Role) -> Ints:
        """For each frame of one side, the current function that it is in, or NONE."""
        functions = self._profiles[role].frames.function
        return functions if role is Role.CURRENT else self._functions().current[functions]

    def grouping(self, role: Role, by: By) -> Grouping:
        if (role, by) not in self._groupings:
            self._groupings[role, by] = group_by(self._profiles[role], by)
        return self._groupings[role, by]

    def share_keys(self, groupings: dict[Role, Grouping], line_identity: LineIdentity | None) -> SharedKeys:
        current = groupings[Role.CURRENT]
        baseline = groupings.get(Role.BASELINE)
        if baseline is None:
            return SharedKeys(groupings, {Role.CURRENT: current.keys})

        shared_key = self._counterparts(current, baseline, line_identity).astype(np.int64)
        baseline_only = np.flatnonzero(shared_key == NONE)
        shared_key[baseline_only] = current.keys.size + np.arange(len(baseline_only))
        size = current.keys.size + len(baseline_only)
        keys = {
            Role.CURRENT: replace(current.keys, size=size),
            Role.BASELINE: replace(baseline.keys, of_frame=lookup(shared_key, baseline.keys.of_frame), size=size),
        }
        unsure: list[int] = []
        if current.by == "function":
            unsure = self._functions().unsure_current + shared_key[self._functions().unsure_baseline].tolist()
        return SharedKeys(groupings, keys, baseline_only.tolist(), frozenset(unsure))

    def _counterparts(self, current: Grouping, baseline: Grouping, line_identity: LineIdentity | None) -> Ints:
        """For each group of the baseline, the current group that it is, or NONE."""
        if current.by == "function":
            return self._functions().current

        def identities(role: Role, grouping: Grouping) -> list[Hashable]:
            return [self._identity(role, grouping.group(key), line_identity) for key in range(grouping.keys.size)]

        key_of = {identity: key for key, identity in enumerate(identities(Role.CURRENT, current))}
        return np.array([key_of.get(identity, NONE) for identity in identities(Role.BASELINE, baseline)], np.int64)

    def _identity(self, role: Role, group: Group, line_identity: LineIdentity | None) -> Hashable:
        """A value that is equal for one group on both sides."""
        check_cancelled()
        if group.line is None:
            return self._current_spelling(role, group.name)
        if line_identity and (identity := line_identity(role, group.frame)):
            return identity
        # Without the source, a line is known by its distance from its function's start, where that was recorded.
        profile = self._profiles[role]
        index = profile.frames.function.item(group.frame)
        function = profile.functions[index]
        current_index = index if role is Role.CURRENT else self._functions().current.item(index)
        if function.line and current_index != NONE and function.file == group.file:
            return current_index, group.line - function.line
        scope = self._current_spelling(role, group.file) if group.file else function.name
        return scope, group.line

    def _current_spelling(self, role: Role, path: str) -> str:
        return path if role is Role.CURRENT else self._files().get(path, path)

    def _files(self) -> dict[str, str]:
        if self._renamed_files is None:
            current_files = self._profiles[Role.CURRENT].frames.files
            by_name = align_files(current_files, self._profiles[Role.BASELINE].frames.files)
            self._renamed_files = {**by_name, **self._known_renamings()}
        return self._renamed_files

    def _functions(self) -> Alignment:
        if self._alignment is None:
            self._alignment = align_functions(
                self._profiles[Role.CURRENT], self._profiles[Role.BASELINE], self._files()
            )
        return self._alignment
