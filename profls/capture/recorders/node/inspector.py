"""A client of Node's inspector, which speaks the Chrome DevTools Protocol over a WebSocket."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from profls.capture.recorders.node.inspector_port import ListeningAddress
from profls.errors import ProflsError

_SECONDS_TO_CONNECT = 10


class Command(NamedTuple):
    method: str
    params: Mapping[str, Any] = {}


class Inspector:
    def __init__(self, connection: ClientConnection) -> None:
        self.is_exiting = False
        """Whether the program has ended, and its process only waits for us to go."""
        self._connection = connection
        self._ids = count(1)
        self._replies: dict[int, dict[str, Any]] = {}
        self._commands_for_workers: Sequence[Command] = ()
        self._thread_of_session: dict[str, int] = {}
        self._ended_sessions: set[str] = set()

    def call(self, command: Command) -> dict[str, Any]:
        """Waits for the main thread's result. A busy thread answers at once, but a blocked one only afterwards."""
        id = self._send(command)
        while id not in self._replies:
            self.listen(None)
        reply = self._replies.pop(id)
        if "error" in reply:
            raise ProflsError(f"Node's inspector refused {command.method}: {reply['error'].get('message')}")
        result: dict[str, Any] = reply["result"]
        return result

    def send_to_every_worker(self, commands: Sequence[Command]) -> None:
        """To those that run now, and to those that start later."""
        self._commands_for_workers = commands
        self.call(Command("NodeWorker.enable", {"waitForDebuggerOnStart": False}))

    def call_workers(self, command: Command, seconds: float) -> dict[int, dict[str, Any]]:
        """The result of each worker, by its thread's number. It is empty if the worker gave none in time."""
        ids = {session: self._send_to_worker(session, command) for session in self._thread_of_session}
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if all(id in self._replies or session in self._ended_sessions for session, id in ids.items()):
                break
            self.listen(deadline - time.monotonic())
        return {
            self._thread_of_session[session]: self._replies.get(id, {}).get("result", {}) for session, id in ids.items()
        }

    def listen(self, seconds: float | None) -> None:
        """Takes in one message, if one comes in that time."""
        try:
            message = json.loads(self._connection.recv(seconds))
        except TimeoutError:
            return
        params = message.get("params", {})
        match message.get("method"):
            case None:
                self._replies[message["id"]] = message
            case "NodeRuntime.waitingForDisconnect":
                self.is_exiting = True
            case "NodeWorker.attachedToWorker":
                self._thread_of_session[params["sessionId"]] = int(params["workerInfo"]["workerId"])
                for command in self._commands_for_workers:
                    self._send_to_worker(params["sessionId"], command)
            case "NodeWorker.detachedFromWorker":
                self._ended_sessions.add(params["sessionId"])
            case "NodeWorker.receivedMessageFromWorker":
                reply = json.loads(params["message"])
                if "id" in reply:
                    self._replies[reply["id"]] = reply

    def close_port(self) -> None:
        """This ends the connection too, so no reply comes."""
        if self.is_exiting:
            return
        close = {"expression": "require('inspector').close()", "includeCommandLineAPI": True}
        with suppress(ConnectionClosed):
            if "exceptionDetails" in self.call(Command("Runtime.evaluate", close)):
                raise ProflsError("the process's inspector could not be closed, and stays open on this machine")

    def _send(self, command: Command) -> int:
        id = next(self._ids)
        self._connection.send(json.dumps({"id": id, **command._asdict()}))
        return id

    def _send_to_worker(self, session: str, command: Command) -> int:
        id = next(self._ids)
        message = json.dumps({"id": id, **command._asdict()})
        self._send(Command("NodeWorker.sendMessageToWorker", {"sessionId": session, "message": message}))
        return id


@contextmanager
def connect_to_inspector(address: ListeningAddress) -> Iterator[Inspector]:
    """When the connection ends, however it does, V8 stops the profilers that were started through it."""
    host = f"[{address.host}]" if ":" in address.host else address.host
    try:
        with closing(HTTPConnection(address.host, address.port, timeout=_SECONDS_TO_CONNECT)) as http:
            http.request("GET", "/json/list")
            [target] = json.load(http.getresponse())
        # Only the path is taken from the reply, so that it cannot lead to another port.
        url = f"ws://{host}:{address.port}{urlsplit(target['webSocketDebuggerUrl']).path}"
        # Node hangs up on a ping.
        connection = connect(
            url, proxy=None, compression=None, max_size=None, ping_interval=None, open_timeout=_SECONDS_TO_CONNECT
        )
    except (OSError, HTTPException, WebSocketException, ValueError, LookupError, TypeError) as error:
        raise ProflsError(f"the process's port {address.port} does not answer as an inspector ({error})") from None
    try:
        with connection:
            yield Inspector(connection)
    except ConnectionClosed:
        raise ProflsError("the process was killed, or closed its inspector, before it gave up its profile") from None
