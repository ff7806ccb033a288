"""Tells OTLP profiles from other protobuf data, OTLP's other signals included, by the start of a message.

`schema` has the names of the fields whose numbers appear here.
"""

import re

from profls.formats.common.wire import BYTES, NUMBER, NUMBERS, Shape, outline

_DICTIONARY_FIELD = 2
_DICTIONARY_KEY = b"\x12"
_PROFILE_IN_CONTAINER = 8
_TO_PROFILE = (1, 2, 2)
"""From a message to its resources, their scopes and their profiles."""
# Paths within a profile.
_TYPE_OF_SAMPLES = (1, 1)
_UNIT_OF_SAMPLES = (1, 2)
_SAMPLES = (2,)

_THREE_NUMBERS: Shape = {1: NUMBER, 2: NUMBER, 3: NUMBER}
_PROFILE: Shape = {
    1: _THREE_NUMBERS,  # sample types
    2: {1: NUMBERS, 2: NUMBERS},  # samples
}
_DICTIONARY: Shape = {
    1: {1: NUMBER, 2: NUMBER, 3: NUMBER, 4: NUMBER, 5: NUMBERS},  # mappings
    2: {1: NUMBER, 2: NUMBER, 3: _THREE_NUMBERS, 4: NUMBERS},  # locations
    3: {1: NUMBER, 2: NUMBER, 3: NUMBER, 4: NUMBER},  # functions
    4: {1: BYTES, 2: BYTES},  # links
    5: BYTES,  # strings
    6: {1: NUMBERS, 2: BYTES},  # attributes
    7: {1: NUMBERS},  # stacks
}
_STARTS_WITH_AN_EMPTY_ENTRY = rb"\x12[\x80-\xff]{0,4}[\x00-\x7f][\x0a\x12\x1a\x22\x2a\x32\x3a](\0|\x02\x12\0)"
_LONG_TABLE = 50
"""A dictionary that fills the head has a table with at least this many entries."""
_TELLING_TABLES = 3


def is_json(message: bytes) -> bool:
    # Protobuf too may start with a line feed, a brace and a quote, but no letter follows those.
    return re.match(rb'\s*\{\s*("[A-Za-z]|\})', message) is not None


def is_profile(message: bytes) -> bool:
    """From 1.4 on: resources that hold profiles with a sample type."""
    seen = outline(message, _message_around(_PROFILE))
    if _TO_PROFILE + _UNIT_OF_SAMPLES in seen:
        return True
    return _TO_PROFILE + _TYPE_OF_SAMPLES in seen and _TO_PROFILE + _SAMPLES in seen


def has_container(message: bytes) -> bool:
    """In 1.3, each profile is inside a container."""
    seen = outline(message, _message_around({_PROFILE_IN_CONTAINER: _PROFILE}))
    return (*_TO_PROFILE, _PROFILE_IN_CONTAINER, *_UNIT_OF_SAMPLES) in seen


def starts_with_dictionary(head: bytes) -> bool:
    """For a dictionary that hides the profiles behind it."""
    if not head.startswith(_DICTIONARY_KEY):
        return False
    seen = outline(head, {_DICTIONARY_FIELD: _DICTIONARY})
    if seen[_DICTIONARY_FIELD,] != 1 or max(seen.values()) < _LONG_TABLE:
        return False
    # One table may fill the head. From 1.8 on, each starts with an empty entry.
    if re.match(_STARTS_WITH_AN_EMPTY_ENTRY, head):
        return True
    tables = [table for table in _DICTIONARY if (_DICTIONARY_FIELD, table) in seen]
    return len(tables) >= _TELLING_TABLES


def _message_around(profile: Shape) -> Shape:
    scope: Shape = {1: BYTES, 2: profile, 3: BYTES}
    resource: Shape = {1: BYTES, 2: scope, 3: BYTES}
    return {1: resource}
