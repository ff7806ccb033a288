"""The callgrind format, from Valgrind's callgrind and cachegrind, Xdebug and converters."""

import re

from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

NAME = "callgrind"


def detect(head: Head) -> bool:
    if b"events:" not in head.data:
        return False
    lines = iter(head.lines)
    for line in lines:
        if re.match(r"events:\s*\S", line):
            break
        if not re.match(r"#|\w+:|====", line):
            return False
    else:
        return False
    # So far it could be YAML. What follows the header settles it.
    body = next((line for line in lines if not re.match(r"#|\w+:", line)), "")
    is_marked = head.lines[0] == "# callgrind format"
    return is_marked or body.startswith(("ob=", "fl=", "fi=", "fn=")) or (head.asked and _is_signed(head))


def _is_signed(head: Head) -> bool:
    return any(line.startswith(("creator:", "cmd:")) for line in head.lines)


def read(source: ProfileStream) -> Profile:
    from profls.formats.callgrind_graph import build
    from profls.formats.callgrind_text import Dump

    return build(NAME, Dump(source))
