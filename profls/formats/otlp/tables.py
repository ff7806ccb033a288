"""The tables that the indices of an OTLP profile refer to. Each message has its own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.message_tables import BATCH, MessageTable, NumberLists, pick
from profls.formats.pprof.locations import LocationFrames, LocationLines, LocationTable
from profls.formats.pprof.meaning import KeyAndValue
from profls.formats.pprof.pruning import Pruner
from profls.formats.pprof.symbols import FunctionRow, read_functions, read_mappings
from profls.model import NONE, Ints
from profls.model.arrays import check_indices, offsets_of, pack_pairs, ranges, unpack_pairs

_FRAME_TYPE_KEYS = ("profile.frame.type",)
_BUILD_ID_KEYS = ("process.executable.build_id.gnu", "process.executable.build_id.go")
_OLD_FRAME_TYPES = {"python": "cpython", "hotspot": "jvm", "v8": "v8js", "js": "v8js"}


class OtlpTables:
    def __init__(self, builder: StackBuilder, tables: MessageTable[Any], is_first_revision: bool) -> None:
        """`tables` is the one message that holds them."""
        self.strings = tables.strings("tables.strings") or [""]
        self._attributes = self.key_values(tables.children("tables.attributes"), "attribute")
        stack_table = tables.children("tables.stacks")
        # From 1.4 to 1.7 an absent mapping differs from mapping 0, which is empty from then on.
        absent_mapping = 0 if is_first_revision or len(stack_table) else NONE
        self._locations = self._add_locations(builder, tables, absent_mapping)
        self._pruner = None
        if is_first_revision:
            [drop] = self.texts(tables, "profile.drop_frames")
            [keep] = self.texts(tables, "profile.keep_frames")
            self._pruner = Pruner.of(builder, drop, keep)
        stacks = [self._locations.stacks(batch.lists("stack.locations")) for batch in stack_table.batches()]
        self._stacks = np.concatenate([np.zeros(0, np.int64), *stacks])

    @property
    def has_stack_table(self) -> bool:
        return len(self._stacks) > 0

    def texts(self, table: MessageTable[Any], field: str) -> list[str]:
        """For each row, the string that a field refers to."""
        return pick(self.strings, table.numbers(field))

    def attributes(self, indices: list[int]) -> list[KeyAndValue]:
        return pick(self._attributes, np.array(indices, np.int64), "attribute")

    def key_values(self, table: MessageTable[Any], message: str) -> list[KeyAndValue]:
        """Attributes as text. A value that is not a string, an integer or a boolean is empty."""
        own_keys = table.texts(f"{message}.key")
        indexed_keys = self.texts(table, f"{message}.key_index")
        keys = [own or indexed for own, indexed in zip(own_keys, indexed_keys, strict=True)]
        value = table.child(f"{message}.value")
        texts = [text or "" for text in value.texts("value.string")]
        for row, number in _numbers_by_row(value.lists("value.bool")):
            texts[row] = "true" if number else "false"
        for row, number in _numbers_by_row(value.lists("value.int")):
            texts[row] = str(number)
        string_indices = value.lists("value.string_index")
        check_indices(string_indices.values, len(self.strings), "string")
        for row, index in _numbers_by_row(string_indices):
            texts[row] = self.strings[index]
        return list(zip(keys, texts, strict=True))

    def stacks(self, profiles: MessageTable[Any], samples: MessageTable[Any]) -> Ints:
        """The id of the stack of each sample of these profiles."""
        indices = samples.numbers("sample.stack")
        if self.has_stack_table or indices.any():
            check_indices(indices, len(self._stacks), "stack")
            return self._stacks[indices]
        return self._sliced_stacks(profiles, samples)

    def _sliced_stacks(self, profiles: MessageTable[Any], samples: MessageTable[Any]) -> Ints:
        """Up to 1.7, a stack is a slice of its profile's locations. In 1.3 it may be a list of the sample's own."""
        shared = profiles.lists("profile.locations")
        own = samples.lists("sample.locations")
        has_own = own.lengths > 0
        starts = samples.numbers("sample.start")
        lengths = samples.numbers("sample.length")
        room = shared.lengths[samples.owners]
        is_outside = (starts < 0) | (lengths < 0) | (starts > room) | (lengths > room - starts)
        if (is_outside & ~has_own).any():
            raise ProflsError("a sample's stack lies outside its profile's list of locations")

        # With all lists end to end, every stack is a slice of one array. Each distinct slice is unfolded once.
        locations = np.concatenate([shared.values, own.values])
        shared_starts = offsets_of(shared.lengths)[samples.owners] + starts
        own_starts = len(shared.values) + offsets_of(own.lengths)[:-1]
        packed = pack_pairs(np.where(has_own, own_starts, shared_starts), np.where(has_own, own.lengths, lengths))
        slices, slice_of_sample = np.unique(packed, return_inverse=True)
        starts, lengths = unpack_pairs(slices)
        self._locations.reserve(int(lengths.sum()))
        stacks = np.empty(len(slices), np.int64)
        for first in range(0, len(slices), BATCH):
            batch = slice(first, first + BATCH)
            lists = NumberLists(locations[ranges(starts[batch], lengths[batch])], lengths[batch])
            stacks[batch] = self._locations.stacks(lists, self._pruner)
        return stacks[slice_of_sample]

    def _add_locations(self, builder: StackBuilder, tables: MessageTable[Any], absent_mapping: int) -> LocationFrames:
        mapping_table = tables.children("tables.mappings")
        table = tables.children("tables.locations")
        mapping_rows = table.numbers("location.mapping", absent_mapping)
        if not len(mapping_table):
            mapping_rows[mapping_rows == 0] = NONE
        check_indices(mapping_rows, len(mapping_table), "mapping", NONE)

        mapping_attributes = mapping_table.lists("mapping.attributes")
        build_ids = _first_given(
            self._optional_texts(mapping_table, "mapping.build_id"),
            self._attribute_values(mapping_attributes, _BUILD_ID_KEYS),
        )
        mapping_types = [*self._attribute_values(mapping_attributes, _FRAME_TYPE_KEYS), None]  # the last is for NONE
        recorded_types = _first_given(
            self._optional_texts(table, "location.type"),
            self._attribute_values(table.lists("location.attributes"), _FRAME_TYPE_KEYS),
            [mapping_types[row] for row in mapping_rows.tolist()],
        )
        frame_types = {recorded: _frame_type(recorded) for recorded in set(recorded_types)}

        lines = table.children("location.lines")
        locations = LocationTable(
            mappings=mapping_rows,
            addresses=table.numbers("location.address"),
            types=[frame_types[recorded] for recorded in recorded_types],
            lines=LocationLines(
                functions=lines.numbers("line.function"), numbers=lines.numbers("line.line"), counts=lines.counts
            ),
        )
        functions = read_functions(tables.children("tables.functions"), self.strings) or [FunctionRow()]
        return LocationFrames(builder, locations, functions, read_mappings(mapping_table, self.strings, build_ids))

    def _optional_texts(self, table: MessageTable[Any], field: str) -> list[str | None]:
        """As `texts`, but the index 0 is None."""
        indices = table.numbers(field)
        return [text if index else None for text, index in zip(pick(self.strings, indices), indices, strict=True)]

    def _attribute_values(self, attributes: NumberLists, keys: tuple[str, ...]) -> list[str | None]:
        """For each row, the value of the first of these keys that it has."""
        lists = attributes.distinct()
        found = []
        for indices in lists.items:
            values = dict(self.attributes(indices))
            found.append(next((values[key] for key in keys if key in values), None))
        return pick(found, lists.indices)


def _numbers_by_row(lists: NumberLists) -> Iterator[tuple[int, int]]:
    """Like `enumerate`: each number, after the row that has it."""
    rows = np.repeat(np.arange(len(lists.lengths)), lists.lengths)
    return zip(rows.tolist(), lists.values.tolist(), strict=True)


def _first_given(*columns: list[str | None]) -> list[str | None]:
    """For each row, its first value that is not empty."""
    return [next(filter(None, row), None) for row in zip(*columns, strict=True)]


def _frame_type(recorded: str | None) -> str | None:
    type = (recorded or "unknown").lower()
    return None if type == "unknown" else _OLD_FRAME_TYPES.get(type, type)
