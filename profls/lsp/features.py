"""Inlay hints, code lenses and hovers."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from lsprotocol import types

from profls.lsp.server import Server
from profls.present import labels
from profls.present.hover import function_list, hover
from profls.queries.annotations import MOST_LENSES_ON_A_LINE, Annotation, AnnotationsRequest, annotations
from profls.queries.context import Context
from profls.queries.details import FunctionList, details
from profls.queries.replies import Columns, DocumentId, LineSpan
from profls.queries.scheduling import HOVERS


class _Drawing(NamedTuple):
    version: int | None
    generation: int


def register(server: Server) -> None:
    drawn: dict[str, _Drawing] = {}

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        uri = params.text_document.uri
        hints = await server.draw(uri, partial(_hints, server, params))
        if hints is not None and server.client.draws_only_the_first_reply:
            drawing = _Drawing(server.workspace.get_text_document(uri).version, server.live.context.generation)
            if drawn.get(uri) != drawing:
                drawn[uri] = drawing
                server.refresher.repeat_soon()
        return hints or []

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        return await server.draw(params.text_document.uri, partial(_lenses, server, params)) or []

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hovers(params: types.HoverParams) -> types.Hover | None:
        return await server.answer_about(params.text_document.uri, partial(_hover, server, params), HOVERS)


def _hints(
    server: Server, params: types.InlayHintParams, context: Context, document: DocumentId
) -> list[types.InlayHint] | None:
    end = params.range.end
    last_line = end.line + 1 if end.character > 0 else end.line  # a range excludes its end
    within = LineSpan(params.range.start.line + 1, last_line)
    request = AnnotationsRequest(document=document, functions=server.client.lacks_lenses, within=within)
    found = annotations(context, request)
    if found is None or found.source is None:
        return None
    source = found.source

    label_of_line = {
        line.place.line: labels.hint(found.heading, line, found.threshold) for line in found.lines if line.is_hot
    }
    # In an editor without lenses, the first function that is named on a line takes that line's hint.
    for function in reversed(found.functions):
        if function.is_hot and function.place.name in source[function.place.line - 1]:
            label_of_line[function.place.line] = labels.lens(found.heading, function)

    space = " " if server.client.wants_space_before_hints else ""
    return [
        types.InlayHint(server.positions.end_of_line(line, source[line - 1]), space + label, padding_left=True)
        for line, label in sorted(label_of_line.items())
    ]


def _lenses(
    server: Server, params: types.CodeLensParams, context: Context, document: DocumentId
) -> list[types.CodeLens]:
    found = annotations(context, AnnotationsRequest(document=document, lines=False, count_callers=True))
    if found is None or found.source is None:
        return []
    functions_by_line: dict[int, list[Annotation]] = defaultdict(list)
    for function in found.functions:
        if function.is_hot:
            functions_by_line[function.place.line].append(function)

    lenses = []
    for line, functions in functions_by_line.items():
        text = found.source[line - 1]
        if len(functions) > MOST_LENSES_ON_A_LINE:
            title = f"{len(functions)} hot functions on this line: hover for the list"
            line_start = server.positions.range(line, text, Columns(0, 1))
            lenses.append(types.CodeLens(line_start, types.Command(title=title, command="")))
            continue
        for function in functions:
            columns = function.place.columns
            # A lens stands above the line, so it names its function unless it is obvious whose it is.
            is_obvious = len(functions) == 1 and text[columns.start : columns.end] == function.place.name
            where = server.positions.range(line, text, columns)
            command = types.Command(
                title=labels.lens(found.heading, function, named=not is_obvious),
                command="profls.showCallers",
                arguments=[params.text_document.uri, where.start.line, where.start.character],
            )
            lenses.append(types.CodeLens(where, command))
    return lenses


def _hover(server: Server, params: types.HoverParams, context: Context, document: DocumentId) -> types.Hover | None:
    found = details(context, server.positions.in_source(context, document, params.position))
    if found is None:
        return None
    text = function_list(found) if isinstance(found, FunctionList) else hover(found, server.client.renders_tables)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text))
