"""Android Studio's CPU trace, which `simpleperf report-sample --protobuf --show-callchain` writes."""

from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

NAME = "simpleperf"


def detect(head: Head) -> bool:
    # The high byte of the version tells it from text that starts with the word.
    return head.data.startswith(b"SIMPLEPERF") and head.data[11:12] == b"\0"


def read(source: ProfileStream) -> Profile:
    from profls.formats import simpleperf_reader

    return simpleperf_reader.read(source, StackBuilder(NAME))
