"""Ruby's stackprof: one hash, saved with Marshal or as JSON."""

from profls.formats.common.declaration import Format, RoughSignature, json_keys
from profls.formats.common.head import Head

MARSHAL_START = b"\x04\x08{"
"""Marshal's version, and the mark of a hash."""
_SYMBOLS = (b":\x0fgc_samples", b":\x13missed_samples")
_START_SIZE = 200
"""These keys come before anything long."""


def _is_stackprof(head: Head) -> bool:
    if head.data.startswith(MARSHAL_START):
        return all(symbol in head.data[:_START_SIZE] for symbol in _SYMBOLS)
    return head.has_keys("gc_samples", "missed_samples", "mode") and head.has_top_key("gc_samples")


STACKPROF = Format(
    name="stackprof",
    detect=_is_stackprof,
    reader="profls.formats.stackprof.reader",
    signatures=(RoughSignature("bytes", r"^\x04\x08\{[\s\S]{1,200}gc_samples"), json_keys("gc_samples")),
)
