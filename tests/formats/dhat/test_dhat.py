import json

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.model import Metric
from tests.support.figures import FIXTURES, callers, figures, read, total


def document(frames, points, **more):
    return json.dumps({"dhatFileVersion": 2, "mode": "heap", "pps": points, "ftbl": ["[root]", *frames], **more})


def test_valgrind_recording():
    profile = read_profile(FIXTURES / "dhat/dhat.out")
    assert figures(profile) == {"malloc": (5024, 5024), "grab": (0, 5024), "main": (0, 5024)}
    assert figures(profile, by="line")["blocks.c", 9] == (0, 1000)
    assert [total(profile, name) for name in ("blocks", "peak_bytes", "retained_bytes")] == [12, 4024, 24]


@pytest.mark.parametrize(
    ("text", "name", "file", "line", "binary"),
    [
        ("0x1A: f(void (*)(int)) const (a.cpp:7)", "f(void (*)(int)) const", "a.cpp", 7, None),
        ("0x1a: <A as B>::f (src/lib.rs:7:21)", "<A as B>::f", "src/lib.rs", 7, None),
        ("0x1A: (below main) (in /lib/libc.so)", "(below main)", None, 0, "/lib/libc.so"),
        ("0x1A: f (C:\\Files (x86)\\a.rs:7:1)", "f", "C:\\Files (x86)\\a.rs", 7, None),
        ("0x1A: f (???:0:0)", "f", None, 0, None),
        ("0x1A: f(int (&) [2], void (int))", "f(int (&) [2], void (int))", None, 0, None),
        ("0x1A: ???", "???", None, 0, None),
    ],
)
def test_frame_strings(tmp_path, text, name, file, line, binary):
    profile = read(tmp_path, document([text], [{"tb": 1, "fs": [1]}]))
    function = profile.functions[-1]
    assert (function.name, function.file, function.line, function.binary) == (name, file, 0, binary)
    assert profile.frames.line[-1] == line


def test_inlined_frames_share_an_address(tmp_path):
    points = [{"tb": 8, "fs": [1, 2]}, {"tb": 5, "fs": []}]
    profile = read(tmp_path, document(["0x1: inner (a.c:1)", "0x1: outer (a.c:9)"], points))
    assert (total(profile), callers(profile, "inner")) == (8, {"outer": 8})
    assert [metric.name for metric in profile.metrics] == ["bytes"]


def test_ad_hoc_weights_are_not_bytes(tmp_path):
    profile = read(tmp_path, document(["f"], [{"tb": 9, "tbk": 2, "fs": [1]}], mode="ad-hoc", bsu="units"))
    assert profile.metrics == (Metric("samples", "count"), Metric("events", "count"))
    assert not profile.sampled


def test_copies_are_not_allocations(tmp_path):
    assert "copied" in read(tmp_path, document([], [], mode="copy")).caveat


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"dhatFileVersion": 3}', "version 3"),
        (document([], [{"tb": 1, "fs": [-1]}]), "does not define"),
        (document([], [{"tb": 1, "fs": [1]}]), "does not define"),
        (document([], [])[:-3], "not a whole"),
    ],
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, text)
