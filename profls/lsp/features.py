"""Inlay hints, code lenses, hovers and call hierarchy."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from profls.analysis.aggregator import Direction
from profls.errors import ProflsError
from profls.lsp.positions import path_of
from profls.lsp.server import Server
from profls.present import labels
from profls.present.escaping import counted, plain
from profls.present.hover import function_list, hover
from profls.present.numbers import percent
from profls.queries.annotations import Annotator, Figure
from profls.queries.details import details_of, neighbour
from profls.queries.view import Location

_MOST_LENSES_A_LINE, _MOST_CALLS = 3, 200
_log = logging.getLogger(__name__)


def register(server: Server) -> None:
    def answer(method: str, handler: Callable[[Server, Annotator, Any], Any], nothing: Any) -> None:
        async def guarded(params: Any) -> Any:
            await server.ready()
            try:
                path = path_of(params.item.uri if hasattr(params, "item") else params.text_document.uri)
                annotator = server.session.annotator(path) if path and not server.is_hidden else None
                with server.session.texts.at_one_moment():
                    return handler(server, annotator, params) if annotator else nothing
            except ProflsError:
                return nothing
            except Exception:  # an error here would become a toast at every keystroke
                _log.exception("answering %s", method)
                return nothing

        server.feature(method)(guarded)

    drawn: dict[str, tuple[int | None, int]] = {}

    def hints_twice(server: Server, annotator: Annotator, params: types.InlayHintParams) -> list[types.InlayHint]:
        # With two servers Neovim draws only the first reply, unless it is asked to refresh once more.
        uri = params.text_document.uri
        state = server.workspace.get_text_document(uri).version, server.generation
        if server.client_name == "neovim" and drawn.get(uri) != state:
            drawn[uri] = state
            asyncio.get_running_loop().call_later(0.1, server.refresh)
        return _hints(server, annotator, params)

    answer(types.TEXT_DOCUMENT_INLAY_HINT, hints_twice, [])
    answer(types.TEXT_DOCUMENT_CODE_LENS, _lenses, [])
    answer(types.TEXT_DOCUMENT_HOVER, _hover, None)
    answer(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, _prepare_calls, None)
    answer(types.CALL_HIERARCHY_INCOMING_CALLS, _incoming_calls, [])
    answer(types.CALL_HIERARCHY_OUTGOING_CALLS, _outgoing_calls, [])


def function_at(server: Server, annotator: Annotator, position: types.Position) -> Figure | None:
    return annotator.function_at(*server.positions.line_and_column(annotator.outline.lines, position))


def _hot(server: Server, annotator: Annotator, figures: list[Figure]) -> list[Figure]:
    threshold = server.session.snapshot.settings.threshold
    return [figure for figure in figures if labels.is_hot(annotator.view, figure, threshold)]


def _hints(server: Server, annotator: Annotator, params: types.InlayHintParams) -> list[types.InlayHint]:
    def visible(figures: list[Figure]) -> list[Figure]:
        first, last = params.range.start.line + 1, params.range.end.line + (params.range.end.character > 0)
        return _hot(server, annotator, [figure for figure in figures if first <= figure.place.line <= last])

    threshold, lines = server.session.snapshot.settings.threshold, annotator.outline.lines
    hints = {figure.place.line: labels.hint(annotator, figure, threshold) for figure in visible(annotator.lines)}
    if server.client_name == "helix":  # which has no lenses
        functions = [each for each in visible(annotator.functions) if lines[each.place.line - 1].count(each.place.name)]
        hints |= {each.place.line: labels.lens(annotator, each) for each in reversed(functions)}
    return [
        types.InlayHint(server.positions.position(lines, line), " " * server.is_vscode + label, padding_left=True)
        for line, label in sorted(hints.items())
    ]


def _lenses(server: Server, annotator: Annotator, params: types.CodeLensParams) -> list[types.CodeLens]:
    by_line, lines, lenses = defaultdict(list), annotator.outline.lines, []
    for figure in _hot(server, annotator, annotator.functions):
        by_line[figure.place.line].append(figure)
    for line, figures in by_line.items():
        if len(figures) > _MOST_LENSES_A_LINE:
            title = f"{len(figures)} hot functions on this line: hover for the list"
            lenses.append(
                types.CodeLens(server.positions.range(lines, line, (0, 1)), types.Command(title=title, command=""))
            )
            continue
        for figure in figures:
            place = figure.place
            # A lens stands above the line, so it says whose it is unless that is plain.
            is_plain = len(figures) == 1 and lines[line - 1][slice(*place.columns)] == place.name
            title = labels.lens(annotator, figure, named=not is_plain)
            if callers := annotator.caller_count(figure):
                title += f" | {counted(callers, 'caller')}"
            where = server.positions.range(lines, line, place.columns)
            arguments = [params.text_document.uri, where.start.line, where.start.character]
            lenses.append(
                types.CodeLens(where, types.Command(title=title, command="profls.showCallers", arguments=arguments))
            )
    return lenses


def _hover(server: Server, annotator: Annotator, params: types.HoverParams) -> types.Hover | None:
    line, column = server.positions.line_and_column(annotator.outline.lines, params.position)
    functions = [figure for figure in annotator.functions if figure.place.line == line]
    named = [figure for figure in functions if figure.place.columns[0] <= column <= figure.place.columns[1]]
    if not named and len(hot := _hot(server, annotator, functions)) > _MOST_LENSES_A_LINE:
        text = function_list(annotator, hot)
    elif figures := named or [figure for figure in annotator.lines if figure.place.line == line] or functions:
        text = hover(details_of(annotator, figures[0]), server.is_vscode)
    else:
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text))


def _prepare_calls(
    server: Server, annotator: Annotator, params: types.CallHierarchyPrepareParams
) -> list[types.CallHierarchyItem] | None:
    figure = function_at(server, annotator, params.position)
    if figure is None:
        return None
    return [_item(server, Location(annotator.path, figure.place), figure.place.name, labels.lens(annotator, figure))]


def _incoming_calls(
    server: Server, annotator: Annotator, params: types.CallHierarchyIncomingCallsParams
) -> list[types.CallHierarchyIncomingCall]:
    return [types.CallHierarchyIncomingCall(*call) for call in _calls(server, annotator, params.item, "callers")]


def _outgoing_calls(
    server: Server, annotator: Annotator, params: types.CallHierarchyOutgoingCallsParams
) -> list[types.CallHierarchyOutgoingCall]:
    return [types.CallHierarchyOutgoingCall(*call) for call in _calls(server, annotator, params.item, "callees")]


def _calls(
    server: Server, annotator: Annotator, item: types.CallHierarchyItem, direction: Direction
) -> list[tuple[types.CallHierarchyItem, list[types.Range]]]:
    view, figure, calls = annotator.view, function_at(server, annotator, item.selection_range.start), []
    rows = (
        view.tables.calls([view.frames_at(annotator.path, figure.place)], direction, limit=_MOST_CALLS)
        if figure
        else []
    )
    for row in rows:
        # An item must have a place; `profls/callers` lists the others too.
        if definition := view.locate(row.group.frame, row.side):
            name = neighbour(view, row).name
            if server.client_name == "neovim" and row.total is not None:  # whose list shows the name alone
                name = f"{percent(view.sides[0].whole.share(row.total))} {name}"
            other = _item(server, definition, name, labels.row_label(view, row, "pair"))
            sites = [view.locate(frame, line=True) for _, _, frame in row.sites or ()]
            ranges = [server.positions.range_of(site) for site in sites if site]
            calls.append((other, ranges or [(other if direction == "callers" else item).selection_range]))
    return calls


def _item(server: Server, location: Location, name: str, detail: str) -> types.CallHierarchyItem:
    uri, where = server.positions.uri(location.path), server.positions.range_of(location)
    first, last = location.place.span if location.place.name else (location.place.line,) * 2
    whole = types.Range(types.Position(first - 1, 0), types.Position(last, 0))
    return types.CallHierarchyItem(plain(name), types.SymbolKind.Function, uri, whole, where, detail=detail)
