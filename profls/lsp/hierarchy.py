"""LSP's call hierarchy."""

from functools import partial
from typing import NamedTuple

from lsprotocol import types

from profls.lsp.server import Server
from profls.present import labels
from profls.present.escaping import plain
from profls.present.numbers import percent
from profls.queries.annotations import function_at
from profls.queries.calls import Direction, call_hierarchy
from profls.queries.context import Context
from profls.queries.replies import DocumentId, Location
from profls.queries.scheduling import TABLES


class _CallItem(NamedTuple):
    item: types.CallHierarchyItem
    ranges: list[types.Range]


def register(server: Server) -> None:
    async def calls_of(item: types.CallHierarchyItem, direction: Direction) -> list[_CallItem]:
        return await server.answer_about(item.uri, partial(_calls, server, item, direction), TABLES) or []

    @server.feature(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY)
    async def prepare(params: types.CallHierarchyPrepareParams) -> list[types.CallHierarchyItem] | None:
        return await server.answer_about(params.text_document.uri, partial(_prepare, server, params.position))

    @server.feature(types.CALL_HIERARCHY_INCOMING_CALLS)
    async def incoming(params: types.CallHierarchyIncomingCallsParams) -> list[types.CallHierarchyIncomingCall]:
        calls = await calls_of(params.item, "callers")
        return [types.CallHierarchyIncomingCall(from_=call.item, from_ranges=call.ranges) for call in calls]

    @server.feature(types.CALL_HIERARCHY_OUTGOING_CALLS)
    async def outgoing(params: types.CallHierarchyOutgoingCallsParams) -> list[types.CallHierarchyOutgoingCall]:
        calls = await calls_of(params.item, "callees")
        return [types.CallHierarchyOutgoingCall(to=call.item, from_ranges=call.ranges) for call in calls]


def _prepare(
    server: Server, position: types.Position, context: Context, document: DocumentId
) -> list[types.CallHierarchyItem] | None:
    found = function_at(context, server.positions.in_source(context, document, position))
    if found is None:
        return None
    return [_item(server, found.location, found.annotation.place.name, labels.lens(found.heading, found.annotation))]


def _calls(
    server: Server, asked: types.CallHierarchyItem, direction: Direction, context: Context, document: DocumentId
) -> list[_CallItem]:
    position = server.positions.in_source(context, document, asked.selection_range.start)
    found = call_hierarchy(context, position, direction)
    if found is None:
        return []
    items = []
    for call in found.calls:
        name = call.row.source_name
        if server.client.lists_calls_by_name_alone and call.row.figures.total is not None:
            name = f"{percent(found.heading.whole.share(call.row.figures.total))} {name}"
        item = _item(server, call.definition, name, labels.row_label(found.heading, call.row, "pair"))
        # Neovim lists nothing for a call without a range, so the caller's name stands in for unknown lines.
        caller = item if direction == "callers" else asked
        ranges = [server.positions.range_of(site) for site in call.sites] or [caller.selection_range]
        items.append(_CallItem(item, ranges))
    return items


def _item(server: Server, location: Location, name: str, detail: str) -> types.CallHierarchyItem:
    return types.CallHierarchyItem(
        name=plain(name),
        kind=types.SymbolKind.Function,
        uri=server.positions.uri(location.document),
        range=types.Range(types.Position(location.span.first - 1, 0), types.Position(location.span.last, 0)),
        selection_range=server.positions.range_of(location),
        detail=detail,
    )
