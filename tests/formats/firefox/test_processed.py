import gzip
import json
import struct

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.formats.firefox import JSLB_MAGIC
from profls.formats.firefox.processed_stacks import untagged
from tests.support.figures import FIXTURES, figures, read, total

STRINGS = ["main", "work", "a.js", "a.ts"]


def tables(**changes):
    """Stack 0 is main at line 2, and stack 1 is work at line 11, called from there."""
    base = {
        "stackTable": {"frame": [0, 1], "prefix": [None, 0]},
        "frameTable": {"func": [0, 1], "line": [2, 11]},
        "funcTable": {"name": [0, 1], "isJS": [True, True], "fileName": [2, 2], "lineNumber": [1, 10]},
    }
    return {"stringArray": STRINGS} | {name: base.get(name, {}) | changes.get(name, {}) for name in base | changes}


def thread(stack=(0, 1, 1), name="main", **columns):
    return {"name": name, "samples": {"stack": stack, "time": [0, 1, 5][: len(stack)], **columns}}


def document(*threads, meta=(), **changes):
    meta = {"preprocessedProfileVersion": 60, "interval": 1, **dict(meta)}
    return {"meta": meta, "shared": tables(**changes), "threads": threads or [thread()]}


def load(tmp_path, document):
    return read(tmp_path, json.dumps(document))


def container(*slabs, root=0, version=1):
    offset, table = 20 + 12 * len(slabs), b""
    for type, content in slabs:
        table += struct.pack("<3I", type, offset, len(content))
        offset += len(content)
    return JSLB_MAGIC + struct.pack("<3I", version, len(slabs), root) + table + b"".join(s[1] for s in slabs)


def test_tables_in_each_thread_are_merged_by_name(tmp_path):
    swapped = tables(funcTable={"name": [1, 0], "lineNumber": [10, 1]})
    threads = [thread([1]) | tables(), thread([0]) | swapped]
    profile = load(tmp_path, {"meta": {"preprocessedProfileVersion": 40}, "threads": threads})
    assert figures(profile) == {"main": (0, 1), "work": (2, 2)}


def test_offsets_sources_and_time_deltas(tmp_path):
    newest = document(
        thread(time=None, timeDeltas=[100, 1, 4]),
        stackTable={"prefix": None, "prefixOffset": [0, 1]},
        funcTable={"fileName": None, "source": [0, 0]},
        sources={"filename": [2]},
    )
    lines = figures(load(tmp_path, newest), "traced", by="line")
    assert lines == {("a.js", 2): (1e6, 6e6), ("a.js", 11): (5e6, 5e6)}


def test_early_versions_keep_places_in_strings(tmp_path):
    first = thread() | tables(funcTable={"fileName": None}) | {"stringArray": ["f (a.js:1)", "g (a.js:9:3)"]}
    profile = load(tmp_path, {"meta": {}, "threads": [first]})
    assert [(f.name, f.file, f.line) for f in profile.functions] == [("f", "a.js", 1), ("g", "a.js", 9)]
    later = thread() | tables() | {"stringArray": ["f", "g", "a.js:7"]}
    function = load(tmp_path, {"meta": {"preprocessedProfileVersion": 17}, "threads": [later]}).functions[1]
    assert (function.file, function.line, function.column) == ("a.js", 7, 10)


def test_a_generated_line_is_not_paired_with_an_original_file(tmp_path):
    mapped = document(
        frameTable={"originalLocation": [None, 1]},
        funcTable={"originalLocation": [0, 0]},
        sources={"filename": [3]},
        sourceLocationTable={"source": [0, 0], "line": [50, 55]},
    )
    profile = load(tmp_path, mapped)
    assert figures(profile, by="line") == {("a.ts", 55): (2, 2)}
    assert {(f.file, f.line) for f in profile.functions} == {("a.ts", 50)}


def test_imports_from_chrome_have_no_executing_lines(tmp_path):
    assert not load(tmp_path, document(meta={"importedFrom": "Chrome Trace"})).frames.line.any()


def test_weights_multiply_neither_traced_time_nor_cpu(tmp_path):
    samples = thread(weight=[5, 0, 2], threadCPUDelta=[3, None])
    profile = load(tmp_path, document(samples, meta={"sampleUnits": {"threadCPUDelta": "µs"}}))
    assert {m.name: total(profile, m.name) for m in profile.metrics} == {
        "samples": 7,
        "traced": 6e6,
        "cpu": 3e3,
    }
    assert "samples" in profile.sampled


@pytest.mark.parametrize(("type", "metric", "weight"), [("tracing-ms", "time", 3.5e6), ("bytes", "bytes", 3.5)])
def test_weight_types(tmp_path, type, metric, weight):
    profile = load(tmp_path, document(thread(weight=[1, 2, 0.5], weightType=type)))
    assert ([m.name for m in profile.metrics], total(profile), profile.interval) == ([metric], weight, None)


def test_file_offsets_are_not_times(tmp_path):
    profile = load(tmp_path, document(meta={"sampleUnits": {"time": "bytes"}}))
    assert (profile.data.time, len(profile.metrics)) == (None, 1)


def test_frees_are_not_allocations(tmp_path):
    native = {"stack": [0, 1, 1], "weight": [8, -8, 3], "memoryAddress": [64, 64, 64]}
    profile = load(tmp_path, document(thread([]) | {"nativeAllocations": native}))
    assert figures(profile) == {"main": (8, 11), "work": (3, 3)}
    assert total(profile, "retained_bytes") == 3


@pytest.mark.parametrize("column", ["weight", "duration"])
def test_the_sides_of_a_comparison_are_metrics_of_their_own(tmp_path, column):
    difference = thread(**{column: [1, -1, -1]}) | {"processType": "comparison"}
    profile = load(tmp_path, document(thread([1, 1]), thread([0]), difference))
    assert figures(profile) == {"main": (1, -1), "work": (-2, -2)}
    assert [total(profile, f"samples_profile_{side}") for side in (1, 2)] == [2, 1]
    assert (profile.sampled, profile.interval) == (set(), None)


def test_the_views_of_a_dhat_file_are_metrics_of_their_own(tmp_path):
    views = {"Bytes at End": 1, "Total Bytes": 9, "Maximum Bytes": 5, "Bytes at Global Max": 4}
    threads = [thread([], name) | {"nativeAllocations": {"stack": [1], "weight": [n]}} for name, n in views.items()]
    profile = load(tmp_path, document(*threads, meta={"importedFrom": "dhat"}))
    names = (None, "peak_bytes", "retained_bytes", "summed_max_bytes")
    assert [total(profile, name) for name in names] == [9, 4, 1, 5]
    assert not any(function.line for function in profile.functions)


@pytest.mark.parametrize(
    ("recorded", "path"),
    [
        ("git:github.com/me/app:src/a.rs:0a1b", "github.com/me/app/src/a.rs"),
        ("s3:generated:0a1b/ipc/a.cpp:", "generated/ipc/a.cpp"),
        ("cargo:index.crates.io-6f17:log-0.4.1:src/lib.rs", "log-0.4.1/src/lib.rs"),
        ("gem:rake-13.0:lib/rake.rb", "rake-13.0/lib/rake.rb"),
        ("C:\\app\\a.rs", "C:\\app\\a.rs"),
    ],
)
def test_tagged_files(recorded, path):
    assert untagged(recorded) == path


def test_jslb(tmp_path):
    root = document(stackTable={"frame": {"$s": 0}}) | {"threads": {"$s": 1}}
    threads = [thread(time={"$s": 2}, name='{"$s":0}')]
    slabs = [
        (4, struct.pack("<2i", 0, 1)),
        (10, json.dumps(threads).encode()),
        (7, struct.pack("<3d", 0, 2, 3)),
    ]
    profile = read(tmp_path, container(*slabs, (10, json.dumps(root).encode()), root=3))
    assert figures(profile, "traced") == {"main": (2e6, 4e6), "work": (2e6, 2e6)}
    assert profile.threads[0].name == '{"$s":0}'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (container((10, b'{"$s":0}')), "cycle"),
        (container((10, b'{"$s":1}')), "slab that it does not define"),
        (container((11, b"")), "unknown type"),
        (container(version=2), "version 2"),
        (container((10, b"{}"))[:-1], "cut short"),
        (container((10, b"{}"))[:25], "cut short"),
        (JSLB_MAGIC, "cut short"),
        (document(thread([2])), "stack that it does not define"),
        (document(thread(length=4)), "stated length"),
        (document(thread(weight=[1])), "differ in length"),
        (document(thread(weightType="watts")), "watts"),
        (document(stackTable={"prefix": [1, 0]}), "cycle"),
        (document(stackTable={"prefixOffset": [1, 1]}), "parent stack"),
        (document(stackTable={"frame": [0, -1]}), "frame that it does not define"),
        (document(frameTable={"func": [0, -1]}), "function that it does not define"),
        (document(funcTable={"name": [0, -2]}), "string that it does not define"),
        (document(meta={"preprocessedProfileVersion": 99}, stackTable={"frame": ""}), "version 99 is newer"),
        (document(thread([2]), meta={"preprocessedProfileVersion": 99}), "version 99 is newer"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content if isinstance(content, bytes) else json.dumps(content))


def test_found_with_its_version_at_the_end(tmp_path):
    whole = document(funcTable={"unused": [0] * 40_000})
    text = json.dumps(dict(reversed(whole.items())))
    assert read(tmp_path, gzip.compress(text.encode())).format == sniff(tmp_path / "profile") == "firefox"


def test_samply_recording():
    profile = read_profile(FIXTURES / "samply/count.json")
    assert (total(profile), total(profile, "cpu"), profile.interval) == (21, 210e6, 10e6)
    function = next(function for function in profile.functions if function.name == "0x1167")
    assert (function.binary, function.address) == ("/srv/count/count", 0x1167)
    assert function.build_id.startswith("2e270b27")


@pytest.mark.parametrize(("age", "named"), [("", True), ("-1", False)])
def test_samply_symbols_of_the_same_build(tmp_path, age, named):
    binary = {
        "debug_name": "count",
        "debug_id": "270b272e-d289-3816-4840-3a2731e09da0" + age,
        "symbol_table": [{"symbol": 0, "frames": [{"file": 1, "line": 3}, {"file": 2, "line": 5}]}],
        "known_addresses": [[address, 0] for address in (0x113A, 0x1145, 0x1149, 0x1151)],
    }
    symbols = {"string_table": ["count", "inlined.h", "count.c"], "data": [binary]}
    (tmp_path / "p.json.syms.json").write_text(json.dumps(symbols))
    profile = read(tmp_path, gzip.compress((FIXTURES / "samply/count.json").read_bytes()), "p.json.gz")
    assert figures(profile).get("count") == ((21, 21) if named else None)
    assert (profile.frames.files, profile.frames.line.any()) == (("count.c",) if named else (), False)


def test_damaged_symbols_cost_a_warning(tmp_path):
    (tmp_path / "p.syms.json").write_text('{"string_table": [')
    profile = read(tmp_path, json.dumps(document()), "p.json")
    assert total(profile) == 3
    assert "p.syms.json" in profile.warnings[0]
