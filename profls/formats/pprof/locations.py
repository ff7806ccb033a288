"""The table of locations that pprof and OTLP share, as frames and stacks."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from profls.formats.common.builder import StackBuilder
from profls.formats.common.message_tables import NumberLists
from profls.formats.common.second_core import results_of
from profls.formats.pprof.pruning import Pruner
from profls.formats.pprof.symbols import FunctionRow, MappingRow, add_named, add_unnamed, unsigned
from profls.model import NONE, Ints
from profls.model.arrays import check_indices, offsets_of, ranges
from profls.system import limits


class LocationLines(NamedTuple):
    """The lines of all locations, end to end, each location's innermost first."""

    functions: Ints
    """Indices into the function table."""
    numbers: Ints
    counts: Ints
    """How many lines each location has."""


class LocationTable(NamedTuple):
    """A location is an address. It has a line for its function, and one more for each call inlined there."""

    mappings: Ints
    """Indices into the mapping table, or NONE."""
    addresses: Ints
    types: Sequence[str | None]
    lines: LocationLines


class LocationFrames:
    """The frames of each location: one for each of its lines, and one even if it has none."""

    def __init__(
        self, builder: StackBuilder, locations: LocationTable, functions: list[FunctionRow], mappings: list[MappingRow]
    ) -> None:
        check_indices(locations.lines.functions, len(functions), "function")
        check_indices(locations.mappings, len(mappings), "mapping", NONE)
        self._builder = builder
        self._frames_reserved = 0
        self._counts = np.maximum(locations.lines.counts, 1)
        self._starts = offsets_of(self._counts)[:-1]
        # As an index, NONE is the last row, so an empty one is added to each table.
        self._frames = self._add_frames(locations, [*functions, FunctionRow()], [*mappings, MappingRow()])
        self._has_inlining = len(self._frames) > len(self._counts)

    def stacks(self, stacks: NumberLists, pruner: Pruner | None = None) -> Ints:
        """Add stacks of locations, each leaf first, and return their ids."""
        frames = self._reversed_frames(stacks, pruner)
        return self._builder.stacks(frames.values, frames.lengths)[::-1]

    def many_stacks(self, batches: deque[NumberLists], rows_of: Callable[[Ints], Ints], pruner: Pruner | None) -> Ints:
        """`stacks` for batches of ids, which `rows_of` turns into locations. It uses the batches up.

        The frames are written straight into the one array that the profile keeps.
        """
        if self._has_inlining:
            most = sum(int(self._counts.take(rows_of(batch.values), mode="clip").sum()) for batch in batches)
            limits.SIZE.check(most * self._frames.itemsize)
        else:
            most = sum(len(batch.values) for batch in batches)

        def next_frames() -> NumberLists:
            batch = batches.pop()  # from the last, since each batch is turned around too
            return self._reversed_frames(NumberLists(rows_of(batch.values), batch.lengths), pruner)

        all_frames = np.empty(most, np.int32)
        lengths = [np.zeros(0, np.int64)]
        end = 0
        for frames in results_of([next_frames] * len(batches), backlog=2):
            all_frames[end : end + len(frames.values)] = frames.values
            end += len(frames.values)
            lengths.append(frames.lengths)
        return self._builder.stacks(all_frames[:end], np.concatenate(lengths))[::-1]

    def reserve(self, frames: int) -> None:
        """Checks the size limit. Stacks share their parts in the file, so a small one could unfold without bound."""
        self._frames_reserved += frames
        limits.SIZE.check(self._frames_reserved * self._frames.itemsize)

    def _reversed_frames(self, stacks: NumberLists, pruner: Pruner | None) -> NumberLists:
        """Reversing the lot turns each stack root first, and the order of the stacks around."""
        check_indices(stacks.values, len(self._counts), "location")
        rows = self._with_inlined(stacks) if self._has_inlining else stacks
        frames = NumberLists(self._frames.take(rows.values)[::-1], rows.lengths[::-1])
        return pruner.prune(frames) if pruner else frames

    def _with_inlined(self, stacks: NumberLists) -> NumberLists:
        """With each location replaced by its rows in `_frames`."""
        counts = self._counts.take(stacks.values)
        lengths = np.diff(offsets_of(counts)[offsets_of(stacks.lengths)])
        self.reserve(int(lengths.sum()))
        return NumberLists(ranges(self._starts.take(stacks.values), counts), lengths)

    def _add_frames(self, locations: LocationTable, functions: list[FunctionRow], mappings: list[MappingRow]) -> Ints:
        """The frames of all locations, end to end."""
        builder = self._builder
        # These columns have a row for each frame.
        owners = np.repeat(np.arange(len(self._counts)), self._counts)
        has_line = locations.lines.counts[owners] > 0
        function_rows = np.full(len(owners), NONE)
        function_rows[has_line] = locations.lines.functions
        lines = np.zeros(len(owners), np.int64)
        lines[has_line] = locations.lines.numbers

        # Python code runs only for the first frame of each function.
        keys = _function_keys(locations, functions, owners, function_rows)
        _, firsts, first_of_frame = np.unique(keys, return_index=True, return_inverse=True)
        first_owners = owners[firsts]
        added = []
        for function_row, mapping_row, location, address in zip(
            function_rows[firsts].tolist(),
            locations.mappings[first_owners].tolist(),
            first_owners.tolist(),
            unsigned(locations.addresses[first_owners]),
            strict=True,
        ):
            function = functions[function_row]
            if function.is_named:
                added.append(add_named(builder, function, mappings[mapping_row], locations.types[location]))
            else:
                added.append(add_unnamed(builder, function, mappings[mapping_row], locations.types[location], address))
        homes = np.array([builder.home(each.id, type=each.frame_type) for each in added], np.int64)
        lines_in_names = np.array([each.line for each in added], np.int64)
        return builder.frames_at(homes[first_of_frame], np.where(lines != 0, lines, lines_in_names[first_of_frame]))


def _function_keys(locations: LocationTable, functions: list[FunctionRow], owners: Ints, function_rows: Ints) -> Ints:
    """A number for each frame. Named frames share one if they have the same function row, mapping and type.

    A frame without a name is known by its address alone, so it gets a negative number of its own.
    """
    type_ids = {type: id for id, type in enumerate(dict.fromkeys(locations.types))}
    types = np.fromiter(map(type_ids.__getitem__, locations.types), np.int64) if len(type_ids) > 1 else 0
    mapping_and_type = (locations.mappings + 1) * len(type_ids) + types
    is_named = np.array([function.is_named for function in functions])[function_rows]
    return np.where(is_named, mapping_and_type[owners] * len(functions) + function_rows, -1 - np.arange(len(owners)))
