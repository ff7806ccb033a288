"""What Tachyon's formats have in common."""

from typing import NamedTuple

from profls.formats.common.base_builder import Builder
from profls.formats.common.stated_totals import CountedPlace

HOW_TO_GET_STACKS = "Record with `--binary` to get every total."
_MADE_UP_FILES = ("~", "<task>")
"""Of the frames that stand for native code, garbage collection and asyncio's tasks."""


class TachyonFrame(NamedTuple):
    file: str
    line: int
    """The executing line. It is 0 or less where there is none."""
    name: str

    @property
    def is_of_the_launcher(self) -> bool:
        """Python's own reports leave these frames out."""
        return self.file.endswith("_sync_coordinator.py")

    def function_in(self, builder: Builder) -> int:
        return builder.function(self.name, None if self.file in _MADE_UP_FILES else self.file)

    def frame_in(self, builder: Builder) -> int:
        type = "native" if self.name == "<native>" else "cpython"
        return builder.frame(self.function_in(builder), max(self.line, 0), type=type)

    def counted(self, builder: Builder, own: int, total: int) -> CountedPlace:
        frame = self.frame_in(builder)
        line = (self.file, self.line) if self.line > 0 else frame
        return CountedPlace(self.function_in(builder), frame, line, own, total)
