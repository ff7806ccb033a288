"""Which of some recorded functions a file defines, remembered so that the next recording need not parse it again."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from profls import __version__
from profls.system import cache

_LAYOUT = 1
"""Raise it when the rules change by which a name is matched to a definition."""
_MOST_CASES = 30_000


def digest_of(parts: Iterable[str]) -> str:
    return cache.digest("\0".join(parts).encode(errors="surrogatepass"))


class KeptMatches:
    """A *case* is the digest of all that the matches depend on: the file's path and text, and the functions.

    Its *matches* have the digest of a function for each definition that fits it.
    """

    def __init__(self, roots: Sequence[Path]) -> None:
        self._record = f"matches {_LAYOUT} {__version__} {' '.join(map(os.fspath, roots))}"
        self._earlier = cache.get_record(self._record, dict[str, list[str]]) or {}
        self._used: dict[str, list[str]] = {}

    def get(self, case: str) -> list[str] | None:
        if case in self._earlier:
            self._used[case] = self._earlier[case]
        return self._used.get(case)

    def put(self, case: str, matches: list[str]) -> None:
        self._used[case] = matches

    def save(self) -> None:
        """Those that were used just now are the last to be dropped."""
        if self._used.keys() <= self._earlier.keys():
            return
        unused = [(case, matches) for case, matches in self._earlier.items() if case not in self._used]
        cache.put_record(self._record, dict([*self._used.items(), *unused][:_MOST_CASES]))
