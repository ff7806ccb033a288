"""The rules that put the frames of one recorded function on a text. `LINE_RULES`, at the end, gives their order."""

import re
from dataclasses import replace

from profls.documents.definition import Definition
from profls.documents.outline import Outline
from profls.placement.lines import traced
from profls.placement.lines.anchoring import Anchoring, Fit, UnparsedFunction
from profls.placement.lines.evidence import FunctionEvidence, closures_of, functions_run_as_closure
from profls.placement.lines.frames import in_definitions, in_owners, on_lines
from profls.placement.lines.r_calls import call_with_foreign_lines

_CALL = re.compile(r"\b(\w+)(?:!|::<[^(]*)?\s*\(")


def top_level_code(evidence: FunctionEvidence) -> Anchoring | None:
    """Code that is in no function keeps its lines."""
    if evidence.visit.name.kind != "top level":
        return None
    return on_lines(evidence, outside_bodies=evidence.is_exact)


def line_without_a_name(evidence: FunctionEvidence) -> Anchoring | None:
    """The profile does not say which function a line is in, so the text does. Only a quoted line can be checked."""
    visit = evidence.visit
    if visit.name.kind != "nameless":
        return None
    lines = evidence.outline.lines
    for line in visit.quoted.keys() & visit.lines.values():
        if line > len(lines) or lines[line - 1].strip() != visit.quoted[line]:
            return Anchoring(Fit.MISFITS)
    return in_owners(evidence)


def lines_as_quoted(evidence: FunctionEvidence) -> Anchoring | None:
    """The profile quotes the function's text, so each line goes to where that text is now."""
    visit = evidence.visit
    if not visit.quoted.get(visit.start) or not evidence.candidates:
        return None
    definitions = evidence.outline.definitions
    moves = {
        index: traced.quoted_lines_now(visit, definitions[index], evidence.outline) for index in evidence.candidates
    }
    # Of two functions that are equally like the quoted one, the nearer is taken.
    best = max(moves, key=lambda index: (len(moves[index]), -abs(definitions[index].start - visit.start)))
    lines = {frame: moves[best][line] for frame, line in visit.lines.items() if line in moves[best]}
    if not lines:
        return None
    fit = Fit.FITS if len(lines) == len(visit.lines) else Fit.MISFITS
    return Anchoring(fit, lines=lines, definitions=dict.fromkeys(visit.lines, best))


def decorator_removed(evidence: FunctionEvidence) -> Anchoring | None:
    """The body was traced one line further below the start than it is now, so the tracer's decorator has gone."""
    visit = evidence.visit
    if not visit.traces_every_line or not visit.start or len(evidence.candidates) != 1:
        return None
    definition = evidence.outline.definitions[evidence.candidates[0]]
    shift = definition.start - visit.start - 1
    if traced.first_statement(definition, evidence.outline) != min(visit.lines.values()) + shift:
        return None
    return replace(in_definitions(evidence, evidence.candidates, shift), fit=Fit.MISFITS)


def body_of_async_function(evidence: FunctionEvidence) -> Anchoring | None:
    """Rust records the body of an `async fn` as a closure in that function."""
    indices = functions_run_as_closure(evidence.visit.name, evidence.outline)
    lines = [line for line in evidence.visit.lines.values() if line]
    holding = [index for index in indices if any(evidence.outline.definitions[index].holds(line) for line in lines)]
    if holding:
        return in_definitions(evidence, holding)
    if not indices or not evidence.visit.name.qualifiers:
        return None
    as_named = replace(evidence, candidates=indices, is_named=True)
    inlined = inlined_into_definition(as_named) or expanded_from_macro(as_named) or inlined_from_same_file(as_named)
    return inlined or function_alone(as_named)


def starts_at_definition(evidence: FunctionEvidence) -> Anchoring | None:
    """A candidate starts where the recorded function does."""
    index = evidence.starting_as_recorded(evidence.candidates)
    return None if index is None else in_definitions(evidence, [index])


def wrapper_made_by_compiler(evidence: FunctionEvidence) -> Anchoring | None:
    """A compiler wraps a function's body, such as an async one's, in a closure. Its frames are that function's."""
    visit = evidence.visit
    if visit.name.kind != "any" or visit.name.simple or not evidence.outline.is_code(visit.start):
        return None
    owner = evidence.outline.owners[visit.start]
    return Anchoring(Fit.UNTOLD) if owner is None else in_definitions(evidence, [owner])


def moved_function(evidence: FunctionEvidence) -> Anchoring | None:
    """The only function of this name starts elsewhere. Its lines move by as much, and the text is another."""
    visit = evidence.visit
    if not visit.start or not evidence.is_named or len(evidence.candidates) != 1 or evidence.names_a_scope:
        return None
    language = evidence.outline.language
    definition = evidence.outline.definitions[evidence.candidates[0]]
    start = definition.start if language and language.starts_at_decorators else definition.line
    return replace(in_definitions(evidence, evidence.candidates, shift=start - visit.start), fit=Fit.MISFITS)


def lines_within_definition(evidence: FunctionEvidence) -> Anchoring | None:
    """Some candidates hold an executing line. In an exact language, that does not outweigh a start that differs."""
    if evidence.visit.start and evidence.is_exact:
        return None
    definitions = evidence.outline.definitions
    lines = [line for line in evidence.visit.lines.values() if line]
    holding = [index for index in evidence.candidates if any(definitions[index].holds(line) for line in lines)]
    return in_definitions(evidence, holding) if holding else None


def class_body(evidence: FunctionEvidence) -> Anchoring | None:
    """A frame with the name of a class runs the class's body or its default constructor.

    Without a position, it is taken for the constructor that the class defines.
    """
    is_constructor = evidence.candidates and not _has_position(evidence)
    return on_lines(evidence) if evidence.names_a_scope and not is_constructor else None


def inlined_into_definition(evidence: FunctionEvidence) -> Anchoring | None:
    """The function has frames in other files too. So its lines here are those of code that was inlined into it."""
    if not evidence.is_named or not evidence.candidates or not evidence.visit.elsewhere:
        return None
    return replace(on_lines(evidence), definitions=_all_in_only_candidate(evidence))


def expanded_from_macro(evidence: FunctionEvidence) -> Anchoring | None:
    """All the function's lines are in macros of this file, which it expands."""
    outline = evidence.outline
    lines = [line for line in evidence.visit.lines.values() if line]
    if outline.language is None or len(evidence.candidates) != 1 or not lines:
        return None
    macros = [each for each in outline.definitions if outline.language.is_macro(outline.header(each))]
    body = "".join(outline.body(outline.definitions[evidence.candidates[0]]))
    uses_a_macro = any(f"{macro.name}!" in body for macro in macros)
    if uses_a_macro and all(any(macro.holds(line) for macro in macros) for line in lines):
        return in_definitions(evidence, evidence.candidates)
    return None


def inlined_from_same_file(evidence: FunctionEvidence) -> Anchoring | None:
    """All the function's lines are in functions that it calls in the text, but not in the profile."""
    visit = evidence.visit
    lines = [line for line in visit.lines.values() if line]
    if not visit.may_have_return_lines or evidence.is_exact or len(evidence.candidates) != 1 or not lines:
        return None
    recorded_callees = {name for names in visit.calls.values() for name in names}
    inlined = _called_in_text(evidence.outline, evidence.candidates[0], but_not=recorded_callees)
    if all(any(definition.holds(line) for definition in inlined) for line in lines):
        return replace(on_lines(evidence), definitions=_all_in_only_candidate(evidence))
    return None


def _called_in_text(outline: Outline, caller: int, but_not: set[str]) -> list[Definition]:
    """The functions of this text that the caller names, and those that they name in turn."""
    found: set[int] = set()
    to_read = [caller]
    while to_read:
        body = "\n".join(outline.body(outline.definitions[to_read.pop()]))
        for name in set(_CALL.findall(body)) - but_not:
            new = set(outline.definitions_named(name)) - found
            found |= new
            to_read += new
    return [outline.definitions[index] for index in found]


def function_alone(evidence: FunctionEvidence) -> Anchoring | None:
    """The name is defined, but no recorded line lies in the definition."""
    if not evidence.is_named or not evidence.candidates:
        return None
    fit = Fit.MISFITS if _has_position(evidence) else Fit.UNTOLD
    return Anchoring(fit, definitions=_all_in_only_candidate(evidence))


def standard_library(evidence: FunctionEvidence) -> Anchoring | None:
    """The standard library can have inlined only closures from this file. Other lines are a symboliser's mistake."""
    if not evidence.visit.name.is_standard:
        return None
    closures = [evidence.outline.definitions[index] for index in closures_of(evidence.outline)]
    lines = {
        frame: line for frame, line in evidence.visit.lines.items() if any(closure.holds(line) for closure in closures)
    }
    return Anchoring(Fit.UNTOLD, lines=lines)


def closure_with_invented_name(evidence: FunctionEvidence) -> Anchoring | None:
    """A closure starts where the recorded function does, so the runtime invented the name."""
    if not _should_be_defined(evidence):
        return None
    index = evidence.starting_as_recorded(closures_of(evidence.outline))
    return None if index is None else replace(in_definitions(evidence, [index]), explains_name=True)


def function_made_by_compiler(evidence: FunctionEvidence) -> Anchoring | None:
    """Go's `init` and V8's `<instance_members_initializer>` stand in no text, but their lines do."""
    language = evidence.outline.language
    if language is None or not _should_be_defined(evidence):
        return None
    name = evidence.visit.name.simple
    return on_lines(evidence) if name in language.generated_functions or not name.isidentifier() else None


def function_is_gone(evidence: FunctionEvidence) -> Anchoring | None:
    """The text lacks the function, so none of its lines can be trusted."""
    return Anchoring(Fit.MISFITS) if _should_be_defined(evidence) else None


def start_without_definition(evidence: FunctionEvidence) -> Anchoring | None:
    """There is no grammar, or a macro made the function. The recorded start is taken as its definition."""
    visit = evidence.visit
    if not evidence.is_named or not evidence.outline.is_code(visit.start):
        return None
    function = UnparsedFunction(visit.name.simple, visit.start)
    return replace(on_lines(evidence), unparsed=dict.fromkeys(visit.lines, function))


def lines_alone(evidence: FunctionEvidence) -> Anchoring:
    """Nothing identifies the function."""
    return on_lines(evidence)


def _has_position(evidence: FunctionEvidence) -> bool:
    return bool(evidence.visit.start) or any(evidence.visit.lines.values())


def _should_be_defined(evidence: FunctionEvidence) -> bool:
    """Whether the grammar would have found a function of this name, had the text one."""
    return evidence.is_exact and evidence.is_named and bool(evidence.outline.definitions)


def _all_in_only_candidate(evidence: FunctionEvidence) -> dict[int, int]:
    """The definition of every frame of the function. Among several candidates, none is chosen."""
    if len(evidence.candidates) != 1:
        return {}
    return dict.fromkeys([*evidence.visit.lines, *evidence.visit.elsewhere], evidence.candidates[0])


LINE_RULES = (
    top_level_code,
    line_without_a_name,
    call_with_foreign_lines,
    lines_as_quoted,
    decorator_removed,
    body_of_async_function,
    starts_at_definition,
    wrapper_made_by_compiler,
    moved_function,
    lines_within_definition,
    class_body,
    inlined_into_definition,
    expanded_from_macro,
    inlined_from_same_file,
    function_alone,
    standard_library,
    closure_with_invented_name,
    function_made_by_compiler,
    function_is_gone,
    start_without_definition,
    lines_alone,
)
