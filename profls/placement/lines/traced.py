"""What a tracer of lines tells about the text that ran. Its decorator, `@profile`, is often removed afterwards."""

import re

from rapidfuzz.distance import Indel

from profls.documents.definition import Definition
from profls.documents.outline import Outline
from profls.placement.visits import Visit

_PYTHON_QUOTE = re.compile(r"[rRuU]?(\"\"\"|'''|\"|')")
_NEVER_TRACED = re.compile(r"(global|nonlocal)\s")


def quoted_lines_now(visit: Visit, definition: Definition, outline: Outline) -> dict[int, int]:
    """From each quoted line of the function that is unchanged to its line in the definition."""
    numbers = []
    line = visit.start
    while line in visit.quoted and line <= max(visit.lines.values()):
        numbers.append(line)
        line += 1
    then = [visit.quoted[number] for number in numbers]
    now = [text.strip() for text in outline.body(definition)]
    moved = {}
    for block in Indel.editops(then, now).as_matching_blocks():
        for offset in range(block.size):
            moved[numbers[block.a + offset]] = definition.start + block.b + offset
    return moved


def first_statement(definition: Definition, outline: Outline) -> int | None:
    """The first line of the body that a tracer would see."""
    if outline.language is None:
        return None
    is_in_body = False
    for line in range(definition.line, definition.end + 1):
        text = outline.lines[line - 1].strip()
        if not is_in_body:
            is_in_body = outline.language.opens_body(text)
        elif outline.is_code(line) and not _is_in_docstring(line, outline) and not _NEVER_TRACED.match(text):
            return line
    return None


def _is_in_docstring(line: int, outline: Outline) -> bool:
    return outline.is_quoted(line) or _PYTHON_QUOTE.match(outline.lines[line - 1].lstrip()) is not None
