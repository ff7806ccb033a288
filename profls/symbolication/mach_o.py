"""Reads the few parts of a 64-bit Mach-O file that symbolication needs.

The library LIEF could do this, but importing it takes 0.4 s, and it makes an object of every symbol.
"""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from profls.symbolication.binaries import NO_SYMBOLS, Binary, BinarySymbols, CodeSegment

# The kinds of load command.
_LC_SYMTAB = 0x2
_LC_DYSYMTAB = 0xB
_LC_SEGMENT_64 = 0x19
_LC_UUID = 0x1B

# Each layout skips the fields that are not read. Those of commands start after the command's header.
_FILE_HEADER = struct.Struct("<16x2I8x")
_COMMAND_HEADER = struct.Struct("<2I")
_SEGMENT = struct.Struct("<16xQ8x2Q16x")
_SECTION = struct.Struct("<32x2Q")
_DYSYMTAB = struct.Struct("<4xI")
_SYMTAB = struct.Struct("<4I")
_SYMBOL = np.dtype([("name", "<u4"), ("type", "u1"), ("section", "u1"), ("rest", "V2"), ("start", "<u8")])

_CODE_SEGMENT = b"__TEXT\0"
_CODE_SECTION = 1
"""The first section of that segment holds the functions."""
_DEBUGGING_TYPES = 0xE0
_LOCAL_SYMBOLS_WHEN_STRIPPED = 1
"""`strip` leaves a marker of its own."""


def read_mach_o(path: Path, file: BinaryIO) -> Binary:
    commands = _load_commands(file)
    address, offset, size = _SEGMENT.unpack_from(commands[_LC_SEGMENT_64])
    code_start, code_size = _SECTION.unpack_from(commands[_LC_SEGMENT_64], _SEGMENT.size)
    # Symbols have no size here, so each reaches to the next. That holds only while the local ones are there.
    [local_symbols] = _DYSYMTAB.unpack_from(commands[_LC_DYSYMTAB])
    is_stripped = local_symbols <= _LOCAL_SYMBOLS_WHEN_STRIPPED
    return Binary(
        path=path,
        build_id=commands[_LC_UUID].hex() if _LC_UUID in commands else None,
        base=address,
        code=[CodeSegment(offset=offset, size=size, address=address)],
        symbols=NO_SYMBOLS if is_stripped else _functions(file, commands[_LC_SYMTAB], code_start + code_size),
        is_stripped=is_stripped,
    )


def _load_commands(file: BinaryIO) -> dict[int, memoryview]:
    """The body of each command, by its kind. Of the segments, only that of the code is kept."""
    count, size = _FILE_HEADER.unpack(file.read(_FILE_HEADER.size))
    rest = memoryview(file.read(size))
    commands = {}
    for _ in range(min(count, len(rest) // _COMMAND_HEADER.size)):
        kind, length = _COMMAND_HEADER.unpack_from(rest)
        body = rest[_COMMAND_HEADER.size : length]
        if kind != _LC_SEGMENT_64 or body[: len(_CODE_SEGMENT)] == _CODE_SEGMENT:
            commands[kind] = body
        rest = rest[length:]
    return commands


def _functions(file: BinaryIO, command: memoryview, code_end: int) -> BinarySymbols:
    symbols_offset, count, strings_offset, strings_size = _SYMTAB.unpack_from(command)
    file.seek(symbols_offset)
    symbols = np.frombuffer(file.read(count * _SYMBOL.itemsize), _SYMBOL)
    is_for_debuggers = (symbols["type"] & _DEBUGGING_TYPES) != 0
    functions = symbols[~is_for_debuggers & (symbols["section"] == _CODE_SECTION)]
    file.seek(strings_offset)
    strings = file.read(strings_size)
    names = functions["name"]
    has_underscore = np.frombuffer(strings, np.uint8)[names] == ord("_")  # the compiler adds it
    return BinarySymbols(
        starts=functions["start"].astype(np.int64),
        ends=np.full(len(functions), code_end),
        names=np.where(has_underscore, names + 1, names),
        strings=strings,
    )
