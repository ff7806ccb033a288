"""Keeps a server's context up to date. It lives on the event loop, and computes nothing there.

Each new context is prepared on a thread, with its overview, and then replaces the old one whole.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from profls.documents.identity import DocumentId
from profls.documents.notebook import Cell
from profls.documents.store import Documents
from profls.documents.unsaved_cells import remember_version_that_ran
from profls.errors import ProflsError
from profls.queries.context import Context, Overrides
from profls.queries.overview import Overview, overview
from profls.queries.remembering import EditorWindow, KeptSelection, SelectionMemory, restore_pins
from profls.queries.scheduling import BACKGROUND, NEXT_CONTEXT, Lane, Scheduler, Urgency
from profls.queries.selecting import SelectRequest, with_current_document, with_selection, with_snapshot
from profls.queries.selection import Filters, Work
from profls.queries.tidying import Tidier
from profls.queries.warming import warm
from profls.system.tasks import BackgroundTasks
from profls.workspace.monitor import Monitor
from profls.workspace.snapshot import Pins, Snapshot

_T = TypeVar("_T")
_SECONDS_FOR_FIRST_FIGURES = 2.0
_SECONDS_FOR_A_SELECTION = 0.025
"""A hint or the status waits this long for a selection that was sent before it. That is enough for a small profile."""
_REMEMBERING = Lane("cells that ran", Urgency.EDITOR)
"""It must be done by the time that the profile of those cells is placed."""
_KEEPING = Lane("the kept selection", Urgency.TABLE)
_log = logging.getLogger(__name__)


class LiveListener(Protocol):
    """Called on the event loop."""

    def on_new_figures(self, is_reload: bool) -> None:
        """`is_reload` is true if figures were shown before, and it was not the user's selection that changed them."""

    def on_new_status(self) -> None: ...

    def on_reading(self, path: Path) -> None: ...

    def on_warning(self, message: str) -> None: ...

    def on_restored(self) -> None:
        """The selection of an earlier server has been taken over."""


class _Prepared(NamedTuple):
    context: Context
    overview: Overview


class LiveContext:
    def __init__(self, listener: LiveListener) -> None:
        self.context = Context()
        self.overview = Overview()
        self._listener = listener
        self._scheduler = Scheduler()
        self._tasks = BackgroundTasks()
        self._tidier = Tidier(self._scheduler, lambda: self.context)
        self._warming: asyncio.Task[None] | None = None
        self._monitor: Monitor | None = None
        self._memory: SelectionMemory | None = None
        """None if the client is a program, and not an editor."""
        self._is_restoring = False
        """Until that is done, no snapshot is shown, since it might lack the pins."""

        self._latest = self.context.snapshot
        """The monitor's newest snapshot, which the context may not have caught up with."""
        self._is_monitor_loading = True
        self._pins_on_trial: Pins | None = None
        """The pins of a selection that may yet be refused. Only that selection may show their snapshot."""
        self._has_looked = asyncio.Event()
        self._selecting = asyncio.Lock()
        self._replacing = asyncio.Lock()
        self._quick_selections: set[asyncio.Future[None]] = set()
        self._slow_selections: set[asyncio.Future[None]] = set()
        """Those that name files, which have to be read, and those that queue behind them."""

    @property
    def is_loading(self) -> bool:
        return self._is_monitor_loading or self._is_restoring or self._latest is not self.context.snapshot

    def start(self, roots: Sequence[Path], editor_settings: Mapping[str, Any], window: EditorWindow | None) -> None:
        """An editor's `window` gets its last selection back."""
        self._loop = asyncio.get_running_loop()
        self._loop.call_later(_SECONDS_FOR_FIRST_FIGURES, self._has_looked.set)
        self._monitor = Monitor(roots, editor_settings, self)
        if window:
            self._memory = SelectionMemory(window)
            self._is_restoring = True
            self._tasks.start(self._restore(self._memory, roots))

    def close(self) -> None:
        self._scheduler.close()
        if self._monitor:
            self._monitor.close()

    def configure(self, roots: Sequence[Path], editor_settings: Mapping[str, Any]) -> None:
        self._started_monitor.configure(roots, editor_settings)

    def look_at(self, paths: Iterable[str]) -> None:
        self._started_monitor.look_at(paths)

    def set_text(self, document: DocumentId, text: str) -> None:
        self.context = replace(self.context, documents=self.context.documents.with_text(document, text))

    def set_cells(self, notebook: Path, cells: tuple[Cell, ...], has_run: bool) -> None:
        """`has_run` says that the editor has just run some of them."""
        self.context = self.context.with_cells(notebook, cells)
        if has_run:
            self._tasks.start(self.run(_REMEMBERING, lambda: remember_version_that_ran(notebook, cells)))

    def close_document(self, document: DocumentId) -> None:
        self.context = replace(self.context, documents=self.context.documents.without(document))

    def set_current_document(self, document: DocumentId) -> None:
        """Requests that are sent after this are about the document's recording, so they wait as for a selection."""
        following = self._tasks.start(self._follow(document.whole))
        self._quick_selections.add(following)
        following.add_done_callback(self._quick_selections.discard)

    async def _follow(self, document: DocumentId) -> None:
        async with self._replacing:
            context = self.context
            following = await self.run(NEXT_CONTEXT, lambda: with_current_document(context, document))
            if following.generation == context.generation:
                self.context = replace(self.context, current_document=document)
            else:
                self._show(await self.run(NEXT_CONTEXT, lambda: _prepare(following)), is_reload=False)

    async def ready(self) -> Context:
        """The context for a request that must be answered at once."""
        return await self._after_selections(_SECONDS_FOR_A_SELECTION)

    async def settled(self) -> Context:
        """The context after the selections that were sent before, unless they have to read files."""
        return await self._after_selections(seconds=None)

    async def let_selections_apply(self) -> None:
        if self._quick_selections:
            await asyncio.wait(self._quick_selections, timeout=_SECONDS_FOR_A_SELECTION)

    async def _after_selections(self, seconds: float | None) -> Context:
        # Helix asks for hints once, so the first answer should have figures. But a large profile is not waited for.
        await self._has_looked.wait()
        documents = self.context.documents  # later edits must not move the request's positions
        if self._quick_selections:
            await asyncio.wait(self._quick_selections, timeout=seconds)
        return replace(self.context, documents=documents)

    async def run(self, lane: Lane, work: Callable[[], _T]) -> _T:
        try:
            return await self._scheduler.run(lane, work)
        finally:
            self._tidier.postpone()

    async def overridden(self, context: Context, filters: Filters, baseline: Sequence[Path], work: Work) -> Context:
        """The context for one request that brings filters, or a baseline, of its own."""
        recording = await asyncio.wrap_future(self._started_monitor.recording_of(baseline)) if baseline else None
        return replace(context, overrides=Overrides(filters, recording, work))

    async def select(self, request: SelectRequest) -> None:
        """Change what is shown, wholly or not at all. Selections apply one at a time, in the order of their arrival."""
        applied = asyncio.get_running_loop().create_future()
        may_wait_for_files = request.names_files or (bool(self._slow_selections) and not request.only_hides_or_shows)
        pending = self._slow_selections if may_wait_for_files else self._quick_selections
        pending.add(applied)
        try:
            await self._has_looked.wait()
            documents = self.context.documents
            if request.only_hides_or_shows and self._slow_selections:  # no other selection depends on this one
                await self._apply(request, documents, pins=None)
            else:
                async with self._selecting:
                    await self._pin_and_apply(request, documents)
        finally:
            pending.discard(applied)
            applied.set_result(None)
        # The selection has applied, so it is kept even if its request is cancelled now.
        await asyncio.shield(self.keep_selection())

    async def keep_selection(self) -> None:
        """For the editor's next server."""
        memory = self._memory
        context = self.context
        if memory is None or self._is_restoring or not context.snapshot.roots:
            return
        lapsed = [] if self.is_loading else [each.name for each in self.overview.choices.filters if each.has_lapsed]
        await self.run(_KEEPING, lambda: memory.keep(KeptSelection.of(context, lapsed), context.snapshot.roots))

    async def _restore(self, memory: SelectionMemory, roots: Sequence[Path]) -> None:
        async with self._selecting:
            try:
                kept = await self.run(_KEEPING, lambda: memory.recall(roots))
                async with self._replacing:
                    self.context = kept.put_into(self.context)
                lost = await restore_pins(kept, self._started_monitor)
            except ProflsError as error:
                lost = [f"the last selection could not be restored: {error}"]
            finally:
                self._is_restoring = False
                await self._catch_up()
        for message in lost:
            self._listener.on_warning(message)
        self._listener.on_restored()

    async def _apply(self, request: SelectRequest, documents: Documents, pins: Pins | None) -> None:
        """`documents` are as they were when the request was sent. Without `pins`, the same profiles stay."""
        async with self._replacing:
            context = replace(self.context, documents=documents)
            snapshot = self._latest if self._latest.pins == pins else context.snapshot
            is_editor = self._memory is not None
            prepared = await self.run(
                NEXT_CONTEXT, lambda: _prepare(with_selection(context, snapshot, request, is_editor))
            )
            self._show(prepared, is_reload=False)

    async def _pin_and_apply(self, request: SelectRequest, documents: Documents) -> None:
        async with self._replacing:  # a change of the current document may be under way
            pins = request.pins_after(self.context)
        if pins == self.context.snapshot.pins:
            await self._apply(request, documents, pins)
            return
        self._pins_on_trial = pins
        monitor = self._started_monitor
        change = monitor.pin(pins)
        try:
            await asyncio.wrap_future(change)
            await self._apply(request, documents, pins)
            monitor.keep_pins()
        except BaseException:  # the selection was refused or cancelled
            await asyncio.shield(asyncio.wrap_future(monitor.undo_pins(change)))
            raise
        finally:
            self._pins_on_trial = None
            self._tasks.start(self._catch_up())

    # The monitor calls these three on its own thread.

    def on_snapshot(self, snapshot: Snapshot, is_loading: bool) -> None:
        self._on_loop(lambda: self._note_snapshot(snapshot, is_loading))

    def on_loading(self, path: Path) -> None:
        self._on_loop(lambda: self._note_loading(path))

    def on_message(self, message: str) -> None:
        self._on_loop(lambda: self._listener.on_warning(message))

    def _on_loop(self, action: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(action)

    def _note_loading(self, path: Path) -> None:
        self._is_monitor_loading = True
        self._listener.on_reading(path)

    def _note_snapshot(self, snapshot: Snapshot, is_loading: bool) -> None:
        self._latest = snapshot
        self._is_monitor_loading = is_loading
        self._tasks.start(self._catch_up())

    async def _catch_up(self) -> None:
        async with self._replacing:
            context = self.context
            snapshot = self._latest
            if snapshot is context.snapshot:
                self._announce()
            elif snapshot.pins != self._pins_on_trial and not self._is_restoring:
                prepared = await self.run(NEXT_CONTEXT, lambda: _prepare_snapshot(context, snapshot))
                self._show(prepared, is_reload=bool(context.snapshot.recordings))

    def _show(self, prepared: _Prepared, is_reload: bool) -> None:
        has_new_figures = prepared.context.generation != self.context.generation
        # The documents may have been edited while the context was being prepared.
        context = replace(prepared.context, documents=self.context.documents)
        self.context = context
        self.overview = prepared.overview
        if has_new_figures:
            if self._warming:
                self._warming.cancel()
            self._warming = self._tasks.start(self.run(BACKGROUND, lambda: warm(context)))
            self._listener.on_new_figures(is_reload)
        self._announce()

    def _announce(self) -> None:
        if self.context.snapshot.recordings or not self.is_loading:
            self._has_looked.set()
        self._listener.on_new_status()

    @property
    def _started_monitor(self) -> Monitor:
        if self._monitor is None:
            raise ProflsError("the server has not been initialized yet")
        return self._monitor


def _prepare(context: Context) -> _Prepared:
    return _Prepared(context, overview(context))


def _prepare_snapshot(context: Context, snapshot: Snapshot) -> _Prepared:
    """A fault here must not leave the old figures up, with the status loading for ever."""
    following = with_snapshot(context, snapshot)
    try:
        return _prepare(following)
    except Exception as error:
        _log.exception("preparing new figures")
        return _Prepared(following, Overview(problem=f"profls failed to show the profile ({error!r})"))
