"""Recognises the lines of inlined code in V8's profiles.

V8 files a sample in inlined code under the calling function, but with the line that it has in the callee's file.
Nothing in the profile says which lines those are.
"""

from profls.documents.definition import Definition
from profls.documents.outline import Outline
from profls.placement.visits import Ticks, Visit


def lines_of_callees(visit: Visit, definition: Definition, shift: int) -> set[int]:
    """The recorded lines of a function that may be those of code which was inlined into it."""
    if visit.ticks is None:
        return set()
    lines = {line for line in visit.lines.values() if line}
    outside = {line for line in lines if not definition.holds(line + shift)}
    inlined = set(outside)
    for callee in visit.ticks.foreign:
        # A callee's line can fall inside the caller by chance. Suspect it only if there is a sign of inlining:
        # the caller has a line outside its definition, or it has every line that the callee has.
        body_lines = callee.lines - {callee.start}
        if body_lines and (outside or body_lines <= lines):
            inlined |= {line for line in lines if callee.spans(line)}
    return inlined


def lines_of_foreign_callees(visit: Visit) -> set[int]:
    """The lines on which the function's callees in other files were sampled."""
    if visit.ticks is None:
        return set()
    return {line for callee in visit.ticks.foreign for line in callee.lines}


def is_in_local_callee(ticks: Ticks, outline: Outline, caller: int, line: int) -> bool:
    """Whether an inlined line is in a function of this file that the caller calls, and can be no other file's."""
    owner = outline.owners[line] if outline.is_code(line) else None
    if owner is None or any(callee.spans(line) for callee in ticks.foreign):
        return False
    name = outline.definitions[owner].name
    if not name:
        return False
    return name in ticks.local or f"{name}(" in "".join(outline.body(outline.definitions[caller]))
