"""Reads ELF files. pyelftools reads the headers, and NumPy the symbol table, which can be long."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section
from elftools.elf.segments import NoteSegment

from profls.symbolication.binaries import NO_SYMBOLS, Binary, BinarySymbols, CodeSegment

_SYMBOL_LAYOUTS = {
    32: [("name", "u4"), ("start", "u4"), ("size", "u4"), ("info", "u1"), ("rest", "V3")],
    64: [("name", "u4"), ("info", "u1"), ("rest", "V3"), ("start", "u8"), ("size", "u8")],
}
_TYPE_MASK = 0xF
"""Of a symbol's `info`."""
_FUNCTION_TYPE = 2


def read_elf(path: Path, file: BinaryIO) -> Binary:
    elf = ELFFile(file)
    loaded = list(elf.iter_segments("PT_LOAD"))
    code = [
        CodeSegment(offset=segment["p_offset"], size=segment["p_filesz"], address=segment["p_vaddr"])
        for segment in loaded
        if segment["p_flags"] & P_FLAGS.PF_X
    ]
    all_symbols = elf.get_section_by_name(".symtab")
    table = all_symbols or elf.get_section_by_name(".dynsym")
    return Binary(
        path=path,
        build_id=_build_id(elf),
        base=loaded[0]["p_vaddr"],
        code=code,
        symbols=_functions(elf, table) if table else NO_SYMBOLS,
        is_stripped=all_symbols is None,
        has_lines=elf.get_section_by_name(".debug_line") is not None,
    )


def _build_id(elf: ELFFile) -> str | None:
    for segment in elf.iter_segments():
        if isinstance(segment, NoteSegment):
            for note in segment.iter_notes():
                if note["n_type"] == "NT_GNU_BUILD_ID":
                    return str(note["n_desc"])
    return None


def _functions(elf: ELFFile, table: Section) -> BinarySymbols:
    layout = np.dtype(_SYMBOL_LAYOUTS[elf.elfclass]).newbyteorder("<" if elf.little_endian else ">")
    symbols = np.frombuffer(table.data(), layout)
    is_function = (symbols["info"] & _TYPE_MASK) == _FUNCTION_TYPE
    functions = symbols[is_function & (symbols["size"] > 0)]
    starts = functions["start"].astype(np.int64)
    return BinarySymbols(
        starts=starts,
        ends=starts + functions["size"].astype(np.int64),
        names=functions["name"],
        strings=elf.get_section(table["sh_link"]).data(),
    )
