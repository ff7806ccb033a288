"""The snapshots of Massif, Valgrind's heap profiler."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head

_START = rb"(?m)^desc: .*[\r\n]+cmd: .*[\r\n]+time_unit: (i|ms|B)\s+(#.*\s+)*snapshot="


def _is_massif(head: Head) -> bool:
    if b"time_unit: " not in head.data:
        return False
    find = re.search if head.asked else re.match
    return find(_START, head.data.lstrip()) is not None


MASSIF = Format(
    name="massif",
    detect=_is_massif,
    reader="profls.formats.massif.reader",
    signatures=(RoughSignature("text", r"\ntime_unit: (i|ms|B)\s"),),
)
