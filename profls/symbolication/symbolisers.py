"""Asks llvm-symbolizer or addr2line for the source of addresses."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from profls.errors import ProflsError
from profls.system import programs

_TIMEOUT = 60
# With these, both print an address and then two lines for each function there, innermost first.
_OPTIONS = {
    "llvm-symbolizer": ("--output-style=GNU", "--no-demangle", "--addresses", "--inlines"),
    "addr2line": ("--functions", "--addresses", "--inlines"),
}
_ADDRESS = re.compile(r"^0x([0-9a-f]+)$", re.MULTILINE)
_PLACE = re.compile(r"(.+):(\d{1,9})(?: \(discriminator \d+\))?")
_UNKNOWN = "??"


class Call(NamedTuple):
    symbol: str
    file: str | None = None
    line: int = 0


Calls: TypeAlias = list[Call]
"""The function at an address, then those that were inlined into it there. Empty where it is unknown."""


def look_up(binary: Path, addresses: Sequence[int]) -> list[Calls]:
    """Only what debug information says: without any, both programs guess at the nearest symbol."""
    program = next(filter(programs.find, _OPTIONS), None)
    if program is None:
        raise ProflsError("neither llvm-symbolizer nor addr2line is installed")
    asked = "".join(f"{address:#x}\n" for address in addresses).encode()
    printed = programs.run([program, *_OPTIONS[program], "-e", str(binary.absolute())], _TIMEOUT, asked)
    parts = _ADDRESS.split(printed.decode(errors="replace").replace("\r\n", "\n"))
    if [int(address, 16) for address in parts[1::2]] != list(addresses):
        raise ProflsError(f"{program} did not answer for each address")
    return [_parse(answer.strip("\n").split("\n")) for answer in parts[2::2]]


def _parse(lines: list[str]) -> Calls:
    calls = []
    for symbol, text in zip(lines[::2], lines[1::2], strict=False):
        place = _PLACE.fullmatch(text)
        calls.append(Call(symbol, place[1], int(place[2])) if place and place[1] != _UNKNOWN else Call(symbol))
    is_known = any(call.line for call in calls) and all(call.symbol != _UNKNOWN for call in calls)
    return calls[::-1] if is_known else []
