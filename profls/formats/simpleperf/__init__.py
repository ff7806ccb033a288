"""Android Studio's CPU trace, which `simpleperf report-sample --protobuf --show-callchain` writes."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head


def _is_simpleperf(head: Head) -> bool:
    # A two-byte version follows the word. Its high byte, which is 0, tells a trace from text that starts so.
    return re.match(rb"(?s)SIMPLEPERF.\0", head.data) is not None


SIMPLEPERF = Format(
    name="simpleperf",
    detect=_is_simpleperf,
    reader="profls.formats.simpleperf.reader",
    signatures=(RoughSignature("bytes", "^SIMPLEPERF"),),
)
