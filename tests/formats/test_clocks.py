"""Each reader says when its first sample was taken, so that the files of a run can share a clock."""

import json

import pytest

from profls.formats import read_profile, sniff
from profls.model import Instant, Samples
from tests.support.figures import FIXTURES, read
from tests.support.programs import cpuprofile
from tests.support.proto import message

A_DATE = 1_700_000_000 * 10**9
PROFILES = [path for path in sorted(FIXTURES.rglob("*")) if path.is_file() and sniff(path)]


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.relative_to(FIXTURES).as_posix())
def test_the_samples_of_a_fixture_lie_within_its_span(path):
    profile = read_profile(path)
    data = profile.data
    if not isinstance(data, Samples):
        return
    if data.time is None:
        assert data.origin is None
    elif profile.span:
        first = data.origin.nanoseconds / 1e9
        last = first + max(data.time) / 1e9
        assert data.origin.clock == profile.span.clock
        assert profile.span.start - 1e-3 <= first <= last <= profile.span.end + 1e-3


def test_v8_keeps_its_precision_where_its_clock_is_the_date(tmp_path):
    data = read(tmp_path, cpuprofile(start=A_DATE // 1000 + 1, samples=3)).data
    assert data.origin == Instant(A_DATE + 1_001_000, "epoch")
    assert data.time.tolist() == [0, 1_000_000, 2_000_000]


def test_a_v8_start_of_0_is_on_no_clock(tmp_path):
    assert read(tmp_path, cpuprofile(start=0)).data.origin is None


@pytest.mark.parametrize(
    ("stamp", "origin"),
    [("12.000345", Instant(12_000_345_000, "uptime")), ("1700000000.000000001", Instant(A_DATE + 1, "epoch"))],
)
def test_perf(tmp_path, stamp, origin):
    assert read(tmp_path, f"app 1 {stamp}: 1 cpu-clock:\n\t1140 f (/srv/app)\n\n").data.origin == origin


@pytest.mark.parametrize(("start", "origin"), [(A_DATE // 1000 + 1, Instant(A_DATE + 1000, "epoch")), (5000, None)])
def test_the_spans_of_a_trace_are_on_a_clock_only_if_they_are_dated(tmp_path, start, origin):
    event = {"ph": "X", "name": "f", "ts": start, "dur": 5, "pid": 1, "tid": 1}
    assert read(tmp_path, json.dumps([event])).data.origin == origin


def test_datadog_timestamps_in_pprof(tmp_path):
    def sample(time):
        return message((1, [1]), (2, [1]), (3, message((1, 3), (3, time))))

    content = message(
        (1, message((1, 1), (2, 2))),
        (2, (sample(A_DATE + 9), sample(A_DATE + 2))),
        (4, message((1, 1), (3, 0x1140))),
        (6, ("", "samples", "count", "end_timestamp_ns")),
    )
    data = read(tmp_path, content).data
    assert data.origin == Instant(A_DATE + 2, "epoch")
    assert data.time.tolist() == [7, 0]
