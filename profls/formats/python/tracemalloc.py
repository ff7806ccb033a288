"""A snapshot of tracemalloc: the blocks that were alive, each with the files and lines that allocated it."""

from collections import Counter
from typing import Any

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import RETAINED_BYTES, named_metric
from profls.formats.common.python_data import unpickle
from profls.formats.common.stream import ProfileStream
from profls.formats.python import TRACEMALLOC
from profls.model import NONE, Profile, Traits
from profls.model.paths import base_name

_RETAINED_BLOCKS = named_metric("retained_blocks", "count")
_CAVEAT = "retained_bytes is what was still allocated when the snapshot was taken."
_CUT_STACKS = (
    "tracemalloc kept only the innermost {limit} of a stack, so the totals of callers lack what lay deeper; "
    "give tracemalloc.start() a larger number."
)


def read(source: ProfileStream) -> Profile:
    # Many blocks share one traceback, so the pickle refers to it again and again.
    snapshot = unpickle(source.read(), shares_tuples=True)
    tracebacks: dict[int, Any] = {}
    sizes: Counter[int] = Counter()
    blocks: Counter[int] = Counter()
    has_cut_stacks = False
    for _domain, size, traceback, *full_depth in snapshot["traces"]["_traces"]:
        if not isinstance(size, int) or not isinstance(traceback, tuple):
            raise ProflsError("it has something other than a size and a traceback where those belong")
        key = id(traceback)  # a hash would go through all its frames, for each block
        tracebacks[key] = traceback
        sizes[key] += size
        blocks[key] += 1
        has_cut_stacks |= any(depth > len(traceback) for depth in full_depth)

    builder = StackBuilder(TRACEMALLOC.name)
    builder.traits = Traits(lacks_function_names=True)
    stacks = [_add_stack(builder, traceback) for traceback in tracebacks.values()]
    builder.samples(stacks, {RETAINED_BYTES: list(sizes.values()), _RETAINED_BLOCKS: list(blocks.values())})
    builder.caveat = _CAVEAT
    if has_cut_stacks:
        limit = int(snapshot["traceback_limit"])
        builder.caveat += " " + _CUT_STACKS.format(limit="frame" if limit == 1 else f"{limit} frames")
    return builder.finish(RETAINED_BYTES)


def _add_stack(builder: StackBuilder, innermost_first: tuple[Any, ...]) -> int:
    stack = NONE
    for file, line in reversed(innermost_first):
        if not isinstance(file, str) or not isinstance(line, int):
            raise ProflsError("it has something other than a file and a line where those belong")
        function = builder.function(f"{base_name(file)}:{line}", file)
        stack = builder.child(stack, builder.frame(function, max(line, 0), type="cpython"))
    return stack
