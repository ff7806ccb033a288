"""Protobuf has no signature, so content tests compare the outline of a file's head with a format's shape.

This is plain Python, so that looking at a file does not import the protobuf library.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypeAlias

from msgspec import Struct

Shape: TypeAlias = Mapping[int, "Shape | tuple[int, ...]"]
"""For each field number, the shape of its message or the wire types that it may have."""
FieldPath: TypeAlias = tuple[int, ...]
"""Field numbers, from the outermost message in."""

# A field's key is its number, followed by three bits for its wire type.
_TYPE_BITS = 3
_TYPE_MASK = 0b111
_VARINT_TYPE = 0
_DELIMITED_TYPE = 2
_SIZES_OF_FIXED_TYPES = {1: 8, 5: 4}
_LONGEST_VARINT = 10

NUMBER = (_VARINT_TYPE,)
BYTES = (_DELIMITED_TYPE,)
NUMBERS = (_VARINT_TYPE, _DELIMITED_TYPE)
"""A repeated number may be packed or not."""

# Parts of regular expressions, for rough signatures.
STARTS_AS_BINARY = r"^(?=[\s\S]{0,255}[\x00-\x08])"
VARINT = r"[\x80-\xff]{0,9}[\x00-\x7f]"

_EXAMINED = 4
"""Of the messages in a repeated field, only the first few are looked into."""
_WINDOW = 1 << 14
"""`likely_end` searches this many bytes."""


class WireField(Struct, gc=False):
    number: int
    wire_type: int
    start: int
    """The offset of its payload."""
    end: int


def outline(data: bytes, shape: Shape) -> Counter[FieldPath]:
    """How often the shape's fields are seen in data that may end anywhere. Empty if it has another shape."""
    try:
        return Counter(_paths(data, shape, is_cut=True))
    except ValueError:
        return Counter()


def _paths(data: bytes, shape: Shape, is_cut: bool) -> Iterator[FieldPath]:
    seen: Counter[int] = Counter()
    for field in fields(data, is_cut):
        expected = shape.get(field.number)
        if expected is None:
            continue
        wire_types = expected if isinstance(expected, tuple) else BYTES
        if field.wire_type not in wire_types:
            raise ValueError("wrong wire type")
        yield (field.number,)
        seen[field.number] += 1
        if not isinstance(expected, tuple) and seen[field.number] <= _EXAMINED:
            for path in _paths(data[field.start : field.end], expected, is_cut=field.end > len(data)):
                yield (field.number, *path)


def fields(data: bytes, is_cut: bool = True) -> Iterator[WireField]:
    """The fields of a message. Only if `is_cut` may the last one run past the end of the data."""
    end = 0
    while end < len(data):
        try:
            field = _field_at(data, end)
        except IndexError:
            if is_cut:
                return
            raise ValueError("a varint runs past its message") from None
        yield field
        end = field.end
    if end > len(data) and not is_cut:
        raise ValueError("a field runs past its message")


def _field_at(data: bytes, offset: int) -> WireField:
    key, start = _varint(data, offset)
    number = key >> _TYPE_BITS
    wire_type = key & _TYPE_MASK
    if number == 0:
        raise ValueError("not a field")
    if wire_type == _VARINT_TYPE:
        _, end = _varint(data, start)
    elif wire_type == _DELIMITED_TYPE:
        size, start = _varint(data, start)
        end = start + size
    elif wire_type in _SIZES_OF_FIXED_TYPES:
        end = start + _SIZES_OF_FIXED_TYPES[wire_type]
    else:
        raise ValueError("not a field")
    return WireField(number, wire_type, start, end)


def delimited_key(number: int) -> int:
    """The key of a field that holds a message, a text or a packed list."""
    return number << _TYPE_BITS | _DELIMITED_TYPE


def likely_end(data: bytes | bytearray, number: int) -> int:
    """An offset near the end of `data`, the start of a message, at which a field probably ends. 0 if none is found.

    The evidence is that several fields with this number follow one another there.
    """
    window = bytes(data[-_WINDOW:])
    key = delimited_key(number)
    start = len(window)
    while (start := window.rfind(key, 0, start)) >= 0:
        try:
            found = list(islice(fields(window[start:]), _EXAMINED))
        except ValueError:
            continue
        alike = [field for field in found if field.number == number and field.wire_type == _DELIMITED_TYPE]
        if len(alike) == _EXAMINED:
            last_whole = alike[-2]  # the very last may be cut
            return len(data) - len(window) + start + last_whole.end
    return 0


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """The value, and the offset after it. Each byte has seven bits of the value; its top bit says that more follow."""
    value = 0
    for place in range(_LONGEST_VARINT):
        byte = data[offset + place]
        value |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            return value, offset + place + 1
    raise ValueError("not a varint")
