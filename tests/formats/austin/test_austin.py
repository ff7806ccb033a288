import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from tests.support.figures import FIXTURES, callers, figures, read, total


# The figures are sums by awk over the text, which for MOJO is that of mojo2austin.
@pytest.mark.parametrize(
    ("name", "samples", "microseconds", "swell"),
    [("tides.austin", 55, 311207, 207023), ("tides.mojo", 65, 363299, 250454)],
)
def test_recordings(name, samples, microseconds, swell):
    profile = read_profile(FIXTURES / "austin" / name)
    assert (total(profile, "samples"), total(profile), profile.warnings) == (samples, microseconds * 1000, ())
    assert callers(profile, "swell") == {"<module>": swell * 1000}
    assert ("/srv/tides/tides.py", 7) in figures(profile, by="line")
    assert sniff(FIXTURES / "austin" / name) == "austin"


def text(mode, *lines):
    return "\n".join(["# austin: 3.7.0", f"# mode: {mode}", "", *lines, "", "# duration: 9", ""])


def test_text(tmp_path):
    lines = [r"P1;T0:2;C:\my app\a.py:f:3;:GC: 5", r"P1;T0:3;C:\my app\a.py:f:4 7", "P1;T0:2 100", "hello"]
    profile = read(tmp_path, text("wall", *lines))
    assert figures(profile) == {"f": (7000, 12000), "GC": (5000, 5000)}
    assert (profile.functions[0].file, len(profile.threads)) == (r"C:\my app\a.py", 2)
    assert profile.warnings == ("skipped 1 line that could not be read",)


def test_memory_is_not_time(tmp_path):
    profile = read(tmp_path, text("memory", "P1;T0:2;a.py:f:3 4096", "P1;T0:2;a.py:f:3 -1024"))
    assert [metric.name for metric in profile.metrics] == ["bytes", "freed", "samples"]
    assert (total(profile), total(profile, "freed")) == (4096, 1024)


def test_full_mode(tmp_path):
    profile = read(tmp_path, text("full", "P1;T0:2;a.py:f:3 5,0,64", "P1;T0:2;a.py:f:3 7,1,0"))
    assert [total(profile, metric) for metric in (None, "cpu", "bytes")] == [12000, 5000, 64]


@pytest.mark.parametrize("end", ["", "P1;T0:2;a.py:f:3 50"])
def test_text_still_being_written(tmp_path, end):
    profile = read(tmp_path, "# austin: 3.7.0\nP1;T0:2;a.py:f:3 5\n" + end)
    assert (total(profile), profile.cut_short) == (5000, True)


def number(value):
    sign, value = 0x40 * (value < 0), abs(value)
    parts = [value & 0x3F | sign, *(value >> shift & 0x7F for shift in range(6, value.bit_length(), 7))]
    return bytes([part | 0x80 for part in parts[:-1]] + parts[-1:])


def mojo(*events, version=3):
    fields = (field for event in events for field in event)
    return b"MOJ" + number(version) + b"".join(f.encode() + b"\0" if isinstance(f, str) else number(f) for f in fields)


def define(key, name, file="a.py"):
    return (11, 2, file, 11, 3, name, 3, key, 2, 3, 7, 7, 1, 9)


START = (2, 1, 0, "ff")


def test_keys_belong_to_a_process_and_may_be_redefined(tmp_path):
    key = 1 << 40
    content = mojo(
        (*START, *define(key, "f"), 5, key, 9, 1),
        (2, 2, 0, "ff", *define(key, "g"), 5, key, 9, 20),
        (*START, 5, key, 9, 300),
        (*START, *define(key, "h"), 5, key, 9, 4000),
    )
    profile = read(tmp_path, content)
    assert figures(profile) == {"f": (301e3, 301e3), "g": (20e3, 20e3), "h": (4e6, 4e6)}
    assert [thread.id for thread in profile.threads] == ["1:0:255", "2:0:255"]


def test_mojo_full_mode(tmp_path):
    content = mojo((1, "mode", "full"), START, define(1, "f"), (5, 1, 6, "read", 8, 9, 5, 10, -4096))
    profile = read(tmp_path, content)
    assert [total(profile, metric) for metric in ("time", "cpu", "freed")] == [5000, 0, 4096]
    assert figures(profile, by="type") == {"cpython": (0, 5000), "kernel": (5000, 5000)}


def test_repeated_stacks_and_suspended_tasks(tmp_path):
    content = mojo(
        (*START, *define(1, "f"), *define(2, "old", "x.c"), *define(3, "new", "x.c"), 5, 1, 5, 2, 9, 1),
        (*START, 5, 3, 13, 14, 77, 0, 2, 5, 2, 5, 2, 15, 77, 0, 16, 77, 9, 2),
        version=4,
    )
    assert figures(read(tmp_path, content)) == {"f": (0, 3000), "old": (1000, 1000), "new": (2000, 2000)}


@pytest.mark.parametrize("lost", range(1, 11))
def test_mojo_cut_short(tmp_path, lost):
    content = mojo((1, "austin", "3.7.0"), START, define(1, "f"), (5, 1, 9, 1), START, (5, 1, 9, 5000))
    profile = read(tmp_path, content[:-lost])
    assert (total(profile), profile.cut_short) == (1000, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (mojo(START, version=9), "newer"),
        (mojo(START, (40,)), "unknown type"),
        (mojo(START, (5, 1, 9, 1)), "not a whole, valid"),
        (mojo(START, (9, 1 << 200)), "64 bits"),
        (text("where"), "mode"),
        (text("wall"), "no samples"),
        ("# austin: 2.1.1\n", "older"),
    ],
    ids=range(7),
)
def test_refuses(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)
