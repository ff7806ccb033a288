"""V8's sampling heap profile, from `node --heap-prof` and DevTools' allocation sampling."""

from collections import defaultdict
from typing import Annotated

import msgspec

from profls.errors import ProflsError
from profls.formats.common.json_tree import flatten
from profls.formats.common.stream import ProfileStream
from profls.formats.v8 import HEAP_PROFILE
from profls.formats.v8.builder import V8Builder
from profls.formats.v8.nodes import CallFrame
from profls.model import BYTES, Profile, Traits

_BUILT_IN = "0"
"""The script id of what is in no script."""


class _ScriptFrame(CallFrame, frozen=True, gc=False):
    script_id: str | int = _BUILT_IN

    @property
    def lacks_url(self) -> bool:
        """Node 20 gives the functions of a CommonJS script neither a URL nor a position."""
        return bool(self.function_name) and not self.url and str(self.script_id) != _BUILT_IN


class _HeapNode(msgspec.Struct, rename="camel", gc=False):
    call_frame: _ScriptFrame
    self_size: Annotated[float, msgspec.Meta(ge=0)]
    children: int | None = None


class _HeapProfileFile(msgspec.Struct):
    """Newer files also list `samples`, whose sizes do not add up to the tree's."""

    head: _HeapNode | None = None
    profile: "_HeapProfileFile | None" = None
    """The inspector's reply, saved as it came."""


def read(source: ProfileStream) -> Profile:
    _, nodes, parents = flatten(source.read(), _HeapProfileFile, lambda file: (file.profile or file).head)
    if not nodes:
        raise ProflsError("it has no call tree where a V8 heap profile has one")
    builder = V8Builder(HEAP_PROFILE.name)
    builder.traits = Traits(functions_have_files=True)
    builder.caveat = "Sizes are estimates and, by default, only of objects still alive at the end."
    stacks = builder.tree(_frames(builder, [node.call_frame for node in nodes]), parents)
    builder.samples(stacks, {BYTES: [node.self_size for node in nodes]})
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
