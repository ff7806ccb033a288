"""Turns profile files into `Profile`s. Other packages call `read_profile` and `sniff`; `registry` lists the formats."""

import zlib
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from profls.errors import ProflsError
from profls.formats import jfr, memray, near_misses, perf, registry
from profls.formats.common.declaration import Format
from profls.formats.common.stream import ProfileStream
from profls.model import Profile
from profls.system import limits, memory

# What indexing and converting raise on data of the wrong shape. Readers check what could be silently misread,
# and leave the rest to this one boundary.
_MALFORMED = (msgspec.DecodeError, LookupError, ValueError, TypeError, ArithmeticError, EOFError, zlib.error)
_LONGEST_CAUSE = 200
"""Characters of an exception's message that are shown. It may quote the file."""
_READ_BY_OTHER_PROGRAMS = (perf.PERF_DATA, jfr.JFR, memray.MEMRAY)
_SYMBOLS_BESIDE_A_PROFILE = ".syms.json"
"""samply writes these, and the reader of Firefox's profiles uses them."""


def read_profile(path: Path) -> Profile:
    """Whatever is wrong with the file comes out as a `ProflsError` that names it."""
    try:
        with memory.bulk_allocation():
            return _read(ProfileStream(path))
    except ProflsError as error:
        raise ProflsError(f"{path}: {error}") from error
    except OSError as error:
        raise ProflsError(f"{path}: {error.strerror or error}") from error
    except MemoryError:
        raise ProflsError(f"{path}: there is not enough memory to read it") from None


def sniff(path: Path) -> str | None:
    """The format of a file that nobody said was a profile, from a bounded part of it."""
    try:
        format = registry.detect(ProfileStream(path).head(asked=False))
    except (ProflsError, OSError):
        return None
    return format.name if format else None


def self_contained_format(path: Path) -> str | None:
    """Names how a file will be read. None if the result could depend on more than its bytes, or it cannot be read."""
    try:
        limits.SIZE.check(path.stat().st_size)
        head = ProfileStream(path).head(asked=True)
        if path.with_suffix(_SYMBOLS_BESIDE_A_PROFILE).exists():
            return None
        format = registry.detect(head)
    except (ProflsError, OSError):
        return None
    if format is None:
        return "json" if head.is_json else None  # the whole content will tell which
    return None if format in _READ_BY_OTHER_PROGRAMS else format.name


def _read(source: ProfileStream) -> Profile:
    format = _format_of(source)
    read = registry.reader_of(format)
    try:
        with np.errstate(all="ignore"):  # an overflow gives a weight that the model refuses
            profile = read(source)
    except RecursionError:
        raise ProflsError(f"it is nested too deeply for a {format.name} profile") from None
    except _MALFORMED as error:
        cause = str(error) if isinstance(error, msgspec.DecodeError) else f"{type(error).__name__}: {error}"
        raise ProflsError(f"not a whole, valid {format.name} profile ({cause[:_LONGEST_CAUSE]})") from error
    if source.cut_short and not profile.cut_short:
        warning = "the compressed data is cut short; the figures are of the part that is whole"
        profile = replace(profile, cut_short=True, warnings=(*profile.warnings, warning))
    if source.ends_mid_line:
        profile = replace(profile, ends_mid_line=True)
    return profile


def _format_of(source: ProfileStream) -> Format:
    head = source.head(asked=True)
    format = registry.detect(head)
    if format is None and head.is_json:
        # The keys that tell a JSON format may lie behind megabytes of samples.
        head = source.whole_head()
        format = registry.detect(head)
    if format is None:
        raise ProflsError(near_misses.explain(head))
    return format
