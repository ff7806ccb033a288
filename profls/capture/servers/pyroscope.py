"""Grafana Pyroscope, through its querier service."""

import json
from datetime import datetime

import msgspec

from profls.capture.servers.base import HistoryServer
from profls.capture.servers.question import PullQuestion

_SERVICE = "querier.v1.QuerierService"

# The field numbers of the protobuf message SelectMergeProfileRequest.
_TYPE_FIELD = 1
_SELECTOR_FIELD = 2
_START_FIELD = 3
_END_FIELD = 4

# Protobuf's wire types.
_VARINT = 0
_LENGTH_DELIMITED = 2


class _PyroscopeType(msgspec.Struct):
    id: str = msgspec.field(name="ID")


class _PyroscopeTypes(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    profile_types: list[_PyroscopeType] = []


class PyroscopeServer(HistoryServer):
    title = "Pyroscope"

    def types(self, question: PullQuestion) -> list[str]:
        period = question.period()
        request = json.dumps({"start": _milliseconds(period.start), "end": _milliseconds(period.end)})
        url = self._client.below(f"{_SERVICE}/ProfileTypes")
        reply = self._client.post(url, request.encode(), "application/json")
        listed = self._decode(url, reply, _PyroscopeTypes)
        return sorted(profile_type.id for profile_type in listed.profile_types)

    def profile(self, question: PullQuestion) -> bytes:
        query = self._series_query(question)
        period = question.period()
        # The reply has the encoding of the request, and only in protobuf is it a pprof file.
        fields = [
            _text_field(_TYPE_FIELD, query.profile_type),
            _text_field(_SELECTOR_FIELD, query.selector),
            _integer_field(_START_FIELD, _milliseconds(period.start)),
            _integer_field(_END_FIELD, _milliseconds(period.end)),
        ]
        # It is marked as deprecated but stays in version 1 of the service, and older servers have no other way.
        url = self._client.below(f"{_SERVICE}/SelectMergeProfile")
        return self._client.post(url, b"".join(fields), "application/proto")


def _milliseconds(moment: datetime) -> int:
    return max(0, int(moment.timestamp() * 1000))


def _integer_field(number: int, value: int) -> bytes:
    return _tag(number, _VARINT) + _varint(value)


def _text_field(number: int, value: str) -> bytes:
    text = value.encode(errors="replace")
    return _tag(number, _LENGTH_DELIMITED) + _varint(len(text)) + text


def _tag(number: int, wire_type: int) -> bytes:
    return _varint(number << 3 | wire_type)


def _varint(number: int) -> bytes:
    """Seven bits a byte, the lowest first. The top bit of a byte says that another follows."""
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


SERVER = PyroscopeServer
