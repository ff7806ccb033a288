"""Pairs the functions of two versions of a text: by qualified name, and otherwise by their bodies."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from profls.documents.line_matching import squeezed
from profls.documents.outline import Outline

# Two functions are a pair only if their bodies are more alike than this, in percent.
_NAMESAKE_LIKENESS = 0
_CLOSURE_LIKENESS = 60
_RENAMED_LIKENESS = 80

# More comparisons than this mean a minified or wholly rewritten file.
_MOST_COMPARISONS = 10_000


class _FunctionPair(NamedTuple):
    """The better pair is the greater."""

    likeness: float
    nearness: int
    """0 if the two have the same position in their lists, and negative otherwise."""
    before: int
    after: int


def match_functions(old: Outline, new: Outline) -> dict[int, int]:
    """From an index into the old definitions to one into the new. Closures within functions are left out."""
    old_by_name = _by_qualified_name(old)
    new_by_name = _by_qualified_name(new)
    pairs = {}
    for qualified_name, befores in old_by_name.items():
        afters = new_by_name.get(qualified_name, [])
        is_named = bool(qualified_name[-1])
        if is_named and len(befores) == len(afters) == 1:
            pairs[befores[0]] = afters[0]
        elif afters:  # These are overloads, a property's getter and setter, or closures.
            pairs |= _most_alike(old, new, befores, afters, _NAMESAKE_LIKENESS if is_named else _CLOSURE_LIKENESS)
    taken = set(pairs.values())
    gone = [index for indices in old_by_name.values() for index in indices if index not in pairs]
    added = [index for indices in new_by_name.values() for index in indices if index not in taken]
    return pairs | _most_alike(old, new, gone, added, _RENAMED_LIKENESS)


def _by_qualified_name(outline: Outline) -> dict[tuple[str, ...], list[int]]:
    found = defaultdict(list)
    for index in sorted(owner for owner in set(outline.owners) if owner is not None):
        definition = outline.definitions[index]
        found[*definition.scope, definition.name].append(index)
    return found


def _most_alike(
    old: Outline, new: Outline, befores: Sequence[int], afters: Sequence[int], least_likeness: float
) -> dict[int, int]:
    """The most alike pair, then the most alike of those that are left, and so on."""
    if len(befores) * len(afters) > _MOST_COMPARISONS:
        return {}
    old_bodies = [squeezed(old.body(old.definitions[index])) for index in befores]
    new_bodies = [squeezed(new.body(new.definitions[index])) for index in afters]
    possible = []
    for old_position, before in enumerate(befores):
        for new_position, after in enumerate(afters):
            likeness = fuzz.ratio(old_bodies[old_position], new_bodies[new_position], score_cutoff=least_likeness)
            if likeness > least_likeness:
                nearness = -abs(old_position - new_position)
                possible.append(_FunctionPair(likeness=likeness, nearness=nearness, before=before, after=after))
    pairs: dict[int, int] = {}
    for pair in sorted(possible, reverse=True):
        if pair.before not in pairs and pair.after not in pairs.values():
            pairs[pair.before] = pair.after
    return pairs
