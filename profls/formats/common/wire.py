"""Protobuf has no signature, so content tests compare the outline of a file's head with a format's shape.

This is plain Python, so that looking at a file does not import the protobuf library.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

Shape: TypeAlias = Mapping[int, "Shape | tuple[int, ...]"]
"""For each field number, the shape of its message or the wire types that it may have."""
Path: TypeAlias = tuple[int, ...]
"""Field numbers, from the outermost message in."""

NUMBER, BYTES, NUMBERS = (0,), (2,), (0, 2)
_FIXED_SIZES = {1: 8, 5: 4}
_WINDOW = 1 << 14
_EXAMINED = 4
"""Of the messages in a repeated field, only the first few are looked into."""


def outline(data: bytes, shape: Shape) -> Counter[Path]:
    """How often the shape's fields are seen in data that may end anywhere. Empty if it has another shape."""
    try:
        return Counter(_paths(data, shape, is_cut=True))
    except ValueError:
        return Counter()


def _paths(data: bytes, shape: Shape, is_cut: bool) -> Iterator[Path]:
    seen: Counter[int] = Counter()
    for number, wire_type, start, end in fields(data, is_cut):
        if (expected := shape.get(number)) is None:
            continue
        if wire_type not in (expected if isinstance(expected, tuple) else BYTES):
            raise ValueError("wrong wire type")
        yield (number,)
        seen[number] += 1
        if not isinstance(expected, tuple) and seen[number] <= _EXAMINED:
            yield from ((number, *path) for path in _paths(data[start:end], expected, end > len(data)))


def fields(data: bytes, is_cut: bool = True) -> Iterator[tuple[int, int, int, int]]:
    """Each field's number and wire type, and where its payload starts and ends."""
    end = 0
    try:
        while end < len(data):
            key, start = _varint(data, end)
            number, wire_type = key >> 3, key & 7
            if number == 0 or wire_type not in (0, 2, *_FIXED_SIZES):
                raise ValueError("not a field")
            if wire_type == 0:
                _, end = _varint(data, start)
            elif wire_type == 2:
                size, start = _varint(data, start)
                end = start + size
            else:
                end = start + _FIXED_SIZES[wire_type]
            yield number, wire_type, start, end
    except IndexError:
        end = len(data) + 1
    if end > len(data) and not is_cut:
        raise ValueError("a field runs past its message")


def likely_end(data: bytes | bytearray, number: int) -> int:
    """Of a message's start: a late offset that probably ends a field, since several of this number lead to it. Or 0."""
    window = bytes(data[-_WINDOW:])
    start = len(window)
    while (start := window.rfind(number << 3 | 2, 0, start)) >= 0:
        with suppress(ValueError):
            found = list(islice(fields(window[start:]), _EXAMINED))
            if [each[:2] for each in found] == [(number, 2)] * _EXAMINED:
                return len(data) - len(window) + start + found[-2][3]
    return 0


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place in range(10):
        byte = data[at + place]
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise ValueError("not a varint")
