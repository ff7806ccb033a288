"""Keeps an editor's selection in the cache, so that its next server starts with it."""

import asyncio
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from profls.documents.store import Documents
from profls.errors import ProflsError, listed
from profls.queries.context import ChosenFor, Context
from profls.queries.selection import CallSite, Filters, Selection, Work
from profls.system import cache
from profls.workspace.history.kept_baseline import KeptBaseline
from profls.workspace.monitor import Monitor
from profls.workspace.snapshot import Content, Pins


@dataclass(frozen=True)
class EditorWindow:
    editor: str
    id: str | None = None
    """Tells the windows of an editor apart, if the client gives it."""


class KeptSelection(Struct, frozen=True, kw_only=True):
    """It is stored in the cache, so a new field needs a default."""

    pins: Pins = field(default_factory=Pins)
    baseline: KeptBaseline | None = None
    filters: Filters = field(default_factory=Filters)
    call_site: CallSite | None = None
    chosen_for: dict[str, ChosenFor] = {}
    work: Work = field(default_factory=Work)
    work_is_for: Content | None = None
    is_hidden: bool = False

    @staticmethod
    def of(context: Context, leaving_out: Collection[str]) -> "KeptSelection":
        """`leaving_out` are names of filters."""
        baseline = context.snapshot.chosen_baseline
        selection = context.selection.keeping(context.selection.filters.mentioned().keys() - leaving_out)
        return KeptSelection(
            pins=context.snapshot.pins,
            baseline=KeptBaseline.of(baseline) if baseline else None,
            filters=selection.filters,
            call_site=selection.call_site,
            chosen_for=dict(context.chosen_for),
            work=context.work,
            work_is_for=context.work_is_for,
            is_hidden=context.is_hidden,
        )

    def put_into(self, context: Context) -> Context:
        """All but the pins, whose files have to be read first."""
        # The call site is not parsed again, because its line counts in the text of its time.
        parsed = Selection().changed(msgspec.structs.replace(self.filters, called_from=None), Documents())
        return replace(
            context,
            selection=msgspec.structs.replace(parsed, filters=self.filters, call_site=self.call_site),
            chosen_for=self.chosen_for,
            work=self.work,
            work_is_for=self.work_is_for,
            is_hidden=self.is_hidden,
        )


class SelectionMemory:
    """Of one editor. A window gets its own selection back, and a new window the one that any window kept last."""

    def __init__(self, window: EditorWindow) -> None:
        self._window = window
        self._copied_baseline: KeptBaseline | None = None

    def recall(self, roots: Sequence[Path]) -> KeptSelection:
        """Raises ProflsError if a selection was kept, and cannot be understood."""
        own_record = self._record(roots, self._window.id)
        stored = cache.get_record(own_record, dict[str, Any])
        if stored is None and self._window.id:
            stored = cache.get_record(self._record(roots, None), dict[str, Any]) or {}
            cache.put_record(own_record, stored)
        try:
            return msgspec.convert(stored or {}, KeptSelection, dec_hook=lambda _, path: Path(os.fsdecode(path)))
        except msgspec.ValidationError:
            raise ProflsError("another version of profls stored it") from None

    def keep(self, kept: KeptSelection, roots: Sequence[Path]) -> None:
        """For one thread at a time."""
        stored = msgspec.to_builtins(kept, builtin_types=[bytes], enc_hook=os.fsencode)
        for window_id in {None, self._window.id}:
            cache.put_record(self._record(roots, window_id), stored)
        if kept.baseline and kept.baseline != self._copied_baseline:
            kept.baseline.copy_files()
            self._copied_baseline = kept.baseline

    def _record(self, roots: Sequence[Path], window_id: str | None) -> str:
        return f"selection {self._window.editor} {window_id} {sorted(map(str, roots))}"


async def restore_pins(kept: KeptSelection, monitor: Monitor) -> list[str]:
    """Returns a message for each choice that is lost."""

    async def failure_of(pins: Pins) -> str | None:
        try:
            await asyncio.wrap_future(monitor.pin(pins, kept.baseline if pins.baseline else None))
        except (ProflsError, OSError) as error:
            return str(error)
        monitor.keep_pins()
        return None

    pins = kept.pins
    if pins == Pins() or await failure_of(pins) is None:
        return []
    lost = []
    without_baseline = replace(pins, baseline=None) if pins.baseline else pins
    if pins.profiles and (failure := await failure_of(without_baseline)):
        lost.append(f"the pin of {_names(pins.profiles)} could not be restored: {failure}")
        pins = replace(pins, profiles=None)
    if failure := await failure_of(pins):
        lost.append(f"the baseline {_names(pins.baseline or ())} could not be restored: {failure}")
    return lost


def _names(paths: Sequence[Path]) -> str:
    return listed(path.name for path in paths)
