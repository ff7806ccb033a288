"""Names for files that are as short as they can be while no two are alike."""

from collections import Counter
from collections.abc import Iterable

from profls.model.paths import components

_NAMES_THAT_SAY_NOTHING = ("__init__", "__main__", "index", "mod")


class ShortPaths:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {tuple(components(path)) for path in paths}
        self._uses_of_ending = Counter(parts[start:] for parts in self._paths for start in range(len(parts)))

    def of(self, path: str) -> str:
        """The file's name, after as many of its folders as tell it from the other files of that name."""
        parts = tuple(components(path))
        own_uses = 1 if parts in self._paths else 0
        count = 2 if parts[-1].split(".")[0] in _NAMES_THAT_SAY_NOTHING else 1
        while count < len(parts) and self._uses_of_ending[parts[-count:]] > own_uses:
            count += 1
        return "/".join(parts[-count:])
