"""What stackprof saves. Its frames are methods, and a block is part of the method that holds it."""

from typing import Annotated, NamedTuple

import msgspec

from profls.formats.common.base_builder import Builder

_Count = Annotated[int, msgspec.Meta(ge=0)]
_NO_FILES = (None, "", "<cfunc>")


class LineCounts(NamedTuple):
    total: _Count
    """It counts a sample each time that the stack has the line."""
    self: _Count

    @property
    def calls(self) -> int:
        return self.total - self.self


class EqualSamples(NamedTuple):
    items: list[int]
    """Methods or lines, the outermost first."""
    samples: int


class RubyMethod(msgspec.Struct, gc=False):
    name: str
    total_samples: _Count
    """It counts a sample once."""
    samples: _Count
    file: str | None = None
    line: int | None = None
    edges: dict[int, _Count] = {}
    """By callee. These count a sample each time that the stack has the call."""
    lines: dict[int, LineCounts] = {}

    @property
    def recurs(self) -> bool:
        """Whether some stack has it twice. Each time that it is in a stack, it is either innermost or makes a call."""
        return self.samples + sum(self.edges.values()) > self.total_samples

    def function_in(self, builder: Builder) -> int:
        if self.file in _NO_FILES:
            return builder.function(self.name)
        return builder.function(self.name, self.file, self.line or 0)

    def frame_in(self, builder: Builder, line: int = 0) -> int:
        return builder.frame(self.function_in(builder), line, type="native" if self.file in _NO_FILES else "ruby")


class StackprofDump(msgspec.Struct, gc=False):
    mode: str
    frames: dict[int, RubyMethod]
    interval: float | None = None
    """In microseconds, or for the mode `object` in allocations."""
    raw: list[int] | None = None
    """For each run of equal samples: the depth, the methods from the outermost, and the number of samples."""
    raw_lines: list[int] | None = None
    """The same, with a line in the place of each method. It is there from stackprof 0.2.26."""
    raw_timestamp_deltas: list[float] | None = None
    """For each sample, the microseconds since the one before."""
