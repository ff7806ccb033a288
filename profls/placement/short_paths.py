"""Names for files that are as short as they can be while no two are alike."""

from collections import defaultdict
from collections.abc import Iterable

from profls.model.paths import components, shared_ending

_NAMES_THAT_SAY_NOTHING = ("__init__", "__main__", "index", "mod")


class ShortPaths:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[list[str]]] = defaultdict(list)
        for path in paths:
            parts = components(path)
            self._by_name[parts[-1]].append(parts)

    def of(self, path: str) -> str:
        """The file's name, after as many of its folders as tell it from the other files of that name."""
        parts = components(path)
        namesakes = [other for other in self._by_name.get(parts[-1], ()) if other != parts]
        count = 1 + max((shared_ending(parts, other) for other in namesakes), default=0)
        if parts[-1].split(".")[0] in _NAMES_THAT_SAY_NOTHING:
            count = max(count, 2)
        return "/".join(parts[-count:])
