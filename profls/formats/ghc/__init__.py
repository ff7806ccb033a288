"""GHC's cost-centre profiles: JSON from `+RTS -pj`, and text from `+RTS -p`, `-P` and `-pa`."""

import re

from profls.formats.common.declaration import Format, RoughSignature, json_keys
from profls.formats.common.head import Head

_TITLE = rb"\s*[^\n]{0,60}\d Time and Allocation Profiling Report +\(\w+\)"
_TITLE_WITHIN = 1024
"""Bytes from the start of the file."""


def _is_json_report(head: Head) -> bool:
    has_header = head.has_keys("total_ticks", "tick_interval", "cost_centres")
    if not (has_header or head.has_keys("cost_centres", "src_loc", "is_caf")):
        return False
    return head.has_top_key("program", "cost_centres")


def _is_text_report(head: Head) -> bool:
    return re.match(_TITLE, head.data[:_TITLE_WITHIN]) is not None


GHC_JSON = Format(
    name="ghc-json",
    detect=_is_json_report,
    reader="profls.formats.ghc.json_report",
    signatures=(json_keys("cost_centres"),),
)
GHC_TEXT = Format(
    name="ghc-prof",
    detect=_is_text_report,
    reader="profls.formats.ghc.text_report",
    signatures=(RoughSignature("text", "Time and Allocation Profiling Report"),),
    suffixes=(".prof",),  # cProfile and Go use it too
)
