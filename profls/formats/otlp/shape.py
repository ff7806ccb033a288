"""Tells OTLP profiles from other protobuf data, OTLP's other signals included, by the start of a message."""

import re

from profls.formats.common.wire import BYTES, NUMBER, NUMBERS, Shape, outline

_VALUE_TYPE: Shape = {1: NUMBER, 2: NUMBER, 3: NUMBER}
_PROFILE: Shape = {1: _VALUE_TYPE, 2: {1: NUMBERS, 2: NUMBERS}}
_DICTIONARY: Shape = {
    1: {1: NUMBER, 2: NUMBER, 3: NUMBER, 4: NUMBER, 5: NUMBERS},
    2: {1: NUMBER, 2: NUMBER, 3: _VALUE_TYPE, 4: NUMBERS},
    3: {1: NUMBER, 2: NUMBER, 3: NUMBER, 4: NUMBER},
    4: {1: BYTES, 2: BYTES},
    5: BYTES,
    6: {1: NUMBERS, 2: BYTES},
    7: {1: NUMBERS},
}
_TO_PROFILE = (1, 2, 2)


def is_json(message: bytes) -> bool:
    # Protobuf too may start with a line feed, a brace and a quote, but no letter follows those.
    return re.match(rb'\s*\{\s*("[A-Za-z]|\})', message) is not None


def is_profile(message: bytes) -> bool:
    """From 1.4 on: resources that hold profiles with a sample type."""
    seen = outline(message, _around(_PROFILE))
    return (*_TO_PROFILE, 1, 2) in seen or ((*_TO_PROFILE, 1, 1) in seen and (*_TO_PROFILE, 2) in seen)


def has_container(message: bytes) -> bool:
    """In 1.3, each profile is inside a container."""
    return (*_TO_PROFILE, 8, 1, 2) in outline(message, _around({8: _PROFILE}))


def starts_with_dictionary(head: bytes) -> bool:
    """For a dictionary that hides the profiles behind it."""
    seen = outline(head, {2: _DICTIONARY})
    if not head.startswith(b"\x12") or seen[2,] != 1 or max(seen.values()) < 50:
        return False
    # One table may fill the head. From 1.8 on, each starts with an empty entry.
    starts_empty = re.match(rb"\x12[\x80-\xff]{0,4}[\x00-\x7f][\x0a\x12\x1a\x22\x2a\x32\x3a](\0|\x02\x12\0)", head)
    return starts_empty is not None or sum((2, table) in seen for table in _DICTIONARY) > 2


def _around(profile: Shape) -> Shape:
    return {1: {1: BYTES, 2: {1: BYTES, 2: profile, 3: BYTES}, 3: BYTES}}
