"""The tables that the indices of an OTLP profile refer to. Each message has its own."""

from typing import Any

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.messages import Lists, Table
from profls.formats.pprof.locations import Lines, Locations, Symbol, pick, read_binaries, read_symbols
from profls.formats.pprof.meaning import Label
from profls.formats.pprof.pruning import Pruner
from profls.model import NONE, Ints
from profls.model.arrays import check_indices, offsets_of, ranges

_FRAME_TYPE_KEYS = ("profile.frame.type",)
_BUILD_ID_KEYS = ("process.executable.build_id.gnu", "process.executable.build_id.go")
_OLD_FRAME_TYPES = {"python": "cpython", "hotspot": "jvm", "v8": "v8js", "js": "v8js"}
_RUN = 2048
"""Stacks unfolded at a time."""


class Tables:
    def __init__(self, builder: StackBuilder, tables: Table[Any], is_first_revision: bool) -> None:
        self.strings = tables.strings("tables.strings") or [""]
        self.attributes = self.key_values(tables.children("tables.attributes"), "attribute")
        stack_table = tables.children("tables.stacks")
        # From 1.4 to 1.7 an absent mapping differs from mapping 0, which is empty from then on.
        absent_mapping = 0 if is_first_revision or len(stack_table) else NONE
        self._locations = self._read_locations(builder, tables, absent_mapping)
        self._pruner = None
        if is_first_revision:
            [drop], [keep] = (self.texts(tables, f"profile.{which}_frames") for which in ("drop", "keep"))
            self._pruner = Pruner.of(builder, drop, keep)
        stacks = [self._locations.stacks(batch.lists("stack.locations")) for batch in stack_table.batches()]
        self._stacks = np.concatenate(stacks) if stacks else None

    @property
    def has_stack_table(self) -> bool:
        return self._stacks is not None

    def texts(self, table: Table[Any], field: str) -> list[str]:
        """For each row, the string that a field refers to."""
        return pick(self.strings, table.numbers(field))

    def key_values(self, table: Table[Any], message: str) -> list[Label]:
        """Attributes as text. A value that is not a string, an integer or a boolean is empty."""
        keys = zip(table.texts(f"{message}.key"), self.texts(table, f"{message}.key_index"), strict=True)
        value = table.child(f"{message}.value")
        values = [text or "" for text in value.texts("value.string")]
        for field in ("value.bool", "value.int", "value.string_index"):
            numbers, counts = value.lists(field)
            if field == "value.string_index":
                texts = pick(self.strings, numbers)
            else:
                texts = [str(n if field == "value.int" else n != 0).lower() for n in numbers.tolist()]
            for row, text in zip(np.repeat(np.arange(len(table)), counts).tolist(), texts, strict=True):
                values[row] = text
        return [(key or indexed, text) for (key, indexed), text in zip(keys, values, strict=True)]

    def stacks(self, profiles: Table[Any], samples: Table[Any]) -> Ints:
        """The stack of each sample of these profiles."""
        indices = samples.numbers("sample.stack")
        if self._stacks is not None or indices.any():
            table = np.zeros(0, np.int64) if self._stacks is None else self._stacks
            check_indices(indices, len(table), "stack")
            return table[indices]
        # Up to 1.7, a stack is a slice of its profile's locations; in 1.3 it may be a list of its own.
        shared, own = profiles.lists("profile.locations"), samples.lists("sample.locations")
        starts, lengths = samples.numbers("sample.start"), samples.numbers("sample.length")
        is_own, room = own.lengths > 0, shared.lengths[samples.owners]
        if (((starts < 0) | (lengths < 0) | (starts > room) | (lengths > room - starts)) & ~is_own).any():
            raise ProflsError("a sample's stack lies outside its profile's list of locations")
        starts = starts + offsets_of(shared.lengths)[samples.owners]
        starts = np.where(is_own, len(shared.values) + offsets_of(own.lengths)[:-1], starts)
        slices, which = np.unique(starts << 32 | np.where(is_own, own.lengths, lengths), return_inverse=True)
        starts, lengths = slices >> 32, slices & 0xFFFFFFFF
        self._locations.reserve(int(lengths.sum()))
        locations = np.concatenate([shared.values, own.values])
        stacks = np.empty(len(slices), np.int64)
        for run in (slice(at, at + _RUN) for at in range(0, len(slices), _RUN)):
            lists = Lists(locations[ranges(starts[run], lengths[run])], lengths[run])
            stacks[run] = self._locations.stacks(lists, self._pruner)
        return stacks[which]

    def _read_locations(self, builder: StackBuilder, tables: Table[Any], absent_mapping: int) -> Locations:
        mappings, table = tables.children("tables.mappings"), tables.children("tables.locations")
        mapping_rows = table.numbers("location.mapping", absent_mapping)
        if not len(mappings):
            mapping_rows[mapping_rows == 0] = NONE
        check_indices(mapping_rows, len(mappings), "mapping", NONE)
        attributes = mappings.lists("mapping.attributes")
        build_ids = _first(self._optional(mappings, "mapping.build_id"), self._find(attributes, _BUILD_ID_KEYS))
        mapping_types = [*self._find(attributes, _FRAME_TYPE_KEYS), None]
        types = _first(
            self._optional(table, "location.type"),
            self._find(table.lists("location.attributes"), _FRAME_TYPE_KEYS),
            [mapping_types[row] for row in mapping_rows.tolist()],
        )
        spelled = {type: _frame_type(type) for type in set(types)}
        lines = table.children("location.lines")
        return Locations(
            builder,
            read_symbols(tables.children("tables.functions"), self.strings) or [Symbol("")],
            read_binaries(mappings, self.strings, build_ids),
            Lines(lines.numbers("line.function"), lines.numbers("line.line"), lines.counts),
            mappings=mapping_rows,
            addresses=table.numbers("location.address"),
            types=[spelled[type] for type in types],
        )

    def _optional(self, table: Table[Any], field: str) -> list[str | None]:
        indices = table.numbers(field)
        return [text if index else None for text, index in zip(pick(self.strings, indices), indices, strict=True)]

    def _find(self, attributes: Lists, keys: tuple[str, ...]) -> list[str | None]:
        """For each row, the value of the first of these keys that it has."""
        lists, which = attributes.distinct()
        sets = (dict(pick(self.attributes, np.array(indices, np.int64), "attribute")) for indices in lists)
        return pick([next((values[key] for key in keys if key in values), None) for values in sets], which)


def _first(*columns: list[str | None]) -> list[str | None]:
    return [next(filter(None, row), None) for row in zip(*columns, strict=True)]


def _frame_type(recorded: str | None) -> str | None:
    type = (recorded or "unknown").lower()
    return None if type == "unknown" else _OLD_FRAME_TYPES.get(type, type)
