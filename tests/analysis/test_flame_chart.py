"""The flame chart's calls, against a reference that looks at one sample after another."""

from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from profls.analysis.flame_chart import FlameChart
from profls.analysis.sample_times import sample_times
from profls.analysis.stages import unfiltered
from profls.analysis.tables import MAX_DEPTH
from profls.analysis.timeline import ShownSamples
from profls.analysis.timeline_bars import Axis
from profls.model import SAMPLES
from tests.support import stacks

TICK = 1000
few_frames = st.tuples(st.sampled_from("ab"), st.integers(1, 2))


def chart_of(all_stacks, ticks, layout):
    profile = stacks.build([(stack, 1) for stack in all_stacks], layout)
    time = np.array(ticks, np.float64) * TICK
    profile = replace(profile, data=replace(profile.data, time=time), interval=TICK)
    aggregator = unfiltered(profile)
    shown = ShownSamples(profile, aggregator.filtered, aggregator.transformed)
    times = sample_times(profile, profile.data, time, SAMPLES)
    return profile, FlameChart(shown, times, np.arange(len(time)), SAMPLES, profile.frames.function)


@given(
    st.lists(st.tuples(st.lists(few_frames, min_size=1, max_size=4), st.booleans()), min_size=1, max_size=12),
    stacks.layouts,
)
def test_calls_are_rows_of_samples_with_the_same_callers(rows, layout):
    all_stacks = [stack for stack, _pauses in rows]
    pauses = np.cumsum([pauses for _stack, pauses in rows]).tolist()
    ticks = [number + 5 * pause for number, pause in enumerate(pauses)]
    profile, chart = chart_of(all_stacks, ticks, layout)
    spans = ticks[-1] + 1
    levels = chart.levels(Axis(0, spans * TICK, spans), kinds=np.zeros(len(profile.frames), np.int8))
    assert len(levels) == chart.depth == max(map(len, all_stacks))

    for depth, level in enumerate(levels):
        keys = [
            (pause, stack[:depth], stack[depth][0]) if len(stack) > depth else None
            for stack, pause in zip(all_stacks, pauses, strict=True)
        ]
        expected = []
        for key, pairs in groupby(zip(keys, ticks, strict=True), key=lambda pair: pair[0]):
            own_ticks = [tick for _key, tick in pairs]
            if key:
                expected.append((key[2], own_ticks[0] * TICK, (own_ticks[-1] + 1) * TICK))
        names = [profile.functions[function].name for function in profile.frames.function[level.frames]]
        assert list(zip(names, *level.calls, strict=True)) == expected
        for _name, start, end in expected:
            assert chart.call_at(end - 1, depth)[1:] == (start, end, (end - start) / TICK)


def test_a_very_deep_stack_keeps_its_outer_levels():
    deep = [("a", 1), *[("b", 1)] * (MAX_DEPTH + 50)]
    profile, chart = chart_of([deep], [0], "events")
    assert (chart.depth, chart.is_cut) == (MAX_DEPTH, True)
    assert profile.functions[profile.frames.function[chart.call_at(0, 0).frame]].name == "a"
