"""Moves a caller's frame from the line of its return address to the line of the call.

With frame pointers, perf looks up the address to which a call will return, and that is often on the next statement.
With DWARF it looks up the call itself. Its text does not say which it did, so the source has to tell.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from profls.documents.definition import Definition
from profls.documents.outline import Outline
from profls.placement.visits import Visit

# A line that holds nothing but punctuation or `else` is no statement.
_STATEMENT = re.compile(r"\b(?!else\b)\w")
_ENDS_OF_STATEMENT = (";", "{", "}")
# Arguments, generic arguments, or the variable that a C++ constructor makes.
_AFTER_CALLEE = r"(\s*(\(|<|::<)|\s+\w+\s*[({;])"
_BARE_CALL = re.compile(r"[\w.:>*()\[\]-]+\(.*\);")


@dataclass(frozen=True)
class _CallingFrame:
    frame: int
    line: int
    """As it was recorded."""
    naming: tuple[int, ...]
    """The lines of the function that name the callee."""
    in_statement: list[int]
    in_statement_before: list[int]
    """Those of them in the statement of the recorded line, and in the one before."""
    follows_bare_call: bool
    """The statement before is a call and nothing else, so it returns to the recorded line."""

    @property
    def is_one_statement_late(self) -> bool:
        return bool(self.in_statement_before) and not self.in_statement

    def line_of_call(self) -> int:
        """0 if several lines could be it. An optimiser may put any code after a call, such as the head of a loop."""
        if not self.naming:  # The call is through a pointer, an operator or a macro.
            return 0 if self.follows_bare_call else self.line
        if self.in_statement and self.in_statement_before:
            return 0
        if self.line in self.in_statement:
            return self.line
        possible = self.in_statement or self.in_statement_before or self.naming
        return possible[0] if len(possible) == 1 else 0


def with_lines_of_calls(visits: Sequence[Visit], outline: Outline) -> Sequence[Visit]:
    """A frame leaves its statement only if some call of the file stands in the statement before its recorded line."""
    if not any(visit.may_have_return_lines for visit in visits):
        return visits
    calling = [_calling_frames(visit, outline) for visit in visits]
    has_return_lines = any(each.is_one_statement_late for frames in calling for each in frames)
    moved = []
    for visit, frames in zip(visits, calling, strict=True):
        if has_return_lines:
            lines = {each.frame: each.line_of_call() for each in frames} | _paired_in_order(frames)
        else:
            lines = {each.frame: each.in_statement[0] for each in frames if len(each.in_statement) == 1}
        moved.append(replace(visit, lines={**visit.lines, **lines}))
    return moved


def _paired_in_order(frames: list[_CallingFrame]) -> dict[int, int]:
    """Where a callee has as many frames as calls, and each frame is at its call or just after. By frame."""
    by_calls = defaultdict(list)
    for each in sorted(frames, key=lambda each: each.line):
        by_calls[each.naming].append(each)
    lines = {}
    for naming, own in by_calls.items():
        if not len(naming) == len(own) == len({each.line for each in own}):
            continue
        pairs = list(zip(own, naming, strict=True))
        if all(line in each.in_statement + each.in_statement_before for each, line in pairs):
            lines.update({each.frame: line for each, line in pairs})
    return lines


def _calling_frames(visit: Visit, outline: Outline) -> list[_CallingFrame]:
    found = []
    for frame, callees in visit.calls.items():
        line = visit.lines.get(frame, 0)
        owner = outline.owners[line] if outline.is_code(line) else None
        names = [re.escape(name) for name in callees if name]
        if owner is None or not names:
            continue
        definition = outline.definitions[owner]
        call = re.compile(rf"\b({'|'.join(names)}){_AFTER_CALLEE}")
        body = range(definition.line + 1, definition.end + 1)
        naming = tuple(each for each in body if call.search(outline.lines[each - 1]) and outline.is_code(each))
        statement = _statement_at(line, definition, outline)
        before = _statement_before(statement.start, definition, outline)
        text_before = " ".join(outline.lines[each - 1].strip() for each in before)
        found.append(
            _CallingFrame(
                frame=frame,
                line=line,
                naming=naming,
                in_statement=[each for each in naming if each in statement],
                in_statement_before=[each for each in naming if each in before],
                follows_bare_call=_BARE_CALL.fullmatch(text_before) is not None,
            )
        )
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
