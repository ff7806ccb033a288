"""Trees and merging against naive references."""

from collections import Counter, defaultdict
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from profls.analysis.merge import merge_runs
from profls.analysis.trees import CallTree
from tests.support.figures import figures
from tests.support.stacks import build, frames, layouts, reference, samples, tables_of

positive = st.lists(st.tuples(st.lists(frames, min_size=1, max_size=6), st.integers(1, 20)), max_size=10)


def flatten(rows, above=()):
    found = {}
    for row in rows:
        found[(*above, row.group.name)] = row.figures.total
        found |= flatten(row.children, (*above, row.group.name))
    return found


def paths(stacks, view):
    callers = defaultdict(set)
    for stack in stacks:
        for caller, callee in pairwise(stack):
            callers[callee] |= {caller} - {callee}
    for stack in stacks:
        cuts = [n for n in range(1, len(stack)) if len(callers[stack[n]]) > 1 and stack[n - 1] != stack[n]]
        yield {"top-down": stack, "bottom-up": stack[::-1], "lifted": stack[max(cuts, default=0) :]}[view]


@given(positive, layouts, st.sampled_from(["top-down", "bottom-up", "lifted"]))
def test_each_view_whole_and_on_demand(rows, layout, view):
    expected = Counter()
    for path, (_, weight) in zip(paths([[name for name, _ in stack] for stack, _ in rows], view), rows, strict=True):
        for length in range(len(path)):
            expected[tuple(path[: length + 1])] += weight
    tree = CallTree(tables_of(build(rows, layout)), view)
    assert flatten(tree.rows()) == expected
    for root in tree.rows(depth=1):
        below = flatten(tree.rows([root.key]), (root.group.name,))
        assert below == {path: total for path, total in expected.items() if path[0] == root.group.name and path[1:]}
        assert root.expandable == bool(below)


@given(samples, layouts, samples, layouts)
def test_merging_is_as_if_recorded_together(one, layout, other, other_layout):
    merged = merge_runs({"one": build(one, layout), "other": build(other, other_layout)})
    assert figures(merged, by="line") == reference(one + other, lambda frame: frame)
