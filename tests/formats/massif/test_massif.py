import re

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from tests.support.figures import FIXTURES, figures, read, total

FOLDER = FIXTURES / "massif"
START = "desc: (none)\ncmd: ./a\ntime_unit: i\n"


def snapshot(heap, kind, tree=""):
    return f"#---\nsnapshot=0\n#---\ntime=0\nmem_heap_B={heap}\nmem_heap_extra_B=8\nheap_tree={kind}\n{tree}"


def one_place(size):
    return f"n1: {size} (heap allocation functions) malloc\n n0: {size} 0x1: f (a.c:3)\n"


def test_the_figures_are_those_of_ms_print_with_recursion_counted_once():
    report = (FOLDER / "report.txt").read_text()
    expected = {
        int(line): int(size.replace(",", "")) for size, line in re.findall(r"\(([\d,]+)B\).*app.cpp:(\d+)", report)
    }
    profile = read_profile(FOLDER / "massif.out")
    lines = figures(profile, by="line")
    assert len(expected) == 6
    assert {line: lines["app.cpp", line][1] for line in expected} == expected
    assert (lines["app.cpp", 11][0], total(profile)) == (0, 842_704)
    assert [metric.name for metric in profile.metrics] == ["peak_bytes"]


def test_small_places_stay_in_the_whole(tmp_path):
    tree = """n2: 100 (heap allocation functions) malloc
 n2: 99 0x1: f (a.c:3)
  n0: 98 0x2: main (a.c:9)
  n0: 1 in 2 places, all below massif's threshold (1.00%)
 n0: 1 in 1 place, below massif's threshold (1.00%)
"""
    found = figures(read(tmp_path, START + snapshot(100, "peak", tree)))
    assert found == {"f": (99, 99), "main": (0, 98), "(places below Massif's threshold)": (1, 2)}
    assert "totals of callers lack" in read(tmp_path, START + snapshot(100, "peak", tree)).caveat


def test_a_heap_that_grew_after_the_last_free(tmp_path):
    text = (
        START + snapshot(10, "peak", one_place(10)) + snapshot(500, "detailed", one_place(500)) + snapshot(900, "empty")
    )
    profile = read(tmp_path, text)
    assert total(profile) == 500
    assert "the heap grew to 900 bytes" in profile.warnings[0]


def test_a_cut_tree_is_not_used(tmp_path):
    cut = snapshot(500, "peak", one_place(500).splitlines(keepends=True)[0])
    profile = read(tmp_path, START + snapshot(10, "detailed", one_place(10)) + cut)
    assert (total(profile), profile.cut_short) == (10, True)
    with pytest.raises(ProflsError, match="none of its snapshots"):
        read(tmp_path, START + cut)
