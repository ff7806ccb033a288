"""Profile files in, `Profile` out. One module a format, each with `detect(head)` and `read(source)`."""

import gc
import importlib
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol, cast

import msgspec
import numpy as np
from msgspec.structs import replace

from profls.errors import ProflsError
from profls.formats import near_misses
from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

# In the order of detection: exact signatures first, and the loosest text format last.
MODULES = (
    "perf_data",
    "pstats",
    "simpleperf",
    "line_profiler",
    "austin",
    "jfr",
    "dhat",
    "speedscope",
    "firefox",
    "gecko",
    "chrome_trace",
    "heapprofile",
    "cpuprofile",
    "ghc_json",
    "pyinstrument",
    "scalene",
    "otlp",
    "pprof",
    "ghc_prof",
    "callgrind",
    "perf_script",
    "collapsed",
)


class Format(Protocol):
    NAME: str

    def detect(self, head: Head) -> bool: ...

    def read(self, source: ProfileStream) -> Profile: ...


def read_profile(path: Path) -> Profile:
    """The one front door. Whatever is wrong with the file comes out as a `ProflsError` that names it."""
    # Readers make millions of objects and no cycles, so collecting meanwhile would only walk them again and again.
    was_collecting = gc.isenabled()
    gc.disable()
    # Once it has freed a block this large, glibc reuses smaller ones, and does not fetch fresh pages for each array.
    bytes(30 << 20)
    try:
        return _read(ProfileStream(path))
    except ProflsError as error:
        raise ProflsError(f"{path}: {error}") from error
    except OSError as error:
        raise ProflsError(f"{path}: {error.strerror or error}") from error
    except MemoryError:
        raise ProflsError(f"{path}: there is not enough memory to read it") from None
    finally:
        if was_collecting:
            gc.enable()


def sniff(path: Path) -> str | None:
    """The format of a file that nobody said was a profile, from a bounded part of it."""
    try:
        found = _detect(ProfileStream(path).head(asked=False))
    except (ProflsError, OSError):
        return None
    return found.NAME if found else None


def _read(source: ProfileStream) -> Profile:
    head = source.head(asked=True)
    # The keys that tell a JSON format may lie behind megabytes of samples.
    found = _detect(head) or (head.is_json and _detect(head := source.whole_head()))
    if not found:
        raise ProflsError(near_misses.explain(head))
    try:
        with np.errstate(all="ignore"):  # an overflow gives a weight that the model refuses
            profile = found.read(source)
    except RecursionError:
        raise ProflsError(f"it is nested too deeply for a {found.NAME} profile") from None
    except _MALFORMED as error:
        cause = str(error) if isinstance(error, msgspec.DecodeError) else f"{type(error).__name__}: {error}"
        raise ProflsError(f"not a whole, valid {found.NAME} profile ({cause[:200]})") from error
    if source.cut_short and not profile.cut_short:
        warning = "the compressed data is cut short; the figures are of the part that is whole"
        profile = replace(profile, cut_short=True, warnings=(*profile.warnings, warning))
    return replace(profile, ends_mid_line=True) if source.ends_mid_line else profile


# What indexing and converting raise on data of the wrong shape. Readers check what could be silently misread,
# and leave the rest to this one boundary.
_MALFORMED = (msgspec.DecodeError, LookupError, ValueError, TypeError, ArithmeticError, EOFError, zlib.error)


def _detect(head: Head) -> Format | None:
    if not head.data or re.match(near_misses.GO_TEXT, head.data):  # which the loose text formats would take
        return None
    return next((format for format in _formats() if format.detect(head)), None)


def _formats() -> Iterator[Format]:
    return (cast(Format, importlib.import_module(f"{__name__}.{module}")) for module in MODULES)
