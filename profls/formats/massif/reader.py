"""Massif's snapshot of the peak: a tree with the allocating functions at its top, and their callers below them."""

import re
from dataclasses import dataclass, field
from functools import cache

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import PEAK_BYTES
from profls.formats.common.stream import ProfileStream
from profls.formats.common.valgrind import add_frame
from profls.formats.massif import MASSIF
from profls.model import Profile
from profls.system import limits

_NODE = re.compile(r"(?P<indent> *)n(?P<children>\d+): (?P<bytes>\d+) (?P<text>.*?)\s*")
_BELOW_THRESHOLD = re.compile(r"in \d+ places?, (all )?below massif's threshold")
_SMALL_PLACES = "(places below Massif's threshold)"
_CAVEAT = (
    "peak_bytes is what was held at the peak, without the allocator's overhead. Massif records nothing else by place."
)
_CAVEAT_OF_PAGES = "peak_bytes is the pages that were mapped at the peak, whether or not they were used."
_CAVEAT_OF_THRESHOLD = "The totals of callers lack what was below its threshold; `--threshold=0` keeps that."
_LEAST_PART_OF_PEAK = 0.98
"""Massif itself lets its peak be 1% off."""


@dataclass
class _MassifSnapshot:
    heap: int = 0
    kind: str = ""
    """"empty", "detailed" or "peak". Only the last two have a tree."""
    nodes: list[re.Match[str]] = field(default_factory=list)

    @property
    def has_whole_tree(self) -> bool:
        return len(self.nodes) == 1 + sum(int(node["children"]) for node in self.nodes)


@dataclass
class _Chain:
    """The way from the top of the tree to a node."""

    frames: list[int]
    """The innermost first."""
    size: int
    """The bytes that none of the node's children account for."""
    lacks_callers: bool = False
    """It ends in callers that Massif added up, because each was below its threshold."""


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(MASSIF.name)
    builder.caveat = _CAVEAT
    snapshots = _snapshots(source, builder)
    last = snapshots[-1] if snapshots else _MassifSnapshot()
    if source.ends_mid_line or not last.kind or (last.kind != "empty" and not last.has_whole_tree):
        builder.cut_short()
        snapshots = snapshots[:-1]
    detailed = [snapshot for snapshot in snapshots if snapshot.has_whole_tree]
    if not detailed:
        raise ProflsError("none of its snapshots says where memory was allocated; record with `--detailed-freq=1`")
    peak = max(detailed, key=lambda snapshot: (snapshot.kind == "peak", snapshot.heap))
    # Massif notes a peak only when memory is freed after it.
    largest = max(detailed, key=lambda snapshot: snapshot.heap)
    if peak.heap < largest.heap * _LEAST_PART_OF_PEAK:
        peak = largest
    highest = max(snapshot.heap for snapshot in snapshots)
    if peak.heap < highest * _LEAST_PART_OF_PEAK:
        builder.warn(
            f"the heap grew to {highest:,} bytes, but the largest snapshot with places has {peak.heap:,}, "
            "and that one is shown; record with `--detailed-freq=1`"
        )

    chains = [chain for chain in _chains(peak, builder) if chain.size]
    if any(chain.lacks_callers for chain in chains):
        builder.caveat += f" {_CAVEAT_OF_THRESHOLD}"
    frames = [frame for chain in chains for frame in reversed(chain.frames)]
    stacks = builder.stacks(frames, [len(chain.frames) for chain in chains])
    builder.samples(stacks, {PEAK_BYTES: [chain.size for chain in chains]})
    return builder.finish(PEAK_BYTES)


def _snapshots(source: ProfileStream, builder: StackBuilder) -> list[_MassifSnapshot]:
    snapshots: list[_MassifSnapshot] = []
    for line in source.lines():
        key, _, value = line.partition("=")
        if key == "snapshot":
            snapshots.append(_MassifSnapshot())
        elif not snapshots:
            if line.startswith("desc:") and "--pages-as-heap=yes" in line:
                builder.caveat = _CAVEAT_OF_PAGES
        elif key == "mem_heap_B" and value.strip():
            snapshots[-1].heap = int(value)
        elif key == "heap_tree":
            snapshots[-1].kind = value.strip()
        elif node := _NODE.fullmatch(line):
            snapshots[-1].nodes.append(node)
    return snapshots


def _chains(snapshot: _MassifSnapshot, builder: StackBuilder) -> list[_Chain]:
    @cache
    def frame_of(text: str) -> int:
        if _BELOW_THRESHOLD.match(text):
            return builder.frame(builder.function(_SMALL_PLACES))
        return add_frame(builder, text)

    top, *nodes = snapshot.nodes
    chains = [_Chain([], int(top["bytes"]))]
    above = [chains[0]]
    for node in nodes:
        depth = len(node["indent"])
        limits.DEPTH.check(depth)
        if not 0 < depth <= len(above):
            raise ProflsError("the indentation of its tree is damaged")
        del above[depth:]
        chain = _Chain([*above[-1].frames, frame_of(node["text"])], int(node["bytes"]))
        chain.lacks_callers = depth > 1 and _BELOW_THRESHOLD.match(node["text"]) is not None
        above[-1].size -= chain.size
        if above[-1].size < 0:
            raise ProflsError("a node of its tree is smaller than the nodes below it")
        above.append(chain)
        chains.append(chain)
    return chains
