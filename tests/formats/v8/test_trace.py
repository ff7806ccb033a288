import json

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Function, Thread
from tests.support.figures import FIXTURES, callers, figures, read, total


def event(ph, ts, name="", pid=1, tid=1, **rest):
    return {"ph": ph, "ts": ts, "name": name, "pid": pid, "tid": tid, **rest}


def span(name, ts, dur, **rest):
    return event("X", ts, name, dur=dur, **rest)


def opener(pid=1):
    return event("P", 1, "Profile", pid, id="0x1", args={"data": {"startTime": 1}})


def chunk(ts, nodes, samples, pid=1, **rest):
    data = {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": [10] * len(samples), **rest}
    return event("P", ts, "ProfileChunk", pid, 99, id="0x1", args={"data": data})


def node(id, name, url="a.js", **rest):
    return {"id": id, "callFrame": {"functionName": name, "url": url}, **rest}


def microseconds(profile, **options):
    return {key: (own / 1000, all / 1000) for key, (own, all) in figures(profile, **options).items()}


def test_node_recording_counts_one_of_its_two_profilers():
    path = FIXTURES / "node" / "primes.trace.json.gz"
    profile = read_profile(path)
    assert sniff(path) == profile.format == "chrome-trace"
    assert [thread.name for thread in profile.threads] == ["JavaScriptMainThread"]
    assert total(profile, "traced") / 1e9 <= profile.span.end - profile.span.start
    assert "two profilers" in profile.warnings[0]
    lines = figures(profile, by="line")
    assert max(lines, key=lines.get) == ("/srv/primes/primes.js", 3)


def test_viztracer_recording():
    profile = read_profile(FIXTURES / "viztracer" / "nest.json")
    leaf = "leaf (/srv/nest/nest.py:1)"
    assert total(profile, "time") == 729_325
    assert callers(profile, leaf) == {
        "branch (/srv/nest/nest.py:5)": 256_129 + 251_450,
        "<module> (/srv/nest/nest.py:1)": 211_205,
    }
    assert Function(leaf, "/srv/nest/nest.py", 1) in profile.functions


def test_chunks_are_joined_by_process_in_time_order(tmp_path):
    events = [
        chunk(3, [node(2, "g", parent=1), node(3, "map", "", parent=1)], [2, 3, 1], lines=[7, 8, 0]),
        chunk(2, [node(1, "f")], [1, 2]),
        event("P", 4, "ProfileChunk", id="0x1", args={}),
        chunk(2, [node(1, "other")], [1, 1], pid=2),
        opener(),
        opener(pid=2),
        event("M", 0, "thread_name", args={"name": "main"}),
        span("Profile", 0, 1000, args={"data": "unrelated"}),
    ]
    profile = read(tmp_path, json.dumps({"traceEvents": events}))
    assert microseconds(profile) == {"f": (10, 40), "g": (20, 20), "map": (10, 10), "other": (10, 10)}
    assert microseconds(profile, by="line") == {("a.js", 7): (10, 10)}
    assert total(profile, "samples", thread="main") == 5


def test_whole_profiles_keep_their_own_line_ticks(tmp_path):
    def whole(tid, line):
        nodes = [node(1, "f", positionTicks=[{"line": line, "ticks": 1}])]
        profile = {"nodes": nodes, "samples": [1] * tid, "timeDeltas": [1] * tid}
        return event("I", 5, "CpuProfile", tid=tid, args={"data": {"cpuProfile": profile}})

    profile = read(tmp_path, json.dumps([whole(1, 4), whole(2, 6)]))
    assert figures(profile, "samples", by="line") == {("a.js", 4): (1, 1), ("a.js", 6): (2, 2)}


def test_hermes_samples(tmp_path):
    name = "f(http://host:8081/a.js?x=1:12:3)"
    trace = {
        "traceEvents": [event("M", "0", "thread_name", tid="7", args={"name": "js"})],
        "samples": [
            {"ts": ts, "pid": 1, "tid": 7, "sf": sf, "weight": weight}
            for ts, sf, weight in [("30", 1, "1"), ("10", 2, "3"), ("35", "2", "1")]
        ],
        "stackFrames": {"1": {"name": "[root]"}, "2": {"name": name, "parent": 1, "funcLine": "10"}},
    }
    profile = read(tmp_path, json.dumps(trace))
    assert microseconds(profile) == {"[root]": (5, 25), name: (20, 20)}
    assert figures(profile, "samples", by="line") == {("http://host:8081/a.js?x=1", 12): (4, 4)}
    assert (profile.functions[1].line, profile.threads) == (10, (Thread("js", "7"),))


def test_spans_nest_by_time_and_not_by_file_order(tmp_path):
    events = [
        event("E", 0),
        span("child", 10, 5),
        event("X", 15, "next", tdur=2),
        event("B", 10, "parent"),
        event("E", 30),
        event("b", 10, "async"),
        event("B", 50, "open"),
        span("last", 55, 5),
        span("child", 12, 1, pid=2),
    ]
    profile = read(tmp_path, json.dumps(events))
    expected = {"parent": (13, 20), "child": (6, 6), "next": (2, 2), "open": (5, 10), "last": (5, 5)}
    assert microseconds(profile) == expected
    assert (profile.span, profile.warnings) == (None, ())


def test_a_child_is_clipped_to_its_parent(tmp_path):
    profile = read(tmp_path, json.dumps([span("a", 0, 10), span("b", 6, 10)]))
    assert microseconds(profile) == {"a": (6, 10), "b": (4, 4)}
    assert "outlast" in profile.warnings[0]


@pytest.mark.parametrize("origin", [0, 1.7e15])
def test_rounding_does_not_nest_neighbours(tmp_path, origin):
    profile = read(tmp_path, json.dumps([span("a", origin + 0.1, 0.2), span("b", origin + 0.3, 90)]))
    assert callers(profile, "b") == {}
    profile = read(tmp_path, json.dumps([span("a", origin, 1.1), span("b", origin + 1.1, 90)]))
    assert microseconds(profile)["b"] == pytest.approx((90, 90), abs=0.25)


def test_positions(tmp_path):
    events = [
        span("f", 0, 2, args={"filename": "a.py", "line": 4}),
        span("f", 2, 3, args={"filename": "a.py", "line": 5}),
        span("b.py(7): g", 5, 1, args={"line": {"of": "another kind"}}),
        span("fetch", 6, 1, args={"url": "https://example.com/"}),
    ]
    profile = read(tmp_path, json.dumps(events))
    assert profile.functions == (Function("f", "a.py"), Function("b.py(7): g", "b.py", 7), Function("fetch"))
    assert microseconds(profile, by="line") == {("a.py", 4): (2, 2), ("a.py", 5): (3, 3)}


@pytest.mark.parametrize(
    ("template", "cut_short"),
    [
        ("[%s", False),
        ("[%s,\n", False),
        ("[%s,]", False),
        ('[%s, {"ph": "X", "args": {}, "name": "}]', True),
        ('[%s, {"ph": "B", "ts": 9, "tid": 2}', True),
        ('{"traceEvents": [%s,', True),
        ('{"traceEvents": [%s], "metadata": {"a": {}, "b', True),
    ],
)
def test_unfinished_files_give_their_whole_events(tmp_path, template, cut_short):
    profile = read(tmp_path, template % json.dumps(span("a", 0, 3)))
    assert (total(profile), profile.cut_short) == (3000, cut_short)


def test_deep_stack(tmp_path):
    events = [span("f", depth, 2 * (10_000 - depth)) for depth in range(10_000)]
    assert microseconds(read(tmp_path, json.dumps(events))) == {"f": (20_000, 20_000)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps([event("i", 1)]), "no CPU samples and no duration events"),
        ('[{"ph": "X", "ts": 1, "na', "no whole event"),
        ('[{"ph": "X", "ts": 1} oops {"ph": "X", "ts": 2}]', "valid chrome-trace"),
        (json.dumps([span("a", "soon", 1)]), "valid chrome-trace"),
        (json.dumps([opener(), chunk(2, [node(1, "f", parent=1)], [1])]), "cycle"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize("content", ['[{"ph": 7.1, "ts": 3}]', '{"options": {"traceEvents": true, "ph": 1}}'])
def test_other_json_is_no_trace(tmp_path, content):
    (tmp_path / "x.json").write_text(content)
    assert sniff(tmp_path / "x.json") is None
