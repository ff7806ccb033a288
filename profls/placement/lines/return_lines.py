"""Moves a caller's frame from the line of its return address to the line of the call.

With frame pointers, perf looks up the address to which a call will return, and that is often on the next statement.
With DWARF it looks up the call itself. Its text does not say which it did, so the source has to tell.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from profls.documents.definitions import Definition
from profls.documents.outline import Outline
from profls.placement.visits import Visit

# A line that holds nothing but punctuation or `else` is no statement.
_STATEMENT = re.compile(r"\b(?!else\b)\w")
_ENDS_OF_STATEMENT = (";", "{", "}")


def with_lines_of_calls(visits: Sequence[Visit], outline: Outline) -> Sequence[Visit]:
    """The visits as they are, unless some call stands in the statement just before its recorded line."""
    if not any(visit.may_have_return_lines for visit in visits):
        return visits
    calls = [_calls_astray(visit, outline) for visit in visits]
    if not any(call.in_statement_before for own in calls for call in own.values()):
        return visits
    moved = []
    for visit, own in zip(visits, calls, strict=True):
        lines = {frame: call.line_of_call() for frame, call in own.items()}
        moved.append(replace(visit, lines={**visit.lines, **lines}))
    return moved


class _CallAstray:
    """A frame whose callee is named in its function, but not in the statement of its recorded line."""

    def __init__(self, naming: list[int], statement_before: range) -> None:
        self._naming = naming
        self.in_statement_before = [line for line in naming if line in statement_before]

    def line_of_call(self) -> int:
        """0 if several lines could be it. An optimiser may put any code after a call, such as the head of a loop."""
        possible = self.in_statement_before or self._naming
        return possible[0] if len(possible) == 1 else 0


def _calls_astray(visit: Visit, outline: Outline) -> dict[int, _CallAstray]:
    """By frame."""
    found = {}
    for frame, callees in visit.calls.items():
        line = visit.lines.get(frame, 0)
        owner = outline.owners[line] if outline.is_code(line) else None
        names = [re.escape(name) for name in callees if name]
        if owner is None or not names:
            continue
        definition = outline.definitions[owner]
        call = re.compile(rf"\b({'|'.join(names)})\s*(\(|<|::<)")
        body = range(definition.line + 1, definition.end + 1)
        naming = [each for each in body if call.search(outline.lines[each - 1]) and outline.is_code(each)]
        statement = _statement_at(line, definition, outline)
        if naming and not any(each in statement for each in naming):
            found[frame] = _CallAstray(naming, _statement_before(statement.start, definition, outline))
    return found


def _statement_at(line: int, definition: Definition, outline: Outline) -> range:
    first = line
    while first - 1 > definition.line and not _ends_statement(first - 1, outline):
        first -= 1
    last = line
    while last < definition.end and not _ends_statement(last, outline):
        last += 1
    return range(first, last + 1)


def _statement_before(line: int, definition: Definition, outline: Outline) -> range:
    for earlier in range(line - 1, definition.line, -1):
        if outline.is_code(earlier) and _STATEMENT.search(outline.lines[earlier - 1]):
            return _statement_at(earlier, definition, outline)
    return range(0)


def _ends_statement(line: int, outline: Outline) -> bool:
    """A blank line or a comment counts as an end too, and so does every line of a language without semicolons."""
    if not outline.is_code(line) or (outline.language and not outline.language.has_semicolons):
        return True
    return outline.lines[line - 1].split("//")[0].rstrip().endswith((*_ENDS_OF_STATEMENT, "*/", ")"))
