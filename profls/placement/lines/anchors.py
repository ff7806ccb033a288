"""Puts all the recorded functions of one file on a text, and judges whether that text is the one that ran."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from profls.documents.outline import Outline
from profls.placement.lines.anchoring import Anchoring, Fit, UnparsedFunction
from profls.placement.lines.evidence import FunctionEvidence, gather_evidence
from profls.placement.lines.in_memory import is_compiled_in_memory, without_positions
from profls.placement.lines.return_lines import with_lines_of_calls
from profls.placement.lines.rules import LINE_RULES
from profls.placement.rules import decide
from profls.placement.visits import Visit

# Inlining and macros make some misfits in the very text that was profiled. One for this many fits is tolerated.
_FITS_PER_TOLERATED_MISFIT = 3
# A generator or a callback is also entered from a line that does not name it, so one call astray proves nothing.
_LEAST_CALLS_ASTRAY = 2
# One frame may well be on its function's first line.
LEAST_FRAMES_ON_DEFINITIONS = 2


@dataclass
class Anchors:
    """Where the frames of one file lie in one text. The first four collections are as in `Anchoring`."""

    outline: Outline
    lines: dict[int, int] = field(default_factory=dict)
    definitions: dict[int, int] = field(default_factory=dict)
    unparsed: dict[int, UnparsedFunction] = field(default_factory=dict)
    inlined: set[int] = field(default_factory=set)
    names: dict[int, str] = field(default_factory=dict)
    """What the profile calls each definition."""
    doubtful: set[int] = field(default_factory=set)
    """The frames that are placed although the recording does not fit this text."""
    known: int = 0
    """How many of the recorded names the text defines."""
    unknown: int = 0
    """How many it does not. Without a grammar, this is 0."""
    fits: int = 0
    misfits: int = 0
    frames_on_definitions: int | None = None
    """How many frames are on the first line of their function. None if some frame is further down in its function."""
    generated: set[int] = field(default_factory=set)
    """The frames whose recorded line is one of code that was compiled in memory from this text."""


class _FunctionStart(NamedTuple):
    line: int
    fits: bool


def anchor(visits: Sequence[Visit], outline: Outline) -> Anchors:
    anchors = Anchors(outline)
    fits = []
    visits = with_lines_of_calls(visits, outline)
    if is_compiled_in_memory(visits, outline):
        anchors.generated = {frame for visit in visits if visit.column for frame in visit.lines}
        visits = [without_positions(visit) for visit in visits]
    for visit in visits:
        evidence = gather_evidence(visit, outline)
        anchoring: Anchoring = decide(LINE_RULES, evidence).result
        _add(anchors, evidence, anchoring)
        fits.append(anchoring.fit)

    anchors.frames_on_definitions = _frames_on_definitions(visits, anchors)
    if (anchors.frames_on_definitions or 0) >= LEAST_FRAMES_ON_DEFINITIONS:
        anchors.lines.clear()
    for position in _with_calls_astray(visits, anchors):
        fits[position] = Fit.MISFITS
        for frame in visits[position].lines:
            anchors.lines.pop(frame, None)

    anchors.fits = fits.count(Fit.FITS)
    anchors.misfits = fits.count(Fit.MISFITS)
    anchors.doubtful = _doubtful_frames(visits, fits, _is_other_text(anchors))
    return anchors


def _add(anchors: Anchors, evidence: FunctionEvidence, anchoring: Anchoring) -> None:
    anchors.lines.update(anchoring.lines)
    anchors.definitions.update(anchoring.definitions)
    anchors.unparsed.update(anchoring.unparsed)
    anchors.inlined.update(anchoring.inlined)
    if evidence.visit.name.kind != "nameless":
        anchors.names.update(dict.fromkeys(anchoring.definitions.values(), evidence.visit.name.simple))
    if not evidence.is_named:
        return
    if evidence.candidates or evidence.names_a_scope or anchoring.explains_name:
        anchors.known += 1
    elif anchors.outline.language is not None:
        anchors.unknown += 1


def _frames_on_definitions(visits: Sequence[Visit], anchors: Anchors) -> int | None:
    """Some producers put where a function starts in the place of its executing line, and do not say so."""
    on_definitions = 0
    for visit in visits:
        if visit.start:
            continue
        for frame, line in visit.lines.items():
            if not line or frame not in anchors.definitions:
                continue
            definition = anchors.outline.definitions[anchors.definitions[frame]]
            if definition.end == definition.line:  # A function of one line tells nothing.
                continue
            if not definition.starts_on(line):
                return None
            on_definitions += 1
    return on_definitions


def _with_calls_astray(visits: Sequence[Visit], anchors: Anchors) -> set[int]:
    """The positions of the visits whose calls stand on other lines than were recorded, if most calls do.

    Lines that moved a little still lie in their function, and only their calls give them away.
    """
    outline = anchors.outline
    if outline.language is None or not outline.language.is_exact:
        return set()
    in_place = 0
    astray = []
    for position, visit in enumerate(visits):
        for frame in visit.lines.keys() & anchors.lines.keys() & anchors.definitions.keys():
            text = outline.lines[anchors.lines[frame] - 1]
            definition = outline.definitions[anchors.definitions[frame]]
            for callee in filter(None, visit.calls.get(frame, ())):
                if callee in text:
                    in_place += 1
                elif f"{callee}(" in "".join(outline.body(definition)[1:]):
                    astray.append(position)
    if len(astray) >= _LEAST_CALLS_ASTRAY and len(astray) > in_place:
        return set(astray)
    return set()


def _is_other_text(anchors: Anchors) -> bool:
    language = anchors.outline.language
    if language is None or language.is_exact:
        return anchors.misfits > 0
    return anchors.misfits * _FITS_PER_TOLERATED_MISFIT > anchors.fits


def _doubtful_frames(visits: Sequence[Visit], fits: list[Fit], is_other_text: bool) -> set[int]:
    """The frames of misfits. In another text a frame can fit by chance, so there most others are doubtful too."""
    safe_starts = _safe_starts(visits, fits) if is_other_text else set()
    doubtful: set[int] = set()
    for visit, fit in zip(visits, fits, strict=True):
        if fit is Fit.MISFITS or (is_other_text and visit.start not in safe_starts):
            doubtful.update(visit.lines, visit.elsewhere)
    return doubtful


def _safe_starts(visits: Sequence[Visit], fits: list[Fit]) -> set[int]:
    """A function is safe if it, all before it and the one after it start where they did."""
    starts = [
        _FunctionStart(visit.start, fit is Fit.FITS) for visit, fit in zip(visits, fits, strict=True) if visit.start
    ]
    unmoved = []
    for start in sorted(starts):
        if not start.fits:
            break
        unmoved.append(start.line)
    return set(unmoved[:-1])
