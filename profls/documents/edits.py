"""Follows lines and functions from the text that was profiled to today's.

A diff of the whole file loses functions that moved, and pairs lines such as `return result` across functions.
So functions are matched first, by qualified name, and lines are compared only within a matched pair.
"""

from collections import defaultdict
from typing import NamedTuple

from profls.documents.function_matching import match_functions
from profls.documents.line_matching import match_lines
from profls.documents.outline import Outline
from profls.documents.unreadable import common_spellings


class Moved(NamedTuple):
    to: int
    """A line of the new text, or an index into its definitions."""
    changed: bool


class Edits:
    """No two lines go to one place, nor do two functions."""

    def __init__(self, old: Outline, new: Outline) -> None:
        if old.has_unreadable != new.has_unreadable:
            # One text is a file in a legacy encoding as it was read from disk, and the other has its true characters.
            damaged = old if old.has_unreadable else new
            intact = new if old.has_unreadable else old
            spellings = common_spellings(damaged.lines_and_names(), intact.lines_and_names())
            old = old.respelled(spellings)
            new = new.respelled(spellings)
        self.definitions: dict[int, Moved] = {}
        """By index in the old outline. A function that was deleted has no entry."""
        self._old = old
        self._new = new
        self._shifts: dict[int | None, int] = {}
        """For each function that is unchanged, by how many lines it moved. None stands for top-level code."""
        self._in_changed_functions: dict[int, int] = {}
        self._in_the_rest: dict[int, int] = {}
        if old.text == new.text:
            self._shifts = dict.fromkeys(old.owners, 0)
            self.definitions = {index: Moved(index, changed=False) for index in range(len(old.definitions))}
            return
        pairs = match_functions(old, new)
        for before, after in pairs.items():
            self._follow_function(before, after)
        self._follow_the_rest(pairs)
        self._follow_closures(pairs)

    def line(self, line: int) -> Moved | None:
        """None for a line that was deleted or commented out."""
        old = self._old
        new = self._new
        shift = self._shifts.get(old.owners[line])
        if shift is not None:
            return Moved(line + shift, changed=False)
        to = self._in_changed_functions.get(line) or self._in_the_rest.get(line)
        if to is None or self._was_disabled(line, to):
            return None
        if line in self._in_the_rest:
            was_in_function = old.owners[line] is not None
            is_in_function = new.owners[to] is not None
            if was_in_function and is_in_function:  # These two functions were not matched.
                return None
            if was_in_function or is_in_function:
                return Moved(to, changed=True)
        return Moved(to, changed=old.lines[line - 1].rstrip() != new.lines[to - 1].rstrip())

    def _was_disabled(self, line: int, to: int) -> bool:
        """Whether a line of code has become a comment or part of a string."""
        if not self._old.is_code(line):
            return False
        return not self._new.is_code(to) or (self._new.is_quoted(to) and not self._old.is_quoted(line))

    def _bodies_differ(self, before: int, after: int) -> bool:
        return self._old.body(self._old.definitions[before]) != self._new.body(self._new.definitions[after])

    def _follow_function(self, before: int, after: int) -> None:
        changed = self._bodies_differ(before, after)
        self.definitions[before] = Moved(after, changed)
        if changed:
            old_lines = _own_lines(self._old, before)
            new_lines = _own_lines(self._new, after)
            self._in_changed_functions.update(match_lines(self._old, self._new, old_lines, new_lines))
        else:
            self._shifts[before] = self._new.definitions[after].start - self._old.definitions[before].start

    def _follow_the_rest(self, pairs: dict[int, int]) -> None:
        """The rest is top-level code, and functions that were deleted, added, or broken by half-typed syntax."""
        old_lines = _lines_outside(self._old, set(pairs))
        new_lines = _lines_outside(self._new, set(pairs.values()))
        self._in_the_rest = match_lines(self._old, self._new, old_lines, new_lines)

    def _follow_closures(self, pairs: dict[int, int]) -> None:
        """A closure goes where its first line went."""
        taken = set(pairs.values())
        by_line_and_name = defaultdict(list)
        for after, definition in enumerate(self._new.definitions):
            if after not in taken:
                by_line_and_name[definition.line, definition.name].append(after)
        for before, definition in enumerate(self._old.definitions):
            if before in pairs:
                continue
            moved = self.line(definition.line)
            if moved and (candidates := by_line_and_name[moved.to, definition.name]):
                after = candidates.pop(0)
                self.definitions[before] = Moved(after, self._bodies_differ(before, after))


def _own_lines(outline: Outline, index: int) -> list[int]:
    """The lines of a function, less those of the functions in it."""
    definition = outline.definitions[index]
    return [line for line in range(definition.start, definition.end + 1) if outline.owners[line] == index]


def _lines_outside(outline: Outline, functions: set[int]) -> list[int]:
    return [line for line, owner in enumerate(outline.owners[1:-1], 1) if owner not in functions]
