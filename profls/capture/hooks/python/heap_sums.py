"""Sizes by stack and by metric, in the form that `capture/python/heaps.py` reads."""

from collections.abc import Iterable

from .notes import leave_json


class HeapSums:
    def __init__(self, metrics: "list[str]") -> None:
        """The first metric is the default."""
        self._metrics = metrics
        self._frames = {}  # type: dict[tuple[str, str, int], int]
        self._sizes = {}  # type: dict[tuple[int, ...], dict[str, int]]

    def sizes_of(self, stack: "Iterable[tuple[str, str, int]]") -> "dict[str, int]":
        """By metric, for the caller to add to. Each frame is a name, a file and a line, and the outermost is first."""
        numbers = tuple([self._frames.setdefault(frame, len(self._frames)) for frame in stack])
        return self._sizes.setdefault(numbers, dict.fromkeys(self._metrics, 0))

    def write(self, path: str, true_peak: int = 0) -> None:
        sums = [{"stack": stack, "sizes": sizes} for stack, sizes in self._sizes.items()]
        leave_json(path, {"metrics": self._metrics, "frames": list(self._frames), "sums": sums, "true_peak": true_peak})
