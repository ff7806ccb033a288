"""`profls/select`: changes what is shown, wholly or not at all."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from profls.analysis.selection import Selection
from profls.errors import ProflsError
from profls.lsp.params import Choice, Site, parse
from profls.lsp.positions import file_of
from profls.lsp.server import Server
from profls.queries.session import Session
from profls.queries.view import Work
from profls.workspace.snapshot import Pins, Snapshot


async def select(server: Server, params: dict[str, Any]) -> None:
    if unknown := params.keys() - {*Choice.__struct_fields__, *Selection.__struct_fields__}:
        raise ProflsError(f"a selection has no key {min(unknown)!r}")
    choice, before = parse(params, Choice), server.session
    pins = Pins(
        paths_of(choice.profiles) or None if "profiles" in params else before.snapshot.pins.profiles,
        paths_of(choice.baseline) if "baseline" in params else before.snapshot.pins.baseline,
    )
    work = Work.of(
        choice.work if "work" in params else before.work.now,
        choice.baseline_work if "baseline_work" in params else before.work.baseline,
    )

    def session_of(snapshot: Snapshot) -> Session:
        # What was chosen for another recording may not apply to this one, and is no reason to refuse.
        kept = replace(server.session, snapshot=snapshot).active if snapshot is not before.snapshot else before.active
        selection = filtered(kept.selection if kept else before.selection, params)
        session = replace(server.session, snapshot=snapshot, selection=selection, work=work)
        session.check()
        if params.get("called_from") and session.active and not session.active.sides[0].whole.base:
            raise ProflsError("the recording has no call from there; choose a line or a function that calls another")
        return session

    async def pin(pins: Pins) -> Snapshot:
        return await asyncio.wrap_future(server.monitor.call(lambda workspace: workspace.pin(pins)))

    if pins == before.snapshot.pins:
        session = session_of(before.snapshot)
    else:
        try:
            session = session_of(await pin(pins))
        except ProflsError:
            server.show(replace(server.session, snapshot=await pin(before.snapshot.pins)))
            raise
    server.is_hidden = choice.hidden if "hidden" in params else server.is_hidden
    server.show(session)


def filtered(selection: Selection, params: dict[str, Any]) -> Selection:
    """The selection with the filters that the params set or clear."""
    changes = {key: params[key] for key in Selection.__struct_fields__ if key in params}
    if isinstance(changes.get("called_from"), dict):
        site = parse(changes["called_from"], Site)
        changes["called_from"] = f"{file_of(site.uri)}:{site.position.line + 1}"
    return parse(msgspec.to_builtins(selection) | changes, Selection)


def paths_of(uris: list[str] | str | None) -> tuple[Path, ...] | None:
    return None if uris is None else tuple(map(file_of, [uris] if isinstance(uris, str) else uris))
