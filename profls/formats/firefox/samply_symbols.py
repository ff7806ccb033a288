"""The symbols that `samply record --unstable-presymbolicate` writes beside a profile."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from profls.errors import ProflsError
from profls.formats.common.base_builder import Builder
from profls.formats.common.stream import ProfileStream
from profls.formats.firefox.processed_schema import Library, referred

_BREAKPAD_ID_LENGTH = 33
"""32 hexadecimal digits of a UUID, and one of its age."""


class SamplySymbol(NamedTuple):
    name: str
    file: str | None


class _Inlinee(msgspec.Struct, gc=False):
    file: int | None = None


class _SymbolEntry(msgspec.Struct, gc=False):
    symbol: int
    frames: list[_Inlinee] | None = None


class _SamplyBinary(msgspec.Struct, gc=False):
    debug_name: str
    debug_id: str
    symbol_table: list[_SymbolEntry]
    known_addresses: list[tuple[int, int]]
    """Each is an address and an index in `symbol_table`."""


class _SymbolFile(msgspec.Struct, gc=False):
    string_table: list[str]
    data: list[_SamplyBinary]


class SamplySymbols:
    """Empty where the profile has no such file. One that is damaged costs a warning, not the profile."""

    def __init__(self, profile: Path, builder: Builder) -> None:
        self._binaries: dict[tuple[str | None, str | None], dict[int, SamplySymbol | None]] = {}
        """The symbol at each address, by the debug name and the Breakpad id of the binary."""
        path = profile.with_suffix(".syms.json")
        try:
            if path.is_file():
                file = msgspec.json.decode(ProfileStream(path).read(), type=_SymbolFile)
                self._binaries = {
                    (binary.debug_name, _breakpad_id(binary.debug_id)): _symbols(binary, file.string_table)
                    for binary in file.data
                }
        except (ProflsError, OSError, msgspec.DecodeError, ValueError) as error:
            builder.warn(f"its symbols in {path.name} could not be read ({error})")

    def find(self, library: Library, address: int) -> SamplySymbol | None:
        """Only from the same build: the file may be left over from an earlier recording."""
        return self._binaries.get((library.debug_name, library.breakpad_id), {}).get(address)


def _symbols(binary: _SamplyBinary, strings: list[str]) -> dict[int, SamplySymbol | None]:
    def symbol(entry: _SymbolEntry) -> SamplySymbol | None:
        # Lines and inlinees are those of one address in the symbol; only the outermost file holds for all.
        file = referred(strings, entry.frames[-1].file, "string") if entry.frames else None
        name = referred(strings, entry.symbol, "string")
        return SamplySymbol(name, file) if name else None

    symbols = [symbol(entry) for entry in binary.symbol_table]
    return {address: referred(symbols, index, "symbol") for address, index in binary.known_addresses}


def _breakpad_id(debug_id: str) -> str:
    """From a UUID, which is followed by its age unless that is 0."""
    return debug_id.replace("-", "").upper().ljust(_BREAKPAD_ID_LENGTH, "0")
