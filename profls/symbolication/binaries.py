"""What an executable or a library says of itself: its build, where its code lies, and its symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from profls.model import Ints

_LARGEST_ADDRESS = np.iinfo(np.int64).max
_PADDED_BUILD_ID = 40
"""perf pads a shorter build id with zeros, to this many hexadecimal digits."""


class CodeSegment(NamedTuple):
    offset: int
    """In the file."""
    size: int
    address: int


class BinarySymbols(NamedTuple):
    """The functions as columns, since a large binary has too many to make an object of each."""

    starts: Ints
    ends: Ints
    names: Ints
    """Offsets into `strings`, where a NUL ends each name."""
    strings: bytes

    def at(self, addresses: Sequence[int]) -> list[str | None]:
        """The function that holds each address. Never the nearest: in a stripped library, that is some other one."""
        order = np.argsort(self.starts)
        starts = self.starts[order]
        names = []
        for address in addresses:
            # The candidates are the symbols that start last before the address. Several are aliases of one function.
            end = int(starts.searchsorted(min(address, _LARGEST_ADDRESS), "right"))
            first = int(starts.searchsorted(starts[end - 1])) if end else 0
            aliases = [self._name(row) for row in order[first:end].tolist() if address < int(self.ends[row])]
            names.append(min(aliases, key=lambda name: (len(name), name), default=None))
        return names

    def _name(self, row: int) -> str:
        start = int(self.names[row])
        return self.strings[start : self.strings.find(b"\0", start)].decode(errors="replace")


NO_SYMBOLS = BinarySymbols(starts=np.arange(0), ends=np.arange(0), names=np.arange(0), strings=b"")


@dataclass(frozen=True, kw_only=True)
class Binary:
    path: Path
    build_id: str | None
    base: int
    """The address of the image's start. Addresses are the file's own, as a symboliser takes them."""
    code: list[CodeSegment]
    symbols: BinarySymbols
    is_stripped: bool
    has_lines: bool = False
    """This very file has a line table. If not, a symboliser may still find one elsewhere."""

    def is_build(self, build_id: str) -> bool:
        if not self.build_id:
            return False
        recorded = build_id.lower().replace("-", "")
        return self.build_id.ljust(_PADDED_BUILD_ID, "0") == recorded.ljust(_PADDED_BUILD_ID, "0")

    def address_of(self, offset: int) -> int | None:
        """Of the code at this offset in the file."""
        for segment in self.code:
            if segment.offset <= offset < segment.offset + segment.size:
                return segment.address + offset - segment.offset
        return None
