"""The aggregator against a reference that is too naive to be wrong."""

from collections import Counter
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profls.analysis.aggregator import Keys, Measure
from profls.analysis.figures import Figures
from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.model import NONE, SAMPLES
from tests.support.figures import figures, select
from tests.support.stacks import NAMES, build, layouts, reference, samples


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
    assert not Figures(self=0.1 + 0.2 + 0.3, total=0.3 + 0.2 + 0.1).has_callees
    assert Figures(self=1e9, total=1e9 + 1).has_callees


def test_stacks_with_negative_weights_are_not_shared():
    rows = [([("a", 1), ("b", 1)], 5), ([("a", 1), ("c", 1)], -5)]
    assert build(rows, "shared lists").data.stacks.is_flat


@given(samples, layouts)
def test_frames_that_share_a_key_count_once(rows, layout):
    profile = build(rows, layout)
    keys = np.full(len(profile.frames), NONE)
    keys[[0, 3]] = 0
    expected = sum(weight for stack, weight in rows if {("a", 1), ("b", 2)} & set(stack))
    assert select(profile).totals(Keys(keys, 1), Measure("samples")).tolist() == [expected]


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
    calls = select(profile).calls(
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
    aggregator = select(profile, site=np.arange(len(profile.frames)) == 0)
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
