"""OpenTelemetry profiles: every revision, as protobuf or JSON, bare or in the collector's framings."""

import re

from profls.formats.common.declaration import Format, RoughSignature, json_keys
from profls.formats.common.head import Head
from profls.formats.common.wire import STARTS_AS_BINARY, VARINT
from profls.formats.otlp import records, shape

_JSON_START = (
    rb'(?m)(\A\s*|^)\{\s*("resource_?[Pp]rofiles"\s*:\s*\[\s*\{\s*"(resource"|scope_?[Pp]rofiles"|schema_?[Uu]rl")'
    rb'|"dictionary"\s*:\s*\{\s*"(mapping|location|function|link|string|attribute|stack)_?[Tt]able"\s*:\s*\[)'
)
_PROTOBUF_STARTS = (b"\x0a", b"\x12")
"""The keys of a message's two fields: its resources and its dictionary."""


def _is_otlp(head: Head) -> bool:
    if head.asked and head.has_keys("resourceProfiles", "scopeProfiles"):
        return True
    if records.is_framed(head.data):
        return any(_is_message(message) for message in records.first_messages(head.data))
    return _is_message(head.data)


def _is_message(data: bytes) -> bool:
    if shape.is_json(data):
        is_worth_a_search = b"rofiles" in data or b'"dictionary"' in data
        return is_worth_a_search and re.search(_JSON_START, data) is not None
    if not data.startswith(_PROTOBUF_STARTS):
        return False
    return shape.is_profile(data) or shape.has_container(data) or shape.starts_with_dictionary(data)


OTLP = Format(
    name="otlp",
    detect=_is_otlp,
    reader="profls.formats.otlp.reader",
    signatures=(
        json_keys("resourceProfiles", "resource_profiles", "mappingTable", "mapping_table"),
        # A message within a message, perhaps behind a four-byte length.
        RoughSignature("bytes", rf"{STARTS_AS_BINARY}(\x00[\s\S]{{3}})?[\x0a\x12]{VARINT}[\x0a\x12\x3a]"),
        # A length, and then zstd or JSON.
        RoughSignature("bytes", r'^\x00[\s\S]{3}(\x28\xb5\x2f\xfd|\{"(resource|dictionary))'),
    ),
)
