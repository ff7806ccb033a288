import gzip
import json
import struct
from pathlib import Path

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.formats.common import stream
from profls.system import programs
from tests.support.figures import FIXTURES, callers, figures, read, total

RECORDING = FIXTURES / "jfr/mill.json.gz"
PRINTED = gzip.decompress(RECORDING.read_bytes())


def event(second, *names, kind="jdk.ExecutionSample", thread=1, owner="farm/Mill$Stone", cut=False, **values):
    frames = [{"method": {"type": {"name": owner}, "name": name}, "lineNumber": 7} for name in names]
    values |= {
        "startTime": f"2026-01-01T01:00:{second}+01:00",
        "sampledThread": {"javaName": "worker", "javaThreadId": thread},
        "stackTrace": {"truncated": cut, "frames": frames} if names else None,
    }
    return {"type": kind, "values": values}


def printed(*events):
    return json.dumps({"recording": {"events": events}})


@pytest.mark.parametrize("block_size", [500, 1 << 20])
def test_recording(monkeypatch, block_size):
    monkeypatch.setattr(stream, "_BLOCK_SIZE", block_size)
    profile = read_profile(RECORDING)
    assert (figures(profile), profile.warnings) == ({"grind": (18, 18), "main": (0, 18)}, ())
    assert figures(profile, by="line")["farm/Mill", 6] == (18, 18)
    assert callers(profile, "sleep", "time") == {"main": 102578856}
    assert sniff(RECORDING) == "jfr"


def test_each_kind_of_event_has_its_own_metric(tmp_path):
    content = printed(
        event("00.000000031", "c"),
        event("00.000000001", "a"),
        event("00.000000005", "other", thread=2),
        event("00.000000007", "sleep", kind="jdk.ThreadSleep", duration="PT1M2.5S"),
        event("00.000000011", "b"),
        event("01", "grow", kind="jdk.ObjectAllocationSample", weight=64),
        {"type": "jdk.CPULoad", "values": {"weight": "heavy"}},
        event("02", thread=3),
    )
    profile = read(tmp_path, content)
    assert figures(profile, "traced") == {"a": (10, 10), "b": (20, 20)}
    assert [total(profile, metric) for metric in (None, "time", "bytes")] == [4, 62.5e9, 64]
    assert profile.span == (1767225600, 1767225602, "epoch")


@pytest.mark.parametrize(
    ("owner", "package"), [("a/b/Mill$Stone", "a.b"), ("a.b.Mill$$Lambda$7+0x1/14", "a.b"), ("Mill", None)]
)
def test_class_stands_for_the_file(tmp_path, owner, package):
    profile = read(tmp_path, printed(event("00", "f", owner=owner)))
    assert [(f.file, f.module, f.line) for f in profile.functions] == [(owner, package, 0)]
    assert profile.frames.types == ("jvm",)


def test_warns_of_cut_stacks(tmp_path):
    assert "--stack-depth" in read(tmp_path, printed(event("00", *"abcde"))).warnings[0]
    assert "1 of 2 stacks" in read(tmp_path, printed(event("00", "f", cut=True), event("01", "f"))).warnings[0]


def test_half_printed(tmp_path):
    half = PRINTED[: len(PRINTED) // 2]
    profile = read(tmp_path, half)
    assert (total(profile), profile.cut_short) == (half.count(b"jdk.ExecutionSample") - 1, True)


@pytest.mark.parametrize(
    "content",
    [
        printed(),
        printed(event("00", "f"))[:-9],
        printed(event("soon", "f")),
        printed(event("00", "f", duration="long")),
    ],
    ids=range(4),
)
def test_refuses(tmp_path, content):
    with pytest.raises(ProflsError):
        read(tmp_path, content)


def chunk(state=0):
    return struct.pack(">4sHHQ48xB35x", b"FLR\0", 2, 1, 100, state)


@pytest.fixture
def jfr(monkeypatch):
    def run(command, timeout, stdout):
        assert command[:5] == ["jfr", "print", "--json", "--stack-depth", "2048"]
        assert command[-1].endswith(".jfr") and Path(command[-1]).read_bytes() == chunk()
        stdout.write(PRINTED)

    monkeypatch.setattr(programs, "find", lambda name: name)
    monkeypatch.setattr(programs, "run", run)


@pytest.mark.parametrize("more", [b"", chunk()[:80], chunk(state=3)], ids=len)
def test_raw_recording_gives_its_whole_chunks(tmp_path, jfr, more):
    profile = read(tmp_path, chunk() + more)
    assert (total(profile), profile.cut_short) == (18, bool(more))


def test_raw_recording_still_being_written(tmp_path, jfr):
    with pytest.raises(ProflsError, match="still writing"):
        read(tmp_path, chunk(state=3))


def test_without_jfr_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "find", lambda name: None)
    with pytest.raises(ProflsError, match="jfr print --json --stack-depth"):
        read(tmp_path, chunk())
