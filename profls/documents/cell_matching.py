"""Pairs the cells of a notebook with those of a later version: equal cells first, and then edited ones."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz import fuzz

from profls.documents.line_matching import squeezed
from profls.documents.notebook import Cell

# How alike, in percent, a cell must be to count as an edit of another.
_EDITED_LIKENESS = 60
# An id alone is enough. But it is not proof, because some tools number the cells anew at each commit.
_WORTH_OF_SAME_ID = _EDITED_LIKENESS
_MOST_COMPARISONS = 40_000
_MATCHES_REMEMBERED = 16


@lru_cache(maxsize=_MATCHES_REMEMBERED)
def match_cells(old: tuple[Cell, ...], new: tuple[Cell, ...]) -> dict[int, int]:
    """From positions in `old` to one position each in `new`. Cells without code are not paired."""
    pairs = _equal_cells(old, new)
    taken = set(pairs.values())
    old_left = [before for before, cell in enumerate(old) if before not in pairs and cell.code.strip()]
    new_left = [after for after, cell in enumerate(new) if after not in taken and cell.code.strip()]
    is_too_much_work = len(old_left) * len(new_left) > _MOST_COMPARISONS
    scores = {
        (before, after): _score(old[before], new[after])
        for before in old_left
        for after in new_left
        if not is_too_much_work or _have_same_id(old[before], new[after])
    }
    for before, after in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[before, after] >= _EDITED_LIKENESS and before not in pairs and after not in taken:
            pairs[before] = after
            taken.add(after)
    return pairs


def _equal_cells(old: Sequence[Cell], new: Sequence[Cell]) -> dict[int, int]:
    """Among several equal cells the ids decide, and then the order."""
    unpaired = defaultdict(list)
    for after, cell in enumerate(new):
        if cell.code.strip():
            unpaired[cell.code].append(after)
    pairs = {}
    for before, cell in enumerate(old):
        with_same_id = [after for after in unpaired[cell.code] if _have_same_id(cell, new[after])]
        if with_same_id:
            pairs[before] = with_same_id[0]
            unpaired[cell.code].remove(with_same_id[0])
    for before, cell in enumerate(old):
        if before not in pairs and unpaired[cell.code]:
            pairs[before] = unpaired[cell.code].pop(0)
    return pairs


def _have_same_id(old: Cell, new: Cell) -> bool:
    return bool(old.id) and old.id == new.id


def _score(old: Cell, new: Cell) -> float:
    likeness = max(fuzz.ratio(squeezed([old.code]), squeezed([new.code])), _share_of_lines_kept(old, new))
    return likeness + (_WORTH_OF_SAME_ID if _have_same_id(old, new) else 0)


def _share_of_lines_kept(old: Cell, new: Cell) -> float:
    """In percent. A short cell that has grown a lot is still the same cell."""
    old_lines = {line.strip() for line in old.code.split("\n")} - {""}
    new_lines = {line.strip() for line in new.code.split("\n")}
    return 100 * len(old_lines & new_lines) / len(old_lines)
