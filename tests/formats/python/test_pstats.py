import marshal

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from tests.support.figures import FIXTURES, callers, figures, read, total

MAIN, FIB, LEN = ("app.py", 9, "main"), ("app.py", 2, "fib"), ("~", 0, "<built-in method builtins.len>")
STATS = {
    MAIN: (1, 1, 1.0, 7.0, {}),
    FIB: (2, 30, 4.0, 6.0, {MAIN: (2, 2, 0.5, 6.0), FIB: (28, 4, 3.5, 5.0)}),
    LEN: (2**40, 2**40, 2.0, 2.0, {FIB: (2**40, 2**40, 2.0, 2.0)}),
}


@pytest.mark.parametrize("version", range(5))
def test_stated_figures_in_every_marshal_version(tmp_path, version):
    profile = read(tmp_path, marshal.dumps(STATS, version))
    assert total(profile) == 7e9
    assert figures(profile) == {"main": (1e9, 7e9), "fib": (4e9, 6e9), LEN[2]: (2e9, 2e9)}
    assert callers(profile, "fib") == {"main": 6e9, "fib": 5e9}
    assert figures(profile, "calls")["fib"] == (30, 30)
    assert callers(profile, "fib", "calls") == {"main": 2, "fib": 28}


def test_lines_are_definitions(tmp_path):
    profile = read(tmp_path, marshal.dumps(STATS))
    assert {(f.file, f.line) for f in profile.functions} == {("app.py", 9), ("app.py", 2), (None, 0)}
    assert figures(profile, by="line") == {}


def test_what_the_file_lacks_is_unknown(tmp_path):
    profile = read(tmp_path, marshal.dumps({FIB: (1, 3, 2, 2, {MAIN: 3})}))
    assert callers(profile, "fib") == {"main": None}
    assert callers(profile, "fib", "calls") == {"main": 3}
    assert figures(read(tmp_path, marshal.dumps(STATS)), by="file")["app.py"] == (5e9, None)


def test_empty(tmp_path):
    assert total(read(tmp_path, marshal.dumps({}))) == 0


def test_every_cut_is_refused(tmp_path):
    data = marshal.dumps(STATS)
    for size in range(5, len(data)):
        with pytest.raises(ProflsError, match="cut short"):
            read(tmp_path, data[:size])


SHARED = {MAIN: 1}
KEY = b"{" + marshal.dumps(MAIN, 2)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (marshal.dumps({("profile", 0, compile("", "", "exec")): STATS[MAIN]}), "cProfile"),
        (marshal.dumps({MAIN: (1, 1, 1.0, 1.0, SHARED), FIB: (1, 1, 1.0, 1.0, SHARED)}), "container"),
        (marshal.dumps({MAIN: (1, 1, "1", 1.0, {})}), "valid pstats"),
        (marshal.dumps({MAIN: (1, 1, 1.0, float("inf"), {})}), "finite"),
        (marshal.dumps(STATS) * 2, "other data"),
        (KEY + b"(\xff\xff\xff\x7f", "cut short"),
        (KEY + b"r\xff\xff\xff\xff0", "valid pstats"),
        (KEY + b")\x01" * 5000, "nested"),
        (KEY + b"?", "damaged"),
    ],
    ids=range(9),
)
def test_refusals(tmp_path, data, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, data)


def test_recording():
    path = FIXTURES / "cprofile/primes.prof"
    profile = read_profile(path)
    assert sniff(path) == "pstats"
    assert figures(profile, "calls")["fib"] == (177, 177)
    assert callers(profile, "is_prime", "calls") == {"<listcomp>": 1000}
    assert figures(profile)["is_prime"][0] > total(profile) / 2
