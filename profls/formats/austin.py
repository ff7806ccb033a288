"""Austin's samples of CPython, as text (`P1;T0:2;file:function:line;... 5000`) or as binary MOJO."""

import re

from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

NAME = "austin"


def detect(head: Head) -> bool:
    return _is_mojo(head) or re.match(rb"\s*(# austin: \d+\.\d|P\d+;T[\dxa-f:]+[; ]\S)", head.data) is not None


def read(source: ProfileStream) -> Profile:
    from profls.formats.austin_samples import Recording, read_text
    from profls.formats.mojo import read_mojo

    recording = Recording(NAME)
    if _is_mojo(source.head(asked=True)):
        read_mojo(recording, source.read())
    else:
        read_text(recording, source)
    return recording.finish()


def _is_mojo(head: Head) -> bool:
    """The magic, a version, and the first event: metadata or a sample."""
    return re.match(rb"MOJ[\x01-\x3f][\x01\x02]", head.data) is not None
