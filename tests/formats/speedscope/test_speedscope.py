import gzip
import json

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from tests.support.figures import FIXTURES, callers, figures, read, total

SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def document(frames, *profiles, **more):
    frames = [dict(zip(("name", "file", "line"), f.split(":"), strict=False)) for f in frames.split(",")]
    frames = [frame | {"line": int(frame.get("line", 0))} for frame in frames]
    return json.dumps({"$schema": SCHEMA, "profiles": profiles, "shared": {"frames": frames}, **more})


def sampled(samples, weights, unit="none", **more):
    return {"type": "sampled", "unit": unit, "samples": samples, "weights": weights, **more}


def evented(events, unit="none"):
    """From words such as `O2@5`: open frame 2 at 5."""
    parts = ((word[0], *word[1:].split("@")) for word in events.split())
    return {
        "type": "evented",
        "unit": unit,
        "events": [{"type": kind, "frame": int(frame), "at": float(at)} for kind, frame, at in parts],
    }


def test_units_become_metrics(tmp_path):
    units = ("bytes", "none", "nanoseconds", "microseconds", "milliseconds", "seconds")
    profile = read(tmp_path, document("f", *(sampled([[0]], [1.5], unit, endValue=99) for unit in units)))
    assert {m.name: total(profile, m.name) for m in profile.metrics} == {
        "bytes": 1.5,
        "samples": 1.5,
        "time": 1_501_501_501.5,
    }
    assert (profile.default_metric, profile.span, profile.interval) == ("time", None, None)
    assert not profile.sampled


def test_sampled_stacks(tmp_path):
    profile = read(tmp_path, document("main,walk,walk", sampled([[0, 1, 2], [], [0]], [2**33, 7, 1])))
    assert figures(profile) == {"main": (1, 2**33 + 1), "walk": (2**33, 2**33)}


def test_events_with_gaps_recursion_and_equal_times(tmp_path):
    events = "O0@0 O1@1 O1@2 C1@4 C1@4 O2@4 C2@4 C0@5 O2@9 O1@9 C1@10 C2@12"
    profile = read(tmp_path, document("a,b,c", evented(events)))
    assert figures(profile) == {"a": (2, 5), "b": (4, 4), "c": (2, 3)}
    assert callers(profile, "b") == {"a": 3, "b": 2, "c": 1}


def test_only_events_in_time_have_timestamps(tmp_path):
    assert read(tmp_path, document("a", evented("O0@0 C0@8", "bytes"))).data.time is None
    profile = read(tmp_path, document("a", evented("O0@1 C0@2 O0@4 C0@8", "seconds")))
    assert profile.data.time.tolist() == [0, 3e9]


def test_frames_left_open_end_with_the_last_event(tmp_path):
    profile = read(tmp_path, document("a,b", evented("O0@0 O1@1 C1@3")))
    assert figures(profile) == {"a": (1, 3), "b": (2, 2)}
    assert "never closed" in profile.warnings[0]


def test_deep_events(tmp_path):
    assert figures(read(tmp_path, document("a", evented("O0@0 " * 10_000 + "C0@1 " * 10_000)))) == {"a": (1, 1)}


@pytest.mark.parametrize("profiles", [[], [sampled([], [])], [evented("")]])
def test_a_recording_of_nothing(tmp_path, profiles):
    assert total(read(tmp_path, document("a", *profiles))) == 0


@pytest.mark.parametrize(
    ("exporter", "frames", "executing"),
    [
        ("py-spy@0.4.0", "f:a.py:3,g:a.py:9", True),
        ("pyinstrument", "f:a.py:3,f:a.py:9", False),
        (None, "f:a.py:3,g:a.py:9", False),
        (None, "f:a.py:3,f:a.py:9", True),
        (None, "__init__:a.py:3,__init__:a.py:9", False),
        (None, "run:a.py:3,run:a.py:9," + ",".join(f"f{n}:b.py:{n}" for n in range(1, 9)), False),
    ],
)
def test_what_a_line_means(tmp_path, exporter, frames, executing):
    profile = read(tmp_path, document(frames, sampled([[0], [1]], [1, 1]), exporter=exporter))
    lines, starts = profile.frames.line[:2].tolist(), [function.line for function in profile.functions[:2]]
    assert (lines if executing else starts) == [3, 9]
    assert not any(starts if executing else lines)


def test_exported_heap_profiles_are_0_based(tmp_path):
    text = document("f:a.js:0", sampled([[0]], [1]), exporter="speedscope@1.2", name="x.heapprofile")
    assert read(tmp_path, text).functions[0].line == 1


def test_dotnet_pseudo_frames(tmp_path):
    frames = "Process64 app (7) Args,(Non-Activities),Threads,Thread (8),App!Main(),CPU_TIME"
    exporter = "Microsoft.Diagnostics.Tracing.TraceEvent@3.0"
    profile = read(tmp_path, document(frames, sampled([[0, 1, 2, 3, 4, 5]], [3]), exporter=exporter))
    assert figures(profile) == {"App!Main()": (3, 3)}


def test_py_spy_native_frames(tmp_path):
    profile = read(tmp_path, document("f:a.py:2,read:libc.so.6", sampled([[0, 1]], [1]), exporter="py-spy@0.4"))
    assert [(f.file, f.binary) for f in profile.functions] == [("a.py", None), (None, "libc.so.6")]


@pytest.mark.parametrize(
    ("track", "cause"),
    [
        (sampled([[2]], [1]), "frame that it does not define"),
        (sampled([[-1]], [1]), "frame that it does not define"),
        (sampled([[2**32]], [1]), "valid speedscope"),
        (sampled([[0.5]], [1]), "valid speedscope"),
        (sampled([0, [1]], [1]), "valid speedscope"),
        (sampled([[[0]]], [1]), "valid speedscope"),
        (sampled([[0]], [1, 2]), "differ in length"),
        (sampled([[0]], [-1]), "negative weight"),
        (sampled([[0]], [1], "furlongs"), "furlongs"),
        (evented("O0@0 O1@1 C0@2 C1@3"), "not properly nested"),
        (evented("C0@0"), "none is open"),
        (evented("O0@2 C0@1"), "order of time"),
        (evented("O-1@0 C-1@1"), "frame that it does not define"),
    ],
)
def test_refusals(tmp_path, track, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, document("a,b", track))


def test_a_long_file_without_a_schema(tmp_path):
    lists = [[n % 11 for n in range(row % 40)] for row in range(9000)]
    text = document("a,b,c,d,e,f,g,h,i,j,k", sampled(lists, [1] * 9000)).replace("$schema", "x")
    profile = read(tmp_path, gzip.compress(text.encode(), 1))
    assert sniff(tmp_path / "profile") == "speedscope"
    assert figures(profile)["k"] == (9000 * 3 / 40, 9000 * 29 / 40)
    with pytest.raises(ProflsError, match="not a whole"):
        read(tmp_path, text[:-100])


def test_other_json_is_not_taken(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"homepage": SCHEMA, "profiles": [], "shared": {}}))
    assert sniff(tmp_path / "a.json") is None


def test_py_spy_recording():
    profile = read_profile(FIXTURES / "py-spy-speedscope/py-spy.json")
    assert [thread.name for thread in profile.threads] == ["MainThread", "napper"]
    assert (profile.interval, profile.sampled) == (20e6, {"time", "samples"})
    assert figures(profile, "samples", by="line")["/srv/spin/spin.py", 16] == (0, 48)
    assert figures(profile)["nap"] == (1.3e9, 1.3e9)
    assert not callers(profile, "Thread._bootstrap")


def test_pyinstrument_recording():
    profile = read_profile(FIXTURES / "py-spy-speedscope/pyinstrument.json")
    found = figures(profile)
    assert found["spin"][1] == pytest.approx(1.002595034e9 - 0.010706431e9)
    assert found["spin"][0] == pytest.approx(found["spin"][1] - found["sum"][1])
    assert [metric.name for metric in profile.metrics] == ["time"]
