"""A reader claims a file only on positive evidence."""

import gzip
import io
import json
import pickle
import tarfile

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, registry, sniff
from profls.formats.common.stream import ProfileStream
from tests.support.figures import FIXTURES, figures, read

FILES = [path for path in sorted(FIXTURES.rglob("*")) if path.is_file()]
PROFILES = [path for path in FILES if sniff(path)]
TEXT_PROFILES = """tachyon/app.jsonl importtime/imports.txt heaptrack/heaptrack.zst massif/massif.out rprof/Rprof.out
stackprof/raw.json julia/tree.txt julia/flat.txt""".split()  # noqa: SIM905


def name_of(path):
    return path.relative_to(FIXTURES).as_posix()


def archive():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        tar.add(FIXTURES / "rprof/Rprof.out", "Rprof.out")
    return content.getvalue()


LOOK_ALIKES = {
    "access log": '10.0.0.1 - - [01/Jan/2026:10:00:00] "GET /a;b HTTP/1.1" 200 512\n' * 40,
    "dated log": "2026-01-01 12:00:00 request done; status 200\n" * 40,
    "log of settings": "user=a;action=login;took 12\n" * 40,
    "plain log": "INFO finished batch 12\nINFO finished batch 13\n" * 20,
    "compressed log": gzip.compress(b"INFO finished batch 12\n" * 40),
    "csv": "name,town,room\nAda,Bath,12\nBo,York,3\n",
    "csv with semicolons": "name;town;room\nAda;Bath;Room 12\nBo;York;Room 3\n",
    "numbered csv": "1;Ada;High Street 12\n2;Bo;Low Street 3\n",
    "table of numbers": "1 2 3\n4 5 6\n" * 20,
    "mesh": "v 100 3\nv 100 4\nv 200 3\nf 1 2 3\n",
    "prose": "It was late; we read chapter 3\nShe left; he stayed until 1984\n",
    "lock file": '# lockfile v1\n\n"left@^1":\n  version "1.2.3"\n  integrity sha512-a;b 3\n',
    "json lock file": json.dumps({"lockfileVersion": 3, "packages": {"frames": {"version": "1"}}, "mode": "cpu"}),
    "source map": json.dumps({"version": 3, "names": ["samples", "frames"], "mappings": "AAAA;AACA;;AACA 1"}),
    "json lines": '{"type": "meta", "run_id": "a", "v": 0}\n{"type": "end", "run_id": "a"}\n',
    "archive of a profile": archive(),
    "lz4 of something else": b"\x04\x22\x4d\x18\x64\x40\xa7\x06\x00\x00\x80hello\n\x00\x00\x00\x00",
    "another pickle": pickle.dumps({"traces": [1, 2]}),
    "another marshal": b"\x04\x08{\x06:\x09modei\x06",
    "word that starts like a magic number": "HCAT is short for hat and cat 3\nTACHOMETER reads 4\n",
}
BUILT_ON = {"austin": "collapsed", "chrome-trace": "cpuprofile"}
"""Each is the other format and more, and is tried first."""
QUOTING = ["importtime/imports.txt", "massif/massif.out", "rprof/Rprof.out", "julia/tree.txt"]


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize("path", PROFILES, ids=name_of)
def test_no_other_reader_claims_a_fixture(path, asked):
    head = ProfileStream(path).head(asked)
    first, *others = [format.name for format in registry.FORMATS if format.detect(head)]
    assert first == sniff(path)
    assert others in ([], [BUILT_ON.get(first)])


@pytest.mark.parametrize("path", [path for path in FILES if path not in PROFILES], ids=name_of)
def test_no_reader_claims_a_program_or_a_producers_report(path):
    assert registry.detect(ProfileStream(path).head(asked=True)) is None


@pytest.mark.parametrize("what", LOOK_ALIKES)
def test_a_look_alike_is_neither_found_nor_read(tmp_path, what):
    with pytest.raises(ProflsError):
        read(tmp_path, LOOK_ALIKES[what], "out.txt")
    assert sniff(tmp_path / "out.txt") is None


@pytest.mark.parametrize("name", QUOTING)
def test_notes_that_quote_a_profile_are_not_found(tmp_path, name):
    quoted = (FIXTURES / name).read_bytes().splitlines(keepends=True)[:8]
    (tmp_path / "notes.txt").write_bytes(b"Notes\nOn Monday\nit printed\nthis:\n" + b"".join(quoted))
    assert sniff(tmp_path / "notes.txt") is None


def test_stacks_of_phrases_are_read_when_they_are_named(tmp_path):
    assert figures(read(tmp_path, "Load level;Read textures 7\nLoad level 2\n"))["Load level"] == (2, 9)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", TEXT_PROFILES)
def test_windows_line_ends_and_byte_order_marks_change_nothing(tmp_path, name, encoding):
    text = ProfileStream(FIXTURES / name).read().decode()
    clean = read_profile(FIXTURES / name)
    saved = read(tmp_path, ("\r\n" + text.replace("\n", "\r\n") + "\r\n").encode(encoding))
    assert (figures(saved), figures(saved, by="line")) == (figures(clean), figures(clean, by="line"))
    assert (saved.warnings, sniff(tmp_path / "profile")) == (clean.warnings, clean.format)
