"""pprof's profile.proto: Go's runtime, Pyroscope, Parca, Datadog, pprof-rs, async-profiler and others."""

from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import Head, ProfileStream
from profls.formats.common.wire import BYTES, NUMBER, NUMBERS, Shape, fields, outline
from profls.model import Profile

NAME = "pprof"

_TYPES, _SAMPLES, _STRINGS = 1, 2, 6
_NUMBERS_ONLY: Shape = dict.fromkeys(range(1, 11), NUMBER)
_SHAPE: Shape = {
    _TYPES: _NUMBERS_ONLY,
    _SAMPLES: {1: NUMBERS, 2: NUMBERS, 3: _NUMBERS_ONLY},
    3: _NUMBERS_ONLY,
    4: {1: NUMBER, 2: NUMBER, 3: NUMBER, 4: _NUMBERS_ONLY},
    5: _NUMBERS_ONLY,
    _STRINGS: BYTES,
    **dict.fromkeys((7, 8, 9, 10, 12, 14), NUMBER),
    11: _NUMBERS_ONLY,
}
# A type's unit, a sample's values, a mapping's file, a location's function, a function's name, the period.
_SIGNS = ((_TYPES, 2), (_SAMPLES, 2), (3, 5), (4, 4, 1), (5, 2), (11, 2))


def detect(head: Head) -> bool:
    seen = outline(head.data, _SHAPE)
    signs = sum(sign in seen for sign in _SIGNS)
    if (_STRINGS,) in seen:
        first_size = next(end - start for number, _, start, end in fields(head.data) if number == _STRINGS)
        return first_size == 0 and (signs > 0 or (_TYPES,) in seen or _fills(head, seen[_STRINGS,]))
    # The strings come later, or have not been written yet.
    if (_TYPES, 2) in seen and signs > 1:
        return head.asked or not head.is_whole or signs > 2 or seen[_SAMPLES,] > 8
    return signs > 0 and _fills(head, max(seen.values())) and (head.asked or signs > 1 or _has_stacks(head))


def read(source: ProfileStream) -> Profile:
    from profls.formats import pprof_reader

    return pprof_reader.read(source, StackBuilder(NAME))


def _fills(head: Head, entries: int) -> bool:
    """Whether a table is so long that the head shows little else."""
    return not head.is_whole and entries > 50


def _has_stacks(head: Head) -> bool:
    """Whether the samples hold packed lists, and are not just any pairs of numbers."""
    return (_SAMPLES, 1) in outline(head.data, {_SAMPLES: {1: NUMBERS}}) and not outline(
        head.data, {_SAMPLES: {1: NUMBER}}
    )
