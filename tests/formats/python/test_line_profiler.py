import pickle

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from tests.support.figures import FIXTURES, callers, figures, read, total

TABLE = "Line #      Hits         Time  Per Hit   % Time  Line Contents\n" + "=" * 62 + "\n"
REPORT = f"""Timer unit: 1e-06 s

Total time: 8.5 s
File: app.py
Function: Shop.run at line 3

{TABLE}     3                                           def run():
     4                                               7 8.0 9.0 1.0
     5     1e+09        8e+06      0.0     94.1      a()
     6         2     500000.0 2.5e+05       5.9      b()
"""


def lprof(state, protocol=5):
    """A pickled LineStats, which needs no such class."""
    body = pickle.dumps(state, protocol)[2 if protocol < 4 else 11 : -1]
    return bytes([0x80, protocol]) + b"cline_profiler._line_profiler\nLineStats\n)\x81" + body + b"b."


def test_report(tmp_path):
    profile = read(tmp_path, REPORT)
    assert figures(profile, by="line") == {("app.py", 5): (8e9, 8e9), ("app.py", 6): (5e8, 5e8)}
    assert figures(profile, "calls") == {"Shop.run": (1e9 + 2, 1e9 + 2)}
    assert profile.functions[0].line == 3
    assert "all line times" in profile.caveat
    assert not profile.warnings
    with pytest.raises(ProflsError, match="who calls whom"):
        callers(profile, "Shop.run")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_other_line_ends(tmp_path, line_end):
    assert figures(read(tmp_path, REPORT.replace("\n", line_end))) == figures(read(tmp_path, REPORT))


def test_table_without_source_is_not_the_last_function(tmp_path):
    lost = f"\nTotal time: 1 s\n\nCould not find file gone.py\nAre you sure?\n\n{TABLE}     7\n"
    profile = read(tmp_path, REPORT + lost + "     8         1    1000000.0    1e+06    100.0\n")
    assert figures(profile, by="file") == {"app.py": (8.5e9, 8.5e9), "gone.py": (1e9, 1e9)}


def test_cut_report(tmp_path):
    for end in ("     6 ", "00.0 2.5e"):
        profile = read(tmp_path, REPORT[: REPORT.index(end)])
        assert profile.cut_short
        assert total(profile) == 8e9


def test_unreadable_table_is_warned_of(tmp_path):
    profile = read(tmp_path, REPORT.replace("Line #", "?") + REPORT)
    assert "less than their stated total" in profile.warnings[0]


def test_quoted_report_is_read_only_when_asked(tmp_path):
    assert total(read(tmp_path, "# Notes\n" + REPORT)) == 8.5e9
    assert sniff(tmp_path / "profile") is None


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_pickle(tmp_path, protocol):
    timings = {("app.py", 3, "run"): [(4, 2, 2**40), (5, 1, 7)], ("app.py", 9, "idle"): []}
    profile = read(tmp_path, lprof({"timings": timings, "unit": 1e-7}, protocol))
    assert figures(profile)["run"][0] == pytest.approx(2**40 * 100 + 700)
    assert figures(profile, "calls", "line") == {("app.py", 4): (2, 2), ("app.py", 5): (1, 1)}


def test_pickle_runs_nothing(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    with pytest.raises(ProflsError, match="plain data"):
        read(tmp_path, lprof({"timings": Touch(), "unit": 1.0}, 2))
    assert not (tmp_path / "touched").exists()


ROWS = [(4, 1, 1)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lprof({"timings": {}, "unit": 1.0})[:-3], "cut short"),
        (lprof({"timings": {("a", 1, "f"): ROWS, ("a", 2, "g"): ROWS}, "unit": 1.0}), "container"),
        (lprof({"timings": {((("a",),),): []}, "unit": 1.0}), "container"),
        (lprof({"timings": {("a", 1, "f"): [(1, 2)]}, "unit": 1.0}), "valid line-profiler"),
        (lprof({"timings": {}}), "valid line-profiler"),
    ],
    ids=range(5),
)
def test_refusals(tmp_path, data, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, data)


@pytest.mark.parametrize("name", ["primes.py.lprof", "primes.txt", "primes-rich.txt"])
def test_recording(name):
    path = FIXTURES / "line_profiler" / name
    profile = read_profile(path)
    assert sniff(path) == "line-profiler"
    assert figures(profile, "calls", "line")["primes.py", 9] == (26, 26)  # the primes up to 101
    assert total(profile) == pytest.approx((0.00038817 + 0.00079158) * 1e9, rel=1e-3)
    assert not profile.warnings
