"""Follows lines and functions from the text that was profiled to today's.

A diff of the whole file loses functions that moved, and pairs lines such as `return result` across functions.
So functions are matched first, by qualified name, and lines are compared only within a matched pair.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from profls.documents.outline import Outline

_SIMILAR = 60
"""How alike, in percent, a line must be to count as an edit of another; and a function, as a renaming."""


class Moved(NamedTuple):
    to: int
    changed: bool


class Edits:
    """No two lines go to one place, nor do two functions."""

    def __init__(self, old: Outline, new: Outline) -> None:
        self.definitions: dict[int, Moved] = {}
        """By index in the old outline."""
        self._old, self._new = old, new
        self._shifts: dict[int | None, int] = {}
        self._lines: dict[int, int] = {}
        self._rest: dict[int, int] = {}
        if old.text == new.text:
            self._shifts = dict.fromkeys(old.owners, 0)
            self.definitions = {index: Moved(index, False) for index in range(len(old.definitions))}
            return
        pairs = _match_functions(old, new)
        for before, after in pairs.items():
            self._follow_function(before, after)
        self._follow_rest(pairs)
        for before, after in self._match_closures(pairs).items():
            self.definitions[before] = Moved(after, self._differ(before, after))

    def line(self, line: int) -> Moved | None:
        """None for a line that was deleted."""
        old, new = self._old, self._new
        if (shift := self._shifts.get(old.owners[line])) is not None:
            return Moved(line + shift, False)
        if (to := self._lines.get(line) or self._rest.get(line)) is None:
            return None
        is_disabled = not new.is_code(to) or (new.is_quoted(to) and not old.is_quoted(line))
        # Among the rest, a line of one function is never that of another, and into or out of one is a change.
        in_functions = (old.owners[line] is not None) + (new.owners[to] is not None) if line in self._rest else 0
        if (is_disabled and old.is_code(line)) or in_functions == 2:
            return None
        return Moved(to, in_functions == 1 or old.lines[line - 1].rstrip() != new.lines[to - 1].rstrip())

    def _differ(self, before: int, after: int) -> bool:
        return self._old.body(self._old.definitions[before]) != self._new.body(self._new.definitions[after])

    def _follow_function(self, before: int, after: int) -> None:
        old, new = self._old, self._new
        self.definitions[before] = Moved(after, changed := self._differ(before, after))
        if changed:
            self._lines.update(_match_lines(old, new, _own_lines(old, before), _own_lines(new, after)))
        else:
            self._shifts[before] = new.definitions[after].start - old.definitions[before].start

    def _follow_rest(self, pairs: dict[int, int]) -> None:
        """Top-level code, and functions that were deleted, added, or broken by half-typed syntax."""
        old, new = self._old, self._new
        rest = [
            [line for line, owner in enumerate(outline.owners[1:-1], 1) if owner not in matched]
            for outline, matched in ((old, set(pairs)), (new, set(pairs.values())))
        ]
        self._rest = _match_lines(old, new, *rest)

    def _match_closures(self, pairs: dict[int, int]) -> dict[int, int]:
        """A closure goes where its first line went."""
        taken, waiting = set(pairs.values()), defaultdict(list)
        for index, definition in enumerate(self._new.definitions):
            if index not in taken:
                waiting[definition.line, definition.name].append(index)
        found = {}
        for index, definition in enumerate(self._old.definitions):
            moved = None if index in pairs else self.line(definition.line)
            if moved and (candidates := waiting[moved.to, definition.name]):
                found[index] = candidates.pop(0)
        return found


def _own_lines(outline: Outline, index: int) -> list[int]:
    """The lines of a function, less those of the functions in it."""
    definition = outline.definitions[index]
    return [line for line in range(definition.start, definition.end + 1) if outline.owners[line] == index]


def _match_functions(old: Outline, new: Outline) -> dict[int, int]:
    def by_name(outline: Outline) -> dict[tuple[str, ...], list[int]]:
        found = defaultdict(list)
        for index in sorted(index for index in set(outline.owners) if index is not None):
            definition = outline.definitions[index]
            found[*definition.scope, definition.name].append(index)
        return found

    def most_alike(befores: Sequence[int], afters: Sequence[int], least: float) -> dict[int, int]:
        if len(befores) * len(afters) > 10_000:  # a minified or wholly rewritten file
            return {}
        old_bodies = {index: _squeezed(old.body(old.definitions[index])) for index in befores}
        new_bodies = {index: _squeezed(new.body(new.definitions[index])) for index in afters}
        scores = [
            (
                fuzz.ratio(old_bodies[before], new_bodies[after], score_cutoff=least),
                -abs(i - j),
                before,
                after,
            )
            for i, before in enumerate(befores)
            for j, after in enumerate(afters)
        ]
        found: dict[int, int] = {}
        for score, _, before, after in sorted(scores, reverse=True):
            if score > least and before not in found and after not in found.values():
                found[before] = after
        return found

    pairs, old_names, new_names = {}, by_name(old), by_name(new)
    for name, befores in old_names.items():
        afters = new_names.get(name, [])
        if len(befores) == len(afters) == 1 and name[-1]:
            pairs[befores[0]] = afters[0]
        elif afters:  # overloads, a property's getter and setter, or closures
            pairs |= most_alike(befores, afters, 0 if name[-1] else _SIMILAR)
    taken = set(pairs.values())
    gone = [index for indices in old_names.values() for index in indices if index not in pairs]
    added = [index for indices in new_names.values() for index in indices if index not in taken]
    return pairs | most_alike(gone, added, 80)


def _match_lines(old: Outline, new: Outline, befores: list[int], afters: list[int]) -> dict[int, int]:
    old_texts, new_texts = tuple([old.lines[n - 1] for n in befores]), tuple([new.lines[n - 1] for n in afters])
    if old_texts == new_texts:
        return dict(zip(befores, afters, strict=True))
    return {befores[i]: afters[j] for i, j in _align(old_texts, new_texts)}


@lru_cache(maxsize=128)  # a keystroke changes one function, and the others compare as they did before it
def _align(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of positions: lines that are equal, then lines that moved, then lines that were edited."""
    pairs: dict[int, int] = {}

    def left(indices: range, texts: Sequence[str], taken: set[int] | dict[int, int]) -> list[int]:
        return [index for index in indices if index not in taken and texts[index].strip()]

    def gaps() -> Iterator[tuple[list[int], list[int]]]:
        taken, last = set(pairs.values()), (-1, -1)
        for i, j in [*in_order, (len(old), len(new))]:
            if i - last[0] > 1 and j - last[1] > 1:
                yield left(range(last[0] + 1, i), old, pairs), left(range(last[1] + 1, j), new, taken)
            last = i, j

    in_order = _common(left(range(len(old)), old, pairs), left(range(len(new)), new, pairs), old, new)
    pairs.update(in_order)
    spare_old, spare_new = defaultdict(list), defaultdict(list)
    for i in left(range(len(old)), old, pairs):
        spare_old[old[i].strip()].append(i)
    for j in left(range(len(new)), new, set(pairs.values())):
        spare_new[new[j].strip()].append(j)
    for text, moved in spare_old.items():
        if len(moved) == len(spare_new.get(text, ())):
            pairs.update(zip(moved, spare_new[text], strict=True))
    for befores, afters in list(gaps()):
        pairs.update(_edited(befores, afters, old, new))
    return list(pairs.items())


def _common(befores: list[int], afters: list[int], old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    ids: dict[str, int] = {}
    old_ids = [ids.setdefault(old[i].rstrip(), len(ids)) for i in befores]
    new_ids = [ids.setdefault(new[j].rstrip(), len(ids)) for j in afters]
    blocks = Indel.opcodes(old_ids, new_ids).as_matching_blocks()
    pairs = [(block.a + k, block.b + k) for block in blocks for k in range(block.size)]
    # Of two equal lines, the diff takes either. A loop's header is the one that still stands above its body.
    for at in range(len(pairs) - 2, -1, -1):
        (a, b), (next_a, next_b) = pairs[at : at + 2]
        if (next_a - a, next_b - b) != (1, 1) and old_ids[a] == old_ids[next_a - 1] == new_ids[next_b - 1]:
            follows_on = (pairs[at - 1] if at else (-1, -1)) == (a - 1, b - 1)
            if not follows_on or _indentation(old[befores[next_a]]) > _indentation(old[befores[a]]):
                pairs[at] = next_a - 1, next_b - 1
    return [(befores[a], afters[b]) for a, b in pairs]


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _edited(befores: list[int], afters: list[int], old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Within one gap between equal lines: the most alike pair, then the same on either side of it."""
    found, pending = [], [(befores, afters)]
    while pending:
        befores, afters = pending.pop()
        if not 0 < len(befores) * len(afters) <= 2500:
            continue
        scores = {(a, b): _likeness(old[i], new[j]) for a, i in enumerate(befores) for b, j in enumerate(afters)}
        a, b = max(scores, key=scores.__getitem__)
        if scores[a, b] >= _SIMILAR:
            found.append((befores[a], afters[b]))
            pending += [(befores[:a], afters[:b]), (befores[a + 1 :], afters[b + 1 :])]
        elif len(befores) == len(afters):  # rewritten in place
            found += zip(befores, afters, strict=True)
    return found


def _likeness(old: str, new: str) -> float:
    old, new = _squeezed([old]), _squeezed([new])
    # A formatter that wraps or joins lines leaves one as the start of the other.
    wrapped = min(len(old), len(new)) > 3 and (old.startswith(new) or new.startswith(old))
    return max(fuzz.ratio(old, new), 75 * wrapped)


def _squeezed(lines: list[str]) -> str:
    return "".join("".join(lines).split())[:4000]
