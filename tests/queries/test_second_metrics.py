"""Metrics that are shown beside the main one."""

import pytest

from profls.capture.pprof_writer import PprofWriter, SourceFrame
from profls.formats.common.metrics import WALL, named_metric
from profls.model import CPU, SAMPLES, Thread
from tests.support.commands import ask, run
from tests.support.programs import write
from tests.support.recorded import Runs, stacks

ALLOCATED = named_metric("alloc_space", "bytes")
SOURCE = """\
def compute():
    return sum(range(1000))


def build():
    return [0] * 1000


def main():
    compute()
    build()
"""
COMPUTING = (SourceFrame("main", "app.py", 10, 9), SourceFrame("compute", "app.py", 2, 1))
BUILDING = (SourceFrame("main", "app.py", 11, 9), SourceFrame("build", "app.py", 6, 5))


@pytest.fixture
def both(tmp_path):
    """`compute` takes all the CPU time, and `build` most of the bytes."""
    write(tmp_path, {"app.py": SOURCE})
    writer = PprofWriter([CPU, ALLOCATED, WALL])
    writer.add(COMPUTING, {CPU: 2e9, ALLOCATED: 1e6, WALL: 3e9}, thread=Thread("worker"))
    writer.add(BUILDING, {ALLOCATED: 3e6}, thread=Thread("loader"))
    return writer.write(tmp_path / "both.pprof")


def annotate(profile, *flags):
    return ["annotate", profile.parent / "app.py", profile, "--root", profile.parent, *flags]


def test_each_row_of_a_table_has_the_second_metrics(both):
    table = ask("top", both, "--also", "alloc_space", "--also", "wall")
    assert {row["name"]: row["also"] for row in table["rows"]} == {
        "compute": {"alloc_space": {"self": 1e6, "total": 1e6}, "wall": {"self": 3e9, "total": 3e9}},
        "main": {"alloc_space": {"self": 0, "total": 4e6}, "wall": {"self": 0, "total": 3e9}},
    }
    assert table["also"]["alloc_space"] == {"unit": "bytes", "total": 4e6}
    assert "also" not in ask("top", both)["rows"][0]


@pytest.mark.parametrize("by", ["function", "line", "file", "module", "type"])
def test_a_second_metric_has_the_figures_that_it_has_alone(both, by):
    alone = ask("top", both, "--by", by, "--metric", "alloc_space")["rows"]
    expected = {(row["name"], row["line"]): {"self": row["self"], "total": row["total"]} for row in alone}
    rows = ask("top", both, "--by", by, "--also", "alloc_space")["rows"]
    assert rows
    for row in rows:
        assert row["also"]["alloc_space"] == expected[row["name"], row["line"]]


def test_a_line_with_weight_only_in_a_second_metric_gets_a_hint(both):
    lines = {line["line"]: line for line in ask(*annotate(both, "--also", "alloc_space"))["lines"]}
    assert (lines[6]["self"], lines[6]["also"]) == (0, {"alloc_space": {"self": 3e6, "total": 3e6}})
    assert {number: line["hint"] for number, line in lines.items()} == {
        2: "█ 100% 2.00 s | 25.0% 1.00 MB",
        6: "– | 75.0% 3.00 MB",
        10: "→ 100% compute | → 25.0% 1.00 MB",
        11: "– | → 75.0% 3.00 MB",
    }


def test_a_second_metric_is_named_where_its_unit_does_not_tell_it(both):
    text = run(*annotate(both, "--also", "wall")).out
    assert "█ 100% 2.00 s | 100% 3.00 s wall" in text
    assert "compute · 100% total · 100% self · 2.00 s | 100% 3.00 s wall" in text


def test_the_terminal_has_columns_for_it_and_says_what_the_shares_are_of(both):
    text = run("top", both, "--also", "alloc_space").out
    assert "Shares of alloc_space are of 4.00 MB." in text
    assert "alloc_space self" in text
    [row] = [line.split() for line in text.splitlines() if "main" in line]
    assert row[-8:-2] == ["0%", "0", "B", "100%", "4.00", "MB"]


def test_filters_apply_to_it(both):
    [main] = [r for r in ask("top", both, "--also", "alloc_space", "--thread", "worker")["rows"] if r["name"] == "main"]
    assert main["also"]["alloc_space"]["total"] == 1e6


def test_it_is_not_shown_as_zero_if_the_filters_leave_none_of_it(both):
    table = ask("top", both, "--metric", "alloc_space", "--also", "cpu", "--thread", "loader")
    assert [row["also"] for row in table["rows"]] == [{"cpu": {"self": None, "total": None}}] * 2
    assert "The metric cpu is not shown" in " ".join(table["notes"])


def test_the_main_metric_is_shown_to_people_once(both):
    [line, _] = ask(*annotate(both, "--also", "cpu"))["lines"]
    assert (line["also"], line["hint"]) == ({"cpu": {"self": 2e9, "total": 2e9}}, "█ 100% 2.00 s")


def test_it_stands_beside_a_comparison(both):
    writer = PprofWriter([CPU])
    writer.add(BUILDING, {CPU: 1e9})
    table = ask("top", both, "--also", "alloc_space", "--baseline", writer.write(both.parent / "old.pprof"))
    rows = {row["name"]: row for row in table["rows"]}
    assert (rows["build"]["baseline_self"], rows["build"]["also"]["alloc_space"]["self"]) == (1e9, 3e6)


def test_an_unknown_metric_is_refused(both):
    result = run("top", both, "--also", "heap")
    assert result.status == 2
    assert "there is no metric 'heap'; the metrics are: cpu, alloc_space, wall" in result.err


def saved(path, metrics, *samples):
    writer = PprofWriter(metrics)
    for stack, weights in samples:
        writer.add(stack, weights)
    return writer.write(path)


@pytest.fixture
def apart(tmp_path):
    """A CPU profile and a heap profile of two runs. Both count samples."""
    write(tmp_path, {"app.py": SOURCE, "store.py": "def grow():\n    return [0] * 9\n"})
    cpu = saved(tmp_path / "cpu.pprof", [CPU, SAMPLES], (COMPUTING, {CPU: 2e9, SAMPLES: 200}))
    growing = (SourceFrame("grow", "store.py", 2, 1),)
    samples = [
        (stack, {ALLOCATED: size, SAMPLES: 1}) for stack, size in ((COMPUTING, 1e6), (BUILDING, 3e6), (growing, 4e6))
    ]
    return cpu, saved(tmp_path / "heap.pprof", [ALLOCATED, SAMPLES], *samples)


def test_profiles_of_different_things_offer_the_metrics_of_both_and_add_none(apart):
    cpu, heap = apart
    info = ask("info", heap, cpu)
    assert {each["name"]: each["total"] for each in info["metrics"]} == {"cpu": 2e9, "samples": 200, "alloc_space": 8e6}
    assert info["default_metric"] == "cpu"
    assert "leave out heap.pprof" in " ".join(ask("top", cpu, heap)["notes"])
    assert ask("top", cpu, heap, "--metric", "alloc_space")["rows"] == ask("top", heap)["rows"]


@pytest.mark.parametrize("by", ["function", "line"])
def test_rows_get_the_figures_of_the_other_profile(apart, by):
    table = ask("top", *apart, "--by", by, "--also", "alloc_space", "--root", apart[0].parent)
    main_total = 4e6 if by == "function" else 1e6
    assert [row["also"]["alloc_space"] for row in table["rows"]] == [
        {"self": 1e6, "total": 1e6},
        {"self": 0, "total": main_total},
    ]
    assert "from heap.pprof" in " ".join(table["notes"])


def test_a_file_that_only_the_other_profile_reaches_has_figures(apart):
    root = apart[0].parent
    [line] = ask("annotate", root / "store.py", *apart, "--root", root, "--also", "alloc_space")["lines"]
    assert line["hint"] == "– | 50.0% 4.00 MB"


def test_two_spellings_of_a_function_meet_in_the_source(apart):
    cpu, heap = apart
    saved(heap, [ALLOCATED], ((SourceFrame("app.compute", "app.py", 2),), {ALLOCATED: 5}))
    row = ask("top", cpu, heap, "--also", "alloc_space", "--root", cpu.parent)["rows"][0]
    assert (row["name"], row["also"]["alloc_space"]["self"]) == ("compute", 5)


def test_each_profile_is_placed_by_the_source_that_it_ran(tmp_path):
    runs = Runs(tmp_path)
    cpu = runs.add(stacks(100), mode="cpu")
    runs.edit("\n\n\n" + (tmp_path / "app.py").read_text())
    heap = saved(tmp_path / "staged", [ALLOCATED], ((SourceFrame("hot", "app.py", 5),), {ALLOCATED: 9}))
    memory = runs.add(heap.read_bytes(), suffix="pprof", mode="memory")
    lines = ask("annotate", tmp_path / "app.py", cpu, memory, "--root", tmp_path, "--also", "alloc_space")["lines"]
    assert [(each["line"], each["self"], each["also"]["alloc_space"]["self"]) for each in lines[:2]] == [
        (5, 100, 9),
        (9, 500, 0),
    ]
    assert not any(each["stale"] for each in lines)


def test_one_name_for_two_things_is_refused(tmp_path):
    runs = Runs(tmp_path)
    result = run("top", runs.add(stacks(1), mode="cpu"), runs.add(stacks(2), mode="wall"))
    assert (result.status, "--mode wall" in result.err) == (2, True)
