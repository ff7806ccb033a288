"""heaptrack's data file: text with hexadecimal numbers, usually compressed."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head

_START = rb"\s*v [0-9a-f]{3,6}( [0-9a-f]{1,2})?[\r\n]+[xXIAsmS] "
"""The versions of heaptrack and of the format, and then one of the records that can come first."""


def _is_heaptrack(head: Head) -> bool:
    return re.match(_START, head.data) is not None


HEAPTRACK = Format(
    name="heaptrack",
    detect=_is_heaptrack,
    reader="profls.formats.heaptrack.reader",
    signatures=(RoughSignature("text", r"^v [0-9a-f]{3,6} [0-9a-f]\r?\n"),),
)
