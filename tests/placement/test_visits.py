"""The calls by which a text is checked."""

from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from profls.formats.common.builder import StackBuilder
from profls.model import NONE, SAMPLES
from profls.model.sharing import shared
from profls.placement.visits import Visits

NAMES = "abcd"
frames = st.tuples(st.sampled_from(NAMES), st.integers(1, 2))
samples = st.sampled_from([0, -5]).flatmap(
    lambda lowest: st.lists(st.tuples(st.lists(frames, max_size=7), st.integers(lowest, 20)), max_size=12)
)


def as_lists(builder, stacks):
    return builder.stacks([frame for stack in stacks for frame in stack], [len(stack) for stack in stacks])


def as_events(builder, stacks):
    leaves = []
    for stack in stacks:
        leaf = NONE
        for frame in stack:
            leaf = builder.child(leaf, frame)
        leaves.append(leaf)
    return leaves


def as_reversed_tree(builder, stacks):
    paths = sorted({tuple(stack[:depth]) for stack in stacks for depth in range(len(stack) + 1)}, reverse=True)
    nodes = builder.tree(
        [path[-1] if path else NONE for path in paths], [paths.index(path[:-1]) if path else NONE for path in paths]
    )
    return [nodes[paths.index(tuple(stack))] for stack in stacks]


def build(rows, add_stacks):
    """Each row is a stack of (name, line) and a weight. Each function is in a file of its own name."""
    builder = StackBuilder("test")
    ids = {(name, line): builder.frame(builder.function(name, name), line) for name in NAMES for line in (1, 2)}
    leaves = add_stacks(builder, [[ids[frame] for frame in stack] for stack, _ in rows])
    builder.samples(leaves, {SAMPLES: [weight for _, weight in rows]})
    return builder.finish(SAMPLES)


@given(samples)
def test_the_calls_that_check_a_text_are_those_of_the_same_samples_in_any_layout(rows):
    def calls(profile):
        with mock.patch("profls.placement.visits._SAMPLES_CHECKED", 2):
            return {file: [visit.calls for visit in visits] for file, visits in Visits(profile).items()}

    expected = calls(build(rows, as_lists))
    assert calls(shared(build(rows, as_lists))) == expected
    assert calls(build(rows, as_events)) == expected
    assert calls(build(rows, as_reversed_tree)) == expected


def test_the_calls_that_check_a_text_include_a_heavy_sample_among_many():
    rows = [([("a", 1)], 1)] * 5001 + [([("b", 1), ("c", 1)], 100)] + [([("a", 2)], 1)] * 5000
    [visit] = Visits(shared(build(rows, as_lists)))["b"]
    assert list(visit.calls.values()) == [{"c"}]
