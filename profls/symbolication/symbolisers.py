"""Asks llvm-symbolizer or addr2line for the source of addresses."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from profls.errors import ProflsError
from profls.system import programs

_TIMEOUT_SECONDS = 60
# With these, both print an address and then two lines for each function there, innermost first.
_OPTIONS = {
    "llvm-symbolizer": ("--output-style=GNU", "--no-demangle", "--addresses", "--inlines"),
    "addr2line": ("--functions", "--addresses", "--inlines"),
}
_ADDRESS = re.compile(r"^0x([0-9a-f]+)$", re.MULTILINE)
_PLACE = re.compile(r"(?P<file>.+):(?P<line>\d{1,9})(?: \(discriminator \d+\))?")
_UNKNOWN = "??"


class DebugFrame(NamedTuple):
    """The cache stores these as lists, so the order of the fields must stay."""

    symbol: str
    file: str | None = None
    line: int = 0


InlineChain: TypeAlias = list[DebugFrame]
"""The function at an address, then those that were inlined into it there. Empty where it is unknown."""


def look_up(binary: Path, addresses: Sequence[int]) -> list[InlineChain]:
    """Only what debug information says: without any, both programs guess at the nearest symbol."""
    program = next((name for name in _OPTIONS if programs.find(name)), None)
    if program is None:
        raise ProflsError("neither llvm-symbolizer nor addr2line is installed")
    asked = "".join(f"{address:#x}\n" for address in addresses).encode()
    printed = programs.run([program, *_OPTIONS[program], "-e", str(binary.absolute())], _TIMEOUT_SECONDS, asked)
    # The split gives the text before the first address, and then each address and its answer in turn.
    parts = _ADDRESS.split(printed.decode(errors="replace").replace("\r\n", "\n"))
    answered = [int(address, 16) for address in parts[1::2]]
    if answered != list(addresses):
        raise ProflsError(f"{program} did not answer for each address")
    return [_parse(answer) for answer in parts[2::2]]


def _parse(answer: str) -> InlineChain:
    lines = answer.strip("\n").split("\n")
    frames = []
    for symbol, text in zip(lines[::2], lines[1::2], strict=False):
        place = _PLACE.fullmatch(text)
        if place and place["file"] != _UNKNOWN:
            frames.append(DebugFrame(symbol, place["file"], int(place["line"])))
        else:
            frames.append(DebugFrame(symbol))
    is_known = any(frame.line for frame in frames) and all(frame.symbol != _UNKNOWN for frame in frames)
    return frames[::-1] if is_known else []
