"""The server's state: the session that requests read, and what the client has been told of it."""

import asyncio
import logging
import uuid
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from profls import __version__
from profls.lsp.chores import do_when_quiet
from profls.lsp.positions import Positions
from profls.lsp.protocol import Protocol, converter
from profls.lsp.status import status
from profls.present import labels
from profls.present.escaping import message, plain
from profls.present.replies import Json
from profls.queries.session import Session
from profls.queries.view import Work
from profls.queries.warming import warm
from profls.workspace.monitor import Monitor
from profls.workspace.snapshot import Snapshot

_FIRST_WAIT = 2.0
_log = logging.getLogger(__name__)


class Server(LanguageServer):
    monitor: Monitor
    positions: Positions
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("profls", __version__, protocol_cls=Protocol, converter_factory=converter)
        self.session = Session()
        self.generation = 0
        self.is_loading = True
        self.is_hidden = False
        self.editor_settings: dict[str, Any] = {}
        self.client_name = ""
        self._has_looked = asyncio.Event()
        self._load_ended: asyncio.Event | None = None
        self._chores: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_vscode(self) -> bool:
        return "code" in self.client_name or "codium" in self.client_name

    def start(self, roots: list[Path]) -> None:
        self._loop = asyncio.get_running_loop()
        self._loop.call_later(_FIRST_WAIT, self._has_looked.set)
        self.monitor = Monitor(roots, self.editor_settings, self)

    def close(self) -> None:
        if hasattr(self, "monitor"):
            self.monitor.close()

    async def ready(self) -> None:
        """Helix asks for hints once, so the first answer should have data; but a large profile is not waited for."""
        await self._has_looked.wait()

    def show(self, session: Session) -> None:
        self.session = session
        self.generation += 1
        if self._chores:
            self._chores.cancel()
        self._chores = self.spawn(do_when_quiet(warm(session), lambda: self.protocol.last_message))
        self.refresh()
        self._announce()

    def status(self) -> Json:
        return status(self.session, self.positions, self.generation, self.is_loading, self.is_hidden)

    def supports(self, capability: str) -> bool:
        found: Any = self.client_capabilities
        for name in capability.split("."):
            found = found.get(name) if isinstance(found, dict) else getattr(found, name, None)
        return bool(found)

    def refresh(self) -> None:
        if self.supports("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)
        if self.supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def tell(self, text: str, type: types.MessageType = types.MessageType.Warning) -> None:
        self.window_show_message(types.ShowMessageParams(type=type, message=f"profls: {message(text)}"))

    def say_what_is_shown(self) -> None:
        """For editors without our status bar. Helix cannot be asked to redraw, so its hints are now out of date."""
        view = self.session.active
        shown = (
            f"showing {view.recording.name} · {labels.summary(view)}"
            if view and not self.is_hidden
            else "showing nothing"
        )
        self.tell(shown + "; hints update at the next edit" * (self.client_name == "helix"), types.MessageType.Info)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """The one owner of background tasks."""

        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                _log.warning("a background task failed: %r", error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(done)
        return task

    def report_server_error(self, error: Exception, source: object) -> None:
        """It is in the log already, and the client has the answer; a toast would help nobody."""

    def on_snapshot(self, snapshot: Snapshot, is_loading: bool) -> None:
        self._on_loop(self._apply, snapshot, is_loading)

    def on_loading(self, path: Path) -> None:
        self._on_loop(self._begin_loading, path)

    def on_message(self, message: str) -> None:
        _log.warning("%s", plain(message))
        self._on_loop(self.tell, message)

    def _on_loop(self, function: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(function, *arguments)

    def _apply(self, snapshot: Snapshot, is_loading: bool) -> None:
        self.is_loading = is_loading
        if snapshot.recordings or not is_loading:
            self._has_looked.set()
        if self._load_ended and not is_loading:
            self._load_ended.set()
            self._load_ended = None
        if snapshot.shows_the_same_as(self.session.snapshot):
            self.session = self.session.with_files(snapshot)
            self._announce()
        else:
            is_update = bool(self.session.snapshot.recordings)
            # An amount of work was that of two particular runs.
            work = self.session.work if snapshot.compared == self.session.snapshot.compared else Work()
            self.show(replace(self.session, snapshot=snapshot, work=work))
            if is_update and self.client_name == "helix":
                self.say_what_is_shown()

    def _begin_loading(self, path: Path) -> None:
        self.is_loading = True
        if self._load_ended is None:
            self._load_ended = asyncio.Event()
            self._announce()
            if self.supports("window.work_done_progress"):
                self.spawn(self._report_progress(path, self._load_ended))

    async def _report_progress(self, path: Path, ended: asyncio.Event) -> None:
        token, progress = str(uuid.uuid4()), self.work_done_progress
        await progress.create_async(token)
        progress.begin(token, types.WorkDoneProgressBegin(title="profls", message=f"Reading {message(path.name)}"))
        await ended.wait()
        progress.end(token, types.WorkDoneProgressEnd())

    def _announce(self) -> None:
        if self.supports("experimental.proflsStatus"):
            self.protocol.notify("profls/didChangeStatus", self.status())
