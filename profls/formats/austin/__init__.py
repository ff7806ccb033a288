"""Austin's samples of CPython, as text (`P1;T0:2;file:function:line;... 5000`) or as binary MOJO."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head

_TEXT_START = rb"\s*(# austin: \d+\.\d|P\d+;T[\dxa-f:]+[; ]\S)"
_MOJO_START = rb"MOJ[\x01-\x3f][\x01\x02]"
"""The magic, a version, and the first event: metadata or a sample."""


def is_mojo(head: Head) -> bool:
    return re.match(_MOJO_START, head.data) is not None


def _is_austin(head: Head) -> bool:
    return is_mojo(head) or re.match(_TEXT_START, head.data) is not None


AUSTIN = Format(
    name="austin",
    detect=_is_austin,
    reader="profls.formats.austin.reader",
    signatures=(
        RoughSignature("bytes", r"^MOJ[^ -~]"),
        RoughSignature("text", r"(^|\n)# austin: |^\s*P\d+;T[\dxa-f:]+[; ]"),
    ),
)
