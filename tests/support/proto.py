"""Just enough of a protobuf writer to build inputs by field number."""

import struct

# Wire types.
_VARINT = 0
_FIXED64 = 1
_DELIMITED = 2


class Fixed(int):
    """A fixed64."""


def message(*fields):
    """From (number, value) pairs. A list is packed; a tuple repeats the field."""
    return b"".join(_field(number, value) for number, value in fields)


def _field(number, value):
    if isinstance(value, tuple):
        return b"".join(_field(number, item) for item in value)
    if isinstance(value, int):
        return _key(number, _FIXED64 if isinstance(value, Fixed) else _VARINT) + _number(value)
    if isinstance(value, list):
        value = b"".join(map(_number, value))
    data = value.encode() if isinstance(value, str) else value
    return _key(number, _DELIMITED) + _varint(len(data)) + data


def _key(number, wire_type):
    return _varint(number << 3 | wire_type)


def _number(value):
    return struct.pack("<Q", value) if isinstance(value, Fixed) else _varint(value % (1 << 64))


def _varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
