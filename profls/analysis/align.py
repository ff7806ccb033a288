"""Which function of a baseline is which of today's, when start lines and roots differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profls.model import NONE, Function, Ints, Profile
from profls.model.paths import shared_ending


class Alignment(NamedTuple):
    current: Ints
    """For each function of the baseline, the current one that it is, or NONE."""
    unsure: tuple[list[int], list[int]]
    """On each side, namesakes that were left over on both, and so may or may not be one function."""


def align_functions(now: Profile, then: Profile) -> Alignment:
    afters = _by_identity(now.functions, {})
    befores = _by_identity(then.functions, align_files(now.frames.files, then.frames.files))
    # Closures have one name between them. An edit moves a file's functions by a few amounts, and no column.
    shifts: Counter[tuple[str | None, int]] = Counter()
    pairs = {}
    for identity, namesakes in befores.items():
        in_column = defaultdict(list)
        for new in afters.get(identity, ()):
            in_column[now.functions[new].column].append(new)
        pairs[identity] = [
            (now.functions[new].line - then.functions[old].line, old, new)
            for old in namesakes
            for new in in_column[then.functions[old].column][:200]
        ]
        shifts.update((identity[1], shift) for shift, _, _ in pairs[identity])
    found = Alignment(np.full(len(then.functions), NONE), ([], []))
    for identity, candidates in pairs.items():
        olds, news = set(befores[identity]), set(afters.get(identity, ()))
        if len(olds) == len(news) == 1:
            found.current[olds.pop()] = news.pop()
        for shift, old, new in sorted(candidates, key=lambda each: (-shifts[identity[1], each[0]], abs(each[0]))):
            if old in olds and new in news and (not shift or shifts[identity[1], shift] > 1):
                found.current[old] = new
                olds.remove(old)
                news.remove(new)
        if olds and news:
            found.unsure[0].extend(news)
            found.unsure[1].extend(olds)
    return found


def align_files(now: Sequence[str], then: Sequence[str]) -> dict[str, str]:
    """The baseline's paths that have one best counterpart under another root."""
    by_name = defaultdict(list)
    for path in set(now) - set(then):
        by_name[_parts(path)[-1]].append(path)
    pairs = [(old, new) for old in set(then) - set(now) for new in by_name[_parts(old)[-1]]]
    scores = {(old, new): shared_ending(_parts(old), _parts(new)) for old, new in pairs}
    rivals = defaultdict(list)
    for pair, score in scores.items():
        for path in pair:
            rivals[path].append(score)
    return {
        old: new
        for (old, new), score in scores.items()
        if all(sum(rival >= score for rival in rivals[path]) == 1 for path in (old, new))
    }


def _by_identity(functions: Sequence[Function], renamed: dict[str, str]) -> dict[tuple[str | None, ...], list[int]]:
    found: dict[tuple[str | None, ...], list[int]] = defaultdict(list)
    for index, each in enumerate(functions):
        binary = _parts(each.binary)[-1] if each.binary and not each.file else None
        found[each.name, renamed.get(each.file or "", each.file), binary].append(index)
    return found


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]", path)
