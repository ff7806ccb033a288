"""Collapsed (folded) stacks: a line such as `root;caller;leaf 42` for each stack."""

import re
from typing import NamedTuple

from profls.formats.collapsed import syntax
from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.frame_names import jit_position
from profls.formats.common.head import Head

_FILE_NAME = r"(?i)\.(folded|collapsed)(\.txt)?(\.gz|\.zst)?$"
# What a profiler calls a function, as against a cell of a table, a statement or a phrase.
_SYMBOL = r"""0x|(?!\d)(?:(?=[^\s="',]+$).*[^\W\d]|.*::|[\w.$/<> ]+\([^="']*\)$|block .*in |<.*>$)"""
_PHRASE = rb"[^\d\s=][^=]*"
_STACKS_EXAMINED = 200
_FRAMES_EXAMINED = 200
"""Of each stack."""
_BYTES_EXAMINED = 1000
"""Of each frame."""
_LAST_BYTES = 99
"""Enough of the end of a file to hold its last weight."""
_LEAST_ROWS = 1 / 2
"""More than this share of the lines must end in a weight."""
_LEAST_TELLING = 1 / 4
"""This share of the stacks must have several frames or a source position."""
_LEAST_SYMBOLS = 3 / 4
"""This share of the frames must look like the names of functions."""


class _StackEvidence(NamedTuple):
    """The shares that the limits above are about."""

    telling: float
    symbols: float
    phrases: float
    """Of the frames, those that could be a label such as `Load level`, as against a date, a setting or a clause."""


def _is_collapsed(head: Head) -> bool:
    if head.is_json or b"\0" in head.data:
        return False
    has_telling_name = re.search(_FILE_NAME, head.name) is not None
    lines = _whole_lines(head, is_trusted=head.asked or has_telling_name)
    rows = [row for row in map(syntax.parse_row, lines) if row]
    stacks = [row.stack for row in rows if row.stack]
    if len(rows) <= len(lines) * _LEAST_ROWS or not stacks:
        return False
    if has_telling_name:
        return True
    has_heading = not syntax.parse_row(lines[0])
    has_even_columns = len({line.count(b";") for line in lines}) == 1
    if has_heading and has_even_columns:
        return False  # a table with semicolons between its cells
    evidence = _evidence_in(stacks[:_STACKS_EXAMINED])
    if not head.asked:
        return evidence.telling >= _LEAST_TELLING and evidence.symbols >= _LEAST_SYMBOLS
    if evidence.telling >= _LEAST_TELLING:
        return max(evidence.symbols, evidence.phrases) >= _LEAST_SYMBOLS
    # Stacks of one frame each are told from a list of counts only by the user's word, and by having nothing else.
    is_table_of_numbers = any(map(syntax.parse_row, stacks))
    return evidence.symbols >= _LEAST_SYMBOLS and len(rows) == len(lines) and not is_table_of_numbers


def _whole_lines(head: Head, is_trusted: bool) -> list[bytes]:
    *ended, last = re.split(rb"[\r\n]", head.data)
    lines = [line for line in ended if syntax.has_content(line)]
    if head.is_whole:
        if syntax.has_content(last) and syntax.parse_row(last):
            lines.append(last)
    elif not lines and b";" in last and (is_trusted or syntax.parse_row(head.tail.rstrip()[-_LAST_BYTES:])):
        lines.append(last + b" 1")  # one stack fills the head, so its weight is out of sight
    return lines


def _evidence_in(stacks: list[bytes]) -> _StackEvidence:
    """Logs, tables, code and prose have lines that end in numbers too, and semicolons."""
    telling = 0
    names: list[str] = []
    phrases = 0
    for stack in stacks:
        if differential := syntax.parse_row(stack):
            stack = differential.stack
        stack = syntax.split_thread(stack).frames
        if not stack:
            continue
        spellings = syntax.protect_semicolons(stack).split(b";")[:_FRAMES_EXAMINED]
        texts = [syntax.split_type(spelled[:_BYTES_EXAMINED]).text for spelled in spellings]
        frames = [syntax.parse_frame(text) for text in texts if text not in syntax.DIVIDERS]
        if (len(frames) > 1 and all(texts)) or any(frame.file for frame in frames):
            telling += 1
        names += [frame.name for frame in frames]
        phrases += sum(re.fullmatch(_PHRASE, spelled[:_BYTES_EXAMINED]) is not None for spelled in spellings)
    symbols = [name for name in names if re.match(_SYMBOL, name) or jit_position(name)]
    if not names:
        return _StackEvidence(telling=0, symbols=1, phrases=1)
    return _StackEvidence(telling / len(stacks), symbols=len(symbols) / len(names), phrases=phrases / len(names))


COLLAPSED = Format(
    name="collapsed",
    detect=_is_collapsed,
    reader="profls.formats.collapsed.reader",
    signatures=(
        RoughSignature("text", r"(^|\n)[^\s;][^;\n]*(;[^\s;][^;\n]*)+ -?\d[\d.]*\r?(\n|$)"),  # frames and a weight
        RoughSignature("text", r"\.[a-z]\w*:\d+\)? \d+\r?(\n|$)"),  # a source position and a weight
        RoughSignature("text", r"^([^\s;][^;\n]*;){20}[^\n]*$"),  # one stack that fills the head
    ),
    suffixes=(".folded", ".collapsed"),
)
