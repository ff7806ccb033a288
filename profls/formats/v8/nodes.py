"""The nodes of V8's call trees, as its files spell them."""

from typing import Annotated

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0)]


class CallFrame(msgspec.Struct, rename="camel", frozen=True, gc=False):
    """A function. The position is that of its parameter list: 0-based, and -1 if unknown."""

    function_name: str = ""
    url: str | None = None
    line_number: int = -1
    column_number: int = -1


class LineTicks(msgspec.Struct, gc=False):
    line: int
    ticks: Count


class Node(msgspec.Struct, rename="camel", gc=False):
    id: int
    call_frame: CallFrame
    hit_count: Count = 0
    children: tuple[int, ...] | None = None
    parent: int | None = None
    position_ticks: tuple[LineTicks, ...] | None = None
    call_line: int = 0
    """The line of the parent that called this node. V8 records none, but `record` adds those that it can tell."""
