"""Java Flight Recorder: raw recordings, and the JSON that `jfr print` makes of them."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head

_RAW_START = rb"FLR\0\0.\0"
_JSON_START = rb'\s*\{\s*"recording"\s*:\s*\{\s*"events"\s*:'


def _is_jfr(head: Head) -> bool:
    if re.match(_RAW_START, head.data):
        return True
    if not re.match(_JSON_START, head.data):
        return False
    return head.asked or head.has_keys("type", "values", "startTime")


JFR = Format(
    name="jfr",
    detect=_is_jfr,
    reader="profls.formats.jfr.reader",
    signatures=(RoughSignature("bytes", r"^FLR\x00"), RoughSignature("json", r'"recording"\s*:\s*\{\s*"events"')),
    suffixes=(".jfr",),
)
