"""What GHC's text and JSON reports share: a tree of cost centres, each node with costs of its own."""

import re

from numpy.typing import ArrayLike

from profls.formats.common.builder import StackBuilder
from profls.model import BYTES, CALLS, SAMPLES, Profile

# `File.hs:27:33`, `File.hs:11:1-61` or `File.hs:(6,1)-(8,41)`. The path may have colons of its own.
_SPAN = r"(.+):(?:(\d+):(\d+)(?:-\d+)?|\((\d+),(\d+)\)-\(\d+,\d+\))"


class GhcBuilder(StackBuilder):
    def cost_centre(self, label: str, module: str, span: str) -> int:
        """Its frame. The span is that of a definition: GHC knows no executing lines."""
        file = None
        line = 0
        column = 0
        if match := re.fullmatch(_SPAN, span):
            file = match[1]
            line = int(match[2] or match[4])
            column = int(match[3] or match[5])
        return self.frame(self.function(f"{module}.{label}", file, line, column, module=module))

    def finish_tree(
        self, frames: ArrayLike, parents: ArrayLike, *, ticks: ArrayLike, alloc: ArrayLike, entries: ArrayLike
    ) -> Profile:
        self.samples(self.tree(frames, parents), {SAMPLES: ticks, BYTES: alloc, CALLS: entries})
        return self.finish(SAMPLES, sampled=[SAMPLES])

    def note_ticks(self, total: int, interval: float) -> None:
        """What the header says of time. The interval is in nanoseconds."""
        self.interval = interval
        if not total:
            self.warn("the run has no time ticks; its `bytes` and `calls` metrics still hold")
