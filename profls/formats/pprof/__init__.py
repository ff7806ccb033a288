"""pprof's profile.proto: from Go's runtime, Pyroscope, Parca, Datadog, pprof-rs, async-profiler and others."""

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head
from profls.formats.common.wire import BYTES, NUMBER, NUMBERS, STARTS_AS_BINARY, VARINT, Shape, fields, outline

# The numbers of the fields of a profile.
_TYPES = 1
_SAMPLES = 2
_MAPPINGS = 3
_LOCATIONS = 4
_FUNCTIONS = 5
_STRINGS = 6
_PERIOD_TYPE = 11
_SINGLE_NUMBERS = (7, 8, 9, 10, 12, 14)

_NUMBERS_ONLY: Shape = dict.fromkeys(range(1, 11), NUMBER)
_SHAPE: Shape = {
    _TYPES: _NUMBERS_ONLY,
    _SAMPLES: {1: NUMBERS, 2: NUMBERS, 3: _NUMBERS_ONLY},
    _MAPPINGS: _NUMBERS_ONLY,
    _LOCATIONS: {1: NUMBER, 2: NUMBER, 3: NUMBER, 4: _NUMBERS_ONLY},
    _FUNCTIONS: _NUMBERS_ONLY,
    _STRINGS: BYTES,
    _PERIOD_TYPE: _NUMBERS_ONLY,
    **dict.fromkeys(_SINGLE_NUMBERS, NUMBER),
}
_UNIT_OF_A_TYPE = (_TYPES, 2)
# Nested fields that a profile has, and that other protobuf data seldom has in the same place.
_SIGNS = (
    _UNIT_OF_A_TYPE,
    (_SAMPLES, 2),  # values
    (_MAPPINGS, 5),  # file name
    (_LOCATIONS, 4, 1),  # a line's function
    (_FUNCTIONS, 2),  # name
    (_PERIOD_TYPE, 2),  # unit
)
_MANY_SAMPLES = 8
_LONG_TABLE = 50
"""A table with more entries than this may be all that the head shows."""


def _is_pprof(head: Head) -> bool:
    seen = outline(head.data, _SHAPE)
    signs = len([sign for sign in _SIGNS if sign in seen])
    if (_STRINGS,) in seen:
        if not _first_string_is_empty(head):
            return False
        return signs > 0 or (_TYPES,) in seen or _fills(head, seen[_STRINGS,])
    # The strings come later, or have not been written yet.
    if _UNIT_OF_A_TYPE in seen and signs > 1:
        return head.asked or not head.is_whole or signs > 2 or seen[_SAMPLES,] > _MANY_SAMPLES
    if signs == 0 or not _fills(head, max(seen.values())):
        return False
    return head.asked or signs > 1 or _has_stacks(head)


def _first_string_is_empty(head: Head) -> bool:
    """The format requires that."""
    first = next(field for field in fields(head.data) if field.number == _STRINGS)
    return first.start == first.end


def _fills(head: Head, entries: int) -> bool:
    """Whether a table is so long that the head shows little else."""
    return not head.is_whole and entries > _LONG_TABLE


def _has_stacks(head: Head) -> bool:
    """Whether the samples hold packed lists, and are not just any pairs of numbers."""
    has_locations = (_SAMPLES, 1) in outline(head.data, {_SAMPLES: {1: NUMBERS}})
    return has_locations and not outline(head.data, {_SAMPLES: {1: NUMBER}})


# Any fields that are single numbers, and then a message that starts with its field 1 or 2, or the empty string.
_ROUGH_START = (
    rf"{STARTS_AS_BINARY}([\x38\x40\x48\x50\x60\x70]{VARINT})*"
    rf"([\x0a\x12\x1a\x22\x2a\x5a]{VARINT}[\x08\x0a\x10\x12]|\x32\x00)"
)

PPROF = Format(
    name="pprof",
    detect=_is_pprof,
    reader="profls.formats.pprof.reader",
    signatures=(RoughSignature("bytes", _ROUGH_START),),
    suffixes=(".pprof",),
)
