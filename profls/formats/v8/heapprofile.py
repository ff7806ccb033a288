"""V8's sampling heap profile, from `node --heap-prof` and DevTools' allocation sampling."""

from typing import Annotated

import msgspec

from profls.errors import ProflsError
from profls.formats.common.json_tree import flatten
from profls.formats.common.stream import ProfileStream
from profls.formats.v8 import HEAP_PROFILE
from profls.formats.v8.builder import CallFrame, V8Builder
from profls.model import BYTES, Profile, Traits


class _HeapNode(msgspec.Struct, rename="camel", gc=False):
    call_frame: CallFrame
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
    stacks = builder.tree([builder.call_frame(node.call_frame) for node in nodes], parents)
    builder.samples(stacks, {BYTES: [node.self_size for node in nodes]})
    return builder.finish(BYTES)
