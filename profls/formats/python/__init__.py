"""The formats of Python's own profilers: pstats, line_profiler, pyinstrument, Scalene, tracemalloc and importtime."""

import re

from profls.formats.common.declaration import Format, RoughSignature, json_keys
from profls.formats.common.head import Head

REPORT_NUMBER = r"\d+(?:\.\d*)?(?:e[+-]?\d+)?"
"""A number in line_profiler's report."""
IMPORT_ROW = r"import time: +\d{1,15} \| +(?P<cumulative>\d{1,15}) \| (?P<indent> *)(?P<module>\S+)\s*$"

_TRACEMALLOC_PICKLE = rb"(?s)\x80[\x02-\x05].{1,12}tracemalloc.{1,8}Snapshot"
_LEAST_IMPORT_ROWS = 10
"""Python imports more modules than this before it runs a program."""
_PSTATS_START = rb"[{\xfb](?:[)\xa9]\x03|[(\xa8]\x03\0\0\0)[zZaAust\xfa\xda\xe1\xc1\xf5\xf3\xf4]"
"""A marshalled dictionary whose first key is a triple that starts with a string."""
_EMPTY_PSTATS = (b"{0", b"\xfb0")
_LINE_PROFILER_PICKLE = rb"(?s)\x80[\x02-\x05].{1,12}line_profiler.{1,32}LineStats"
# Which keys come first depends on Scalene's version, and megabytes may lie between them.
_SCALENE_KEYS = (
    ("alloc_samples", "combined_stacks"),
    ("alloc_samples", "elapsed_time_sec"),
    ("elapsed_time_sec", "n_cpu_percent_python"),
)


def _is_pstats(head: Head) -> bool:
    return re.match(_PSTATS_START, head.data) is not None or (head.asked and head.data in _EMPTY_PSTATS)


def _is_line_profiler(head: Head) -> bool:
    if re.match(_LINE_PROFILER_PICKLE, head.data):
        return True
    if b"Timer unit: " not in head.data:
        return False
    lines = head.lines
    if not head.asked:
        # A report may follow its program's output, but such a file is as likely a page or a log that quotes one.
        lines = [line for line in lines if not line.startswith("Wrote profile")][:1]
    return any(re.fullmatch(f"Timer unit: {REPORT_NUMBER} s", line) for line in lines)


def _is_tracemalloc(head: Head) -> bool:
    return re.match(_TRACEMALLOC_PICKLE, head.data) is not None


def _is_importtime(head: Head) -> bool:
    if b"import time: " not in head.data or head.is_json:
        return False
    rows = sum(re.match(IMPORT_ROW, line) is not None for line in head.lines)
    if head.asked:
        return rows > 0
    # A page that quotes a report has few of its rows.
    return rows >= _LEAST_IMPORT_ROWS and any(line.startswith("import time: self [us]") for line in head.lines)


def _is_pyinstrument(head: Head) -> bool:
    has_header = head.has_keys("root_frame", "sample_count", "start_time")
    if not (has_header or head.has_keys("root_frame", "file_path_short")):
        return False
    return head.has_top_key("root_frame")


def _is_scalene(head: Head) -> bool:
    return any(head.has_keys(*keys) for keys in _SCALENE_KEYS)


PSTATS = Format(
    name="pstats",
    detect=_is_pstats,
    reader="profls.formats.python.pstats",
    signatures=(RoughSignature("bytes", r"^[{\xfb][)\xa9(\xa8]\x03"),),
    suffixes=(".pstats",),
)
LINE_PROFILER = Format(
    name="line-profiler",
    detect=_is_line_profiler,
    reader="profls.formats.python.line_profiler",
    signatures=(
        RoughSignature("bytes", r"^\x80[\s\S]{1,16}line_profiler"),
        RoughSignature("text", r"(^|\n)Timer unit: "),
    ),
    suffixes=(".lprof",),
)
TRACEMALLOC = Format(
    name="tracemalloc",
    detect=_is_tracemalloc,
    reader="profls.formats.python.tracemalloc",
    signatures=(RoughSignature("bytes", r"^\x80[\s\S]{1,16}tracemalloc"),),
)
IMPORTTIME = Format(
    name="importtime",
    detect=_is_importtime,
    reader="profls.formats.python.importtime",
    signatures=(RoughSignature("text", r"(^|\n)import time: self "),),
)
PYINSTRUMENT = Format(
    name="pyinstrument",
    detect=_is_pyinstrument,
    reader="profls.formats.python.pyinstrument",
    signatures=(json_keys("root_frame"),),
)
SCALENE = Format(
    name="scalene",
    detect=_is_scalene,
    reader="profls.formats.python.scalene",
    signatures=(json_keys("alloc_samples", "elapsed_time_sec", "n_cpu_percent_python"),),
)
