"""Which function or file of a baseline is which of the current profile, when start lines and roots differ."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from profls.model import NONE, Function, Ints, Profile
from profls.model.paths import base_name, components, shared_ending
from profls.system.cancellation import check_cancelled

_MOST_NAMESAKES_IN_A_COLUMN = 200


class Alignment(NamedTuple):
    current: Ints
    """For each function of the baseline, the current function that it is, or NONE."""
    unsure_current: list[int]
    unsure_baseline: list[int]
    """Namesakes that were left over on both sides, and so may or may not be one function."""


class _NameAndHome(NamedTuple):
    name: str
    file: str | None
    binary: str | None


class _PossiblePair(NamedTuple):
    old: int
    new: int
    shift: int
    """How many lines further down the new function starts."""


def align_functions(current: Profile, baseline: Profile, renamed_files: Mapping[str, str]) -> Alignment:
    new_by_identity = _by_identity(current.functions, renamed={})
    old_by_identity = _by_identity(baseline.functions, renamed_files)

    # Closures have one name between them. But an edit changes no column, and moves all of a file's functions by only
    # a few amounts. So the more pairs of a file agree on a shift, the likelier it is.
    possible: dict[_NameAndHome, list[_PossiblePair]] = {}
    votes_by_file: dict[str | None, Counter[int]] = defaultdict(Counter)
    for identity, olds in old_by_identity.items():
        check_cancelled()
        possible[identity] = _pairs_in_one_column(current, new_by_identity.get(identity, []), baseline, olds)
        votes_by_file[identity.file].update(pair.shift for pair in possible[identity])

    found = Alignment(np.full(len(baseline.functions), NONE), unsure_current=[], unsure_baseline=[])
    for identity, pairs in possible.items():
        check_cancelled()
        olds_left = set(old_by_identity[identity])
        news_left = set(new_by_identity.get(identity, []))
        _pair_namesakes(olds_left, news_left, pairs, votes_by_file[identity.file], found)
    return found


def _pairs_in_one_column(current: Profile, news: list[int], baseline: Profile, olds: list[int]) -> list[_PossiblePair]:
    news_by_column = defaultdict(list)
    for new in news:
        news_by_column[current.functions[new].column].append(new)
    return [
        _PossiblePair(old, new, shift=current.functions[new].line - baseline.functions[old].line)
        for old in olds
        for new in news_by_column[baseline.functions[old].column][:_MOST_NAMESAKES_IN_A_COLUMN]
    ]


def _pair_namesakes(
    olds: set[int], news: set[int], pairs: list[_PossiblePair], votes: Counter[int], found: Alignment
) -> None:
    if len(olds) == 1 and len(news) == 1:
        found.current[olds.pop()] = news.pop()
        return
    for pair in sorted(pairs, key=lambda pair: (-votes[pair.shift], abs(pair.shift))):
        is_credible = pair.shift == 0 or votes[pair.shift] > 1
        if is_credible and pair.old in olds and pair.new in news:
            found.current[pair.old] = pair.new
            olds.remove(pair.old)
            news.remove(pair.new)
    if olds and news:
        found.unsure_current.extend(news)
        found.unsure_baseline.extend(olds)


def align_files(current: Sequence[str], baseline: Sequence[str]) -> dict[str, str]:
    """For each path of the baseline that has one best counterpart under another root, that counterpart."""
    new_by_name = defaultdict(list)
    for path in set(current) - set(baseline):
        new_by_name[base_name(path)].append(path)

    scores: dict[str, dict[str, int]] = defaultdict(dict)
    for old in set(baseline) - set(current):
        check_cancelled()
        for new in new_by_name[base_name(old)]:
            scores[old][new] = scores[new][old] = shared_ending(components(old), components(new))

    best = {path: _sole_best(rivals) for path, rivals in scores.items()}
    return {old: match for old in baseline if (match := best.get(old)) and best[match] == old}


def _sole_best(scores: Mapping[str, int]) -> str | None:
    highest = max(scores.values())
    best = [path for path, score in scores.items() if score == highest]
    return best[0] if len(best) == 1 else None


def _by_identity(functions: Sequence[Function], renamed: Mapping[str, str]) -> dict[_NameAndHome, list[int]]:
    found = defaultdict(list)
    for index, function in enumerate(functions):
        if function.file:
            identity = _NameAndHome(function.name, renamed.get(function.file, function.file), binary=None)
        else:
            identity = _NameAndHome(function.name, None, base_name(function.binary) if function.binary else None)
        found[identity].append(index)
    return found
