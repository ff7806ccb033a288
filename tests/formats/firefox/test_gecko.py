import gzip
import json

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.formats.firefox.locations import CodeLocation, parse_location
from tests.support.figures import FIXTURES, figures, read, total

DATE = 1.7e12


def table(columns, rows):
    return {"schema": {name: at for at, name in enumerate(columns.split())}, "data": rows}


def thread(samples, strings=("main (a.js:1:5)", "work (a.js:10:5)"), **more):
    """Stack 0 is the first string at line 2, and stack 1 is the second, without a line, called from there."""
    return {
        "name": "GeckoMain",
        "stringTable": strings,
        "frameTable": table("location line", [[0, 2], [1]]),
        "stackTable": table("frame prefix", [[0], [1, 0]]),
        "samples": table("stack time threadCPUDelta", samples),
        **more,
    }


def process(*threads, meta=(), **more):
    return {
        "meta": {"version": 30, "interval": 2, "startTime": DATE, **dict(meta)},
        "threads": threads,
        **more,
    }


def load(tmp_path, document):
    return read(tmp_path, json.dumps(document))


def test_a_sample_lasts_until_the_next_even_without_a_stack(tmp_path):
    profile = load(tmp_path, process(thread([[0, 0], [1, 2], [None, 100], [1, 150]])))
    assert figures(profile) == {"main": (2e6, 102e6), "work": (100e6, 100e6)}
    assert figures(profile, "samples", by="line") == {("a.js", 2): (1, 3)}
    assert (profile.default_metric, profile.interval) == ("traced", 2e6)


def test_samples_out_of_order_never_last_a_negative_time(tmp_path):
    profile = load(tmp_path, process(thread([[1, 5], [0, 0]])))
    assert figures(profile) == {"main": (5e6, 7e6), "work": (2e6, 2e6)}


@pytest.mark.parametrize(
    ("unit", "metric", "factor"),
    [("ns", "nanoseconds", 1), ("µs", "nanoseconds", 1000), ("variable CPU cycles", "count", 1)],
)
def test_cpu_deltas(tmp_path, unit, metric, factor):
    samples = thread([[0, 0, None], [0, 1], [1, 2, 7]])
    profile = load(tmp_path, process(samples, meta={"sampleUnits": {"threadCPUDelta": unit}}))
    assert profile.metric("cpu").unit == metric
    assert figures(profile, "cpu") == {"main": (0, 7 * factor), "work": (7 * factor, 7 * factor)}


@pytest.mark.parametrize(
    ("meta", "gap", "interval"),
    [
        ({"interval": 1}, 1.1, 1e6),
        ({"interval": 1}, 0.25, None),
        ({"interval": 1}, 10, None),
        ({"interval": 1, "presymbolicated": True}, 1, None),
    ],
)
def test_which_intervals_are_believed(tmp_path, meta, gap, interval):
    assert load(tmp_path, process(thread([[0, n * gap] for n in range(5)]), meta=meta)).interval == interval


def test_span(tmp_path):
    samples = thread([[0, 5000], [0, 7000]])
    assert load(tmp_path, process(samples, meta={"misc": "rv:99"})).span[:2] == (1.7e9 + 5, 1.7e9 + 7)
    assert load(tmp_path, process(samples)).span[:2] == (1.7e9, 1.7e9 + 2)
    assert load(tmp_path, process(samples, meta={"startTime": 0})).span is None


def test_subprocesses_old_and_new_share_a_time_axis(tmp_path):
    child = process(thread([[1, 1]]), meta={"startTime": DATE + 10})
    profile = load(tmp_path, process(thread([[0, 0]]), json.dumps(child), processes=[child], libs="[]"))
    assert profile.data.time.tolist() == [0, 11e6, 11e6]
    assert len(profile.threads) == 3


def test_devtools_wrapper(tmp_path):
    assert total(load(tmp_path, {"version": 2, "profile": process(thread([[0, 0]]))}), "samples") == 1


@pytest.mark.parametrize(
    ("text", "location"),
    [
        ("f(int) (in libx.so) + 12", CodeLocation("f(int)", binary="libx.so")),
        ("non-virtual thunk to f() (in x) (f.cc:3)", CodeLocation("f()", "f.cc", binary="x", line=3)),
        ("get x (http://h:80/a.js:3:4)", CodeLocation("get x", "http://h:80/a.js", 3, 4, is_script=True)),
        ("f (load.js -> a (1).js:3)", CodeLocation("f", "a (1).js", 3, is_script=True)),
        ("f (a.js:3:4)[0]", CodeLocation("f", "b.js", 3, 4, is_script=True)),
        ("f (a.js:3:4)[1]", CodeLocation("f", "a.js", 3, 4, is_script=True)),
        ("a.js:1:1", CodeLocation("(root scope) a.js", "a.js", 1, 1, is_script=True)),
        ("b.js[0]", CodeLocation("(root scope) b.js", "b.js", is_script=True)),
        ("AutoEntryScript timer", CodeLocation("timer")),
        ("Worker:3", CodeLocation("Worker:3")),
        ("items[0]", CodeLocation("items[0]")),
    ],
)
def test_locations(text, location):
    assert parse_location(text, ["b.js"]) == location


def test_addresses_are_relative_to_their_library(tmp_path):
    libs = [{"start": 2**63, "end": 2**63 + 4096, "offset": 256, "path": "/lib/x.so", "codeId": "ab"}]
    profile = load(tmp_path, process(thread([[1, 0]], [hex(2**63 + 16), hex(2**63 + 32)]), libs=libs))
    assert [(f.binary, f.address, f.build_id) for f in profile.functions] == [
        ("/lib/x.so", 256 + 16 - 1, "ab"),
        ("/lib/x.so", 256 + 32, "ab"),
    ]


def test_allocation_markers(tmp_path):
    def marker(type, size, stack, address=None):
        backtrace = {"samples": table("time stack", [[0, stack]])}
        return [1, {"type": type, "size": size, "stack": backtrace, "memoryAddress": address}]

    native = "Native allocation"
    markers = [marker(native, 8, 0, 64), marker(native, -8, 1, 64), marker(native, 3, 1, 64)]
    markers += [marker("JS allocation", 100, 1), marker("Text", 999, 0), [2]]
    profile = load(tmp_path, process(thread([], markers=table("startTime data", markers))))
    assert figures(profile) == {"main": (8, 111), "work": (103, 103)}
    assert figures(profile, "retained_bytes") == {"main": (0, 3), "work": (3, 3)}


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (process(thread([[2, 0]])), "stack that it does not define"),
        (process(thread([[-2, 0]])), "stack that it does not define"),
        (process(thread([[0.5, 0]])), "column 'stack'"),
        (process(thread([[0]])), "column 'time'"),
        (process(thread([[0, 0]], ["one"])), "string that it does not define"),
        (process(thread([], stackTable=table("frame prefix", [[-1]]))), "frame that it does not define"),
        (process(thread([], stackTable=table("frame prefix", [[0, 1], [0, 0]]))), "cycle"),
        (process(thread([[9, 0]]), meta={"version": 99}), "version 99 is newer"),
        (process({"samples": []}, meta={"version": 2, "stackwalk": 1}), "before version 3"),
        ({"format": "profileJSONWithSymbolicationTable,1", "profileJSON": {}}, "before version 3"),
    ],
)
def test_refusals(tmp_path, document, cause):
    with pytest.raises(ProflsError, match=cause):
        load(tmp_path, document)


def test_a_newer_version_is_tried(tmp_path):
    assert "version 99" in load(tmp_path, process(thread([[0, 0]]), meta={"version": 99})).warnings[0]


def test_found_behind_many_libraries(tmp_path):
    libs = [{"start": n, "end": n + 1, "debugPath": "x" * 99, "breakpadId": "0"} for n in range(999)]
    text = json.dumps({"libs": libs} | process(thread([[0, 0]])))
    assert read(tmp_path, gzip.compress(text.encode())).format == sniff(tmp_path / "profile") == "gecko"


def test_firefox_recording():
    profile = read_profile(FIXTURES / "firefox/page.json.gz")
    one_second = pytest.approx(1e9, rel=0.1)
    assert figures(profile)["spin"][1] == one_second
    assert figures(profile, by="line")["file:///srv/page/page.js", 10] == (0, one_second)
    assert profile.interval == 20e6
