"""V8's CPU profile, from `node --cpu-prof`, Deno, Bun and DevTools: a list of nodes, or until 2016 a tree."""

import re
from itertools import pairwise

import msgspec

from profls.errors import ProflsError
from profls.formats.common.json_numbers import ABSENT, indices, numbers, parse_indices, parse_numbers
from profls.formats.common.json_tree import flatten
from profls.formats.common.stream import ProfileStream
from profls.formats.v8 import CPU_PROFILE
from profls.formats.v8.builder import CallFrame, Count, CpuProfile, LineTicks, Node, V8Builder
from profls.model import NONE, Profile, Traits


class _Profile(msgspec.Struct, rename="camel"):
    nodes: list[Node] = []
    samples: msgspec.Raw = ABSENT
    time_deltas: msgspec.Raw = ABSENT
    start_time: float = 0
    end_time: float = 0


class _File(_Profile):
    profile: _Profile | None = None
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
    if not re.match(rb'\s*\{\s*"nodes"', data) and re.search(rb'"head"\s*:\s*\{', data):
        return _from_tree(data)
    file = msgspec.json.decode(data, type=_File)
    found = file.profile or file
    samples, deltas = parse_indices(found.samples, "samples"), parse_numbers(found.time_deltas, "time deltas")
    return CpuProfile(found.nodes, samples, deltas, found.start_time, found.end_time)


def _from_tree(data: bytes) -> CpuProfile:
    file, tree, parents = flatten(data, _OldFile, lambda file: file.head)
    ids = [node.id for node in tree] if file.samples else range(len(tree))
    nodes = [
        Node(
            id,
            CallFrame(node.function_name, node.url, node.line_number - 1, node.column_number - 1),
            node.hit_count,
            parent=None if parent == NONE else ids[parent],
            position_ticks=tuple(LineTicks(entry.line, entry.hit_count) for entry in node.line_ticks),
        )
        for id, node, parent in zip(ids, tree, parents, strict=True)
    ]
    # Its own start and end are in whole seconds, and a last timestamp may have no sample.
    times = file.timestamps[: len(file.samples)]
    deltas = [later - earlier for earlier, later in pairwise(times[:1] + times)]
    return CpuProfile(nodes, indices(file.samples), numbers(deltas), times[0] if times else 0)
