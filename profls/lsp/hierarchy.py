"""LSP's call hierarchy."""

from copy import copy
from functools import partial
from typing import NamedTuple

from lsprotocol import types

from profls.lsp.server import Server
from profls.present import labels
from profls.present.escaping import plain
from profls.present.numbers import amount, percent
from profls.present.summaries import join_present
from profls.queries.calls import MOST_CALLS_IN_A_HIERARCHY, Direction, call_hierarchy, hierarchy_root
from profls.queries.context import Context
from profls.queries.replies import DocumentId, Heading, Location, Row
from profls.queries.scheduling import TABLES

_NOTICE = "notice"
"""The `data` of an item that is no function."""


class _CallItem(NamedTuple):
    item: types.CallHierarchyItem
    ranges: list[types.Range]


class _Site(NamedTuple):
    range: types.Range
    weight: float | None


def register(server: Server) -> None:
    async def calls_of(item: types.CallHierarchyItem, direction: Direction) -> list[_CallItem]:
        if item.data == _NOTICE:
            return []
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
    found = hierarchy_root(context, server.positions.in_source(context, document, position))
    if not (found and found.heading and found.subject and found.subject.location):
        return None
    row = found.subject
    return [_item(server, found.subject.location, row.short_name, labels.row_label(found.heading, row, "total"))]


def _calls(
    server: Server, asked: types.CallHierarchyItem, direction: Direction, context: Context, document: DocumentId
) -> list[_CallItem]:
    position = server.positions.in_source(context, document, asked.selection_range.start)
    found = call_hierarchy(context, position, direction)
    if found is None or found.heading is None:
        return []
    items = []
    for row in found.rows:
        assert row.location
        definition = _item(server, row.location, row.short_name, _detail(found.heading, row))
        caller = definition if direction == "callers" else asked
        # A range has no URI of its own, so a line that was inlined from another file cannot be given.
        sites = [
            _Site(server.positions.range_of(call.location), call.weight)
            for call in row.placed_calls
            if call.location and server.positions.uri(call.location.document) == caller.uri
        ]
        # Neovim lists nothing for a call without a range, so the caller's name stands in for unknown lines.
        sites = sites or [_Site(caller.selection_range, row.figures.total)]
        if server.client.lists_calls_by_name_alone:
            items += [_named_by_weight(found.heading, definition, site) for site in sites]
        else:
            items.append(_CallItem(definition, [site.range for site in sites]))
    if found.is_cut:
        items.append(_notice_of_more(asked, direction))
    return items


def _notice_of_more(asked: types.CallHierarchyItem, direction: Direction) -> _CallItem:
    """The protocol has no place for a note, so this is an item that leads back to the function."""
    notice = copy(asked)
    notice.name = f"Only the {MOST_CALLS_IN_A_HIERARCHY} heaviest {direction} are listed"
    notice.detail = f"`profls {direction}` has them all"
    notice.data = _NOTICE
    return _CallItem(notice, [asked.selection_range])


def _detail(heading: Heading, row: Row) -> str:
    label = labels.row_label(heading, row, "pair")
    if len(row.placed_calls) <= 1:
        return label
    sites = [f"line {call.place.line or '?'}: {amount(call.weight, heading.metric)}" for call in row.placed_calls]
    return join_present(label, ", ".join(sites))


def _named_by_weight(heading: Heading, item: types.CallHierarchyItem, site: _Site) -> _CallItem:
    """For a client that repeats an item's name for each of its ranges, and shows nothing else of it."""
    named = copy(item)
    if site.weight is not None:
        named.name = f"{percent(heading.whole.share(site.weight))} {item.name}"
    return _CallItem(named, [site.range])


def _item(server: Server, location: Location, name: str, detail: str) -> types.CallHierarchyItem:
    return types.CallHierarchyItem(
        name=plain(name),
        kind=types.SymbolKind.Function,
        uri=server.positions.uri(location.document),
        range=types.Range(types.Position(location.span.first - 1, 0), types.Position(location.span.last, 0)),
        selection_range=server.positions.range_of(location),
        detail=detail,
    )
