"""OpenTelemetry profiles: every revision, as protobuf or JSON, bare or in the collector's framings."""

import re

from profls.errors import ProflsError
from profls.formats import otlp_framing, otlp_shape
from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

NAME = "otlp"

_JSON_START = (
    rb'(?m)(\A\s*|^)\{\s*("resource_?[Pp]rofiles"\s*:\s*\[\s*\{\s*"(resource"|scope_?[Pp]rofiles"|schema_?[Uu]rl")'
    rb'|"dictionary"\s*:\s*\{\s*"(mapping|location|function|link|string|attribute|stack)_?[Tt]able"\s*:\s*\[)'
)


def detect(head: Head) -> bool:
    if head.is_json and head.asked and head.has_keys("resourceProfiles", "scopeProfiles"):
        return True
    if otlp_framing.is_framed(head.data):
        return any(map(_is_message, otlp_framing.first_messages(head.data)))
    return _is_message(head.data)


def read(source: ProfileStream) -> Profile:
    from profls.formats import otlp_schema
    from profls.formats.otlp_reader import Reader

    builder = StackBuilder(NAME)
    reader = Reader(builder)
    for message in otlp_framing.messages(source, builder):
        if (data := otlp_schema.decode(message)) is not None:
            reader.add(data)
    if not reader.metrics:
        raise ProflsError("it holds no whole OTLP profile; it is cut short or damaged")
    return reader.finish()


def _is_message(data: bytes) -> bool:
    if otlp_shape.is_json(data):
        is_worth_a_search = b"rofiles" in data or b'"dictionary"' in data
        return is_worth_a_search and re.search(_JSON_START, data) is not None
    return data.startswith((b"\x0a", b"\x12")) and (
        otlp_shape.is_profile(data) or otlp_shape.has_container(data) or otlp_shape.starts_with_dictionary(data)
    )
