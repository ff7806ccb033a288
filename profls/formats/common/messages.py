"""Protobuf messages in their binary encoding, read a field at a time into columns.

Parsing concatenated messages appends their repeated fields. So this module joins any number of messages with a
*marker* between them, parses the lot with a schema of just the wanted fields, and finds the markers with NumPy.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, compress, repeat
from operator import ne
from typing import Any, NamedTuple, Self

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from profls.errors import ProflsError
from profls.formats.common.message_tables import BATCH, MessageTable, NumberLists
from profls.formats.common.packed_lists import PackedLists, take_leading_lists
from profls.formats.common.wire import likely_end
from profls.model import Bools, Ints
from profls.model.arrays import offsets_of

_NUMBER_MARKER = -0x5EED_C0DE_7A11_B0A7
_BYTES_MARKER = b"\x07profls\xff"
_Descriptor = descriptor_pb2.FieldDescriptorProto


class Fixed(int):
    """In a schema, the number of a fixed64 field."""


def numbered_in_order(messages: Mapping[str, str]) -> dict[str, int]:
    """A schema from the names of each message's fields, given in the order of their numbers from 1."""
    return {
        f"{message}.{field}": number
        for message, fields in messages.items()
        for number, field in enumerate(fields.split(), 1)
    }


class SplitMessage(NamedTuple):
    children: "Messages"
    """The messages in one repeated field."""
    rest: bytes
    """The other fields, still encoded."""


class ListsAndChildren(NamedTuple):
    leading: PackedLists
    """What the rows start with of the first field. It is not decoded yet."""
    lists: dict[str, NumberLists]
    """By field. Those of the first field are what follows `leading`."""
    children: "Messages"


class _WantedField(NamedTuple):
    number: int
    type: "_Descriptor.Type.ValueType"


class Messages(MessageTable[bytes]):
    """`schema` has the number of each field that is asked for, or 0 for one that this revision lacks."""

    empty_row = b""

    def __init__(self, schema: Mapping[str, int], rows: Sequence[bytes], counts: Ints | None = None) -> None:
        super().__init__(rows, counts)
        self.schema = schema

    def of(self, rows: Sequence[bytes], counts: Ints | None = None) -> Self:
        return type(self)(self.schema, rows, counts)

    def lists(self, field: str) -> NumberLists:
        if not self.schema[field]:
            return NumberLists(np.zeros(0, np.int64), np.zeros(len(self), np.int64))
        if len(self) > BATCH:
            return NumberLists.concatenate([batch.lists(field) for batch in self.batches()])
        [parsed] = self._parse(self._of_numbers(field))
        return self._lists(parsed)

    def columns(self, *fields: str) -> list[Ints]:
        """In one pass, of fields that this revision has."""
        if len(self) > BATCH:
            by_batch = [batch.columns(*fields) for batch in self.batches()]
            return [np.concatenate(parts) for parts in zip(*by_batch, strict=True)]
        wanted = [self._of_numbers(field) for field in fields]
        return [self._lists(parsed).lasts() for parsed in self._parse(*wanted)]

    def children(self, field: str) -> Self:
        if not self.schema[field]:
            return self._no_children()
        if len(self) > BATCH:
            parts = [batch.children(field) for batch in self.batches()]
            rows = list(chain.from_iterable(part.rows for part in parts))
            return self.of(rows, np.concatenate([part.counts for part in parts]))
        [parsed] = self._parse(self._of_messages(field))
        return self._children(parsed)

    def lists_and_children(self, list_fields: Sequence[str], children_field: str) -> ListsAndChildren:
        """`lists` of some fields and `children` of another, in one pass over a batch."""
        wanted = [self._of_numbers(field) for field in list_fields]
        wanted.append(self._of_messages(children_field))
        parser = _parser_of(tuple(wanted))
        joined = bytearray(parser.marker).join([*self.rows, b""])  # the last marker is only padding
        sizes = np.fromiter(map(len, self.rows), np.int64, len(self))
        starts = offsets_of(sizes + len(parser.marker))[:-1]
        leading = take_leading_lists(joined, starts, sizes, wanted[0].number)
        *numbers, children = parser.fields_of(parser.parse(memoryview(joined)[: -len(parser.marker)]))
        lists = {field: self._lists(parsed) for field, parsed in zip(list_fields, numbers, strict=True)}
        return ListsAndChildren(leading, lists, self._children(children))

    def split(self, field: str) -> SplitMessage:
        """Of a single message."""
        parser = _parser_of((self._of_messages(field),))
        [row] = self.rows
        message = parser.parse(row)
        name = _field_name(0)
        children = self.of(getattr(message, name)[:])
        message.ClearField(name)
        return SplitMessage(children, message.SerializeToString())  # the parser kept the fields that it did not know

    def strings(self, field: str) -> list[str]:
        return [row.decode(errors="replace") for row in self.children(field).rows]

    def _of_numbers(self, field: str) -> _WantedField:
        number = self.schema[field]
        return _WantedField(number, _Descriptor.TYPE_SFIXED64 if isinstance(number, Fixed) else _Descriptor.TYPE_INT64)

    def _of_messages(self, field: str) -> _WantedField:
        return _WantedField(self.schema[field], _Descriptor.TYPE_BYTES)

    def _parse(self, *fields: _WantedField) -> list[Any]:
        """For each field, its values in all rows, with a marker between two rows."""
        parser = _parser_of(fields)
        return parser.fields_of(parser.parse(parser.marker.join(self.rows)))

    def _lists(self, parsed: Any) -> NumberLists:
        values = np.asarray(parsed, np.int64)
        is_value = values != _NUMBER_MARKER
        return NumberLists(values[is_value], self._lengths(is_value))

    def _children(self, parsed: Any) -> Self:
        if len(parsed) == len(self) - 1:  # nothing but markers
            return self._no_children()
        rows = parsed[:]
        if len(self) == 1:
            return self.of(rows)
        is_row = bytes(map(ne, rows, repeat(_BYTES_MARKER)))  # a byte for each, made without a Python loop
        return self.of(list(compress(rows, is_row)), self._lengths(np.frombuffer(is_row, np.bool_)))

    def _no_children(self) -> Self:
        return self.of([], np.zeros(len(self), np.int64))

    def _lengths(self, is_value: Bools) -> Ints:
        """How many values each row has: those between two markers."""
        markers = np.flatnonzero(~is_value)
        if len(markers) != max(len(self) - 1, 0):  # a field ran past the end of its message
            raise _damaged()
        bounds = np.concatenate([[-1], markers, [len(is_value)]])
        return (np.diff(bounds) - 1)[: len(self)]


def split_stream(schema: Mapping[str, int], blocks: Iterable[bytes], field: str) -> Iterator[SplitMessage]:
    """`Messages.split` for one piece of a large message after another, so that it is never in memory whole.

    Where a piece ends is a guess, but only one that ends with a field can be parsed.
    """
    pending = bytearray()
    next_try = 0
    for block in blocks:
        pending += block
        if len(pending) < next_try:
            continue
        end = likely_end(pending, schema[field])
        if not end:
            continue
        try:
            piece = Messages(schema, [bytes(memoryview(pending)[:end])]).split(field)
        except ProflsError:
            next_try = 2 * len(pending)  # or damage would be parsed again for each block
            continue
        pending = pending[end:]
        next_try = 0
        yield piece
    yield Messages(schema, [bytes(pending)]).split(field)


class _ColumnParser(NamedTuple):
    message_class: Any
    marker: bytes
    """An encoded message with the marker in each field."""

    def parse(self, data: bytes | memoryview) -> Any:
        try:
            return self.message_class.FromString(data)
        except DecodeError:
            raise _damaged() from None

    def fields_of(self, message: Any) -> list[Any]:
        return [getattr(message, field.name) for field in message.DESCRIPTOR.fields]


@cache
def _parser_of(fields: tuple[_WantedField, ...]) -> _ColumnParser:
    """Defines a message that has these fields, each of them repeated."""
    file = descriptor_pb2.FileDescriptorProto(name="column.proto")
    definition = file.message_type.add(name="Column")
    markers = {}
    for index, field in enumerate(fields):
        name = _field_name(index)
        definition.field.add(name=name, number=field.number, label=_Descriptor.LABEL_REPEATED, type=field.type)
        markers[name] = [_BYTES_MARKER if field.type == _Descriptor.TYPE_BYTES else _NUMBER_MARKER]
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    message_class: Any = message_factory.GetMessageClass(pool.FindMessageTypeByName("Column"))
    return _ColumnParser(message_class, message_class(**markers).SerializeToString())


def _field_name(index: int) -> str:
    return f"f{index}"


def _damaged() -> ProflsError:
    return ProflsError("its protobuf data is cut short or damaged")
