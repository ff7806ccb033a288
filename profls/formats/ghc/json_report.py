"""GHC's cost-centre profile as JSON, from `+RTS -pj`."""

import re
from functools import cache
from typing import Annotated

import msgspec

from profls.errors import ProflsError
from profls.formats.common.json_tree import flatten
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND
from profls.formats.ghc import GHC_JSON
from profls.formats.ghc.builder import GhcBuilder
from profls.model import Profile

_Count = Annotated[int, msgspec.Meta(ge=0)]

# GHC does not escape these values fully, so a quote in an argument breaks the JSON. Nothing here needs them.
_COMMAND_LINE = rb'(?s)\A\s*\{\s*\n"program":.*?\n(?="end_time":)'


class _CostCentre(msgspec.Struct, gc=False):
    id: int
    label: str
    module: str
    src_loc: str = ""


class _CostCentreNode(msgspec.Struct, gc=False):
    id: int
    entries: _Count
    alloc: _Count
    ticks: _Count
    children: int | None = None


class _GhcReport(msgspec.Struct):
    total_ticks: int
    tick_interval: float
    cost_centres: list[_CostCentre]
    profile: _CostCentreNode


def read(source: ProfileStream) -> Profile:
    data = re.sub(_COMMAND_LINE, b"{", source.read(), count=1)
    data = data.decode(errors="replace").encode()  # the JSON decoder refuses invalid UTF-8
    file, nodes, parents = flatten(data, _GhcReport, lambda file: file.profile)
    centres = {centre.id: centre for centre in file.cost_centres}
    if len(centres) != len(file.cost_centres):
        raise ProflsError("two of its cost centres have the same id")
    builder = GhcBuilder(GHC_JSON.name)
    builder.note_ticks(file.total_ticks, file.tick_interval * MICROSECOND)
    builder.caveat = "Totals include garbage collection and the profiler's overhead, which `+RTS -p` leaves out."

    @cache
    def frame(id: int) -> int:
        if id not in centres:
            raise ProflsError("it refers to a cost centre that it does not define")
        return builder.cost_centre(centres[id].label, centres[id].module, centres[id].src_loc)

    return builder.finish_tree(
        [frame(node.id) for node in nodes],
        parents,
        ticks=[node.ticks for node in nodes],
        alloc=[node.alloc for node in nodes],
        entries=[node.entries for node in nodes],
    )
