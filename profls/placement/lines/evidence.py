"""What is known about one recorded function and one text, before any line rule runs."""

from dataclasses import dataclass, replace

from profls.documents.outline import Outline
from profls.languages.java import ANONYMOUS_CLASS
from profls.languages.names import Name
from profls.placement.visits import Visit


@dataclass(frozen=True)
class FunctionEvidence:
    visit: Visit
    outline: Outline
    candidates: list[int]
    """The definitions that the recorded name or position could mean, as indices into the outline's."""
    is_named: bool
    """The recorded function is neither a closure, top-level code nor generated code."""
    names_a_scope: bool
    """It is named, and the text has a class or namespace of that name."""
    is_exact: bool
    """The text's language is known, and has neither macros nor inlining."""

    def __str__(self) -> str:
        return self.visit.recorded_name

    def starting_as_recorded(self, indices: list[int]) -> int | None:
        """Which of these definitions starts where the recorded function does."""
        visit = self.visit
        if not visit.start:
            return None
        definitions = self.outline.definitions
        on_line = [index for index in indices if definitions[index].starts_on(visit.start)]
        if not on_line:
            return None
        if len(on_line) == 1 or not visit.column:
            return on_line[0]
        # The column is that of the parameters. So of the functions on this line, it is the last to start before it.
        column = self.outline.byte_column(visit.start, visit.column - 1)
        before = [
            index
            for index in on_line
            if definitions[index].start < visit.start or definitions[index].start_column <= column
        ]
        return before[-1] if before else on_line[0]


def gather_evidence(visit: Visit, outline: Outline) -> FunctionEvidence:
    if outline.language and outline.language.numbers_inlined_lines_past_end:
        last_line = outline.text.rstrip().count("\n") + 1
        visit = replace(visit, lines={frame: line if line <= last_line else 0 for frame, line in visit.lines.items()})
    candidates = _candidates(visit, outline)
    if outline.language and outline.language.records_names_of_calls and not candidates:
        visit = replace(visit, name=visit.name._replace(kind="nameless"))
    is_named = visit.name.kind == "named"
    return FunctionEvidence(
        visit=visit,
        outline=outline,
        candidates=candidates,
        is_named=is_named,
        names_a_scope=is_named and outline.has_scope(visit.name.simple),
        is_exact=outline.language is not None and outline.language.is_exact,
    )


def _candidates(visit: Visit, outline: Outline) -> list[int]:
    if visit.name.kind in ("top level", "nameless"):
        return []
    by_name = _candidates_by_name(visit, outline)
    if any(outline.definitions[index].starts_on(visit.start) for index in by_name):
        return by_name
    # Runtimes invent names. V8's line and column together are as good as a name.
    at_position = with_parameters_as_recorded(visit, outline)
    if visit.name.kind == "named" and by_name:  # A function with another name is there only after an edit.
        at_position = [index for index in at_position if not outline.definitions[index].name]
    return at_position or by_name


def _candidates_by_name(visit: Visit, outline: Outline) -> list[int]:
    name = visit.name
    if name.kind == "any":
        return list(range(len(outline.definitions)))
    if name.is_standard:
        return _in_recorded_scope(visit, outline, outline.definitions_named(name.simple))
    named = []
    if name.simple:
        named = outline.definitions_named(visit.recorded_name) or outline.definitions_named(name.simple)
    if name.kind == "closure":
        return named + closures_of(outline)
    if language := outline.language:
        named = named or outline.definitions_named(language.undecorated(name.simple))
        headers = {index: outline.header(outline.definitions[index]) for index in named}
        named = [index for index in named if language.may_be_recorded_as(headers[index], visit.recorded_name)]
    if name.qualifiers:
        return _in_recorded_scope(visit, outline, named) or _in_no_scope(outline, named) or named
    return named


def functions_run_as_closure(name: Name, outline: Outline) -> list[int]:
    """The definitions whose body a recorded closure may be, as `run::{{closure}}` is that of `async fn run`."""
    language = outline.language
    if language is None or name.kind != "closure":
        return []
    if name.qualifiers:
        possible = outline.definitions_named(name.qualifiers[-1])
    else:  # Debug information has this name for an inlined body, and says no more.
        possible = list(range(len(outline.definitions))) if name.simple.startswith("{async_fn") else []
    return [index for index in possible if language.runs_as_closure(outline.header(outline.definitions[index]))]


def closures_of(outline: Outline) -> list[int]:
    return [index for index, definition in enumerate(outline.definitions) if definition.is_closure]


def _in_recorded_scope(visit: Visit, outline: Outline, indices: list[int]) -> list[int]:
    """The definitions whose innermost scope is the recorded name's last qualifier."""
    wanted = visit.name.qualifiers[-1]
    if wanted.isdecimal():
        wanted = ANONYMOUS_CLASS
    return [index for index in indices if outline.definitions[index].scope[-1:] == (wanted,)]


def _in_no_scope(outline: Outline, indices: list[int]) -> list[int]:
    """A compiler's qualifier that is no scope is a module. A runtime's may be anything, such as a receiver's type."""
    if outline.language is None or outline.language.is_exact:
        return []
    return [index for index in indices if not outline.definitions[index].scope]


def with_parameters_as_recorded(visit: Visit, outline: Outline) -> list[int]:
    if not visit.column:
        return []
    column = outline.byte_column(visit.start, visit.column - 1)
    return [
        index
        for index, definition in enumerate(outline.definitions)
        if definition.parameters == visit.start and definition.parameters_column == column
    ]
