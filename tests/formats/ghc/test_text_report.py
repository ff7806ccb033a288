import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Function
from tests.support.figures import FIXTURES, callers, figures, read, total

EXACT, PERCENT = FIXTURES / "ghc" / "exact.prof", FIXTURES / "ghc" / "percent.prof"


def report(*rows, time="30 ticks @ 1000 us, 2 processors", source="SRC", counts=""):
    return (
        "\tMon Jan  5 10:00 2026 Time and Allocation Profiling Report  (Final)\n\n\t   demo +RTS -p -RTS\n\n"
        f"\ttotal time  =        0.01 secs   ({time})\n\ttotal alloc = 3,000 bytes  (excludes overheads)\n\n"
        f"COST CENTRE MODULE {source} %time %alloc\n\nentries Main A.hs:1:1 99.0 99.0\n\n"
        f"COST CENTRE MODULE {source} no. entries %time %alloc %time %alloc {counts}\n\n"
    ) + "".join(f"{row}\n" for row in rows)


def test_recording_with_counts():
    profile = read_profile(EXACT)
    assert sniff(EXACT) == profile.format == "ghc-prof"
    assert (total(profile), total(profile, "bytes"), profile.interval) == (204, 8_848_400, 1e6)
    assert figures(profile, "bytes")["Main.main"] == (120 + 9264, 120 + 9264 + 8_800_016)
    assert callers(profile, "Main.steps", "calls") == {"Main.longest": 10_853_840}
    assert Function("Main.steps", "Main.hs", 4, 1, module="Main") in profile.functions
    assert (profile.warnings, profile.caveat) == ((), None)


def test_recording_with_percentages():
    profile = read_profile(PERCENT)
    assert total(profile, "bytes") == 8_848_400
    assert "-P" in profile.caveat and not profile.warnings


def test_rounded_rows_add_up_to_the_stated_total(tmp_path):
    thirds = [f" {name} M A.hs:2:3 2 1 33.3 33.3 33.3 33.3" for name in "fgh"]
    root = "MAIN MAIN <built-in> 1 0 0.0 0.0 100.0 100.0"
    profile = read(tmp_path, report(root, *thirds, time="90000 ticks @ 1000 us"))
    assert figures(profile) == {"MAIN.MAIN": (0, 90000), **dict.fromkeys(["M.f", "M.g", "M.h"], (30000, 30000))}


def test_what_rounding_cannot_explain_goes_to_no_recorded_row(tmp_path):
    small = [f" small{index} M A.hs:3:1 3 1 0.0 0.0 0.0 0.0" for index in range(30)]
    rows = "MAIN MAIN <built-in> 1 0 0.0 0.0 100.0 100.0", " f M A.hs:2:3 2 1 99.0 99.0 99.0 99.0", *small
    found = figures(read(tmp_path, report(*rows, time="100000 ticks @ 1000 us")))
    assert (found["M.f"], found["(rounded away)"]) == ((99050, 99050), (950, 950))


def test_ticks_are_recovered_from_percentages(tmp_path):
    rows = "MAIN MAIN <built-in> 1 0 33.3 0.0 100.0 100.0", " f Main A.hs:2:3 2 7 66.7 100.0 66.7 100.0"
    profile = read(tmp_path, report(*rows))
    assert figures(profile) == {"MAIN.MAIN": (10, 30), "Main.f": (20, 20)}
    assert figures(profile, "bytes")["Main.f"] == (3000, 3000)


@pytest.mark.parametrize(
    ("span", "place"),
    [
        ("A.hs:27:33", ("A.hs", 27, 33)),
        ("my  src/A.lhs:11:1-61", ("my  src/A.lhs", 11, 1)),
        ("C:\\src\\A.hs:(6,2)-(8,41)", ("C:\\src\\A.hs", 6, 2)),
        ("<no location info>", (None, 0, 0)),
    ],
)
def test_spans(tmp_path, span, place):
    profile = read(tmp_path, report(f"<+>.größe1 A.B2 {span} 12 1 100.0 100.0 100.0 100.0"))
    assert profile.functions == (Function("A.B2.<+>.größe1", *place, module="A.B2"),)


def test_old_report_whose_module_runs_into_the_number(tmp_path):
    rows = "f Data.V2 1 0 0.0 0.0 100.0 100.0", " g Data.Long1234 5 100.0 100.0 100.0 100.0"
    profile = read(tmp_path, report(*rows, time="12 ticks @ 20 ms", source=""))
    assert figures(profile) == {"Data.V2.f": (0, 12), "Data.Long.g": (12, 12)}
    assert profile.interval == 20e6


def test_run_without_ticks(tmp_path):
    profile = read(tmp_path, report("f M A.hs:1:1 1 0 0.0 100.0 0.0 100.0", time="0 ticks @ 1000 us"))
    assert total(profile, "bytes") == 3000
    assert "no time ticks" in profile.warnings[0]


def test_rows_below_a_damaged_one_get_no_other_caller(tmp_path):
    rest = "M A.hs:1:1 1 1 0.0 0.0 0.0 0.0 1 1"
    rows = f"a {rest}", f" b {rest}", " damaged", f"  c {rest}", "noise", f" d {rest}"
    profile = read(tmp_path, report(*rows, counts="ticks bytes"))
    assert figures(profile) == {"M.a": (1, 3), "M.b": (1, 1), "M.d": (1, 1)}
    assert profile.warnings == ("skipped 3 lines that could not be read",)


def test_no_cut_of_exact_counts_goes_unnoticed(tmp_path):
    content = EXACT.read_bytes().rstrip()
    for end in range(len(content) - 1, content.index(b" CAF"), -7):
        profile = read(tmp_path, content[:end])
        assert profile.cut_short
        assert figures(profile, "bytes").get("Main.main", [0])[0] in (0, 120)


def test_cut_between_rows_of_percentages(tmp_path):
    content = PERCENT.read_bytes()
    assert read(tmp_path, content[: content.index(b"    steps")]).cut_short


def test_deep_stack(tmp_path):
    rows = (" " * depth + "f M A.hs:1:1 1 1 0.0 0.0 0.0 0.0 1 1" for depth in range(3000))
    assert figures(read(tmp_path, report(*rows, counts="ticks bytes"))) == {"M.f": (3000, 3000)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(report()[:250], "no tree"), (report(), "no rows"), (report(time="?"), "total time")],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)
