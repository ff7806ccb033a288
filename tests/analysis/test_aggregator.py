"""The aggregator against a reference that is too naive to be wrong."""

from collections import Counter
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profls.analysis.aggregator import Keys, Measure, has_callees
from profls.analysis.selection import Selection, select
from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.model import NONE, SAMPLES
from profls.model.sharing import shared
from profls.placement.visits import Visits
from tests.support.figures import figures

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


@given(samples, layouts, st.sampled_from([2, 1000]))
def test_functions_and_lines(rows, layout, chunk):
    profile = build(rows, layout)
    with mock.patch("profls.model.stacks.CHUNK", chunk):
        assert figures(profile) == reference(rows, lambda frame: frame[0])
        assert figures(profile, by="line") == reference(rows, lambda frame: frame)


@pytest.mark.parametrize("layout", ["shared lists", "events", "reversed tree"])
@pytest.mark.parametrize("huge", ["a", "d"])
def test_a_huge_weight_does_not_round_other_stacks_away(layout, huge):
    rows = [([(huge, 1)], 1e17), ([("b", 1), ("c", 1)], 3), ([("b", 1), ("c", 2)], 4)]
    assert figures(build(rows, layout))["b"] == (0, 7)


def test_rounding_is_no_callee():
    assert not has_callees(0.1 + 0.2 + 0.3, 0.3 + 0.2 + 0.1)
    assert has_callees(1e9, 1e9 + 1)


def test_stacks_with_negative_weights_are_not_shared():
    rows = [([("a", 1), ("b", 1)], 5), ([("a", 1), ("c", 1)], -5)]
    assert build(rows, "shared lists").data.stacks.is_flat


@given(samples)
def test_the_calls_that_check_a_text_are_those_of_the_same_samples_in_any_layout(rows):
    def calls(layout):
        with mock.patch("profls.placement.visits._SAMPLES_CHECKED", 2):
            return {file: [visit.calls for visit in visits] for file, visits in Visits(build(rows, layout)).items()}

    assert calls("lists") == calls("shared lists") == calls("events") == calls("reversed tree")


def test_the_calls_that_check_a_text_include_a_heavy_sample_among_many():
    rows = [([("a", 1)], 1)] * 5001 + [([("b", 1), ("c", 1)], 100)] + [([("a", 2)], 1)] * 5000
    [visit] = Visits(build(rows, "shared lists"))["b"]
    assert list(visit.calls.values()) == [{"c"}]


@given(samples, layouts)
def test_frames_that_share_a_key_count_once(rows, layout):
    profile = build(rows, layout)
    keys = np.full(len(profile.frames), NONE)
    keys[[0, 3]] = 0
    expected = sum(weight for stack, weight in rows if {("a", 1), ("b", 2)} & set(stack))
    assert select(profile, Selection()).totals(Keys(keys, 1), Measure("samples")).tolist() == [expected]


@given(samples, layouts, st.lists(st.sampled_from(NAMES), min_size=1, max_size=3), st.booleans())
def test_callers_and_callees_along_a_chain(rows, layout, chain, upwards):
    expected = Counter()
    for stack, weight in rows:
        names = [name for name, _ in (stack[::-1] if upwards else stack)]
        size = len(chain)
        for name in {names[i + size] for i in range(len(names) - size) if names[i : i + size] == chain}:
            expected[name] += weight
    profile = build(rows, layout)
    functions = profile.frames.function
    calls = select(profile, Selection()).calls(
        [functions == NAMES.index(name) for name in chain], "callers" if upwards else "callees"
    )
    weights = calls.weigh(functions[calls.callers if upwards else calls.callees], len(NAMES), Measure("samples"))
    assert weights.tolist() == [expected[name] for name in NAMES]


@given(samples, layouts, st.permutations(NAMES))
def test_focus_ignore_and_hide(rows, layout, names):
    focus, ignore, hide, _ = names
    left = [
        ([frame for frame in stack if frame[0] != hide], weight)
        for stack, weight in rows
        if focus in dict(stack) and ignore not in dict(stack)
    ]
    found = figures(build(rows, layout), focus=f"^{focus}", ignore=f"^{ignore}", hide=f"^{hide}")
    assert found == reference(left, lambda frame: frame[0])


@given(samples, layouts)
def test_called_from_keeps_only_what_the_site_called(rows, layout):
    profile = build(rows, layout)
    aggregator = select(profile, Selection(), site=np.arange(len(profile.frames)) == 0)
    expected = sum(w for stack, w in rows if any(caller == ("a", 1) for caller, _ in pairwise(stack)))
    assert aggregator.whole(Measure("samples")).total == expected


@given(
    st.lists(st.lists(st.sampled_from([("a", 1), ("b", 1)]), min_size=1, max_size=6), max_size=20), st.integers(1, 7)
)
def test_sharing_keeps_each_stack_and_stores_each_start_once(stacks, deepest):
    rows = [(stack, 1) for stack in stacks]
    with mock.patch("profls.model.sharing._DEEPEST", deepest):
        before, after = build(rows, "lists").data, build(rows, "shared lists").data

    def spelled(table, stack):
        if stack == NONE:
            return []
        return spelled(table, table.parents[stack]) + table.frames[slice(*table.offsets[stack : stack + 2])].tolist()

    assert [spelled(after.stacks, s) for s in after.stack] == [spelled(before.stacks, s) for s in before.stack]
    starts = {tuple(stack[: n + 1]) for stack in stacks for n in range(min(len(stack), deepest))}
    assert len(after.stacks.frames) == len(starts) + sum(len(stack[deepest:]) for stack in stacks)


@given(samples, layouts)
def test_the_index_finds_what_a_pass_does(rows, layout):
    profile = build(rows, layout)
    stacks = profile.data.stacks
    owners = np.repeat(np.arange(len(stacks)), stacks.lengths)
    for frame in range(len(profile.frames)):  # the first few by a pass
        wanted = np.isin(np.arange(len(profile.frames)), [frame, frame % 3])
        expected = [(entry, owners[entry]) for entry in np.flatnonzero(wanted[stacks.frames])]
        assert sorted(zip(*stacks.find(wanted), strict=True)) == expected


def test_a_deep_table_is_not_expanded():
    builder = StackBuilder("test")
    frame = builder.frame(builder.function("deep"))
    builder.samples(builder.tree([frame] * 20_000, np.arange(20_000) - 1), {SAMPLES: 1})
    profile = builder.finish(SAMPLES)
    assert len(profile.data.stacks.frames) == 20_000
    assert figures(profile) == {"deep": (20_000, 20_000)}


def test_a_cycle_is_refused():
    builder = StackBuilder("test")
    builder.tree([builder.frame(builder.function("f"))] * 3, [NONE, 2, 1])
    with pytest.raises(ProflsError, match="cycle"):
        builder.finish(SAMPLES)
