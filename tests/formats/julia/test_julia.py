"""The fixtures are of one run. Julia's flat table counts each line once a sample, and is the reference."""

import re

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.formats.common.builder import StackBuilder
from profls.formats.julia.frames import JuliaFrame
from tests.support.commands import annotate
from tests.support.figures import FIXTURES, figures, read, total
from tests.support.programs import write

FOLDER = FIXTURES / "julia"
TREE = (FOLDER / "tree.txt").read_text(encoding="utf-8")
FLAT = (FOLDER / "flat.txt").read_text(encoding="utf-8")
COUNTS = {int(line): int(count) for count, line in re.findall(r"(?m)^ *(\d+) +\d+ \S*app.jl +(\d+) ", FLAT)}


@pytest.mark.parametrize("name", ["tree.txt", "flat.txt", "narrow.txt", "threads.txt"])
def test_every_form_has_the_counts_of_the_flat_table(name):
    found = annotate(FOLDER, "app.jl", name)
    assert {row["line"]: row["total"] for row in found["lines"]} == COUNTS
    assert not any(row["stale"] for row in found["lines"])
    assert {row["name"]: row["total"] for row in found["functions"]}.items() >= {
        "fib": COUNTS[1],
        "fill_up!": COUNTS[3],
    }.items()


def test_the_idle_thread_is_no_part_of_the_shares():
    found = annotate(FOLDER, "app.jl", "tree.txt")
    idle, _ = figures(read_profile(FOLDER / "tree.txt"))["(idle)"]
    assert idle > found["total"] / 3
    assert found["lines"][0]["share"] == pytest.approx(COUNTS[1] / (found["total"] - idle), abs=1e-6)
    assert "idle" in read_profile(FOLDER / "flat.txt").caveat


def test_threads():
    profile = read_profile(FOLDER / "threads.txt")
    assert figures(profile, thread="1")["fib"][1] == COUNTS[1]
    assert total(profile, thread="1") < total(profile) == total(read_profile(FOLDER / "tree.txt"))


def test_a_narrow_display_gets_a_warning():
    assert "displaysize" in read_profile(FOLDER / "narrow.txt").warnings[0]


def test_colours_a_banner_and_the_separator_of_older_versions(tmp_path):
    older = re.sub(r"(:\d+|Line)  ", r"\1; ", TREE).replace("@Base", "\x1b[90m@Base\x1b[39m")
    assert figures(read(tmp_path, "julia> Profile.print()\n" + older)) == figures(read(tmp_path, TREE))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("push!(a::Vector{Int64}; by::Int64)", "push!"),
        ("#sum#735", "sum"),
        ('(::var"#3#4"{Int64})(x::Int64)', "#3#4"),
        ("Dict{Int64, Int64}(n::Int64)", "Dict"),
        ("(==)(a::T, b::T)", "=="),
        ("*", "*"),
        ("top-level scope", "top-level scope"),
    ],
)
def test_names(text, name):
    builder = StackBuilder("julia")
    assert builder.functions[JuliaFrame(text).function_in(builder)].name == name


def test_a_cut_tree_has_a_warning_and_a_cut_table_is_refused(tmp_path):
    assert read(tmp_path, TREE[: len(TREE) // 2]).cut_short
    with pytest.raises(ProflsError, match="cut short"):
        read(tmp_path, FLAT[: len(FLAT) // 2])


def test_two_reports_in_one_file_are_not_added(tmp_path):
    with pytest.raises(ProflsError, match="several reports"):
        read(tmp_path, TREE + FLAT)


def tree_of(*rows):
    header = "Overhead ╎ [+additional indent] Count File:Line  Function\n"
    return header + "".join(f"  ╎{row}\n" for row in rows) + "Total snapshots: 9\n"


def test_a_package_is_found_by_its_project_and_a_dependency_is_not_taken_for_it(tmp_path):
    files = {"Project.toml": 'name = "Shop"\n', "src/utils.jl": "half(x) = x / 2\nthird(x) = x / 3\n"}
    report = tree_of("3 @Shop/src/utils.jl:1  half", "1 @JSON/src/utils.jl:2  parse")
    write(tmp_path, {f"Shop.jl/{name}": text for name, text in files.items()} | {"p.txt": report})
    for root in (tmp_path, tmp_path / "Shop.jl"):
        found = annotate(root, tmp_path / "Shop.jl/src/utils.jl", tmp_path / "p.txt")
        assert {row["line"]: row["self"] for row in found["lines"]} == {1: 3}


def test_a_report_without_small_rows_may_be_pruned(tmp_path):
    assert "`mincount`" in read(tmp_path, tree_of("90 a.jl:1  f", " 20 a.jl:2  g")).warnings[0]
    assert not read(tmp_path, TREE).warnings


def test_a_function_that_is_inlined_into_itself_counts_once_in_the_table(tmp_path):
    rows = ["55 0 a.jl 4 fib", "55 32 a.jl 4 fib(n::Int64)", "99 99 b.jl 1 g"]
    text = "\n".join(["Count Overhead File Line Function", *rows, "Total snapshots: 9\n"])
    assert figures(read(tmp_path, text), by="line")["a.jl", 4] == (32, 55)
