"""Follows typing in a very long text without parsing it again, which would take up to seconds for each key.

An edit that cannot have added, removed or disabled a function is noted as a *patch* on the last text that was parsed.
Any other edit is parsed as usual.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from profls.documents.definition import Definition
from profls.documents.edits import Edits, Moved
from profls.documents.line_matching import match_lines
from profls.documents.outline import Outline, indentation
from profls.documents.unreadable import UNREADABLE

_LEAST_LINES = 10_000
"""A shorter text is parsed quickly enough."""
_MOST_LINES_IN_AN_EDIT = 200
_MOST_PATCHES = 200
_LINES_COMPARED_AT_ONCE = 512
_LONG_QUOTES = ("/*", "*/", '"""', "'''", "{-", "-}", "=begin", "=end", "`", "#=", "=#", "<<", '#"', '"#', 'R"')
"""What may open or close a string or a comment of several lines."""


class _Patch(NamedTuple):
    """Some lines of one text, and those that stand in their place in another. Lines count from 1."""

    old: range
    new: range


class PatchedOutline(Outline):
    """Its definitions are those of `parsed`, moved to where the patches have pushed them."""

    def __init__(self, text: str, lines: list[str], earlier: Outline, edit: _Patch) -> None:
        """`edit` leads from `earlier` to this text. No call to `super`, since that would parse."""
        self.text = text
        self.lines = lines
        self.language = earlier.language
        self.has_unreadable = False
        self.scopes = earlier.scopes
        self.definitions = _moved_by(edit, earlier.definitions)
        self._parsed_as = text
        self._parsed = None
        self.parsed: Outline = earlier
        self.patches: list[_Patch] = [edit]
        self.edits_to_parsed: dict[Outline, Edits] = {}
        """By the text that was profiled. All the outlines that patch one text share it."""
        if isinstance(earlier, PatchedOutline):
            self.parsed = earlier.parsed
            self.patches = _with_edit(earlier.patches, edit)
            self.edits_to_parsed = earlier.edits_to_parsed


def patched(earlier: Outline, text: str) -> PatchedOutline | None:
    """None if the text must be parsed."""
    if len(earlier.lines) < _LEAST_LINES or earlier.has_unreadable or UNREADABLE in text:
        return None
    if isinstance(earlier, PatchedOutline) and len(earlier.patches) >= _MOST_PATCHES:
        return None
    lines = text.split("\n")
    edit = _difference(earlier.lines, lines)
    if max(len(edit.old), len(edit.new)) > _MOST_LINES_IN_AN_EDIT or _may_change_functions(earlier, lines, edit):
        return None
    return PatchedOutline(text, lines, earlier, edit)


def _difference(old: list[str], new: list[str]) -> _Patch:
    same_start = _equal_lines_at_start(old, new)
    same_end = _equal_lines_at_start(old[same_start:][::-1], new[same_start:][::-1])
    return _Patch(range(same_start + 1, len(old) - same_end + 1), range(same_start + 1, len(new) - same_end + 1))


def _equal_lines_at_start(one: list[str], other: list[str]) -> int:
    shared = min(len(one), len(other))
    count = 0
    step = _LINES_COMPARED_AT_ONCE
    while count + step <= shared and one[count : count + step] == other[count : count + step]:
        count += step
    while count < shared and one[count] == other[count]:
        count += 1
    return count


def _may_change_functions(earlier: Outline, lines: list[str], edit: _Patch) -> bool:
    removed = earlier.lines[edit.old.start - 1 : edit.old.stop - 1]
    typed = lines[edit.new.start - 1 : edit.new.stop - 1]
    touched = "\n".join([*removed, *typed])
    if any(quote in touched for quote in _LONG_QUOTES) or Outline("\n".join(typed), earlier.language).definitions:
        return True

    starting_above = earlier.definitions[
        : bisect_right(earlier.definitions, edit.old.stop - 1, key=lambda each: each.start)
    ]
    around = [each for each in starting_above if each.end >= edit.old.start]
    if any(each.parameters >= edit.old.start or each.end < edit.old.stop - 1 for each in around):
        return True  # it touches a signature, or crosses a function's end
    depths = [indentation(line) for line in [*removed, *typed] if line.strip()]
    if around:
        return any(depth <= indentation(earlier.header(around[-1])) for depth in depths)
    # Below a function, an indented line may be a new last line of it. And a class's first line is in no function.
    return any(depths) or any(scope in line for scope in earlier.scopes for line in removed)


def _moved_by(edit: _Patch, definitions: list[Definition]) -> list[Definition]:
    growth = len(edit.new) - len(edit.old)
    if not growth:
        return definitions
    moved = []
    for each in definitions:
        if each.start >= edit.old.stop:
            each = each.moved(growth)
        elif each.end >= edit.old.start:
            each = each._replace(end=each.end + growth)
        moved.append(each)
    return moved


def _with_edit(patches: Sequence[_Patch], edit: _Patch) -> list[_Patch]:
    """The edit's old lines are the patches' new ones. It becomes one patch with those that it touches."""
    above = [each for each in patches if each.new.stop < edit.old.start]
    below = [each for each in patches if each.new.start > edit.old.stop]
    touched = patches[len(above) : len(patches) - len(below)]
    start = min([edit.old.start, *(each.new.start for each in touched)])
    stop = max([edit.old.stop, *(each.new.stop for each in touched)])
    growth = len(edit.new) - len(edit.old)
    old = range(start - _growth_of(above), stop - _growth_of([*above, *touched]))
    pushed = [_Patch(each.old, range(each.new.start + growth, each.new.stop + growth)) for each in below]
    return [*above, _Patch(old, range(start, stop + growth)), *pushed]


def _growth_of(patches: Sequence[_Patch]) -> int:
    return sum(len(each.new) - len(each.old) for each in patches)


class PatchedEdits:
    """It answers as `Edits` does, by following a line to the text that was parsed, and then through the patches."""

    def __init__(self, old: Outline, new: PatchedOutline) -> None:
        if old not in new.edits_to_parsed:
            new.edits_to_parsed[old] = Edits(old, new.parsed)
        self._to_parsed = new.edits_to_parsed[old]
        self._old = old
        self._new = new
        self._starts = [patch.old.start for patch in new.patches]
        self._in_patches: dict[int, int] = {}
        for patch in new.patches:
            self._in_patches |= match_lines(new.parsed, new, list(patch.old), list(patch.new))

        self.definitions = dict(self._to_parsed.definitions)
        for before, (after, _changed) in self._to_parsed.definitions.items():
            parsed = new.parsed.definitions[after]
            has_a_patch = bisect_right(self._starts, parsed.start) < bisect_right(self._starts, parsed.end + 1)
            if has_a_patch:
                changed = old.body(old.definitions[before]) != new.body(new.definitions[after])
                self.definitions[before] = Moved(after, changed)

    def line(self, line: int) -> Moved | None:
        """None for a line that was deleted or commented out."""
        moved = self._to_parsed.line(line)
        position = bisect_right(self._starts, moved.to) - 1 if moved else -1
        if moved is None or position < 0:
            return moved
        patch = self._new.patches[position]
        if moved.to not in patch.old:
            return Moved(moved.to + patch.new.stop - patch.old.stop, moved.changed)
        to = self._in_patches.get(moved.to)
        if to is None or (self._old.is_code(line) and not self._new.is_code(to)):
            return None
        return Moved(to, changed=self._old.lines[line - 1].rstrip() != self._new.lines[to - 1].rstrip())
