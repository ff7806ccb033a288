import csv

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from tests.support.commands import annotate
from tests.support.figures import FIXTURES, figures, read, total
from tests.support.programs import write

FOLDER = FIXTURES / "rprof"
SECONDS_A_SAMPLE = 0.005
HEADER = "line profiling: sample.interval=20000\n"


def summary(name):
    return {row[""].strip('"'): row for row in csv.DictReader((FOLDER / name).read_text().splitlines())}


def samples(seconds):
    return round(float(seconds) / SECONDS_A_SAMPLE)


def test_lines_have_the_totals_of_summary_rprof():
    lines = annotate(FOLDER, "app.R", "Rprof.out")["lines"]
    assert {f"app.R#{row['line']}": row["total"] for row in lines} == {
        line: samples(row["total.time"]) for line, row in summary("by-line.csv").items()
    }
    assert not any(row["stale"] for row in lines)


def test_functions_have_the_times_and_the_memory_of_summary_rprof():
    profile = read_profile(FOLDER / "Rprof.out")
    expected = summary("by-total.csv")
    for name in ("run", "root.sum", "fib", "lapply", "<GC>"):
        assert figures(profile)[name] == (samples(expected[name]["self.time"]), samples(expected[name]["total.time"]))
        assert round(figures(profile, "bytes")[name][1] / 2**20, 1) == float(expected[name]["mem.total"])
    assert profile.interval == 5e6


@pytest.mark.parametrize("name", ["Rprof.out", "plain.out"])
def test_functions_get_lenses_with_and_without_lines(name):
    functions = annotate(FOLDER, "app.R", name)["functions"]
    assert [(row["name"], row["line"]) for row in functions] == [("fib", 1), ("root.sum", 6), ("run", 13)]


def test_a_function_that_is_being_compiled_is_not_on_its_callers_line(tmp_path):
    text = f'{HEADER}#File 1: a.R\n"cmpfun" 1#4 "f" 1#4 "run" 1#9 \n#File 2: b.R\n2#2 "f" 1#4 "run" 1#9 \n'
    profile = read(tmp_path, text)
    assert figures(profile) == {"<top level>": (0, 2), "run": (0, 2), "f": (1, 2), "cmpfun": (1, 1)}
    assert figures(profile, by="line") == {("a.R", 9): (0, 2), ("a.R", 4): (0, 2), ("b.R", 2): (1, 1)}


def test_an_appended_run_numbers_its_files_anew(tmp_path):
    runs = [f'{HEADER}#File 1: {name}\n1#2 "f" \n' for name in ("a.R", "b.R")]
    assert figures(read(tmp_path, "".join(runs)), by="line") == {("a.R", 2): (1, 1), ("b.R", 2): (1, 1)}
    with pytest.raises(ProflsError, match="different intervals"):
        read(tmp_path, runs[0] + runs[1].replace("20000", "1000"))


def test_a_cut_sample_and_other_text_are_left_out(tmp_path):
    profile = read(tmp_path, f'{HEADER}"f" "main" \nWarning message\n"f" "main" \n"f" ')
    assert (total(profile), profile.cut_short, len(profile.warnings)) == (2, True, 2)


CALLS = """timed <- function(code) code
f <- function() 1
g <- function() 2
twice <- function(f) f()
main <- function() {
  timed({
    f()
  })
  twice(g)
}
setMethod("area", "Square", function(x) 3)
"""


def annotate_calls(root, *samples):
    write(root, {"a.R": CALLS, "p.out": f"{HEADER}#File 1: a.R\n" + "".join(f"{each} \n" for each in samples)})
    found = annotate(root, "a.R", "p.out")
    assert not any(row["stale"] for row in found["lines"] + found["functions"])
    lines = {row["line"]: row["total"] for row in found["lines"]}
    return lines, {row["name"]: row["total"] for row in found["functions"]}


def test_an_argument_runs_on_its_callers_lines(tmp_path):
    found = annotate_calls(tmp_path, '1#2 "f" 1#7 "timed" 1#6 "main"')
    assert found == ({2: 1, 6: 1, 7: 1}, {"timed": 1, "f": 1, "main": 1})


def test_a_function_that_runs_under_the_name_of_another(tmp_path):
    found = annotate_calls(tmp_path, '1#2 "f"', *['1#3 "f" 1#4 "twice" 1#9 "main"'] * 2)
    assert found == ({2: 1, 3: 2, 4: 2, 9: 2}, {"f": 1, "g": 2, "twice": 2, "main": 2})


def test_a_method_of_s4_has_no_name_in_the_text(tmp_path):
    assert annotate_calls(tmp_path, '1#11 "area"') == ({11: 1}, {"(anonymous)": 1})
