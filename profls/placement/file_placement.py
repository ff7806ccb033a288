"""The lines and functions of one file that have frames, followed from the profiled text to any later one."""

import threading
from collections import deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from profls.documents.notebook_edits import AnyEdits, edits_between
from profls.documents.outline import Outline
from profls.model import NONE, Ints
from profls.placement.lines.anchoring import UnparsedFunction
from profls.placement.lines.anchors import Anchors
from profls.placement.places import Columns, LineSpan, Place, Places

_Target = TypeVar("_Target", bound=Hashable)

# A slow table may still be working on one version of a buffer while hints are made for the next.
_TEXTS_REMEMBERED = 2
_LINE_NUMBERS_REMEMBERED = 4096


@dataclass(frozen=True, eq=False)
class Keyed:
    """A key for some frames. The keys stand for the profiled text, so an edit does not change them."""

    keys: dict[int, int]
    size: int
    frame_count: int

    @property
    def of_frame(self) -> Ints:
        """The key of every frame, or NONE. The array is not kept, because each file would have one."""
        keys = np.full(self.frame_count, NONE, np.int32)
        keys[list(self.keys)] = list(self.keys.values())
        return keys


class FilePlacement:
    """Any thread may use it."""

    def __init__(self, anchors: Anchors, frame_count: int) -> None:
        self.outline = anchors.outline
        """The text that was profiled."""
        self.is_doubtful = bool(anchors.doubtful)
        """Whether some frames were placed although the recording does not fit that text."""
        self.misfits = anchors.misfits
        """How many recorded functions do not fit that text."""
        self.inlined = anchors.inlined
        """The frames whose line is that of code which V8 inlined into their function."""
        self.generated = anchors.generated
        """The frames that have no line, because theirs is one of code that was compiled in memory from this file."""

        functions: dict[int, int | UnparsedFunction] = {**anchors.definitions, **anchors.unparsed}
        self._line_of_key = list(dict.fromkeys(anchors.lines.values()))
        self._function_of_key = list(dict.fromkeys(functions.values()))
        self.lines = _keyed(anchors.lines, self._line_of_key, frame_count)
        self.functions = _keyed(functions, self._function_of_key, frame_count)

        self._recorded_names = anchors.names
        self._doubtful_lines = {self.lines.keys.get(frame) for frame in anchors.doubtful}
        self._doubtful_functions = {self.functions.keys.get(frame) for frame in anchors.doubtful}
        self._lock = threading.Lock()
        self._recent: deque[_Followed] = deque(maxlen=_TEXTS_REMEMBERED)
        self.outline.shrink()

    def without_frames(self, frame_count: int) -> "FilePlacement":
        """The same file, for another recording that has no frames in it."""
        return FilePlacement(Anchors(self.outline), frame_count)

    def profiled_line(self, key: int) -> str:
        """The text of a line as it was profiled. It is empty for a line past the end."""
        line = self._line_of_key[key]
        return self.outline.lines[line - 1] if line <= len(self.outline.lines) else ""

    def in_text(self, outline: Outline) -> Places:
        """The place of each key in this text. The two latest outlines get the same object each time."""
        with self._lock:
            places = self._remembered(outline)
        if places is not None:
            return places
        places = self._follow(outline)
        with self._lock:
            from_another_thread = self._remembered(outline)
            if from_another_thread is not None:
                return from_another_thread
            self._recent.append(_Followed(outline, places))
        return places

    def _remembered(self, outline: Outline) -> Places | None:
        for followed in self._recent:
            if followed.outline is outline:
                return followed.places
        return None

    def _follow(self, now: Outline) -> Places:
        edits = edits_between(self.outline, now)
        places = Places(lines={}, functions={})
        for key, line in enumerate(self._line_of_key):
            if moved := edits.line(line):
                places.lines[key] = _line_place(moved.to, moved.changed or key in self._doubtful_lines)
        for key, function in enumerate(self._function_of_key):
            is_doubtful = key in self._doubtful_functions
            if isinstance(function, int):
                place = self._follow_definition(function, is_doubtful, now, edits)
            else:
                place = _follow_unparsed(function, is_doubtful, now, edits)
            if place:
                places.functions[key] = place
        return places

    def _follow_definition(self, index: int, is_doubtful: bool, now: Outline, edits: AnyEdits) -> Place | None:
        moved = edits.definitions.get(index)
        if moved is None:
            return None
        definition = now.definitions[moved.to]
        return Place(
            line=definition.line,
            stale=moved.changed or is_doubtful,
            name=definition.name or self._recorded_names.get(index) or "(anonymous)",
            columns=Columns(
                start=now.character_column(definition.line, definition.name_column),
                end=now.character_column(definition.line, definition.name_end_column),
            ),
            span=LineSpan(definition.start, definition.end),
            scope=definition.scope[-1] if definition.scope else "",
        )


@dataclass(frozen=True)
class _Followed:
    outline: Outline
    places: Places


@lru_cache(maxsize=_LINE_NUMBERS_REMEMBERED)
def _line_place(line: int, is_stale: bool) -> Place:
    """Hundreds of files can share these."""
    return Place(line, is_stale)


def _follow_unparsed(function: UnparsedFunction, is_doubtful: bool, now: Outline, edits: AnyEdits) -> Place | None:
    """A function that no grammar found goes where its first line went."""
    name = function.name
    moved = edits.line(function.line)
    if moved is None:
        return None
    text = now.lines[moved.to - 1]
    column = max(text.find(name), 0)
    return Place(
        line=moved.to,
        stale=moved.changed or is_doubtful,
        name=name,
        columns=Columns(column, min(column + len(name), len(text))),
        span=LineSpan(moved.to, moved.to),
    )


def _keyed(target_of_frame: Mapping[int, _Target], target_of_key: list[_Target], frame_count: int) -> Keyed:
    key_of_target = {target: key for key, target in enumerate(target_of_key)}
    keys = {frame: key_of_target[target] for frame, target in target_of_frame.items()}
    return Keyed(keys, len(target_of_key), frame_count)
