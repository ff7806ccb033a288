"""The callgrind format, from Valgrind's callgrind and cachegrind, Xdebug and converters."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head


def _is_callgrind(head: Head) -> bool:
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
    first_of_body = next((line for line in lines if not re.match(r"#|\w+:", line)), "")
    if head.lines[0] == "# callgrind format" or first_of_body.startswith(("ob=", "fl=", "fi=", "fn=")):
        return True
    return head.asked and any(line.startswith(("creator:", "cmd:")) for line in head.lines)


CALLGRIND = Format(
    name="callgrind",
    detect=_is_callgrind,
    reader="profls.formats.callgrind.reader",
    signatures=(RoughSignature("text", r"(^|\n)(# callgrind format|c?fn=\S)"),),
)
