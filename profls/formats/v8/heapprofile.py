"""V8's sampling heap profile, from `node --heap-prof` and DevTools' allocation sampling."""

from collections import defaultdict
from typing import Annotated

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.json_tree import flatten
from profls.formats.common.stream import ProfileStream
from profls.formats.v8 import HEAP_PROFILE
from profls.formats.v8.builder import V8Builder
from profls.formats.v8.nodes import CallFrame
from profls.model import BYTES, NONE, Profile, Traits

_CAVEAT = "Sizes are estimates and, by default, only of objects still alive at the end."
_CAVEAT_OF_RECORD = (
    "Sizes are estimates of all that was allocated in V8's heap, collected objects included. "
    "The contents of Buffers and typed arrays lie outside that heap, and do not count."
)
_BUILT_IN = "0"
"""The script id of what is in no script."""


class _ScriptFrame(CallFrame, frozen=True, gc=False):
    script_id: str | int = _BUILT_IN

    @property
    def lacks_url(self) -> bool:
        """V8 gives neither a URL nor a position to the functions of a script that it has collected."""
        return bool(self.function_name) and not self.url and str(self.script_id) != _BUILT_IN


class _HeapNode(msgspec.Struct, rename="camel", gc=False):
    call_frame: _ScriptFrame
    self_size: Annotated[float, msgspec.Meta(ge=0)]
    children: int | None = None
    line: int = 0
    """The line that allocated, which `record` adds where it can tell."""
    call_line: int = 0
    """As in a CPU profile's `Node`."""


class _HeapProfileFile(msgspec.Struct, rename="camel"):
    """Newer files also list `samples`, whose sizes do not add up to the tree's."""

    head: _HeapNode | None = None
    profile: "_HeapProfileFile | None" = None
    """The inspector's reply, saved as it came."""
    profls_mode: str = ""


def read(source: ProfileStream) -> Profile:
    file, nodes, parents = flatten(source.read(), _HeapProfileFile, lambda file: (file.profile or file).head)
    if not nodes:
        raise ProflsError("it has no call tree where a V8 heap profile has one")
    builder = V8Builder(HEAP_PROFILE.name)
    builder.traits = Traits(functions_have_files=True)
    builder.caveat = _CAVEAT_OF_RECORD if file.profls_mode == "memory" else _CAVEAT
    frames = _frames(builder, [node.call_frame for node in nodes])
    calling_frames = {
        row: builder.call_frame(nodes[parent].call_frame, node.call_line)
        for row, (node, parent) in enumerate(zip(nodes, parents, strict=True))
        if node.call_line and parent != NONE
    }
    with_line = [row for row, node in enumerate(nodes) if node.line]
    frames += [builder.call_frame(nodes[row].call_frame, nodes[row].line) for row in with_line]
    stacks = builder.tree_with_calls(frames, np.array(parents), calling_frames, repeated=np.array(with_line, np.int64))
    stacks[with_line] = stacks[len(nodes) :]
    builder.samples(stacks[: len(nodes)], {BYTES: [node.self_size for node in nodes]})
    return builder.finish(BYTES)


def _frames(builder: V8Builder, calls: list[_ScriptFrame]) -> list[int]:
    """A function without a URL keeps its script, to be sought by name, unless a namesake has no URL either."""
    distinct = dict.fromkeys(calls)
    scripts_by_name = defaultdict(set)
    for call in distinct:
        if not call.url:
            scripts_by_name[call.function_name].add(call.script_id)
    frames = {}
    for call in distinct:
        if call.lacks_url and len(scripts_by_name[call.function_name]) == 1:
            function = builder.function(call.function_name, line=call.line_number + 1, script=str(call.script_id))
            frames[call] = builder.frame(function, type="v8js")
        else:
            frames[call] = builder.call_frame(call)
    return [frames[call] for call in calls]
