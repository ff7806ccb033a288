"""The Firefox Profiler's processed format: what it saves, and what samply and Vernier write."""

from profls.formats import jslb
from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

NAME = "firefox"


def detect(head: Head) -> bool:
    if head.data.startswith(jslb.MAGIC) or head.has_keys("meta", "preprocessedProfileVersion"):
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


def read(source: ProfileStream) -> Profile:
    from profls.formats.firefox_reader import read_processed

    data = source.read()
    return read_processed(NAME, jslb.to_json(data) if data.startswith(jslb.MAGIC) else data, source.path)
