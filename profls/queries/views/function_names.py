"""Names many functions as the rows of a table are named, and remembers the names until the source is edited."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.figures import Figures
from profls.analysis.sides import Role
from profls.model import NONE, Bools, Ints
from profls.queries.context import Context
from profls.queries.replies import Row, ShortPlace
from profls.queries.views.naming import short_recorded_name
from profls.queries.views.rows import RowMaker
from profls.queries.views.view import View

_NO_WEIGHT = Figures(self=0, total=0)


class _Named(NamedTuple):
    key: int
    frames: tuple[int, ...] | None
    """None for all of the function's."""


class _SearchedNames(Struct, frozen=True, gc=False):
    """All that a search needs of a row. It looks at every function, and their rows would take ten times the memory."""

    in_lower_case: tuple[str, ...]
    has_several_definitions: bool


class KnownNames:
    """For the current side of one view, in one generation and one state of the documents. Threads may share it."""

    def __init__(self, context: Context, view: View) -> None:
        self._generation = context.generation
        self._documents = context.documents
        placer = view.recording.placer
        self.rows: dict[_Named, Row] = {}
        self.searched: dict[int, _SearchedNames] = {}
        """By key."""
        self.has_source = _having_frames(view, placer.document_keys != NONE)
        self.is_mine = _having_frames(view, placer.mine)
        """For each function, whether it is in the workspace's own code."""

    def hold_for(self, context: Context) -> bool:
        return context.generation == self._generation and context.documents is self._documents


class FunctionNamer:
    """For one request. Its rows have names and places, and no figures."""

    def __init__(self, context: Context, view: View, known: KnownNames, may_read_source: bool = True) -> None:
        """If the source may not be read, a function that was not named before gets its recorded name."""
        locator = context.locator(view)
        self._view = view
        self._known = known
        self._may_read_source = may_read_source
        self._from_source = RowMaker(context, locator, "source")
        self._as_recorded = RowMaker(context, locator, "ids")
        self._functions = view.tables.keys("function")

    def row(self, key: int, frames: Ints | None = None) -> Row:
        """If the function stands for several definitions, `frames` says which of them are meant."""
        whole = self._row(_Named(key, frames=None))
        if frames is None or whole.definition_count == 1:
            return whole
        return self._row(_Named(key, tuple(frames.tolist())))

    def frames_named(self, text: str) -> Bools:
        """The frames with a name that holds the text, in any case."""
        wanted = text.lower()

        def matches(names: Iterable[str]) -> bool:
            return any(wanted in name for name in names)

        function_of_frame = self._view.tables.pairing.function_keys(Role.CURRENT)
        searched = {key: self._searched_names(key) for key in np.unique(function_of_frame).tolist()}
        is_wanted = np.zeros(self._functions.size, np.bool_)
        is_wanted[list(searched)] = [matches(names.in_lower_case) for names in searched.values()]
        frames = is_wanted[function_of_frame]

        with_several_definitions = [key for key, names in searched.items() if names.has_several_definitions]
        for frame in np.flatnonzero(np.isin(function_of_frame, with_several_definitions)).tolist():
            row = self._row(_Named(function_of_frame.item(frame), (frame,)))
            frames[frame] = matches(map(str.lower, names_of(row)))
        return frames

    def _searched_names(self, key: int) -> _SearchedNames:
        if key not in self._known.searched:
            row = self._new_row(_Named(key, frames=None))
            self._known.searched[key] = _SearchedNames(tuple(map(str.lower, names_of(row))), row.definition_count > 1)
        return self._known.searched[key]

    def _row(self, named: _Named) -> Row:
        rows = self._known.rows
        if named in rows:
            return rows[named]
        if self._known.has_source[named.key] and not self._may_read_source:
            return self._recorded_row(named.key)
        return rows.setdefault(named, self._new_row(named))

    def _new_row(self, named: _Named) -> Row:
        if not self._known.has_source[named.key]:
            return self._recorded_row(named.key)
        found = self._functions.row(named.key, _NO_WEIGHT)
        found.frames = None if named.frames is None else np.array(named.frames)
        return self._from_source.row(found)

    def _recorded_row(self, key: int) -> Row:
        recording = self._view.recording
        row = self._as_recorded.row(self._functions.row(key, _NO_WEIGHT))
        row.short_name = short_recorded_name(recording.profile.functions[key]) or "(anonymous)"
        if row.file:
            row.short_place = ShortPlace(recording.placer.short_paths.of(row.file), cell=None, line=row.line)
        return row


def names_of(row: Row) -> list[str]:
    """Those that a search looks at."""
    return [name for name in dict.fromkeys([row.short_name, row.source_name, row.name]) if name]


def _having_frames(view: View, frames: Bools) -> Bools:
    has_frames = np.zeros(view.tables.keys("function").size, np.bool_)
    has_frames[view.tables.pairing.function_keys(Role.CURRENT)[frames]] = True
    return has_frames
