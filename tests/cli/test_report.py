import re
import shutil

import pytest

from tests.support.commands import ask, run
from tests.support.figures import FIXTURES
from tests.support.hostile import MARKUP, check_is_quoted, unquoted, write_hostile
from tests.support.programs import APP, folded, write
from tests.support.recorded import EDITED, SOURCE, Runs, stacks


def report(root, *words):
    result = run("report", "--root", root, *words)
    assert result.status == 0, result.err
    return result.out


def test_it_has_the_path_the_functions_and_the_lines_in_todays_source(tmp_path):
    runs = Runs(tmp_path)
    runs.add(stacks(900, 100), elapsed_seconds=10.0, cpu_seconds=9.5, command=("/usr/bin/python", "app.py"))
    runs.edit("\n\n" + (tmp_path / "app.py").read_text())
    text = report(tmp_path)
    assert re.match(
        r"Profile of `python app.py` in `app-.*`, recorded .*: 1,000 samples · 10 s elapsed, 9.50 s CPU", text
    )
    assert re.findall(r"\*\*(.*?)\*\*", text) == [
        "Hot path",
        "Hottest functions",
        "Hottest lines of your code",
        "Notes",
    ]
    assert "The source has changed since the recording, in `app.py`." in text
    assert "| 90.0% (900) | `main` | `app.py:12` | `hot()` |" in text
    assert "| 90.0% (900) | 90.0% (900) | `hot` | `app.py:3` |" in text
    assert "| 90.0% (900) | `app.py:4` | `hot` | `return sum(range(1000))` |" in text
    assert ask("report", "--root", tmp_path) == {"markdown": text.rstrip()}


def test_a_changed_line_is_marked(tmp_path):
    runs = Runs(tmp_path)
    runs.add(stacks(900))
    runs.edit(EDITED)
    text = report(tmp_path)
    assert "`app.py:2` (stale)" in text and "A place marked stale has changed" in text


def test_with_a_baseline_the_verdict_comes_first_and_then_only_what_changed(tmp_path):
    runs = Runs(tmp_path)
    for hot in (1000, 1010, 990):
        runs.add(stacks(hot))
    runs.edit(EDITED)
    for hot in (3000, 3010, 2990):
        runs.add(stacks(hot), series="after")
    result = run("report", "--root", tmp_path, "--fail-slower", 10)
    assert (result.status, result.out.split(" ")[0]) == (1, "**More.**")
    assert "`hot`" in result.out and "▲" in result.out
    assert "steady" not in result.out and "Hot path" not in result.out


def test_a_comparison_names_edited_and_deleted_lines_and_the_runs_that_it_leaves_out(tmp_path):
    runs = Runs(tmp_path)
    runs.add(stacks(4000, steady=3000))
    runs.edit(EDITED.replace("    steady()\n", ""))
    for _ in range(2):
        runs.add("main (app.py:10);hot (app.py:2) 400\n")
    text = report(tmp_path)
    assert "`return sum(range(100))` (edited; the baseline ran `return sum(range(1000))`)" in text
    assert "| `app.py:9` | `main` | (a line that has been deleted from this function) |" in text
    assert "This leaves out 1 other run of the same command" in text and "stale" not in text


def test_a_change_in_a_library_shows_on_the_line_that_calls_it_and_on_no_other_caller(tmp_path):
    stack = "main (app.py:10);hot (app.py:2);loads (/v/site-packages/yaml/api.py:9) {}\n"
    write(tmp_path, {"app.py": SOURCE, "old.folded": stack.format(5000), "new.folded": stack.format(500)})
    text = report(tmp_path, tmp_path / "new.folded", "--baseline", tmp_path / "old.folded")
    assert re.findall(r"▼ 4,500.*?`(.*?)`", text) == ["loads", "app.py:2"]


def test_a_caller_is_listed_if_its_change_is_spread_too_thinly_to_show_elsewhere(tmp_path):
    def spread(weight):
        return "".join(f"main (app.py:10);part{number} (parts.py:{number + 1}) {weight}\n" for number in range(500))

    write(tmp_path, {"app.py": SOURCE, "old.folded": spread(6), "new.folded": spread(2)})
    text = report(tmp_path, tmp_path / "new.folded", "--baseline", tmp_path / "old.folded")
    assert re.findall(r"▼ 2,000.*?`(.*?)`", text) == ["main", "app.py:10"]


def test_no_path_of_the_computer_that_recorded(tmp_path):
    library = "main (/ci/app.py:13);loads (/home/ada/.venv/lib/python3.12/site-packages/yaml/api.py:9) 500\n"
    foreign = "main (/ci/app.py:13);far (/home/ada/a/b/c/far.py:9) 400\n"
    write(tmp_path, {"src/app.py": APP, "out.folded": folded() + library + foreign})
    text = report(tmp_path)
    assert "`yaml/api.py`" in text and "`…/b/c/far.py`" in text and "`src/app.py:3`" in text
    assert "/home" not in text and "/ci" not in text


@pytest.mark.parametrize("padding", ["", "\x1b|`" * 400], ids=["short", "long"])
def test_names_stay_text_and_the_report_stays_short(tmp_path, padding):
    profile = write_hostile(tmp_path, functions=150, padding=padding)
    for words in ([], ["--limit", 100], ["--focus", "@octocat|<img"], ["--baseline", profile]):
        text = report(tmp_path, profile, *words)
        assert len(text) < 6000
        check_is_quoted(text)
    assert "`app.py:2`" in report(tmp_path, profile)


def test_many_notes_and_long_edits_stay_short_and_stay_text(tmp_path):
    padding = f" {MARKUP}" * 50
    facts = {
        "command": ("python", padding),
        "notes": tuple(f"Note {number}{padding[:300]}" for number in range(40)),
        "cpu_seconds": 1.0,
        "elapsed_seconds": 1.0,
    }
    runs = Runs(tmp_path)
    for source, hot in ((SOURCE, 4000), (EDITED, 400)):
        runs.edit(source.replace("0))\n", f"0))  #{padding}\n"))
        runs.add(stacks(hot), **facts)
    text = report(tmp_path, "--limit", 100)
    assert len(text) < 6000 and "the baseline ran" in text and re.search(r"prints \d+ more notes", text)
    check_is_quoted(text.split("**Notes**")[0])
    prose, kinds = unquoted(text)  # a note is escaped, and not quoted
    assert "@" not in prose and "#12" not in prose and not kinds & {"html_inline", "link_open"}


@pytest.mark.parametrize(
    "name", ["cprofile/primes.prof", "line_profiler/primes.txt", "tachyon/app.jsonl", "go/heap.pprof"]
)
def test_formats_of_every_shape(tmp_path, name):
    folder = shutil.copytree((FIXTURES / name).parent, tmp_path / "project")
    assert "**Hottest functions**" in report(folder, folder / name.split("/")[1])


def test_the_terminals_tables_give_the_workspaces_places_and_json_the_recorded_ones(tmp_path):
    write(tmp_path, {"src/app.py": APP, "out.folded": folded()})
    words = [tmp_path / "out.folded", "--root", tmp_path]
    assert re.search(r"parse +src/app.py:1\n", run("top", *words).out)
    assert "src/app.py:3" in run("top", "--by", "line", *words).out
    for command in (["tree"], ["hot-path"], ["callers", "parse"], ["top", "--by", "file"]):
        assert "/ci/" not in run(*command, *words).out
    assert ask("top", *words)["rows"][0]["file"] == "/ci/app.py"


def test_a_large_tree_is_folded_and_says_so(tmp_path):
    machinery = ";".join(f"hook{number} (/v/site-packages/runner/hooks.py:{number + 1})" for number in range(120))
    leaves = [
        f"start (run.py:1);{machinery};test{number} (t.py:1);work (t.py:9) {100 + number}\n" for number in range(100)
    ]
    write(tmp_path, {"out.folded": "".join(leaves)})
    words = ["tree", tmp_path / "out.folded", "--root", tmp_path]
    text = run(*words).out
    assert len(text.splitlines()) < 70
    assert "⋯ 119 calls ⋯ hook119" in text and "test99" in text and "test1 " not in text
    assert re.search(r"Folded: rows of 1.1% or less .* --depth", text)
    assert len(run(*words, "--depth", 200).out.splitlines()) > 320
    assert ask(*words)["rows"][0]["children"][0]["name"] == "hook0"


def test_a_long_hot_path_keeps_the_call_where_most_weight_stays(tmp_path):
    calls = [f"step{number} (/lib/far.py:{number + 1})" for number in range(60)]
    write(tmp_path, {"out.folded": f"{';'.join(calls[:31])} 40\n{';'.join(calls)} 60\n"})
    path = report(tmp_path).split("**Hottest functions")[0]
    assert "`step30`" in path and "`step59`" in path and "`step29`" not in path
