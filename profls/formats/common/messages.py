"""Protobuf messages of one type, read a field at a time into columns.

Parsing concatenated messages appends their repeated fields. So we join any number of messages with a marker
between them, parse the lot with a schema of just one repeated field, and find the markers with NumPy.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, compress, count, repeat
from operator import ne
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.wire import likely_end
from profls.model import Ints
from profls.model.arrays import Bools, offsets_of

_Row = TypeVar("_Row")
_BATCH = 2048
"""Messages at a time where a column is large: what is made from them then stays in the processor's cache."""
_NUMBER_MARKER = -0x5EED_C0DE_7A11_B0A7
_BYTES_MARKER = b"\x07profls\xff"


class Fixed(int):
    """In a schema, the number of a fixed64 field."""


class Lists(NamedTuple):
    """A list of numbers for each row, end to end."""

    values: Ints
    lengths: Ints

    def lasts(self, absent: int = 0) -> Ints:
        return np.where(self.lengths > 0, np.append(absent, self.values)[np.cumsum(self.lengths)], absent)

    def distinct(self) -> tuple[list[list[int]], Ints]:
        """The different lists, and which of them each row has."""
        if not len(self.values):
            return [[]], np.zeros(len(self.lengths), np.int64)
        data, ends = self.values.astype(np.int64).tobytes(), (offsets_of(self.lengths) * 8).tolist()
        rows, which = distinct([*map(data.__getitem__, map(slice, ends, ends[1:]))])
        return [np.frombuffer(row, np.int64).tolist() for row in rows], which


def distinct(rows: Sequence[bytes]) -> tuple[list[bytes], Ints]:
    ids: dict[bytes, int] = defaultdict(count().__next__)
    which = np.fromiter(map(ids.__getitem__, rows), np.int64, len(rows))
    return list(ids), which


class Table(Generic[_Row]):
    """Rows that are still encoded. A subclass decodes one encoding. Unsigned numbers come out as int64."""

    def __init__(self, rows: Sequence[_Row], counts: Ints | None = None) -> None:
        self.rows = rows
        self.counts = np.array([len(rows)]) if counts is None else counts
        """How many of these rows belong to each row of the table that they came from."""

    def __len__(self) -> int:
        return len(self.rows)

    def lists(self, field: str) -> Lists:
        raise NotImplementedError

    def children(self, field: str) -> Self:
        """The messages in a repeated field of all rows."""
        raise NotImplementedError

    def strings(self, field: str) -> list[str]:
        """The rows of `children(field)`, where those are strings."""
        raise NotImplementedError

    def of(self, rows: Sequence[_Row], counts: Ints | None = None) -> Self:
        """Other rows in the same encoding."""
        raise NotImplementedError

    @property
    def empty_row(self) -> _Row:
        raise NotImplementedError

    def numbers(self, field: str, absent: int = 0) -> Ints:
        return self.lists(field).lasts(absent)

    def columns(self, *fields: str) -> list[Ints]:
        """`numbers` of each field."""
        return [self.numbers(field) for field in fields]

    def texts(self, field: str) -> list[str | None]:
        """For each row, the string in a field that is not repeated."""
        strings, counts = ["", *self.strings(field)], self.children(field).counts
        return [strings[end] if n else None for n, end in zip(counts, np.cumsum(counts), strict=True)]

    def child(self, field: str) -> Self:
        """For each row, the message in a field that is not repeated."""
        children = self.children(field)
        if (children.counts > 1).any():
            raise ProflsError(f"it has more than one {field}, as when files are joined end to end")
        rows = iter(children.rows)
        return self.of([next(rows) if n else self.empty_row for n in children.counts.tolist()])

    def take(self, indices: Sequence[int]) -> Self:
        return self.of([self.rows[index] for index in indices])

    def batches(self) -> Iterator[Self]:
        return (self.of(self.rows[start : start + _BATCH]) for start in range(0, len(self), _BATCH))

    @property
    def owners(self) -> Ints:
        """For each row, the row that it came from."""
        return np.repeat(np.arange(len(self.counts)), self.counts)


class Messages(Table[bytes]):
    """`schema` has the number of each field that is asked for, or 0 for one that this revision lacks."""

    empty_row = b""

    def __init__(self, schema: Mapping[str, int], rows: Sequence[bytes], counts: Ints | None = None) -> None:
        super().__init__(rows, counts)
        self.schema = schema

    def of(self, rows: Sequence[bytes], counts: Ints | None = None) -> Self:
        return type(self)(self.schema, rows, counts)

    def lists(self, field: str) -> Lists:
        if not (number := self.schema[field]):
            return Lists(np.zeros(0, np.int64), np.zeros(len(self), np.int64))
        if len(self) > _BATCH:
            return Lists(*map(np.concatenate, zip(*(b.lists(field) for b in self.batches()), strict=True)))
        return self._lists(self._parse(_of_numbers(number)).f0)

    def columns(self, *fields: str) -> list[Ints]:
        """In one pass, of fields that this revision has."""
        if len(self) > _BATCH:
            return [*map(np.concatenate, zip(*(batch.columns(*fields) for batch in self.batches()), strict=True))]
        message = self._parse(*(_of_numbers(self.schema[field]) for field in fields))
        return [self._lists(getattr(message, f"f{index}")).lasts() for index in range(len(fields))]

    def children(self, field: str) -> Self:
        if len(self) > _BATCH:
            parts = [batch.children(field) for batch in self.batches()]
            return self.of([*chain(*(p.rows for p in parts))], np.concatenate([p.counts for p in parts]))
        number = self.schema[field]
        return self._children(self._parse((number, "TYPE_BYTES")).f0 if number else None)

    def together(self, one: str, other: str, children: str) -> tuple[Lists, Lists, Self]:
        """`lists` of two fields and `children` of a third, in one pass over a batch."""
        kinds = {one: "TYPE_INT64", other: "TYPE_INT64", children: "TYPE_BYTES"}
        message = self._parse(*((self.schema[field], kind) for field, kind in kinds.items()))
        return self._lists(message.f0), self._lists(message.f1), self._children(message.f2)

    def split(self, field: str) -> tuple[Self, bytes]:
        """Of a single message: `children(field)`, and its other fields."""
        message = self._parse((self.schema[field], "TYPE_BYTES"))
        children = self.of(message.f0[:])
        message.ClearField("f0")
        return children, message.SerializeToString()

    def strings(self, field: str) -> list[str]:
        return [row.decode(errors="replace") for row in self.children(field).rows]

    def _lists(self, parsed: Any) -> Lists:
        values = np.asarray(parsed, np.int64)
        is_value = values != _NUMBER_MARKER
        return Lists(values[is_value], self._lengths(is_value))

    def _children(self, parsed: Any) -> Self:
        if parsed is None or len(parsed) == len(self) - 1:
            return self.of([], np.zeros(len(self), np.int64))  # nothing but markers
        rows = parsed[:]
        if len(self) == 1:
            return self.of(rows)
        is_row = bytes(map(ne, rows, repeat(_BYTES_MARKER)))
        return self.of(list(compress(rows, is_row)), self._lengths(np.frombuffer(is_row, np.bool_)))

    def _parse(self, *fields: tuple[int, str]) -> Any:
        from google.protobuf.message import DecodeError

        message, marker = _schema(fields)
        try:
            return message.FromString(marker.join(self.rows))
        except DecodeError:
            raise _damaged() from None

    def _lengths(self, is_value: Bools) -> Ints:
        markers = np.flatnonzero(~is_value)
        if len(markers) != max(len(self) - 1, 0):  # a field ran past the end of its message
            raise _damaged()
        return (np.diff(np.concatenate([[-1], markers, [len(is_value)]])) - 1)[: len(self)]


def split_stream(schema: Mapping[str, int], blocks: Iterable[bytes], field: str) -> Iterator[tuple[Messages, bytes]]:
    """`split` for one piece of a large message after another, so that it is never in memory whole.

    Where a piece ends is a guess, but only one that ends with a field can be parsed.
    """
    pending, least = bytearray(), 0
    for block in blocks:
        pending += block
        if len(pending) >= least and (end := likely_end(pending, schema[field])):
            try:
                piece = Messages(schema, [bytes(memoryview(pending)[:end])]).split(field)
            except ProflsError:
                least = 2 * len(pending)  # or damage would be parsed again for each block
            else:
                pending, least = pending[end:], 0
                yield piece
    yield Messages(schema, [bytes(pending)]).split(field)


def _of_numbers(number: int) -> tuple[int, str]:
    return number, "TYPE_SFIXED64" if isinstance(number, Fixed) else "TYPE_INT64"


def _damaged() -> ProflsError:
    return ProflsError("its protobuf data is cut short or damaged")


@cache
def _schema(fields: tuple[tuple[int, str], ...]) -> tuple[Any, bytes]:
    """The class of a message with `repeated KIND fN = NUMBER` for each (number, kind), and its marker, encoded."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="column.proto")
    columns, markers = file.message_type.add(name="Column"), {}
    for index, (number, kind) in enumerate(fields):
        field = columns.field.add(name=f"f{index}", number=number)
        field.label, field.type = field.LABEL_REPEATED, getattr(field, kind)
        markers[field.name] = [_BYTES_MARKER if kind == "TYPE_BYTES" else _NUMBER_MARKER]
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    message: Any = message_factory.GetMessageClass(pool.FindMessageTypeByName("Column"))
    return message, message(**markers).SerializeToString()
