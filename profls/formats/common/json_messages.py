"""Protobuf messages in their JSON encoding, read a field at a time into columns."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from msgspec import Raw, json

from profls.formats.common.message_tables import MessageTable, NumberLists
from profls.model import Ints

_NULL = Raw(b"null")
_EMPTY_LIST = Raw(b"[]")
_OBJECTS = json.Decoder(list[dict[str, Raw]])
_RAW_LISTS = json.Decoder(list[list[Raw]])
_NUMBER_LISTS = json.Decoder(list[list[int | bool]], strict=False)  # 64-bit numbers are strings


class JsonMessages(MessageTable[Raw]):
    """`schema` has, for each field that is asked for, the lowerCamelCase keys that it may go by."""

    empty_row = Raw(b"{}")

    def __init__(self, schema: Mapping[str, Sequence[str]], rows: Sequence[Raw], counts: Ints | None = None) -> None:
        super().__init__(rows, counts)
        self.schema = schema

    def of(self, rows: Sequence[Raw], counts: Ints | None = None) -> Self:
        return type(self)(self.schema, rows, counts)

    def lists(self, field: str) -> NumberLists:
        lists = _NUMBER_LISTS.decode(self._column(field))
        lengths = _lengths(lists)
        try:
            return NumberLists(np.fromiter(chain.from_iterable(lists), np.int64, lengths.sum()), lengths)
        except OverflowError:  # a kernel address
            return NumberLists(np.fromiter(chain.from_iterable(lists), np.uint64).astype(np.int64), lengths)

    def children(self, field: str) -> Self:
        lists = _RAW_LISTS.decode(self._column(field))
        return self.of(list(chain.from_iterable(lists)), _lengths(lists))

    def strings(self, field: str) -> list[str]:
        text = self._column(field).decode(errors="replace")
        return list(chain.from_iterable(json.decode(text, type=list[list[str]])))

    @cached_property
    def _objects(self) -> list[dict[str, Raw]]:
        return _OBJECTS.decode(_array(self.rows))

    @cached_property
    def _keys(self) -> set[str]:
        return set(chain.from_iterable(self._objects))

    def _column(self, field: str) -> bytes:
        """A JSON array that has an array for each row, whether or not the field is repeated."""
        names = self.schema[field]
        spellings = [*names, *(_snake_case(name) for name in names)]
        key = next((key for key in spellings if key in self._keys), None)
        if key is None:
            return _array([_EMPTY_LIST] * len(self))
        cells = [row.get(key, _NULL) for row in self._objects]
        return _array([_as_array(cell) for cell in cells])


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", r"_\g<0>", name).lower()


def _as_array(cell: Raw) -> Raw | bytes:
    if cell == _NULL:
        return _EMPTY_LIST
    return cell if memoryview(cell)[0] == ord("[") else b"[%b]" % cell


def _array(cells: Sequence[Raw | bytes]) -> bytes:
    return b"[%b]" % b",".join(cells)


def _lengths(lists: Sequence[Sequence[object]]) -> Ints:
    return np.fromiter(map(len, lists), np.int64, len(lists))
