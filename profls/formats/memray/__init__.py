"""memray's captures. Their format is private and changes, so memray itself reads them."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head

_START = r"(\x04\x22\x4d\x18[\s\S]{7,32})?memray\x00"
"""The magic word. In an LZ4 frame, it is among the first bytes of the first block, which are never compressed."""


def _is_memray(head: Head) -> bool:
    return re.match(_START.encode(), head.data) is not None


MEMRAY = Format(
    name="memray",
    detect=_is_memray,
    reader="profls.formats.memray.reader",
    signatures=(RoughSignature("bytes", f"^{_START}"),),
)
