import gzip
import json

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Function, Span
from tests.support.figures import FIXTURES, figures, read, total

RECORDED = FIXTURES / "node" / "primes.cpuprofile"


def node(id, name, url="a.js", line=0, column=0, ticks=None, **rest):
    frame = {"functionName": name, "url": url, "lineNumber": line, "columnNumber": column}
    if ticks:
        rest["positionTicks"] = [{"line": at, "ticks": count} for at, count in ticks.items()]
    return {"id": id, "callFrame": frame, **rest}


def root(*children):
    return node(1, "(root)", "", -1, -1, children=children)


def text(nodes, samples=(), **rest):
    return json.dumps({"nodes": nodes, "samples": samples, "timeDeltas": [1] * len(samples), **rest})


def test_recording():
    raw = json.loads(RECORDED.read_bytes())
    hot = {node["id"] for node in raw["nodes"] if node["callFrame"]["functionName"] == "isPrime"}
    count = sum(sample in hot for sample in raw["samples"])
    profile = read_profile(RECORDED)
    assert (profile.format, profile.default_metric, profile.span.clock) == ("cpuprofile", "traced", "uptime")
    assert total(profile, "samples") == len(raw["samples"])
    assert figures(profile, "samples")["isPrime"] == (count, count)
    assert Function("isPrime", "file:///srv/primes/primes.js", 1, 17) in profile.functions
    lines = figures(profile, by="line")
    assert max(lines, key=lines.get) == ("file:///srv/primes/primes.js", 3)


def test_a_sample_lasts_until_the_next_in_time(tmp_path):
    nodes = [node(30, "b"), root(7, 30), node(7, "a")]
    # At 100, 150, 130 and 160 µs.
    profile = read(tmp_path, text(nodes, [7, 30, 7, 30], timeDeltas=[100, 50, -20, 30]))
    assert figures(profile) == {"a": (50_000, 50_000), "b": (10_000, 10_000)}
    assert figures(profile, "samples", time="0:0.00004") == {"a": (2, 2)}


def test_ticks_share_out_self_weight_only(tmp_path):
    nodes = [
        root(2),
        node(2, "f", ticks={5: 3, 6: 1}, children=[3]),
        node(3, "map", "", -1, -1, ticks={9: 1}, children=[4]),
        node(4, "f", ticks={5: 1, 7: 0}),
    ]
    profile = read(tmp_path, text(nodes, [2] * 8 + [3, 4]))
    assert figures(profile, "samples") == {"f": (9, 10), "map": (1, 2)}
    assert figures(profile, "samples", by="line") == {("a.js", 5): (7, 7), ("a.js", 6): (2, 2)}


def test_anonymous_functions_differ_by_position(tmp_path):
    profile = read(tmp_path, text([root(2, 3), node(2, ""), node(3, "", column=8)], [2, 3]))
    assert profile.functions == (Function("", "a.js", 1, 1), Function("", "a.js", 1, 9))


def test_synthetic_frames_count_but_the_root_and_unknown_nodes_do_not(tmp_path):
    nodes = [root(2, 50), node(2, "(idle)", "", -1, -1), node(3, "lost", parent=99), node(4, "f", parent=3)]
    profile = read(tmp_path, text(nodes, [1, 2, 77, -1, 4]))
    assert figures(profile, "samples") == {"(idle)": (1, 1), "lost": (0, 1), "f": (1, 1)}
    assert profile.warnings == ("skipped 2 samples that could not be read",)


def test_hit_counts_serve_only_without_samples(tmp_path):
    nodes = [root(2), node(2, "f", hitCount=9)]
    assert total(read(tmp_path, text(nodes, [2])), "samples") == 1
    profile = read(tmp_path, json.dumps({"profile": {"nodes": nodes}}))
    assert ([metric.name for metric in profile.metrics], total(profile)) == (["samples"], 9)


def test_samples_without_matching_times_are_only_counted(tmp_path):
    profile = read(tmp_path, text([root(2), node(2, "f")], [2, 2, 2], timeDeltas=[1]))
    assert (profile.default_metric, total(profile), len(profile.warnings)) == ("samples", 3, 1)


@pytest.mark.parametrize(
    ("start", "span"), [(0, None), (5e6, Span(5, 7, "uptime")), (1.7e15, Span(1.7e9, 1.7e9 + 2, "epoch"))]
)
def test_span(tmp_path, start, span):
    assert read(tmp_path, text([node(2, "f")], [2], startTime=start, endTime=start + 2e6)).span == span


def test_old_tree(tmp_path):
    leaf = {"functionName": "f", "url": "a.js", "lineNumber": 4, "id": 8, "hitCount": 2}
    leaf["lineTicks"] = [{"line": 5, "hitCount": 2}]
    head = {"functionName": "(root)", "id": 1, "hitCount": 0, "children": [leaf]}
    profile = read(tmp_path, json.dumps({"head": head, "samples": [8, 8], "timestamps": [10, 13, 99]}))
    assert profile.functions == (Function("f", "a.js", 4),)
    assert figures(profile, by="line") == {("a.js", 5): (3000, 3000)}


def test_deep_stacks(tmp_path):
    nodes = [node(id, "f", parent=id - 1) for id in range(10_000)]
    assert figures(read(tmp_path, text(nodes, [9999])), "samples") == {"f": (1, 1)}
    tree = '{"functionName":"f","hitCount":1,"children":[' * 10_000 + "]}" * 10_000
    assert figures(read(tmp_path, f'{{"head":{tree}}}')) == {"f": (10_000, 10_000)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text([node(1, "a", children=[2]), node(2, "b", children=[1])], [1]), "cycle"),
        (text([node(1, "a"), node(1, "b")]), "same id"),
        (text([root(2, 3), node(2, "a", children=[3]), node(3, "b")]), "two parents"),
        (text([node(1, "a", ticks={3: -1})]), "valid cpuprofile"),
        (text([node(1, "a")], [2**70]), "valid cpuprofile"),
        (text([node(1, "a")], [1, 1])[:-9], "truncated"),
        (json.dumps({"report": {"nodes": [node(1, "a")]}}), "no list of nodes"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)


def test_a_module_that_vitest_wrapped_has_no_lines(tmp_path):
    wrapper = node(2, "", column=-196, ticks={9: 1}, children=[3, 4])
    nodes = [root(2), wrapper, node(3, "find", line=4, ticks={6: 1}), node(4, "load", "b.js", ticks={2: 1})]
    profile = read(tmp_path, text(nodes, [2, 3, 4]))
    assert figures(profile, "samples", by="line") == {("b.js", 2): (1, 1)}
    assert "source maps" in profile.caveat


def test_found_unasked_from_its_start_but_not_inside_a_report(tmp_path):
    path = tmp_path / "x"
    path.write_bytes(gzip.compress(RECORDED.read_bytes()[:500]))
    assert sniff(path) == "cpuprofile"
    path.write_bytes(b'{"report": %b}' % RECORDED.read_bytes())
    assert sniff(path) is None
