"""Finds the function that is called where the cursor is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from profls.analysis.call_tables import call_rows
from profls.analysis.pairing import GroupRow
from profls.analysis.tables import FrameSets
from profls.errors import ProflsError
from profls.model.paths import components
from profls.queries.replies import SourcePosition
from profls.queries.views.annotator import Annotator, is_on_name
from profls.queries.views.locator import Locator, Spot
from profls.queries.views.naming import namesakes_in, short_recorded_name

_WORD = re.compile(r"[\w$]+")
_QUALIFIERS = re.compile(r"(?:[\w$]+(?:\(\))?(?:\.|::|->))+$")
_LONGEST_QUALIFIERS = 200
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct")


def frames_of_called_function(annotator: Annotator, locator: Locator, position: SourcePosition) -> FrameSets | None:
    """None unless the cursor is on the name of exactly one function that the profile saw called from around there."""
    lines = locator.reader.lines(position.document)
    text = lines[position.line - 1] if position.line <= len(lines) else ""
    word = next((each for each in _WORD.finditer(text) if each.start() <= position.column <= each.end()), None)
    functions = annotator.figures("functions", locator)
    if word is None or any(is_on_name(each.place, position.line, position.column) for each in functions):
        return None
    is_call = text[word.end() :].lstrip().startswith("(")
    qualified_by = _QUALIFIERS.search(text[max(word.start() - _LONGEST_QUALIFIERS, 0) : word.start()])
    qualifiers = _WORD.findall(qualified_by[0]) if qualified_by else []

    for callers in _frames_around(annotator, locator, position, is_call):
        try:
            callees = call_rows(locator.view.tables, [callers], "callees", with_frames=True)
        except ProflsError:  # the format records no calls
            return None
        found = [each for row in callees for each in _functions_of(row, locator) if each.is_named(word[0])]
        for qualifier in reversed(qualifiers):
            found = [each for each in found if qualifier.lower() in each.owners] or found
        if len(found) == 1:
            return found[0].frames(locator)
    return None


def _frames_around(
    annotator: Annotator, locator: Locator, position: SourcePosition, is_call: bool
) -> Iterator[FrameSets]:
    """Those of the line, and then wider circles, as many profiles do not say on which line a call is made."""
    for line in annotator.figures("lines", locator):
        if line.place.line == position.line:
            yield locator.frames_at(Spot(position.document, line.place))
    if not is_call:
        return
    if function := annotator.function_at(position.line, position.column, locator):
        yield locator.frames_at(Spot(position.document, function.place))
    yield locator.frames_in(position.document)


class _CalledFunction(NamedTuple):
    row: GroupRow
    definition: Spot | None
    name: str
    scope: str
    """Its class or package, if that is known."""

    def is_named(self, word: str) -> bool:
        return word == self.name or (word == self.scope and self.name in _CONSTRUCTORS)

    @property
    def owners(self) -> list[str]:
        """The words that may stand before its name in a call, in small letters."""
        folder_and_file = components(self.row.group.file or "")[-2:]
        return [each.split(".")[0].lower() for each in (self.scope, *folder_and_file)]

    def frames(self, locator: Locator) -> FrameSets:
        return locator.frames_at(self.definition) if self.definition else locator.view.tables.frames_of(self.row.key)


def _functions_of(row: GroupRow, locator: Locator) -> list[_CalledFunction]:
    from profls.languages.names import parse_name  # a plain table needs no language

    frame = row.group.frame
    spots = [each.spot for each in namesakes_in(locator, frame, row.role, row.frames)]
    if not spots and (spot := locator.function(frame, row.role)) and spot.place.name:
        spots = [spot]
    if spots:
        return [_CalledFunction(row, spot, spot.place.name, spot.place.scope) for spot in spots]
    profile = locator.view.recordings[row.role].profile
    name = parse_name(short_recorded_name(profile.functions[profile.frames.function.item(frame)]))
    return [_CalledFunction(row, None, name.simple, name.qualifiers[-1] if name.qualifiers else "")]
