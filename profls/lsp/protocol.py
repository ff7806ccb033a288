"""Mends what pygls does otherwise than we need."""

import io
import logging
import time
from functools import partial
from typing import Any

import attrs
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

# It splits with str.splitlines, which takes a form feed for a line break and so corrupts later edits.
TextDocument.lines = property(lambda self: io.StringIO(self.source, newline="").readlines())  # type: ignore[method-assign, assignment]


def converter() -> Converter:
    """Leaves the params of our own requests as they came, and not as named tuples."""
    found: Converter = default_converter()  # type: ignore[no-untyped-call]
    for message in (JsonRPCRequestMessage, JsonRPCNotification):
        found.register_structure_hook(message, lambda data, cls: cls(**{"params": None} | data))
    # Our own replies are JSON already, and walking them again would take as long as making them.
    found.register_unstructure_hook(JsonRPCResponseMessage, partial(attrs.asdict, recurse=False))
    return found


class Protocol(LanguageServerProtocol):
    last_message = 0.0
    """When it came, on the monotonic clock."""

    def handle_message(self, message: Any) -> None:
        self.last_message = time.monotonic()
        # It keeps a future for each notification, so every keystroke would leak one.
        for id in [id for id, future in self._request_futures.items() if future.done()]:
            del self._request_futures[id]
        super().handle_message(message)

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:  # or it would never be answered
                error = JsonRpcInvalidParams(f"the params of {data['method']} are malformed")
                self._send_response(data["id"], error=error.to_response_error())
            raise


class Refusal(JsonRpcInvalidParams):
    """A request that cannot be answered, with the reason for the user. It is no fault, so it logs no traceback."""


logging.getLogger("pygls.protocol.json_rpc").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], Refusal))
)
