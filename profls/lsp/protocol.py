"""Mends what pygls 3.0 does otherwise than we need. Each mend can go once pygls no longer needs it."""

import io
import json
import logging
from typing import Any

import msgspec
from cattrs import Converter
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
    default_converter,
)
from pygls.workspace import TextDocument


def _lines(document: TextDocument) -> list[str]:
    """pygls splits with `str.splitlines`, which takes a form feed for a line break and so corrupts later edits."""
    return io.StringIO(document.source, newline="").readlines()


TextDocument.lines = property(_lines)  # type: ignore[method-assign, assignment]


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
