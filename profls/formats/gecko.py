"""Firefox's unprocessed format, which simpleperf's and perf's Gecko scripts write too."""

import re

from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

NAME = "gecko"


def detect(head: Head) -> bool:
    if not head.is_json:
        return False
    table = rb'"(samples|frameTable|stackTable)"\s*:\s*\{\s*"(schema"\s*:\s*\{|data"\s*:\s*\[\s*\[)'
    if head.has_keys("threads") and re.search(table, head.data):
        return head.has_keys("meta") or head.has_keys("libs") or not head.is_whole
    if head.is_whole:
        # With no threads, or too old to read but worth naming.
        return head.has_keys("meta", "stackwalk", "threads") or (head.asked and head.has_keys("profileJSON"))
    # Libraries or descriptions of markers can fill the head. For a named file, the whole is looked at next.
    return not head.asked and (
        head.has_keys("libs", "breakpadId", "start") or head.has_keys("meta", "stackwalk", "gcpoison")
    )


def read(source: ProfileStream) -> Profile:
    from profls.formats.gecko_reader import read_gecko

    return read_gecko(NAME, source.read())
