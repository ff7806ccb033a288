"""Random stacks in each layout that the model has, and a reference that is too naive to be wrong."""

from collections import Counter

from hypothesis import strategies as st

from profls.analysis.pairing import Pairing
from profls.analysis.sides import Side, Sides
from profls.analysis.stages import unfiltered
from profls.analysis.tables import Tables
from profls.formats.common.builder import StackBuilder
from profls.model import NONE, SAMPLES
from profls.model.sharing import shared

NAMES = "abcd"
frames = st.tuples(st.sampled_from(NAMES), st.integers(1, 2))
samples = st.sampled_from([0, -5]).flatmap(
    lambda lowest: st.lists(st.tuples(st.lists(frames, max_size=7), st.integers(lowest, 20)), max_size=12)
)
layouts = st.sampled_from(["lists", "shared lists", "events", "reversed tree"])


def build(rows, layout):
    builder = StackBuilder("test")
    ids = {(name, line): builder.frame(builder.function(name, name), line) for name in NAMES for line in (1, 2)}
    for unused in range(20):  # so that a few keys are a sparse question
        builder.frame(builder.function(f"unused{unused}"))
    stacks = [[ids[frame] for frame in stack] for stack, _ in rows]
    if "lists" in layout:
        leaves = builder.stacks([frame for stack in stacks for frame in stack], [len(s) for s in stacks])
    elif layout == "events":
        leaves = []
        for stack in stacks:
            leaves.append(NONE)
            for frame in stack:
                leaves[-1] = builder.child(leaves[-1], frame)
    else:
        paths = sorted({tuple(s[:n]) for s in stacks for n in range(len(s) + 1)}, reverse=True)
        nodes = builder.tree(
            [path[-1] if path else NONE for path in paths],
            [paths.index(p[:-1]) if p else NONE for p in paths],
        )
        leaves = [nodes[paths.index(tuple(stack))] for stack in stacks]
    builder.samples(leaves, {SAMPLES: [weight for _, weight in rows]})
    return shared(builder.finish(SAMPLES)) if layout == "shared lists" else builder.finish(SAMPLES)


def reference(rows, key):
    own, total = Counter(), Counter()
    for stack, weight in rows:
        if stack:
            own[key(stack[-1])] += weight
        for each in set(map(key, stack)):
            total[each] += weight
    return {each: (own[each], total[each]) for each in total if own[each] or total[each]}


def tables_of(*profiles):
    """Of a profile, and perhaps its baseline."""
    sides = Sides(*(Side(unfiltered(each), SAMPLES, runs=max(len(each.data.runs) - 1, 1)) for each in profiles))
    return Tables(sides, Pairing({role: side.profile for role, side in sides.by_role.items()}))
