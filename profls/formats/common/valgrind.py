"""A frame as the tools of Valgrind spell it."""

import re

from profls.formats.common.builder import StackBuilder
from profls.formats.common.frame_names import split_group


def add_frame(builder: StackBuilder, text: str) -> int:
    """`0xADDRESS: NAME (WHERE)`. The address is one in the running process, and of no use afterwards."""
    text = re.sub(r"^0[xX]\w+: ", "", text)
    name, group = split_group(text)
    where = group or ""
    if where.startswith("in "):
        return builder.frame(builder.function(name, binary=where.removeprefix("in ")), type="native")
    place = re.fullmatch(r"(.*?):(\d+)(?::\d+)?", where)
    if place and place[1] != "???":
        return builder.frame(builder.function(name, place[1]), int(place[2]), type="native")
    return builder.frame(builder.function(name if place else text), type="native")
