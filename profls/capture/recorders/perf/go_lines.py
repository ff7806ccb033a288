"""Adds the lines of Go binaries to the text of `perf script`.

perf asks GNU's addr2line, which cannot read the line tables that Go writes since 1.25. llvm-symbolizer can.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError

from profls.errors import ProflsError
from profls.symbolication.symbolisers import InlineChain, look_up

_NO_LINE = "  go.go:0\n"
"""What perf prints below such a frame."""
_FRAME = re.compile(r"\s+(?P<offset>[0-9a-f]+) (?P<symbol>.+)\+0x[0-9a-f]+ \((?P<binary>/.*)\)\n")
_KERNEL_FRAME = re.compile(r"\s+ffff[0-9a-f]{12} ")


class _PrintedFrame(NamedTuple):
    """The text of one frame with its source line, or of anything between frames."""

    line: str
    source_line: str = ""
    is_caller: bool = False


class _GoCall(NamedTuple):
    offset: int
    symbol: str


def lines_with_go_lines(text: Path) -> Iterator[str]:
    lacking = {frame for frame in _printed_frames(text) if frame.source_line == _NO_LINE}
    by_binary: dict[str, dict[_PrintedFrame, _GoCall]] = defaultdict(dict)
    for frame in lacking:
        if found := _FRAME.fullmatch(frame.line):
            # A caller's address is the one to return to, and the call is just before it.
            offset = int(found["offset"], 16) - (1 if frame.is_caller else 0)
            by_binary[found["binary"]][frame] = _GoCall(offset, found["symbol"])
    mended: dict[_PrintedFrame, str] = {}
    for binary, calls in by_binary.items():
        with suppress(ProflsError, OSError, ELFError):  # A note will say that the binary has no lines.
            mended |= _look_up_frames(Path(binary), calls)
    for frame in _printed_frames(text):
        yield mended.get(frame) or frame.line + frame.source_line


def _printed_frames(text: Path) -> Iterator[_PrintedFrame]:
    held = _PrintedFrame("")
    with text.open(encoding="utf-8", errors="surrogateescape", newline="\n") as lines:
        for line in lines:
            if line.startswith("  ") and not held.source_line:
                held = _PrintedFrame(held.line, line, held.is_caller)
                continue
            yield held
            # What the kernel interrupted has made no call.
            held = _PrintedFrame(line, "", held.line.startswith("\t") and not _KERNEL_FRAME.match(held.line))
    yield held


def _look_up_frames(path: Path, calls: dict[_PrintedFrame, _GoCall]) -> dict[_PrintedFrame, str]:
    from profls.symbolication.elf import read_elf  # slow to import

    with path.open("rb") as file:
        binary = read_elf(path, file)
    addresses = [binary.address_of(call.offset) or 0 for call in calls.values()]
    answers = zip(calls, binary.symbols.at(addresses), look_up(path, addresses), strict=True)
    # Another symbol there means that the file has been built anew since the process started.
    return {
        frame: _printed(frame, chain) for frame, symbol, chain in answers if chain and symbol == calls[frame].symbol
    }


def _printed(frame: _PrintedFrame, chain: InlineChain) -> str:
    """As perf prints a frame: what is inlined into it comes first."""
    host, *inlined = chain
    address = frame.line.split()[0]
    texts = [f"\t{address:>16} {each.symbol}\n  {each.file}:{each.line} (inlined)\n" for each in reversed(inlined)]
    return "".join([*texts, frame.line, f"  {host.file}:{host.line}\n"])
