"""The server: it holds the live context, and tells the client when that changes."""

import asyncio
import logging
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import PositionCodec

from profls import __version__
from profls.errors import ProflsError
from profls.lsp.client import ClientProfile
from profls.lsp.news import News, restored_selection
from profls.lsp.positions import Positions
from profls.lsp.protocol import Protocol, converter
from profls.lsp.refreshing import Refresher
from profls.lsp.status import StatusJson, status_json
from profls.present import summaries
from profls.present.escaping import message, plain
from profls.queries.context import Context
from profls.queries.live import LiveContext
from profls.queries.replies import DocumentId
from profls.queries.scheduling import Lane, lane_of_document
from profls.system.tasks import BackgroundTasks

_T = TypeVar("_T")
_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [
        types.NotebookDocumentFilterWithCells(
            notebook=types.NotebookDocumentFilterPattern(pattern="**/*.ipynb", scheme="file"),
            cells=[types.NotebookCellLanguage("*")],
        )
    ]
)
"""Cells of prose are asked for too, because a cell's number counts them."""
_log = logging.getLogger(__name__)


class Server(LanguageServer):
    protocol: Protocol
    refresher: Refresher
    """It exists once the client has sent `initialize`."""

    def __init__(self) -> None:
        super().__init__(
            "profls",
            __version__,
            notebook_document_sync=_NOTEBOOKS,
            protocol_cls=Protocol,
            converter_factory=converter,
        )
        self.live = LiveContext(listener=self)
        self.client = ClientProfile()
        self.positions = Positions(PositionCodec(), folders=[])
        self.editor_settings: dict[str, Any] = {}
        self.was_shut_down = False
        self.tasks = BackgroundTasks()
        self._news = News()
        self._reading_ended: asyncio.Event | None = None

    def meet(self, client: ClientProfile) -> None:
        self.client = client
        self.refresher = Refresher(self._send_refresh, asyncio.get_running_loop())

    async def answer_about(
        self, uri: str, answer: Callable[[Context, DocumentId], _T], lane: Lane | None = None
    ) -> _T | None:
        """Run a standard request about a document, by default in the document's own lane.

        It gives None in place of any error, which would otherwise become a toast at every keystroke.
        """
        return await self._answer(await self.live.ready(), uri, answer, lane)

    async def _answer(
        self, context: Context, uri: str, answer: Callable[[Context, DocumentId], _T], lane: Lane | None
    ) -> _T | None:
        document = self.positions.document_of(uri)
        # An editor that asks about a whole notebook shows its JSON, or a text that it made from that.
        if document is None or document.is_whole_notebook or context.is_hidden:
            return None
        try:
            return await self.live.run(lane or lane_of_document(document.whole), lambda: answer(context, document))
        except ProflsError:
            return None
        except Exception:
            _log.exception("answering a request about %s", uri)
            return None

    async def draw(self, uri: str, answer: Callable[[Context, DocumentId], _T]) -> _T | None:
        """As `answer_about`, for hints and lenses, which the editor keeps until it is asked to refresh."""
        context = await self.live.ready()
        reply = await self._answer(context, uri, answer, lane=None)

        def after_sending(_: object) -> None:
            self.refresher.on_reply_sent(is_outdated=context.generation != self.live.context.generation)

        # pygls sends the reply from a callback of this task, and callbacks run in the order in which they were added.
        request = asyncio.current_task()
        assert request
        request.add_done_callback(after_sending)
        return reply

    def status(self) -> StatusJson:
        return status_json(self.live.overview, self.positions, self.live.context.generation, self.live.is_loading)

    def tell(self, text: str, type: types.MessageType = types.MessageType.Warning) -> None:
        self.window_show_message(types.ShowMessageParams(type=type, message=f"profls: {message(text)}"))

    def say_what_is_shown(self) -> None:
        """For editors without our status bar."""
        overview = self.live.overview
        text = "showing nothing"
        if overview.active and not overview.is_hidden:
            heading = overview.active.heading
            text = f"showing {heading.recording.name} · {summaries.summary(heading)}"
        if self.client.redraws_only_on_edits:
            text += "; hints update at the next edit"
        self.tell(text, types.MessageType.Info)

    def report_server_error(self, error: Exception, source: object) -> None:
        """The error is in the log already, and the client has the answer. A toast would help nobody."""

    # The live context calls these.

    def on_new_figures(self, is_reload: bool) -> None:
        self.refresher.on_new_figures()
        if is_reload and self.client.redraws_only_on_edits:
            self.say_what_is_shown()

    def on_new_status(self) -> None:
        if self._reading_ended and not self.live.is_loading:
            self._reading_ended.set()
            self._reading_ended = None
        if self.client.wants_status:
            self.protocol.notify("profls/didChangeStatus", msgspec.to_builtins(self.status()))
        if self.client.window and not self.live.is_loading:
            for text in self._news.take(self.live.overview, self.client):
                self.tell(text, types.MessageType.Info)

    def on_reading(self, path: Path) -> None:
        if self._reading_ended is None:
            self._reading_ended = asyncio.Event()
            if self.client.shows_progress:
                self.tasks.start(self._show_progress(path, self._reading_ended))
            self.on_new_status()

    def on_warning(self, message: str) -> None:
        _log.warning("%s", plain(message))
        self.tell(message)

    def on_restored(self) -> None:
        if not self.client.wants_status and (text := restored_selection(self.live.overview)):
            self.tell(text, types.MessageType.Info)

    def _send_refresh(self) -> None:
        if self.client.refreshes_hints:
            self.workspace_inlay_hint_refresh(None)
        if self.client.refreshes_lenses:
            self.workspace_code_lens_refresh(None)

    async def _show_progress(self, path: Path, ended: asyncio.Event) -> None:
        token = str(uuid.uuid4())
        progress = self.work_done_progress
        await progress.create_async(token)
        progress.begin(token, types.WorkDoneProgressBegin(title="profls", message=f"Reading {message(path.name)}"))
        await ended.wait()
        progress.end(token, types.WorkDoneProgressEnd())
