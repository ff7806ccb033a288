"""Gecko packs a function's name, file and library into one string. Early processed files keep it so."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from profls.formats.common.frame_names import split_group

_SCRIPT = re.compile(r"(.+?):(\d+)(?::(\d+))?")
_NATIVE_PLACE = re.compile(r"([^)]*)\)(?: \+ \d+| \((.+):(\d+)\))?")


class CodeLocation(NamedTuple):
    name: str
    file: str | None = None
    start_line: int = 0
    start_column: int = 0
    binary: str | None = None
    line: int = 0
    """The executing line, which only a native location can have."""
    is_script: bool = False


def parse_location(text: str, sources: Sequence[str | None] = ()) -> CodeLocation:
    """`sources` are the files that a trailing `[N]` can name."""
    name, found, rest = text.rpartition(" (in ")
    if found and (native := _NATIVE_PLACE.fullmatch(rest)):
        name = name.removeprefix("non-virtual thunk to ")
        return CodeLocation(name, file=native[2], binary=native[1], line=int(native[3] or 0))
    return _parse_script_or_label(text, sources)


def _parse_script_or_label(text: str, sources: Sequence[str | None]) -> CodeLocation:
    """A script's function is `NAME (FILE:LINE:COLUMN)`, and its top-level code is `FILE:LINE:COLUMN`."""
    bare = text
    source = None
    if suffix := re.search(r"\[(\d{1,9})\]$", text):
        bare = text[: suffix.start()]
        if int(suffix[1]) < len(sources):
            source = sources[int(suffix[1])]
    if bare == source:  # top-level code, which newer versions give no position
        bare += ":0"
    name, place = split_group(bare)
    script = _SCRIPT.fullmatch(place or bare)
    # A label may end in a number too, but does not name a file.
    if not script or not (place or source or re.search(r"[./]|^self-hosted$", script[1])):
        return CodeLocation(text.removeprefix("AutoEntryScript "))
    file = real_script(source or script[1])
    name = name if place else f"(root scope) {file}"
    return CodeLocation(name, file, start_line=int(script[2]), start_column=int(script[3] or 0), is_script=True)


def real_script(url: str) -> str:
    """The last URL of a chain of loaders such as `loader.js -> app.js`."""
    return url.rpartition(" -> ")[2]


def parse_address(name: str) -> int | None:
    return int(name, 16) if name.startswith("0x") and re.fullmatch(r"0x[0-9a-fA-F]{1,16}", name) else None


def binary_type(binary: str) -> str:
    """The type of the frames in a binary."""
    if re.search(r"\[kernel|vmlinu[xz]|\.ko(\.\w+)?$", binary):
        return "kernel"
    return "jvm" if binary.endswith((".jar", "dex", ".oat", "[JIT app cache]")) else "native"
