"""Pairs some lines of one text with some lines of another: equal lines, then moved ones, then edited ones."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from profls.documents.outline import Outline, indentation

# How alike, in percent, a line must be to count as an edit of another.
_EDITED_LIKENESS = 60
# A formatter that wraps or joins lines leaves one as the start of the other. Such a pair is at least this alike,
# if the shorter line has this many characters.
_WRAPPED_LIKENESS = 75
_LEAST_WRAPPED_CHARACTERS = 4

# These bound the work on rewritten and minified files.
_MOST_COMPARISONS_IN_GAP = 2500
_MOST_CHARACTERS_COMPARED = 4000

# A keystroke changes one function. The other changed functions compare as they did before it.
_ALIGNMENTS_REMEMBERED = 128


class _LinePair(NamedTuple):
    """A position in a list of old lines, and one in a list of new lines."""

    old: int
    new: int


class _Gap(NamedTuple):
    """The positions of the unpaired lines between two pairs."""

    old: list[int]
    new: list[int]


def match_lines(old: Outline, new: Outline, old_lines: list[int], new_lines: list[int]) -> dict[int, int]:
    """From some of `old_lines` to one each of `new_lines`."""
    old_texts = tuple([old.lines[line - 1] for line in old_lines])
    new_texts = tuple([new.lines[line - 1] for line in new_lines])
    if old_texts == new_texts:
        return dict(zip(old_lines, new_lines, strict=True))
    return {old_lines[before]: new_lines[after] for before, after in _align(old_texts, new_texts).items()}


def match_equal_lines(old: Outline, new: Outline, old_lines: list[int], new_lines: list[int]) -> dict[int, int]:
    """As `match_lines`, for lines whose order says nothing."""
    old_texts = [old.lines[line - 1] for line in old_lines]
    new_texts = [new.lines[line - 1] for line in new_lines]
    return {old_lines[before]: new_lines[after] for before, after in _moved(old_texts, new_texts, {}).items()}


def squeezed(lines: list[str]) -> str:
    """The lines as one text without white space, in which form they are compared."""
    return "".join("".join(lines).split())[:_MOST_CHARACTERS_COMPARED]


@lru_cache(maxsize=_ALIGNMENTS_REMEMBERED)
def _align(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """From positions in `old` to positions in `new`. Blank lines are not paired."""
    in_order = _equal_in_order(old, new)
    pairs = dict(in_order)
    pairs.update(_moved(old, new, pairs))
    for gap in list(_gaps(old, new, in_order, pairs)):
        pairs.update(_edited(old, new, gap))
    return pairs


def _unpaired(texts: Sequence[str], positions: Iterable[int], paired: Container[int] = ()) -> list[int]:
    return [position for position in positions if position not in paired and texts[position].strip()]


def _equal_in_order(old: Sequence[str], new: Sequence[str]) -> list[_LinePair]:
    """The longest common subsequence of the lines that are not blank."""
    old_positions = _unpaired(old, range(len(old)))
    new_positions = _unpaired(new, range(len(new)))
    old_texts = [old[position].rstrip() for position in old_positions]
    new_texts = [new[position].rstrip() for position in new_positions]
    # The diff would compare strings by their hashes. With a number for each distinct line, it is exact.
    numbers: dict[str, int] = {}
    old_numbers = [numbers.setdefault(text, len(numbers)) for text in old_texts]
    new_numbers = [numbers.setdefault(text, len(numbers)) for text in new_texts]
    blocks = Indel.opcodes(old_numbers, new_numbers).as_matching_blocks()
    pairs = [_LinePair(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]
    _keep_headers_with_bodies(old_texts, new_texts, pairs)
    return [_LinePair(old_positions[pair.old], new_positions[pair.new]) for pair in pairs]


def _keep_headers_with_bodies(old: list[str], new: list[str], pairs: list[_LinePair]) -> None:
    """Of two equal lines, the diff takes either. Prefer the one that stands directly above the next paired line.

    That keeps a loop's header with its body. A pair that continues the pair before it is moved only if it is a header.
    """
    for at in reversed(range(len(pairs) - 1)):
        pair = pairs[at]
        following = pairs[at + 1]
        if following.old == pair.old + 1 and following.new == pair.new + 1:
            continue
        above = _LinePair(following.old - 1, following.new - 1)
        if not old[pair.old] == old[above.old] == new[above.new]:
            continue
        previous = pairs[at - 1] if at else _LinePair(-1, -1)
        continues_previous = previous == _LinePair(pair.old - 1, pair.new - 1)
        is_header = indentation(old[following.old]) > indentation(old[pair.old])
        if is_header or not continues_previous:
            pairs[at] = above


def _moved(old: Sequence[str], new: Sequence[str], pairs: dict[int, int]) -> dict[int, int]:
    """Unpaired lines that are equal but for their indentation, where both texts have as many of them."""
    old_by_text = _unpaired_by_text(old, pairs)
    new_by_text = _unpaired_by_text(new, set(pairs.values()))
    moved: dict[int, int] = {}
    for text, old_positions in old_by_text.items():
        new_positions = new_by_text.get(text, [])
        if len(old_positions) == len(new_positions):
            moved.update(zip(old_positions, new_positions, strict=True))
    return moved


def _unpaired_by_text(texts: Sequence[str], paired: Container[int]) -> dict[str, list[int]]:
    by_text = defaultdict(list)
    for position in _unpaired(texts, range(len(texts)), paired):
        by_text[texts[position].strip()].append(position)
    return by_text


def _gaps(old: Sequence[str], new: Sequence[str], in_order: list[_LinePair], pairs: dict[int, int]) -> Iterator[_Gap]:
    taken = set(pairs.values())
    previous = _LinePair(-1, -1)
    for pair in [*in_order, _LinePair(len(old), len(new))]:
        if pair.old > previous.old + 1 and pair.new > previous.new + 1:
            yield _Gap(
                old=_unpaired(old, range(previous.old + 1, pair.old), pairs),
                new=_unpaired(new, range(previous.new + 1, pair.new), taken),
            )
        previous = pair


def _edited(old: Sequence[str], new: Sequence[str], whole_gap: _Gap) -> dict[int, int]:
    """The most alike pair in the gap, then the same on either side of that pair."""
    pairs = {}
    pending = [whole_gap]
    while pending:
        gap = pending.pop()
        if not 0 < len(gap.old) * len(gap.new) <= _MOST_COMPARISONS_IN_GAP:
            continue
        likeness = {
            _LinePair(old_at, new_at): _likeness(old[before], new[after])
            for old_at, before in enumerate(gap.old)
            for new_at, after in enumerate(gap.new)
        }
        best = max(likeness, key=likeness.__getitem__)
        if likeness[best] >= _EDITED_LIKENESS:
            pairs[gap.old[best.old]] = gap.new[best.new]
            pending.append(_Gap(gap.old[: best.old], gap.new[: best.new]))
            pending.append(_Gap(gap.old[best.old + 1 :], gap.new[best.new + 1 :]))
        elif len(gap.old) == len(gap.new):  # The lines were rewritten in place.
            pairs.update(zip(gap.old, gap.new, strict=True))
    return pairs


def _likeness(old_line: str, new_line: str) -> float:
    old = squeezed([old_line])
    new = squeezed([new_line])
    likeness = fuzz.ratio(old, new)
    is_long_enough = min(len(old), len(new)) >= _LEAST_WRAPPED_CHARACTERS
    if is_long_enough and (old.startswith(new) or new.startswith(old)):
        return max(likeness, _WRAPPED_LIKENESS)
    return likeness
