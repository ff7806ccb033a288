"""V8's CPU profile, from `node --cpu-prof`, Deno, Bun and DevTools: a list of nodes, or until 2016 a tree."""

import re
from itertools import pairwise

import msgspec

from profls.errors import ProflsError
from profls.formats.common.json_numbers import ABSENT, indices, numbers, parse_indices, parse_numbers
from profls.formats.common.json_tree import flatten
from profls.formats.common.stream import ProfileStream
from profls.formats.v8 import CPU_PROFILE
from profls.formats.v8.builder import CpuProfile, V8Builder
from profls.formats.v8.nodes import CallFrame, Count, LineTicks, Node
from profls.model import NONE, Profile, Traits


class _NodeListProfile(msgspec.Struct, rename="camel"):
    nodes: list[Node] = []
    samples: msgspec.Raw = ABSENT
    time_deltas: msgspec.Raw = ABSENT
    start_time: float = 0
    end_time: float = 0
    profls_mode: str = ""


class _CpuProfileFile(_NodeListProfile):
    profile: _NodeListProfile | None = None
    """The inspector's reply, saved as it came."""


class _OldTicks(msgspec.Struct, rename="camel", gc=False):
    line: int
    hit_count: Count


class _OldNode(msgspec.Struct, rename="camel", gc=False):
    """Positions are 1-based."""

    function_name: str
    hit_count: Count
    id: int = 0
    url: str | None = None
    line_number: int = 0
    column_number: int = 0
    line_ticks: tuple[_OldTicks, ...] = ()
    children: int | None = None


class _OldFile(msgspec.Struct):
    head: _OldNode
    samples: list[int] = []
    timestamps: list[float] = []


def read(source: ProfileStream) -> Profile:
    profile = _decode(source.read())
    if not profile.nodes:
        raise ProflsError("it has no list of nodes where a V8 CPU profile has one")
    builder = V8Builder(CPU_PROFILE.name)
    builder.traits = Traits(functions_have_files=True)
    builder.cpu_profile(profile)
    return builder.finish_cpu()


def _decode(data: bytes) -> CpuProfile:
    # The first test spares most files a search of their whole text.
    if not re.match(rb'\s*\{\s*"nodes"', data) and re.search(rb'"head"\s*:\s*\{', data):
        return _from_tree(data)
    file = msgspec.json.decode(data, type=_CpuProfileFile)
    found = file.profile or file
    return CpuProfile(
        nodes=found.nodes,
        samples=parse_indices(found.samples, "samples"),
        time_deltas=parse_numbers(found.time_deltas, "time deltas"),
        start_time=found.start_time,
        end_time=found.end_time,
        mode=found.profls_mode,
    )


def _from_tree(data: bytes) -> CpuProfile:
    file, tree, parents = flatten(data, _OldFile, lambda file: file.head)
    # Only samples refer to ids, and a file without samples may have none.
    ids = [node.id for node in tree] if file.samples else range(len(tree))
    nodes = [
        Node(
            id=id,
            call_frame=CallFrame(node.function_name, node.url, node.line_number - 1, node.column_number - 1),
            hit_count=node.hit_count,
            parent=None if parent == NONE else ids[parent],
            position_ticks=tuple(LineTicks(entry.line, entry.hit_count) for entry in node.line_ticks),
        )
        for id, node, parent in zip(ids, tree, parents, strict=True)
    ]
    times = file.timestamps[: len(file.samples)]  # a last timestamp may have no sample
    # The file's own start and end are in whole seconds, so the first timestamp serves as the start.
    start = times[0] if times else 0
    deltas = [later - earlier for earlier, later in pairwise([start, *times])]
    return CpuProfile(nodes=nodes, samples=indices(file.samples), time_deltas=numbers(deltas), start_time=start)
