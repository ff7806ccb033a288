"""A blocking LSP client over stdio, with no overhead of its own to blur a measurement."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import msgspec

_CAPABILITIES = {"workspace": {"inlayHint": {"refreshSupport": True}}}


class _Envelope(msgspec.Struct):
    id: int | str | None = None
    method: str | None = None


class Client:
    def __init__(self, root: Path) -> None:
        command = [sys.executable, "-I", "-m", "profls", "serve"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._last_id = 0
        self._replies: dict[object, bytes] = {}
        self.request("initialize", {"capabilities": _CAPABILITIES, "rootUri": root.as_uri(), "processId": None})
        self.notify("initialized", {})

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.request("shutdown", None)
        self.notify("exit", None)
        self.process.communicate()

    def open(self, path: Path) -> dict[str, str]:
        text = path.read_text(encoding="utf-8")
        self.notify(
            "textDocument/didOpen",
            {"textDocument": {"uri": path.as_uri(), "languageId": "", "version": 0, "text": text}},
        )
        return {"uri": path.as_uri()}

    def hints(self, document: dict[str, str], first: int, last: int) -> Any:
        lines = {"start": {"line": first, "character": 0}, "end": {"line": last, "character": 0}}
        return self.request("textDocument/inlayHint", {"textDocument": document, "range": lines})

    def wait_until_loaded(self) -> None:
        while self.request("profls/status", {})["loading"]:
            time.sleep(0.01)

    def wait_for_refresh(self) -> None:
        while self._receive() != "workspace/inlayHint/refresh":
            pass

    def request(self, method: str, params: Any) -> Any:
        return self.result(self.send_request(method, params))

    def send_request(self, method: str, params: Any) -> int:
        """Returns its id, and does not wait for the reply."""
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def has_replied(self, id: int) -> bool:
        """Among the messages that were read so far."""
        return id in self._replies

    def result(self, id: int) -> Any:
        while id not in self._replies:
            self._receive()
        reply = json.loads(self._replies.pop(id))
        if "error" in reply:
            raise RuntimeError(reply["error"]["message"])
        return reply["result"]

    def notify(self, method: str, params: Any) -> None:
        self._send({"method": method, "params": params})

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _receive(self) -> str | None:
        """Reads one message, and returns its method. A reply is kept, and decoded only when it is asked for."""
        assert self.process.stdout
        headers = {}
        while line := self.process.stdout.readline().strip():
            name, _, value = line.partition(b": ")
            headers[name] = value
        body = self.process.stdout.read(int(headers[b"Content-Length"]))
        envelope = msgspec.json.decode(body, type=_Envelope)
        if envelope.method is None:
            self._replies[envelope.id] = body
        elif envelope.id is not None:
            self._send({"id": envelope.id, "result": None})
        return envelope.method
