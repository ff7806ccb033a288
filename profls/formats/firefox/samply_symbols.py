"""The symbols that `samply record --unstable-presymbolicate` writes beside a profile."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from profls.errors import ProflsError
from profls.formats.common.base_builder import Builder
from profls.formats.common.stream import ProfileStream
from profls.formats.firefox.processed_schema import Library, referred


class Symbol(NamedTuple):
    name: str
    file: str | None


class _Inlinee(msgspec.Struct, gc=False):
    file: int | None = None


class _Entry(msgspec.Struct, gc=False):
    symbol: int
    frames: list[_Inlinee] | None = None


class _Binary(msgspec.Struct, gc=False):
    debug_name: str
    debug_id: str
    symbol_table: list[_Entry]
    known_addresses: list[tuple[int, int]]


class _File(msgspec.Struct, gc=False):
    string_table: list[str]
    data: list[_Binary]


class SamplySymbols:
    """Empty where the profile has no such file. One that is damaged costs a warning, not the profile."""

    def __init__(self, profile: Path, builder: Builder) -> None:
        self._binaries: dict[tuple[str | None, str | None], dict[int, Symbol | None]] = {}
        path = profile.with_suffix(".syms.json")
        try:
            if path.is_file():
                file = msgspec.json.decode(ProfileStream(path).read(), type=_File)
                self._binaries = {
                    (binary.debug_name, _breakpad_id(binary.debug_id)): _symbols(binary, file.string_table)
                    for binary in file.data
                }
        except (ProflsError, OSError, msgspec.DecodeError, ValueError) as error:
            builder.warn(f"its symbols in {path.name} could not be read ({error})")

    def find(self, library: Library, address: int) -> Symbol | None:
        """Only from the same build: the file may be left over from an earlier recording."""
        return self._binaries.get((library.debug_name, library.breakpad_id), {}).get(address)


def _symbols(binary: _Binary, strings: list[str]) -> dict[int, Symbol | None]:
    def symbol(entry: _Entry) -> Symbol | None:
        # Lines and inlinees are those of one address in the symbol; only the outermost file holds for all.
        file = referred(strings, entry.frames[-1].file, "string") if entry.frames else None
        name = referred(strings, entry.symbol, "string")
        return Symbol(name, file) if name else None

    symbols = [symbol(entry) for entry in binary.symbol_table]
    return {address: referred(symbols, index, "symbol") for address, index in binary.known_addresses}


def _breakpad_id(debug_id: str) -> str:
    """From a UUID, which is followed by its age unless that is 0."""
    return debug_id.replace("-", "").upper().ljust(33, "0")
