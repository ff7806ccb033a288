"""Recognises a profile of TypeScript that was compiled in memory, and recorded without its source map.

V8 then gives the source's URL with the generated code's lines. Those fall inside the right function often enough to
look plausible, so none of them is used.
"""

from collections.abc import Sequence
from dataclasses import replace

from profls.documents.outline import Outline
from profls.placement.lines.evidence import with_parameters_as_recorded
from profls.placement.visits import Visit


def is_compiled_in_memory(visits: Sequence[Visit], outline: Outline) -> bool:
    """Whether some function's parameters are not at the line and column that V8 recorded. An edit looks the same."""
    if outline.language is None or not outline.language.is_compiled_in_memory:
        return False
    return any(_starts_elsewhere(visit, outline) for visit in visits if visit.column and visit.start)


def without_positions(visit: Visit) -> Visit:
    """With nothing but its name to go by, if V8 recorded it."""
    if not visit.column:
        return visit
    return replace(visit, start=0, column=0, lines=dict.fromkeys(visit.lines, 0), ticks=None)


def _starts_elsewhere(visit: Visit, outline: Outline) -> bool:
    if visit.name.kind not in ("named", "closure"):
        return False
    if visit.name.kind == "closure":
        # V8 puts an arrow function at its `async` or its first parameter, so for a closure only the line is compared.
        return not any(definition.starts_on(visit.start) for definition in outline.definitions)
    if any(outline.definitions[index].is_closure for index in with_parameters_as_recorded(visit, outline)):
        return False  # V8 infers names that the text does not plainly give.
    named = [outline.definitions[index] for index in outline.definitions_named(visit.name.simple)]
    column = outline.byte_column(visit.start, visit.column - 1)
    for definition in named:
        if definition.starts_on(visit.start) and (definition.is_closure or definition.parameters_column == column):
            return False
    return bool(named)
