import gzip
import os
import struct
from pathlib import Path

import pytest

from profls.errors import ProflsError
from profls.system import programs
from tests.support.figures import FIXTURES, figures, read


def recording(size=8, header_size=104):
    return struct.pack("<8s6Q", b"PERFILE2", header_size, 0, 0, 0, 104, size).ljust(112, b"\0")


class Perf:
    version = b"perf version 6.1.0"
    is_slow = False

    def __init__(self):
        self.scripts = []

    def run(self, command, timeout, stdout=None, environment=None):
        assert environment == {"PERF_CONFIG": os.devnull}
        if command[1] == "version":
            return self.version
        self.scripts.append(command)
        assert Path(command[2].removeprefix("--input=")).read_bytes().startswith(b"PERFILE2")
        stdout.write((FIXTURES / "perf/orbit.txt").read_bytes())
        if self.is_slow and "--full-source-path" in command:
            raise ProflsError("perf took more than 30 s")
        return b""


@pytest.fixture
def perf(monkeypatch):
    perf = Perf()
    monkeypatch.setattr(programs, "find", lambda name: name)
    monkeypatch.setattr(programs, "run", perf.run)
    return perf


@pytest.mark.parametrize("content", [recording(), gzip.compress(recording()), recording(0, 16)], ids=range(3))
def test_reads_what_perf_prints(tmp_path, perf, content):
    profile = read(tmp_path, content)
    assert (profile.format, profile.warnings) == ("perf-data", ())
    assert figures(profile, "samples")["drift"] == (5, 40)


def test_file_name_is_never_a_word_of_its_own(tmp_path, perf):
    read(tmp_path, recording(), "-s x.py")
    assert [word for word in perf.scripts[0] if "x.py" in word] == [f"--input={tmp_path / '-s x.py'}"]


def test_does_without_lines_that_take_too_long(tmp_path, perf):
    perf.is_slow = True
    profile = read(tmp_path, recording())
    assert figures(profile, "samples")["drift"] == (5, 40)
    assert "without source lines" in profile.warnings[0]


def test_old_perf_looks_nothing_up(tmp_path, perf):
    perf.version = b"perf version 5.4.0"
    read(tmp_path, recording())
    assert [command[3:] for command in perf.scripts] == [["--ns", "--no-inline"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (recording(0), "still writing"),
        (recording()[:20], "still writing"),
        (recording(9), "cut short"),
        (recording() + b"simpleperf_version\0", "report_sample.py"),
    ],
    ids=range(4),
)
def test_refuses(tmp_path, perf, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)
    assert not perf.scripts


def test_without_perf_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "find", lambda name: None)
    with pytest.raises(ProflsError, match="perf script -i FILE"):
        read(tmp_path, recording())
