"""What R's `Rprof` writes: a header, and then a line for each sample."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head

HEADER = r"(?P<options>(?:(?:memory|GC|line) profiling: )*)sample\.interval=(?P<interval>\d{1,12})\s*"


def _is_rprof(head: Head) -> bool:
    if b"sample.interval=" not in head.data:
        return False
    lines = head.lines if head.asked else head.lines[:1]
    return any(re.fullmatch(HEADER, line) for line in lines)


RPROF = Format(
    name="rprof",
    detect=_is_rprof,
    reader="profls.formats.rprof.reader",
    signatures=(RoughSignature("text", r"^((memory|GC|line) profiling: )*sample\.interval=\d"),),
)
