"""What `python -X importtime` prints: a tree of modules, each after those that it imported.

It names no file and no line. `workspace/loading/import_lines.py` finds the import statements.
"""

import re
from typing import NamedTuple

from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND
from profls.formats.python import IMPORT_ROW, IMPORTTIME
from profls.model import NONE, TIME, Profile, Traits

_ROW = re.compile(IMPORT_ROW)
_HEADER = "import time: self [us]"
_SPACES_PER_LEVEL = 2
_CAVEAT = "A module's time is charged to the statement that imported it first. Later imports of it cost nothing."


class _Waiting(NamedTuple):
    """A module whose importer has not been printed yet."""

    row: int
    depth: int
    cumulative: int


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(IMPORTTIME.name)
    builder.traits = Traits(lacks_function_names=True)
    builder.caveat = _CAVEAT
    frames: list[int] = []
    parents: list[int] = []
    own_times: list[int] = []
    waiting: list[_Waiting] = []
    lines = list(source.lines())
    if source.ends_mid_line and "import time:" in lines[-1]:
        lines.pop()  # the module's name may be cut
        builder.cut_short()
    for line in lines:
        found = _ROW.search(line)  # the program's own output may lack its newline
        if found is None:
            continue
        depth = len(found["indent"]) // _SPACES_PER_LEVEL
        cumulative = int(found["cumulative"])
        # The column `self` is rounded apart, and with it the totals would not be the report's.
        own = cumulative
        while waiting and waiting[-1].depth > depth:
            child = waiting.pop()
            parents[child.row] = len(frames)
            own -= child.cumulative
        waiting.append(_Waiting(len(frames), depth, cumulative))
        frames.append(builder.frame(builder.function(found["module"], module=found["module"]), type="cpython"))
        parents.append(NONE)
        own_times.append(max(own, 0) * MICROSECOND)

    if any(each.depth for each in waiting):
        builder.cut_short()
    if sum(_HEADER in line for line in lines) > 1:
        builder.warn("several processes wrote to it, so a module may stand below one that did not import it")
    builder.samples(builder.tree(frames, parents), {TIME: own_times})
    return builder.finish(TIME)
