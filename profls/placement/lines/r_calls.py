"""The line rule for R, whose frames are calls. A frame's line is right even where its name is another function's."""

import re
from dataclasses import replace

from profls.documents.outline import Outline
from profls.placement.lines.anchoring import Anchoring, Fit
from profls.placement.lines.evidence import FunctionEvidence
from profls.placement.lines.frames import in_owners

_CALLED_BY_BASE_R = ("f", "FUN", "fun")
"""What `Reduce`, `lapply` and their like call the function that they are given."""
_PARENTHESIS = re.compile(r"(?P<called>(?<![\w.])[\w.]+)?\s?\(|\)")
_MOST_LINES_OF_AN_ARGUMENT = 500


def call_with_foreign_lines(evidence: FunctionEvidence) -> Anchoring | None:
    """Some lines are outside the function of the recorded name, and yet the text is the one that ran.

    An argument such as `timed({ ... })` is evaluated in the callee's frame, on the caller's lines. And a function that
    is passed as `f` runs under that name, even if another one has it.
    """
    outline = evidence.outline
    if outline.language is None or not outline.language.records_names_of_calls or not evidence.candidates:
        return None
    name = evidence.visit.name.simple
    placed = in_owners(evidence)
    definitions = dict(placed.definitions)
    has_foreign_lines = False
    for frame, line in evidence.visit.lines.items():
        holding = [index for index in evidence.candidates if outline.definitions[index].holds(line)]
        if holding:
            definitions[frame] = holding[-1]
        elif not line or _is_in_argument(outline, line, name):
            has_foreign_lines |= line > 0
            if len(evidence.candidates) == 1:
                definitions[frame] = evidence.candidates[0]
        elif frame in definitions and _is_a_parameter(outline, name):
            has_foreign_lines = True
        else:
            return None
    return replace(placed, definitions=definitions) if has_foreign_lines and placed.fit is not Fit.MISFITS else None


def _is_in_argument(outline: Outline, line: int, name: str) -> bool:
    """Whether the line is within a call of that name, or starts one."""
    if line > len(outline.lines):
        return False
    above = outline.lines[max(line - 1 - _MOST_LINES_OF_AN_ARGUMENT, 0) : line - 1]
    unclosed = []
    for found in _PARENTHESIS.finditer("\n".join(above)):
        if found[0] != ")":
            unclosed.append(found["called"])
        elif unclosed:
            unclosed.pop()
    return name in unclosed or any(found["called"] == name for found in _PARENTHESIS.finditer(outline.lines[line - 1]))


def _is_a_parameter(outline: Outline, name: str) -> bool:
    in_parameters = rf"function\s*\((?:[^{{}}]{{0,500}}?,)?\s*{re.escape(name)}\s*[,=)]"
    return name in _CALLED_BY_BASE_R or re.search(in_parameters, outline.text) is not None
