"""What an ELF or Mach-O file says of itself: its build, where its code lies, and its symbols."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.model import Ints

_ELF, _MACH_O = b"\x7fELF", b"\xcf\xfa\xed\xfe"
_EXECUTABLE, _FUNCTION = 1, 2
_ELF_SYMBOL = {
    32: [("name", "u4"), ("start", "u4"), ("size", "u4"), ("info", "u1"), ("rest", "V3")],
    64: [("name", "u4"), ("info", "u1"), ("rest", "V3"), ("start", "u8"), ("size", "u8")],
}
_LC_SYMTAB, _LC_DYSYMTAB, _LC_SEGMENT_64, _LC_UUID = 0x2, 0xB, 0x19, 0x1B
_DEBUGGING = 0xE0
_MACH_O_SYMBOL = [("name", "<u4"), ("type", "u1"), ("section", "u1"), ("rest", "V2"), ("start", "<u8")]


class Segment(NamedTuple):
    offset: int
    size: int
    address: int


class Symbols(NamedTuple):
    """Columns, since a large binary has too many symbols to make an object of each."""

    starts: Ints
    ends: Ints
    names: Ints
    strings: bytes

    def at(self, addresses: Sequence[int]) -> list[str | None]:
        """Never the nearest symbol: in a stripped library, that is some other function."""
        order = np.argsort(self.starts)
        starts, names = self.starts[order], []
        for address in addresses:
            last = int(starts.searchsorted(min(address, (1 << 63) - 1), "right"))
            aliases = order[starts.searchsorted(starts[last - 1]) if last else 0 : last].tolist()
            spellings = [self._name(row) for row in aliases if address < int(self.ends[row])]
            names.append(min(spellings, key=lambda name: (len(name), name), default=None))
        return names

    def _name(self, row: int) -> str:
        start = int(self.names[row])
        return self.strings[start : self.strings.find(b"\0", start)].decode(errors="replace")


_NO_SYMBOLS = Symbols(np.arange(0), np.arange(0), np.arange(0), b"")


@dataclass(frozen=True)
class Binary:
    path: Path
    build_id: str | None
    base: int
    """The address of the image's start. Addresses are the file's own, as a symboliser takes them."""
    code: list[Segment]
    symbols: Symbols
    is_stripped: bool
    has_lines: bool = False
    """They are in this very file. A symboliser may find them elsewhere."""

    def is_build(self, build_id: str) -> bool:
        # perf pads a short id with zeros.
        return bool(self.build_id and self.build_id.ljust(40, "0") == build_id.lower().replace("-", "").ljust(40, "0"))

    def address_of(self, offset: int) -> int | None:
        """Of the code at this offset in the file."""
        return next((s.address + offset - s.offset for s in self.code if 0 <= offset - s.offset < s.size), None)


def read_binary(path: Path) -> Binary:
    try:
        with path.open("rb") as file:
            read = {_ELF: _read_elf, _MACH_O: _read_mach_o}.get(file.read(4))
            binary = read and read(path, file)
    except Exception as error:  # pyelftools fails in many ways on a damaged file
        raise ProflsError(f"{path} could not be read") from error
    if not binary:
        raise ProflsError(f"{path} is neither ELF nor 64-bit Mach-O")
    return binary


def _read_elf(path: Path, file: BinaryIO) -> Binary:
    from elftools.elf.elffile import ELFFile
    from elftools.elf.segments import NoteSegment

    elf = ELFFile(file)
    loaded = list(elf.iter_segments("PT_LOAD"))
    notes = (
        note for segment in elf.iter_segments() if isinstance(segment, NoteSegment) for note in segment.iter_notes()
    )
    full = elf.get_section_by_name(".symtab")
    symbols = _NO_SYMBOLS
    if table := full or elf.get_section_by_name(".dynsym"):
        layout = np.dtype(_ELF_SYMBOL[elf.elfclass]).newbyteorder("<" if elf.little_endian else ">")
        rows = np.frombuffer(table.data(), layout)
        rows = rows[(rows["info"] & 0xF == _FUNCTION) & (rows["size"] > 0)]
        starts, strings = rows["start"].astype(np.int64), elf.get_section(table["sh_link"]).data()
        symbols = Symbols(starts, starts + rows["size"].astype(np.int64), rows["name"], strings)
    return Binary(
        path,
        next((note["n_desc"] for note in notes if note["n_type"] == "NT_GNU_BUILD_ID"), None),
        loaded[0]["p_vaddr"],
        [Segment(s["p_offset"], s["p_filesz"], s["p_vaddr"]) for s in loaded if s["p_flags"] & _EXECUTABLE],
        symbols,
        is_stripped=full is None,
        has_lines=elf.get_section_by_name(".debug_line") is not None,
    )


def _read_mach_o(path: Path, file: BinaryIO) -> Binary:
    count, size = struct.unpack("<12x2I8x", file.read(28))
    rest, commands = memoryview(file.read(size)), {}
    for _ in range(min(count, len(rest) // 8)):
        kind, length = struct.unpack_from("<2I", rest)
        if kind != _LC_SEGMENT_64 or bytes(rest[8:15]) == b"__TEXT\0":
            commands[kind] = rest[8:length]
        rest = rest[length:]
    # The segment's first section holds the functions.
    address, offset, size, code_start, code_size = struct.unpack_from("<16xQ8x2Q48x2Q", commands[_LC_SEGMENT_64])
    # Symbols have no size here, so each reaches to the next; that holds only while the local ones are there.
    is_stripped = struct.unpack_from("<4xI", commands[_LC_DYSYMTAB])[0] <= 1
    symbols = _NO_SYMBOLS if is_stripped else _mach_o_symbols(file, commands[_LC_SYMTAB], code_start + code_size)
    uuid = commands[_LC_UUID].hex() if _LC_UUID in commands else None
    return Binary(path, uuid, address, [Segment(offset, size, address)], symbols, is_stripped)


def _mach_o_symbols(file: BinaryIO, command: memoryview, end: int) -> Symbols:
    offset, count, strings_offset, strings_size = struct.unpack_from("<4I", command)
    file.seek(offset)
    rows = np.frombuffer(file.read(16 * count), _MACH_O_SYMBOL)
    rows = rows[(rows["type"] & _DEBUGGING == 0) & (rows["section"] == 1)]
    file.seek(strings_offset)
    strings, starts = file.read(strings_size), rows["start"].astype(np.int64)
    has_prefix = np.frombuffer(strings, np.uint8)[rows["name"]] == ord("_")  # which the compiler adds
    return Symbols(starts, np.full(len(rows), end), rows["name"] + has_prefix, strings)
