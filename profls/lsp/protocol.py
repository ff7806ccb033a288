"""Mends what pygls 3.0 does otherwise than we need. Each mend can go once pygls no longer needs it."""

import io
import json
import logging
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec
from cattrs import Converter
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
    default_converter,
)
from pygls.workspace import TextDocument


class _SplitSource(NamedTuple):
    source: str
    lines: list[str]


_split_sources: WeakKeyDictionary[TextDocument, _SplitSource] = WeakKeyDictionary()


def _lines(document: TextDocument) -> list[str]:
    """pygls splits with `str.splitlines`, which takes a form feed for a line break and so corrupts later edits."""
    source = document.source
    known = _split_sources.get(document)
    if known is None or known.source is not source:
        known = _SplitSource(source, _split(source))
        _split_sources[document] = known
    return known.lines


def _split(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _apply_incremental_change(document: TextDocument, change: types.TextDocumentContentChangePartial) -> None:
    """pygls splits the text and copies it line by line for each key, which in a long file is most of the wait."""
    lines = _lines(document)
    edited = document.position_codec.range_from_client_units(lines, change.range)
    start, end = edited.start, edited.end
    # The lines on either side are split again too, since the edit may join a CR and an LF.
    first = max(start.line - 1, 0)
    before = "".join(lines[first : start.line]) + "".join(lines[start.line : start.line + 1])[: start.character]
    after = "".join(lines[end.line : end.line + 1])[end.character :] + "".join(lines[end.line + 1 : end.line + 2])
    new_lines = [*lines[:first], *_split(before + change.text + after), *lines[end.line + 2 :]]
    document._source = "".join(new_lines)
    _split_sources[document] = _SplitSource(document._source, new_lines)


TextDocument.lines = property(_lines)  # type: ignore[method-assign, assignment]
TextDocument._apply_incremental_change = _apply_incremental_change  # type: ignore[method-assign, assignment]


def converter() -> Converter:
    """Leaves the params of our own requests as they came. pygls would turn them into named tuples."""

    def structure(data: dict[str, Any], message_type: type[Any]) -> Any:
        return message_type(**({"params": None} | data))

    found: Converter = default_converter()  # type: ignore[no-untyped-call]
    found.register_structure_hook(JsonRPCRequestMessage, structure)
    found.register_structure_hook(JsonRPCNotification, structure)
    return found


def encoded(reply: msgspec.Struct) -> msgspec.Raw:
    """A result that is sent as it is. Encoding a long table would hold the event loop up, so its query does it."""
    try:
        return msgspec.Raw(msgspec.json.encode(reply))
    except UnicodeEncodeError:  # a path that is not UTF-8 has lone surrogates, which only `json` can escape
        return msgspec.Raw(json.dumps(msgspec.to_builtins(reply)).encode())


class Protocol(LanguageServerProtocol):
    def handle_message(self, message: Any) -> None:
        # pygls keeps a future for each notification, so every keystroke would leak one.
        for id in [id for id, future in self._request_futures.items() if future.done()]:
            del self._request_futures[id]
        super().handle_message(message)

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:  # pygls would never answer this request
                error = JsonRpcInvalidParams(f"the params of {data['method']} are malformed")
                self._send_response(data["id"], error=error.to_response_error())
            raise

    def _send_data(self, data: Any) -> None:
        if self.writer and isinstance(data, JsonRPCResponseMessage) and isinstance(data.result, msgspec.Raw):
            body = msgspec.json.encode({"jsonrpc": data.jsonrpc, "id": data.id, "result": data.result})
            self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        else:
            super()._send_data(data)


class Refusal(JsonRpcInvalidParams):
    """A request that cannot be answered, with the reason for the user. It is no fault, so it logs no traceback."""


def _is_no_refusal(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], Refusal))


logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
