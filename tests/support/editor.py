"""An editor, as far as the server can tell."""

import asyncio
import concurrent.futures
import contextlib
import inspect
import json
import sys
import time

import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import from_fs_path

from profls.lsp import create_server

PROFLS = ("-m", "profls")


async def eventually(check, seconds=15):
    """The first true result. The time-out only ends a failing test."""
    deadline = time.monotonic() + seconds
    while True:
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.03)


def plain(value):
    if hasattr(value, "_asdict"):
        return {key: plain(each) for key, each in value._asdict().items()}
    return [plain(each) for each in value] if isinstance(value, list) else value


class Pipe:
    """Carries messages to a protocol in this process. Each takes a turn of the event loop, as it would on stdio."""

    def __init__(self, receiver):
        self.receiver = receiver
        self.messages = []

    def write(self, data):
        _headers, body = data.split(b"\r\n\r\n", 1)
        self.messages.append(json.loads(body))
        asyncio.get_running_loop().call_soon(self.deliver, body)

    def deliver(self, body):
        with contextlib.suppress(JsonRpcException):  # pygls's own loop goes on after a malformed message too
            self.receiver.handle_message(json.loads(body, object_hook=self.receiver.structure_message))


class Editor:
    def __init__(self, root):
        self.root, self.refreshes, self.versions, self.is_running = root, 0, {}, False
        self.server = None

    async def start(
        self, encoding="utf-16", folders=None, options=None, name="test", command=PROFLS, experimental=None
    ):
        """With a `command`, the server is a process. Without, it runs in this one, which is a second quicker."""
        self.client = pytest_lsp.make_test_lsp_client()
        for method in (types.WORKSPACE_INLAY_HINT_REFRESH, types.WORKSPACE_CODE_LENS_REFRESH):
            self.client.feature(method)(lambda params: setattr(self, "refreshes", self.refreshes + 1))
        if command:
            await self.client.start_io(sys.executable, "-I", *command, "serve", cwd=self.root)
        else:
            self.server = create_server()
            self.from_server = Pipe(self.client.protocol)
            self.server.protocol.set_writer(self.from_server)
            self.client.protocol.set_writer(Pipe(self.server.protocol))
        capabilities = types.ClientCapabilities(
            experimental=experimental,
            general=types.GeneralClientCapabilities(position_encodings=[encoding]),
            window=types.WindowClientCapabilities(
                work_done_progress=True, show_document=types.ShowDocumentClientCapabilities(support=True)
            ),
            workspace=types.WorkspaceClientCapabilities(
                inlay_hint=types.InlayHintWorkspaceClientCapabilities(refresh_support=True),
                code_lens=types.CodeLensWorkspaceClientCapabilities(refresh_support=True),
            ),
        )
        await self.client.initialize_session(
            types.InitializeParams(
                capabilities=capabilities,
                client_info=types.ClientInfo(name),
                initialization_options=options,
                root_uri=(folders or [self.root])[0].as_uri(),
                workspace_folders=[types.WorkspaceFolder(f.as_uri(), f.name) for f in folders or [self.root]],
            )
        )
        self.is_running = True
        await self.until(lambda status: not status["loading"])

    async def stop(self):
        if self.server:
            self.server.live.close()
        elif self.is_running:
            self.is_running = False
            await self.client.shutdown_session()
            await self.client.stop()

    @property
    def messages(self):
        return [each.message for each in self.client.messages]

    def uri(self, name):
        """With the drive's letter in lower case, as the server spells it."""
        return from_fs_path(str(self.root / name))

    async def ask(self, request, **params):
        return plain(await self.client.protocol.send_request_async(f"profls/{request}", params))

    async def send_raw(self, method, params):
        """Past the client's own checks."""
        protocol, future = self.client.protocol, concurrent.futures.Future()
        protocol._request_futures["raw"] = future
        protocol._send_data({"jsonrpc": "2.0", "id": "raw", "method": method, "params": params})
        return await asyncio.wrap_future(future)

    async def until(self, check):
        async def status():
            found = await self.ask("status")
            return check(found) and found

        return await eventually(status)

    async def active(self):
        return sorted(
            each["uri"].rsplit("/", 1)[1] for each in (await self.ask("status"))["profiles"] if each["active"]
        )

    async def lines(self, name, key="self"):
        return {
            row["line"]: row[key] for row in (await self.ask("annotations", uri=self.uri(name)))["lines"] if row["self"]
        }

    async def shows(self, name, expected):
        """Waits for these self weights by line."""

        async def check():
            return await self.lines(name) == expected

        await eventually(check)

    def open(self, name, text=None):
        self.versions[name] = 0
        text = (self.root / name).read_bytes().decode() if text is None else text
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(self.uri(name), "", 0, text))
        )

    def edit(self, name, start, end, text):
        """Positions are (line, character), from 0."""
        self.versions[name] += 1
        change = types.TextDocumentContentChangePartial(types.Range(types.Position(*start), types.Position(*end)), text)
        document = types.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    async def hints(self, name, first=0, last=10_000):
        lines = types.Range(types.Position(first, 0), types.Position(last, 0))
        hints = await self.client.text_document_inlay_hint_async(types.InlayHintParams(self.document(name), lines))
        return {(hint.position.line, hint.position.character): hint.label for hint in hints}

    async def lenses(self, name):
        lenses = await self.client.text_document_code_lens_async(types.CodeLensParams(self.document(name)))
        return {lens.range.start.line: lens.command.title for lens in lenses}

    async def hover(self, name, line, character):
        found = await self.client.text_document_hover_async(
            types.HoverParams(self.document(name), types.Position(line, character))
        )
        return found and found.contents.value
