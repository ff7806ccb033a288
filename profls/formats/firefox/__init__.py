"""The Firefox Profiler's two formats.

The processed format is what the profiler saves, and what samply and Vernier write.
The unprocessed (Gecko) format is what Firefox itself writes, as do simpleperf's and perf's Gecko scripts.
"""

import re

from profls.formats.common.declaration import Format, RoughSignature, json_keys
from profls.formats.common.head import Head

JSLB_MAGIC = b"\xdc\xdfJSLB\x01\x00"

_GECKO_TABLE = rb'"(samples|frameTable|stackTable)"\s*:\s*\{\s*"(schema"\s*:\s*\{|data"\s*:\s*\[\s*\[)'


def _is_processed(head: Head) -> bool:
    if head.data.startswith(JSLB_MAGIC) or head.has_keys("meta", "preprocessedProfileVersion"):
        return True
    if head.is_whole:  # the first version has no number
        return head.has_keys("meta", "threads", "funcTable")
    # The number may lie behind a long table. Only Gecko's libraries have a range of addresses.
    return (
        head.has_keys("frameTable", "func")
        or head.has_keys("shared", "stringArray")
        or head.has_keys("shared", "stackTable")
        or (head.has_keys("libs", "breakpadId", "debugPath") and not head.has_keys("start"))
    )


def _is_gecko(head: Head) -> bool:
    if not head.is_json or head.has_keys("preprocessedProfileVersion"):
        return False
    if head.has_keys("threads") and re.search(_GECKO_TABLE, head.data):
        return head.has_keys("meta") or head.has_keys("libs") or not head.is_whole
    if head.is_whole:
        # It may have no threads, or be too old to read. The reader can then say so.
        return head.has_keys("meta", "stackwalk", "threads") or (head.asked and head.has_keys("profileJSON"))
    if head.asked:
        return False  # the whole file is tested next
    # Libraries or descriptions of markers can fill the head.
    return head.has_keys("libs", "breakpadId", "start") or head.has_keys("meta", "stackwalk", "gcpoison")


PROCESSED = Format(
    name="firefox",
    detect=_is_processed,
    reader="profls.formats.firefox.processed",
    signatures=(
        RoughSignature("bytes", r"^\xdc\xdfJSLB"),
        json_keys("preprocessedProfileVersion", "breakpadId", "frameTable", "stackTable", "stringArray"),
    ),
)
GECKO = Format(
    name="gecko",
    detect=_is_gecko,
    reader="profls.formats.firefox.gecko",
    signatures=(json_keys("stackwalk", "breakpadId", "frameTable", "stackTable"),),
)
