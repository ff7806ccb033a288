import json

import numpy as np
import pytest

from profls.analysis.merge import merge_parts, merge_runs
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import named_metric
from profls.model import BYTES, CPU, SAMPLES, Instant, Traits
from tests.support.commands import ask
from tests.support.programs import cpuprofile, write

SECOND = 10**9
A_DATE = 1_700_000_000 * SECOND


def part(times=None, zero=None, metric=SAMPLES, format="test", **traits):
    builder = StackBuilder(format)
    builder.time_zero = zero
    builder.traits = Traits(**traits)
    [stack] = builder.stacks([builder.frame(builder.function("f"))], [1])
    builder.samples([stack] * len(times or [0]), {metric: 1}, time=times)
    return builder.finish(metric)


def test_the_files_of_a_run_count_from_its_first_sample_to_the_nanosecond():
    worker = part([1, 2], Instant(A_DATE + 3 * SECOND, "epoch"))
    main = part([7, 8], Instant(A_DATE, "epoch"))
    merged = merge_parts([worker, main])
    assert merged.data.time.tolist() == [3 * SECOND - 6, 3 * SECOND - 5, 0, 1]
    assert merged.data.origin == Instant(A_DATE + 7, "epoch")
    assert merged.warnings == ()


def test_a_file_without_times_does_not_disturb_the_clock():
    parts = [part([5], Instant(100, "uptime")), part(metric=BYTES), part([5], Instant(130, "uptime"))]
    merged = merge_parts(parts)
    np.testing.assert_equal(merged.data.time, [0, np.nan, 30])
    assert merged.data.origin == Instant(105, "uptime")
    assert merged.warnings == ()


@pytest.mark.parametrize("other", [None, Instant(A_DATE, "epoch")])
def test_a_file_on_another_clock_starts_at_0_with_a_warning(other):
    merged = merge_parts([part([0], Instant(100, "uptime")), part([0], Instant(130, "uptime")), part([5, 6], other)])
    assert merged.data.time.tolist() == [0, 30, 0, 1]
    assert merged.data.origin is None
    [warning] = merged.warnings
    assert "clocks" in warning


def test_separate_runs_each_start_at_0():
    merged = merge_runs({"a": part([0, 1], Instant(100, "uptime")), "b": part([0, 2], Instant(900, "uptime"))})
    assert merged.data.time.tolist() == [0, 1, 0, 2]
    assert merged.data.origin is None
    assert merged.warnings == ()


@pytest.mark.parametrize(("time", "expected"), [("0:1", {"main": 10}), ("3:4", {"main": 10, "worker": 10})])
def test_a_time_range_covers_the_same_seconds_of_a_node_process_and_its_worker(tmp_path, time, expected):
    def thread(name, start, samples):
        profile = json.loads(cpuprofile(name=name, start=start, samples=samples))
        return json.dumps(profile | {"timeDeltas": [100_000] * samples, "endTime": start + 100_000 * samples})

    files = {
        "CPU.20250101.120000.7.0.001.cpuprofile": thread("main", start=5_000_000, samples=40),
        "CPU.20250101.120003.7.1.002.cpuprofile": thread("worker", start=8_000_000, samples=10),
    }
    write(tmp_path, files)
    table = ask("top", tmp_path, "--metric", "samples", "--time", time)
    assert {row["name"]: row["self"] for row in table["rows"]} == expected


def test_a_run_opens_on_time_spent_and_then_on_time_waited():
    delay = named_metric("delay", "nanoseconds")
    heap = part(metric=BYTES)
    assert merge_parts([heap, part(metric=delay), part(metric=CPU)]).metric() == CPU
    assert merge_parts([heap, part(metric=delay)]).metric() == delay


def test_a_merged_profile_lists_each_format_once_and_keeps_the_traits_that_all_parts_have():
    one = part(format="one", functions_have_files=True, line_times_include_callees=True)
    other = part(format="other", functions_have_files=True)
    merged = merge_runs({"a": merge_parts([one, other]), "b": one})
    assert merged.formats == ("one", "other")
    assert merged.format == "one+other"
    assert merged.traits == Traits(functions_have_files=True)
