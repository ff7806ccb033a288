import json

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Span, Thread
from tests.support.figures import FIXTURES, figures, read, total
from tests.support.proto import Fixed, message
from tests.support.zstd import zstd

PROTO, JSON = ((FIXTURES / "otlp" / name).read_bytes() for name in ("v1.10.pb", "depot.json"))
STRINGS = ("", "samples", "count", "leaf", "root", "a.py", "python", "profile.frame.type", "cpu", "ns")
SPANS = message((1, message((2, message((2, message((1, b"T" * 16), (5, "GET"), (8, Fixed(9)))))))))


def envelope(*profiles):
    return 1, message((2, message((2, profiles))))


def framed(*payloads):
    return b"".join(len(payload).to_bytes(4) + payload for payload in payloads)


def revision(name, values=(5,), stamps=(), packing=list, type_on="location"):
    """One sample of root (a.py:9) calling leaf (a.py:4), with that revision's field numbers."""
    values, sample_type, frame_type = packing(values), (1, message((1, 1), (2, 2))), message((1, "python"))
    lines = [message((1, 0), (2, 9)), message((1, 1), (2, 4))]
    if name == "1.3":
        sample = message((7, 1), (8, 2), (2, values), (13, packing(stamps)))
        locations = tuple(message((1, 77), (4, line), (6, 6)) for line in lines)
        functions = tuple(message((1, 77), (2, n), (4, 5)) for n in (4, 3))
        profile = message(sample_type, (2, sample), (15, [0, 1, 0]), (4, locations), (5, functions), (6, STRINGS))
        return message(envelope(message((8, profile))))
    is_recent, on_location = name in ("1.8", "1.10"), type_on == "location"
    functions = tuple(message((1, n), (3, 5)) for n in (4, 3))
    typed = (4 if is_recent else 5, [1] * on_location)
    locations = tuple(message((1, 1), (3, line), typed) for line in lines)
    mappings = (b"", message((5, [1] * (not on_location))))
    attributes = (b"", message((1, 7 if is_recent else STRINGS[7]), (2, frame_type)))

    def tables(*numbers):
        return tuple(zip(numbers, (mappings, locations, functions, STRINGS, attributes), strict=True))

    if is_recent:
        sample = message((1, 1), (2 if name == "1.8" else 4, values), (5, packing(map(Fixed, stamps))))
        dictionary = message(*tables(1, 2, 3, 5, 6), (7, (b"", message((1, packing([1, 0]))))))
        return message((2, dictionary), envelope(message(sample_type, (2, sample))))
    sample = (2, message((1, 1), (2, 2), (3, values), (6, packing(stamps))))
    if name == "1.4":
        return message(envelope(message(sample_type, sample, (5, [0, 1, 0]), *tables(3, 4, 6, 10, 7))))
    resource = envelope(message(sample_type, sample, (3, [0, 1, 0])))
    if name == "1.6":
        return message(resource, *tables(2, 3, 4, 6, 7))
    return message(resource, (2, message(*tables(1, 2, 3, 5, 6))))


def old_json(**changes):
    """1.3, with two sample types, in snake case."""
    profile = {
        "sample_type": [{"type": "1", "unit": "2"}, {"type": "8", "unit": "9"}],
        "sample": [{"location_index": ["1", "0"], "value": ["2", "30"], "label": [{"key": "8", "num": "3"}]}],
        "location": [{"line": [{"line": "9"}], "type_index": 6}, {"line": [{"function_index": "1"}]}],
        "function": [{"name": "4"}, {"name": "3", "filename": None}],
        "string_table": STRINGS,
    }
    scopes = [{"profiles": [{"profile": profile | changes}]}]
    return json.dumps({"resource_profiles": [{"scope_profiles": scopes}]})


@pytest.mark.parametrize("name", ["v1.9.pb", "v1.10.pb", "depot.json"])
def test_files_written_by_the_official_classes(name):
    profile = read_profile(FIXTURES / "otlp" / name)
    assert figures(profile) == {"libz.so.1+0x2010": (3, 3), "pack": (0, 3)}
    assert figures(profile, "off_cpu", by="type") == {"kernel": (9e8, 9e8), "cpython": (0, 9e8)}
    assert figures(profile, by="line") == {("/srv/depot/pack.py", 7): (0, 3)}
    assert total(profile, "off_cpu", time="4:5", label="service.name=depot") == 7e8
    assert profile.threads == (Thread("packer", "41"),)
    assert [(f.address, f.build_id) for f in profile.functions if f.binary] == [(0x2010, "c0ffee")]
    assert (profile.interval, profile.sampled) == (5e7, {"samples"})
    assert profile.span == Span(1_780_000_000, 1_780_000_005)


@pytest.mark.parametrize("packing", [list, tuple])
@pytest.mark.parametrize("name", ["1.3", "1.4", "1.6", "1.7", "1.8", "1.10"])
def test_every_revision(tmp_path, name, packing):
    profile = read(tmp_path, revision(name, packing=packing))
    assert figures(profile, by="line") == {("a.py", 4): (5, 5), ("a.py", 9): (0, 5)}
    assert figures(profile, by="type") == {"cpython": (5, 5)}
    assert sniff(tmp_path / "profile") == "otlp"


@pytest.mark.parametrize("name", ["1.4", "1.10"])
def test_the_frame_type_may_be_on_the_mapping(tmp_path, name):
    assert figures(read(tmp_path, revision(name, type_on="mapping")), by="type") == {"cpython": (5, 5)}


@pytest.mark.parametrize(
    ("name", "values", "weights"),
    [
        ("1.7", [1], [1, 1]),
        ("1.7", [4], [2, 2]),
        ("1.7", [3, 5], [3, 5]),
        ("1.8", [], [1, 1]),
        ("1.8", [3, 5], [3, 5]),
        ("1.10", [], [1, 1]),
        ("1.10", [3, 5], [3, 5]),
    ],
)
def test_each_timestamp_has_a_weight(tmp_path, name, values, weights):
    profile = read(tmp_path, revision(name, values, [10**18, 10**18 + 10**9]))
    assert [total(profile, time=second) for second in ("0:1", "1:2")] == weights


def test_old_json(tmp_path):
    profile = read(tmp_path, old_json())
    assert figures(profile, "cpu", label="cpu=3") == {"leaf": (30, 30), "root": (0, 30)}
    assert total(profile) == 2
    assert figures(read(tmp_path, old_json(drop_frames="3"))) == {"root": (2, 2)}


@pytest.mark.parametrize(
    "content",
    [
        framed(PROTO, SPANS, PROTO),
        framed(SPANS, PROTO, PROTO),
        framed(*map(zstd.compress, (PROTO, JSON))),
        zstd.compress(framed(PROTO)) * 2,
        b'{"resourceSpans":[]}\n' + JSON + b"\r\n\r\n" + JSON,
        b"\n" + (json.dumps(json.loads(JSON), indent=2, sort_keys=True) + "\n").encode() * 2,
    ],
    ids=["records", "spans first", "zstd records", "zstd stream", "lines", "indented"],
)
def test_the_collectors_framings(tmp_path, content):
    profile = read(tmp_path, content)
    assert (total(profile), total(profile, "off_cpu"), profile.warnings) == (6, 18e8, ())
    assert sniff(tmp_path / "profile") == "otlp"


def test_each_message_has_its_own_tables_and_revision(tmp_path):
    profile = read(tmp_path, framed(revision("1.4"), PROTO, revision("1.8")))
    assert (figures(profile)["leaf"], figures(profile)["pack"]) == ((10, 10), (0, 3))


@pytest.mark.parametrize("content", [framed(PROTO, PROTO)[:-9], framed(PROTO) + b"\0\0", JSON + JSON[:-9], JSON + b"{"])
def test_a_partial_last_message_is_left_out(tmp_path, content):
    profile = read(tmp_path, content)
    assert (total(profile), profile.cut_short) == (3, True)


def test_snapshots_that_are_added_up_get_a_caveat(tmp_path):
    heap = JSON.replace(b"off_cpu", b"inuse_space")
    assert (read(tmp_path, heap).caveat, "added up" in read(tmp_path, heap * 2).caveat) == (None, True)


def test_a_broken_line_is_counted(tmp_path):
    profile = read(tmp_path, JSON + JSON[:99] + b"\n" + JSON)
    assert (total(profile), profile.warnings) == (6, ("skipped 1 line that could not be read",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PROTO[:-9], "cut short"),
        (JSON[:-9], "cut short"),
        (message(envelope(message((1, message((1, 1), (2, 2))), (2, message((1, 1)))))), "cut short"),
        (PROTO * 2, "joined end to end"),
        (revision("1.10", values=(), packing=tuple), "newer"),
        (JSON.replace(b'"stackIndex": 1', b'"stackIndex": -1'), "stack that it does not define"),
        (JSON.replace(b'"functionIndex": 1', b'"functionIndex": -1'), "function that it does not define"),
        (JSON.replace(b'"mappingIndex": 1', b'"mappingIndex": 5'), "mapping that it does not define"),
        (JSON.replace(b'"stackIndex": 1', b'"stackIndex": "x"'), "not a whole, valid otlp"),
        (old_json(sample=[{"value": [1, 1], "locations_length": 2**40}]), "outside its profile's list"),
        (old_json(sample=[{"value": [1], "location_index": [0]}]), "one value for each sample type"),
        (old_json(sample_type=[]), "no sample type"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "format"),
    [
        (message((2, message((7, (b"", *[message((1, [1, 2, 3]))] * 20_000))))), "otlp"),
        (b'{"dictionary":{"stringTable":[' + b'"name",' * 20_000, "otlp"),
        (SPANS, None),
        (framed(SPANS), None),
        (b'{"dictionary": {"words": []}, "resourceProfiles": [{"name": "small"}]}', None),
    ],
    ids=["long dictionary", "long JSON dictionary", "spans", "framed spans", "settings"],
)
def test_detection(tmp_path, content, format):
    (tmp_path / "file").write_bytes(content)
    assert sniff(tmp_path / "file") == format
