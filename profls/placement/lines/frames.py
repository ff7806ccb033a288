"""The ways in which line rules place a function's frames: in definitions, or on their lines alone."""

from dataclasses import replace

from profls.documents.outline import Outline
from profls.placement.lines import v8_inlining
from profls.placement.lines.anchoring import Anchoring, Fit
from profls.placement.lines.evidence import FunctionEvidence


def in_definitions(evidence: FunctionEvidence, indices: list[int], shift: int = 0) -> Anchoring:
    """Put each frame in the innermost of these definitions that holds its line, after adding `shift` to the line."""
    visit = evidence.visit
    outline = evidence.outline
    fit = Fit.FITS
    lines = {}
    definitions = {}
    inlined = set()
    inlined_lines = v8_inlining.lines_of_callees(visit, outline.definitions[indices[0]], shift)
    for frame, recorded_line in visit.lines.items():
        line = recorded_line + shift
        holding = [index for index in indices if outline.definitions[index].holds(line)]
        if holding:
            definitions[frame] = holding[-1]
        elif len(indices) == 1:
            definitions[frame] = indices[0]
        if not recorded_line:
            continue
        if visit.ticks and (recorded_line in inlined_lines or not outline.is_code(line)):
            inlined.add(frame)
            if not shift and not holding and v8_inlining.is_in_local_callee(visit.ticks, outline, indices[0], line):
                lines[frame] = line
        elif outline.can_run(line) and (holding or not evidence.is_exact):
            lines[frame] = line
        else:
            fit = Fit.MISFITS
    if len(indices) == 1:
        definitions.update(dict.fromkeys(visit.elsewhere, indices[0]))
    if fit is Fit.MISFITS and not visit.start:
        lines = {}  # Nothing says where the lines went, so the function alone is shown.
    return Anchoring(fit, lines=lines, definitions=definitions, inlined=inlined)


def on_lines(evidence: FunctionEvidence, outside_bodies: bool = False) -> Anchoring:
    """For frames that name no definition. All that can be checked is that their lines are code.

    With `outside_bodies`, a line in a function's body is a misfit too.
    """
    visit = evidence.visit
    outline = evidence.outline
    fit = Fit.UNTOLD
    lines = {}
    inlined = set()
    inlined_lines = v8_inlining.lines_of_foreign_callees(visit)
    for frame, line in visit.lines.items():
        if not line:
            continue
        if line in inlined_lines:
            inlined.add(frame)
        elif outline.can_run(line) and not (outside_bodies and _is_in_body(outline, line)):
            lines[frame] = line
        elif not visit.ticks and line > 1:  # A module starts on line 1, whatever stands there.
            fit = Fit.MISFITS
    return Anchoring(fit, lines=lines, inlined=inlined)


def in_owners(evidence: FunctionEvidence) -> Anchoring:
    """For frames without a name. Each is in the function around its line, if there is one."""
    outline = evidence.outline
    placed = on_lines(evidence)
    definitions = {}
    for frame, line in placed.lines.items():
        owner = outline.owners[line]
        # In Python, the line of `def` is run by the code around the function.
        if owner is not None and (not evidence.is_exact or _is_in_body(outline, line)):
            definitions[frame] = owner
    return replace(placed, definitions=definitions)


def _is_in_body(outline: Outline, line: int) -> bool:
    """Whether the line is in a function and past its signature, whose default values are top-level code."""
    owner = outline.owners[line]
    if owner is None or outline.language is None:
        return False
    definition = outline.definitions[owner]
    if definition.is_closure or line <= definition.parameters:
        return False
    lines_above = outline.lines[definition.line - 1 : line - 1]
    return any(outline.language.opens_body(text) for text in lines_above)
