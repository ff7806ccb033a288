"""The list of formats. To add one, declare a `Format` in the `__init__` of a package, and list it here.

Those `__init__` files hold only detection, and are all imported at start-up. Readers are imported on demand.
"""

import importlib
from collections.abc import Callable

from profls.formats import (
    austin,
    callgrind,
    collapsed,
    dhat,
    firefox,
    ghc,
    heaptrack,
    jfr,
    julia,
    massif,
    memray,
    near_misses,
    otlp,
    perf,
    pprof,
    python,
    rprof,
    simpleperf,
    speedscope,
    stackprof,
    tachyon,
    v8,
)
from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head
from profls.formats.common.stream import ProfileStream
from profls.model import Profile

# In the order of detection: exact signatures first, and the loosest text format last.
FORMATS = (
    perf.PERF_DATA,
    python.PSTATS,
    simpleperf.SIMPLEPERF,
    python.LINE_PROFILER,
    python.TRACEMALLOC,
    tachyon.BINARY,
    tachyon.JSONL,
    memray.MEMRAY,
    heaptrack.HEAPTRACK,
    massif.MASSIF,
    stackprof.STACKPROF,
    austin.AUSTIN,
    jfr.JFR,
    dhat.DHAT,
    speedscope.SPEEDSCOPE,
    firefox.PROCESSED,
    firefox.GECKO,
    v8.CHROME_TRACE,
    v8.HEAP_PROFILE,
    v8.CPU_PROFILE,
    ghc.GHC_JSON,
    python.PYINSTRUMENT,
    python.SCALENE,
    otlp.OTLP,
    pprof.PPROF,
    rprof.RPROF,
    julia.JULIA,
    python.IMPORTTIME,
    ghc.GHC_TEXT,
    callgrind.CALLGRIND,
    perf.PERF_SCRIPT,
    collapsed.COLLAPSED,
)


def detect(head: Head) -> Format | None:
    """The first format that accepts the file."""
    if not head.data or near_misses.is_go_text(head):  # the loose text formats would accept Go's text
        return None
    for format in FORMATS:
        if format.detect(head):
            return format
    return None


def reader_of(format: Format) -> Callable[[ProfileStream], Profile]:
    read: Callable[[ProfileStream], Profile] = importlib.import_module(format.reader).read
    return read


def usual_suffixes() -> list[str]:
    """The endings of file names that nearly always mean a profile, such as ".pprof". ".gz" or ".zst" may follow."""
    return [suffix for format in FORMATS for suffix in format.suffixes]


def signatures() -> dict[str, tuple[RoughSignature, ...]]:
    """The rough signatures of each format, by its name. The VS Code extension's are generated from these."""
    return {format.name: format.signatures for format in FORMATS}
