"""DHAT's JSON, from Valgrind and from the Rust crate."""

from itertools import chain

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import BLOCKS, PEAK_BYTES, RETAINED_BYTES, named_metric
from profls.formats.common.stream import ProfileStream
from profls.formats.common.valgrind import add_frame
from profls.formats.dhat import DHAT
from profls.model import BYTES, SAMPLES, Profile
from profls.model.arrays import check_indices

_VERSION = 2
# Each stack's own maximum (`mb`) is left out: the maxima fall at different times, so they do not add up.
_HEAP_METRICS = {
    "tb": BYTES,
    "tbk": BLOCKS,
    "gb": PEAK_BYTES,
    "eb": RETAINED_BYTES,
    "rb": named_metric("read_bytes", "bytes"),
    "wb": named_metric("written_bytes", "bytes"),
}
_AD_HOC_METRICS = {"tb": SAMPLES, "tbk": named_metric("events", "count")}


class _ProgramPoint(msgspec.Struct, gc=False):
    """One stack and its figures. The tables of metrics above say what each of DHAT's abbreviations means."""

    fs: list[int]
    """Indices in `ftbl`, innermost first."""
    tb: float
    tbk: float | None = None
    gb: float | None = None
    eb: float | None = None
    rb: float | None = None
    wb: float | None = None


class _DhatVersion(msgspec.Struct, gc=False):
    dhatFileVersion: int


class _DhatFile(msgspec.Struct, gc=False):
    pps: list[_ProgramPoint]
    ftbl: list[str]
    """The text of each frame."""
    mode: str = ""
    bsu: str = "bytes"
    """The unit of `tb`."""


def read(source: ProfileStream) -> Profile:
    data = source.read()
    version = msgspec.json.decode(data, type=_DhatVersion).dhatFileVersion
    if version != _VERSION:
        raise ProflsError(f"it is a DHAT file of version {version}; only version {_VERSION} is known")
    file = msgspec.json.decode(data, type=_DhatFile)
    builder = StackBuilder(DHAT.name)
    frames = np.array([add_frame(builder, text) for text in file.ftbl], np.int32)
    indices = np.fromiter(chain.from_iterable(reversed(point.fs) for point in file.pps), np.int64)
    check_indices(indices, len(frames), "frame")
    stacks = builder.stacks(frames[indices], [len(point.fs) for point in file.pps])
    metrics = _HEAP_METRICS if file.bsu == "bytes" and "ad-hoc" not in file.mode else _AD_HOC_METRICS
    columns = {metric: [getattr(point, field) for point in file.pps] for field, metric in metrics.items()}
    builder.samples(stacks, {metric: column for metric, column in columns.items() if None not in column})
    if file.mode == "copy":
        builder.caveat = "These are bytes copied by memcpy and its like, not bytes allocated."
    return builder.finish(metrics["tb"])
