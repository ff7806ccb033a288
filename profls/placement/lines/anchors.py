"""Puts recorded frames on a text, checking each against the function that it names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from profls.documents.outline import Definition, Outline
from profls.placement.visits import Visit


@dataclass
class Anchors:
    """Where frames lie in one text."""

    outline: Outline
    lines: dict[int, int] = field(default_factory=dict)
    """By frame."""
    definitions: dict[int, int] = field(default_factory=dict)
    """By frame, an index into the outline's."""
    unparsed: dict[int, tuple[str, int]] = field(default_factory=dict)
    """By frame, the name and recorded start of a function that no grammar vouches for."""
    names: dict[int, str] = field(default_factory=dict)
    """What the profile calls each definition."""
    inlined: set[int] = field(default_factory=set)
    """The frames whose line is that of code which V8 inlined into their function."""
    doubtful: set[int] = field(default_factory=set)
    """The frames that are placed although the recording does not fit this text."""
    known: int = 0
    unknown: int = 0
    """How many of the recorded names the text defines, and how many it does not."""
    fits: int = 0
    misfits: int = 0


class _Fit(Enum):
    FITS = auto()
    MISFITS = auto()
    UNTOLD = auto()


def anchor(visits: Sequence[Visit], outline: Outline) -> Anchors:
    anchors = Anchors(outline)
    fits = [_place(visit, anchors) for visit in visits]
    exact = outline.language is None or outline.language.exact
    if _are_definition_lines(visits, anchors):
        anchors.lines.clear()
    for number in _with_calls_astray(visits, anchors) if exact else ():
        fits[number] = _Fit.MISFITS
        for frame in visits[number].lines:
            anchors.lines.pop(frame, None)
    anchors.fits, anchors.misfits = fits.count(_Fit.FITS), fits.count(_Fit.MISFITS)
    # Inlining and macros make a few misfits in the very text that was profiled.
    is_other_text = anchors.misfits > (0 if exact else anchors.fits / 3)
    # In another text a frame can fit by chance. A function is safe if it and the next one start where they did.
    starts = sorted((visit.start, fit is _Fit.FITS) for visit, fit in zip(visits, fits, strict=True) if visit.start)
    first_moved = next((i for i, (_, fit) in enumerate(starts) if not fit), len(starts))
    safe = {start for start, _ in starts[: max(first_moved - 1, 0)]}
    for visit, fit in zip(visits, fits, strict=True):
        if fit is _Fit.MISFITS or (is_other_text and visit.start not in safe):
            anchors.doubtful.update(visit.lines, visit.elsewhere)
    return anchors


def _with_calls_astray(visits: Sequence[Visit], anchors: Anchors) -> set[int]:
    """Lines that moved a little still lie in their function, but the calls that were recorded on them do not.

    A generator or a callback is also entered from a line that does not name it, so one such call proves nothing.
    """
    outline, in_place, astray = anchors.outline, 0, []
    for number, visit in enumerate(visits):
        for frame in visit.lines.keys() & anchors.lines.keys() & anchors.definitions.keys():
            for name in filter(None, visit.calls.get(frame, ())):
                if name in outline.lines[anchors.lines[frame] - 1]:
                    in_place += 1
                elif f"{name}(" in "".join(outline.body(outline.definitions[anchors.definitions[frame]])[1:]):
                    astray.append(number)
    return set(astray) if len(astray) > max(in_place, 1) else set()


def _place(visit: Visit, anchors: Anchors) -> _Fit:
    outline, name = anchors.outline, visit.name
    exact = outline.language is not None and outline.language.exact
    if name.kind == "top level":
        return _place_lines(visit, anchors, top_level=exact)
    candidates = _candidates(visit, outline)
    if not any(visit.start in _header(outline.definitions[index]) for index in candidates):
        # Runtimes invent names. V8's line and column together are as good as one, unless the name is another's.
        candidates = (
            _with_parameters_at(visit, outline) if name.kind != "named" or not candidates else []
        ) or candidates
    if name.kind == "named":
        is_known = bool(candidates) or name.simple in outline.scopes
        anchors.known += is_known
        anchors.unknown += not is_known and outline.language is not None
    if visit.start and (index := _starting_at(visit, candidates, outline)) is not None:
        return _place_in(visit, [index], anchors, 0)
    if name.kind == "any" and not name.simple and outline.is_code(visit.start):
        owner = outline.owners[visit.start]  # a compiler's wrapper for a function's body, such as an async one's
        return _Fit.UNTOLD if owner is None else _place_in(visit, [owner], anchors, 0)
    if visit.start and name.kind == "named" and len(candidates) == 1 and name.simple not in outline.scopes:
        definition = outline.definitions[candidates[0]]
        now = definition.start if outline.language and outline.language.name == "python" else definition.line
        _place_in(visit, candidates, anchors, now - visit.start)
        return _Fit.MISFITS
    lines = [line for line in visit.lines.values() if line]
    around = [index for index in candidates if any(_holds(outline.definitions[index], line) for line in lines)]
    if around and not (visit.start and exact):
        return _place_in(visit, around, anchors, 0)
    if name.kind == "named" and name.simple in outline.scopes:  # a class body, or a default constructor
        return _place_lines(visit, anchors)
    if name.kind == "named" and candidates:
        if len(candidates) == 1:
            _claim(visit, [*visit.lines, *visit.elsewhere], candidates[0], anchors)
        if visit.elsewhere:  # its lines here are of code that was inlined into it
            return _place_lines(visit, anchors)
        return _Fit.MISFITS if lines or visit.start else _Fit.UNTOLD
    if name.is_standard:  # all that it can have inlined from here is a closure; other lines are a symboliser's mistake
        closures = [definition for definition in outline.definitions if definition.is_closure]
        anchors.lines |= {frame: line for frame, line in visit.lines.items() if any(_holds(d, line) for d in closures)}
        return _Fit.UNTOLD
    if exact and name.kind == "named" and outline.definitions:
        return _place_unknown(visit, anchors)
    if visit.start and name.kind == "named" and outline.is_code(visit.start):
        anchors.unparsed.update(dict.fromkeys(visit.lines, (name.simple, visit.start)))
    return _place_lines(visit, anchors)


def _candidates(visit: Visit, outline: Outline) -> list[int]:
    name, definitions = visit.name, outline.definitions
    if name.kind == "any":
        return list(range(len(definitions)))
    if name.is_standard:
        return [
            index
            for index in outline.named.get(name.simple, [])
            if definitions[index].scope[-1:] == name.qualifiers[-1:]
        ]
    named = (outline.named.get(visit.recorded_name) or outline.named.get(name.simple, [])) if name.simple else []
    if name.kind == "closure":
        return named + [index for index, definition in enumerate(definitions) if definition.is_closure]
    if not named and name.simple.startswith(("get_", "set_")):  # the accessors of a C# property
        named = outline.named.get(name.simple[4:], [])
    qualified = [index for index in named if definitions[index].scope[-1:] == name.qualifiers[-1:]]
    return qualified if name.qualifiers and qualified else named


def _with_parameters_at(visit: Visit, outline: Outline) -> list[int]:
    if not visit.column:
        return []
    place = visit.start, outline.byte_column(visit.start, visit.column - 1)
    return [
        index for index, each in enumerate(outline.definitions) if (each.parameters, each.parameters_column) == place
    ]


def _starting_at(visit: Visit, candidates: list[int], outline: Outline) -> int | None:
    definitions = outline.definitions
    here = [index for index in candidates if visit.start in _header(definitions[index])]
    if len(here) < 2 or not visit.column:
        return here[0] if here else None
    # The column is that of the parameters, so of the functions on this line it is the last to start before it.
    column = outline.byte_column(visit.start, visit.column - 1)
    before = [i for i in here if definitions[i].start < visit.start or definitions[i].start_column <= column]
    return before[-1] if before else here[0]


def _place_in(visit: Visit, indices: list[int], anchors: Anchors, shift: int) -> _Fit:
    """Put each frame in the innermost of these definitions that holds its line."""
    outline, fit = anchors.outline, _Fit.FITS
    exact = outline.language is not None and outline.language.exact
    inlined = _inlined_lines(visit, outline.definitions[indices[0]], shift)
    for frame, recorded in visit.lines.items():
        line = recorded + shift
        holding = [index for index in indices if _holds(outline.definitions[index], line)]
        if holding or len(indices) == 1:
            _claim(visit, [frame], (holding or indices)[-1], anchors)
        if not recorded:
            continue
        if visit.ticks and (recorded in inlined or not outline.is_code(line)):
            anchors.inlined.add(frame)
            if not shift and not holding and _is_local_callee(visit, outline, indices[0], line):
                anchors.lines[frame] = line
        elif outline.is_code(line) and (holding or not exact):
            anchors.lines[frame] = line
        else:
            fit = _Fit.MISFITS
    if len(indices) == 1:
        _claim(visit, visit.elsewhere, indices[0], anchors)
    if fit is _Fit.MISFITS and not visit.start:  # nothing says where its lines went: the function alone
        for frame in visit.lines:
            anchors.lines.pop(frame, None)
    return fit


def _inlined_lines(visit: Visit, definition: Definition, shift: int) -> set[int]:
    if visit.ticks is None:
        return set()
    lines = {line for line in visit.lines.values() if line}
    outside = {line for line in lines if not _holds(definition, line + shift)}
    inlined = set(outside)
    for start, theirs in visit.ticks.foreign:
        # A callee's line can fall inside the caller by chance. Suspect it once there is a sign of inlining.
        if theirs - {start} and (outside or theirs - {start} <= lines):
            inlined |= {line for line in lines if start <= line <= max(theirs)}
    return inlined


def _is_local_callee(visit: Visit, outline: Outline, caller: int, line: int) -> bool:
    """Whether an inlined line is in a function of this file that the caller calls, and can be no other file's."""
    assert visit.ticks
    owner = outline.owners[line] if outline.is_code(line) else None
    if owner is None or any(start <= line <= max(theirs, default=start) for start, theirs in visit.ticks.foreign):
        return False
    name = outline.definitions[owner].name
    called = name in visit.ticks.local or f"{name}(" in "".join(outline.body(outline.definitions[caller]))
    return bool(name) and called


def _place_unknown(visit: Visit, anchors: Anchors) -> _Fit:
    """A name that the text does not define: a runtime's invention for a closure, or a function that is gone."""
    closures = [index for index, definition in enumerate(anchors.outline.definitions) if definition.is_closure]
    if visit.start and (index := _starting_at(visit, closures, anchors.outline)) is not None:
        anchors.known, anchors.unknown = anchors.known + 1, anchors.unknown - 1
        return _place_in(visit, [index], anchors, 0)
    # Go's package initialiser and V8's <instance_members_initializer> stand in no text.
    is_generated = visit.name.simple == "init" or not visit.name.simple.isidentifier()
    return _place_lines(visit, anchors) if is_generated else _Fit.MISFITS


def _place_lines(visit: Visit, anchors: Anchors, top_level: bool = False) -> _Fit:
    """Frames that name no definition: all that can be checked is that their lines are code."""
    outline, fit = anchors.outline, _Fit.UNTOLD
    foreign = {line for _, theirs in visit.ticks.foreign for line in theirs} if visit.ticks else set()
    for frame, line in visit.lines.items():
        if not line:
            continue
        owner = outline.owners[line] if outline.is_code(line) else None
        inner = None if owner is None else outline.definitions[owner]
        in_function = inner is not None and not inner.is_closure and line > inner.parameters
        if visit.ticks and line in foreign:
            anchors.inlined.add(frame)
        elif outline.is_code(line) and not (top_level and in_function and _is_in_body(outline, inner, line)):
            anchors.lines[frame] = line
        elif not visit.ticks and line > 1:  # a module starts on line 1, whatever stands there
            fit = _Fit.MISFITS
    return fit


def _is_in_body(outline: Outline, definition: Definition | None, line: int) -> bool:
    """Past the signature, whose default values are top-level code."""
    assert definition
    header = outline.lines[definition.line - 1 : line - 1]
    return any(text.split("#")[0].rstrip().endswith((":", "{")) for text in header)


def _are_definition_lines(visits: Sequence[Visit], anchors: Anchors) -> bool:
    """Some producers put where a function starts in the place of its executing line, and do not say so."""
    definitions = anchors.outline.definitions
    placed = [
        (line, definitions[anchors.definitions[frame]])
        for visit in visits
        for frame, line in visit.lines.items()
        if line and not visit.start and frame in anchors.definitions
    ]
    long = [(line, definition) for line, definition in placed if definition.end > definition.line]
    return len(long) > 1 and all(line in _header(definition) for line, definition in long)


def _claim(visit: Visit, frames: Sequence[int], index: int, anchors: Anchors) -> None:
    anchors.definitions.update(dict.fromkeys(frames, index))
    anchors.names[index] = visit.name.simple


def _header(definition: Definition) -> tuple[int, int, int]:
    return definition.start, definition.line, definition.parameters


def _holds(definition: Definition, line: int) -> bool:
    return definition.start <= line <= definition.end
