"""What a kernel makes of a cell's text: the name of a file, and the lines of that file."""

import hashlib
import struct
from functools import lru_cache
from typing import NamedTuple

from profls.documents.magics import Magic, magics_in
from profls.documents.text import normalise
from profls.model.cell_files import TIMED_MARK

OWN_MAGIC = "%%profls"
_MAGICS_THAT_RUN_NO_CELL = frozenset(
    {"%%timeit", "%%prun", "%%debug", "%%writefile", "%%file", "%%script", "%%python", "%%python3", "%%pypy"}
)
"""Their body is often a copy of another cell, but never gets the name of one."""
_CELLS_REMEMBERED = 1 << 14
_DIGITS_OF_SHA1 = 12
_MURMUR_SEED = 0xC70F6907
_MURMUR_FACTOR = 0x5BD1E995
_32_BITS = 0xFFFFFFFF


class CompiledCode(NamedTuple):
    """A cell, or the part of it that a cell magic runs."""

    hashes: frozenset[str]
    """Those that may stand in the name of its file."""
    lines: tuple[int, ...]
    """For each line of that file, the line of the cell."""
    is_timed: bool = False
    """It is the body of `%%time`."""


@lru_cache(maxsize=_CELLS_REMEMBERED)
def compiled_parts(code: str) -> list[CompiledCode]:
    """The whole cell, and then what its magics compile: `%%capture` runs its body as a cell, and `%%time` times it."""
    parts: list[CompiledCode] = []
    lines_above = 0
    is_timed = False
    while normalise(code).strip():
        texts = normalise(code).split("\n")
        blank_lines = next(index for index, text in enumerate(texts) if text.strip())
        first = texts[blank_lines].strip()
        is_magic = first.startswith("%%") and not _is_own_magic_alone(first, texts[blank_lines + 1 :])
        magics = [] if is_magic else magics_in(normalise(code))
        lines = [blank_lines + 1] if is_magic else _compiled_lines(range(blank_lines + 1, len(texts) + 1), magics)
        hashes = _timed_hashes(parts) if is_timed else _hashes(code, texts[blank_lines:])
        parts.append(CompiledCode(hashes, tuple(lines_above + line for line in lines), is_timed))
        if not is_magic:
            timed_lines = [lines_above + each.first_line for each in magics if each.command.split()[0] == "%time"]
            if timed_lines and not is_timed:  # Each is line 1 of its code, so several cannot be told apart.
                parts.append(CompiledCode(_timed_hashes(parts), tuple(timed_lines) if len(timed_lines) == 1 else ()))
            break
        name = first.split()[0]
        if name in _MAGICS_THAT_RUN_NO_CELL:
            break
        is_timed = name == "%%time"
        code = "\n".join(texts[blank_lines + 1 :]).removesuffix("\n") + "\n"
        lines_above += blank_lines + 1
    return parts


def _timed_hashes(outer_parts: list[CompiledCode]) -> frozenset[str]:
    return frozenset(hash + TIMED_MARK for part in outer_parts for hash in part.hashes)


def _is_own_magic_alone(first: str, rest: list[str]) -> bool:
    """Our magic turns its line into a comment, and leaves the cell to IPython. Above another magic, it cannot."""
    return first.split()[0] == OWN_MAGIC and not "\n".join(rest).lstrip().startswith("%%")


def _compiled_lines(after_blank_start: range, magics: list[Magic]) -> list[int]:
    """IPython drops the blank lines at the start, and joins the lines of a magic that backslashes continue."""
    joined = {line for magic in magics for line in range(magic.first_line + 1, magic.last_line + 1)}
    return [line for line in after_blank_start if line not in joined]


def _hashes(code: str, without_blank_start: list[str]) -> frozenset[str]:
    # Some editors send a cell with LF, whatever the notebook has.
    by_ipykernel = map(ipykernel_hash, {code, normalise(code)})
    # IPython itself hashes the code after it has rewritten the magics, so only a cell without any is recognised.
    python = "\n".join(without_blank_start).removesuffix("\n") + "\n"
    by_ipython = hashlib.sha1(python.encode(errors="replace"), usedforsecurity=False).hexdigest()[:_DIGITS_OF_SHA1]
    return frozenset({*by_ipykernel, by_ipython})


def ipykernel_hash(code: str) -> str:
    """The 32-bit MurmurHash2 of the text, in decimal."""

    def multiplied(value: int) -> int:
        return value * _MURMUR_FACTOR & _32_BITS

    data = code.encode(errors="replace")
    end_of_words = len(data) - len(data) % 4
    state = _MURMUR_SEED ^ len(data)
    for (word,) in struct.iter_unpack("<I", data[:end_of_words]):
        word = multiplied(word)
        state = multiplied(state) ^ multiplied(word ^ word >> 24)
    if end_of_words < len(data):
        state = multiplied(state ^ int.from_bytes(data[end_of_words:], "little"))
    state = multiplied(state ^ state >> 13)
    return str(state ^ state >> 15)
