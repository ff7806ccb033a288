"""Profiles of notebooks, through the command line."""

import hashlib

import pytest

from profls.placement.notebooks.compiled import ipykernel_hash
from tests.support.commands import annotate, ask, run
from tests.support.notebooks import LOAD, PROSE, SCORE, frame, marks_of, write_notebook, write_profile, write_stacks
from tests.support.programs import commit

AS_RECORDED = {(2, 3): 300, (3, 3): 600, (3, 5): 100, ("score", 3, 1): 600}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path.resolve()


def marks(root, notebook="a.ipynb"):
    return marks_of(annotate(root, notebook, "out.folded"))


@pytest.fixture
def seen(root):
    """A notebook whose profile has been looked at once."""
    write_notebook(root / "a.ipynb", PROSE, LOAD, SCORE)
    write_profile(root / "out.folded")
    assert marks(root) == AS_RECORDED
    return root


@pytest.mark.parametrize(
    ("code", "expected"), [("", "3990065800"), ("x = 1", "3427300630"), ("print('é', 2)\r\n", "3994224908")]
)
def test_the_hash_is_the_one_that_ipykernel_gave(code, expected):
    assert ipykernel_hash(code) == expected


def test_people_read_cells_and_json_keeps_what_was_recorded(seen):
    assert "Cell 2\n    1  rows = []\n" in (text := run("annotate", "a.ipynb").out)
    assert "Cell 3\n       ┌ score · 60.0% total" in text
    for by in ("function", "line", "file", "module"):
        text = run("top", "out.folded", "--by", by).out
        assert "a.ipynb cell 3" in text
        assert "ipykernel" not in text
    rows = ask("top", "out.folded", "--by", "line")["rows"]
    assert [row["place"] for row in rows] == ["a.ipynb cell 3:3", "a.ipynb cell 2:3", "a.ipynb cell 3:5"]
    assert rows[0]["file"] == f"/tmp/ipykernel_77/{ipykernel_hash(SCORE)}.py"
    assert ask("top", "out.folded", "--called-from", "a.ipynb cell 3:5")["total"] == 600
    assert "names no cell" in run("top", "out.folded", "--called-from", "a.ipynb:5").err
    assert ask("doctor")["reached"] == 1


@pytest.mark.parametrize(
    ("code", "recorded", "line"),
    [
        ("\n  \nx = 1\nslow()", 2, 4),
        ("x = 1\r\n\r\nslow()\r\n", 3, 3),
        ("# é\n%matplotlib inline\n!echo don't (\nslow()", 4, 4),
        ("!pip install \\\n  a \\\n  b\nx = 7 \\\n  % 2\nslow()", 4, 6),
        ("found['a'] = !ls \\\n  b\nslow()\nx = 1", 2, 3),
        ("(a, b) = %sx ls \\\n  b\nslow()\nx = 1", 2, 3),
        ("tex = r'''\n%note \\\\\n!b \\\nc'''\nslow()\nx = 1\ny = 2", 5, 5),
        ("# '''\nprint('a=%d' % \\\n  1)\n!ls \\\n  b\nslow()  # '''\nx = 1", 5, 6),
        ("%%profls --mode wall\n\nslow()", 3, 3),
        ("\n%%bash\nsleep 1", 1, 2),
    ],
)
def test_lines_are_those_of_the_cell_and_not_of_what_ipython_compiled(root, code, recorded, line):
    write_notebook(root / "a.ipynb", code)
    write_stacks(root / "out.folded", [frame(code, recorded), 5])
    assert marks(root) == {(1, line): 5}


def test_what_is_not_strict_json_does_not_hide_a_notebook(root):
    write_notebook(root / "a.ipynb", "\ufeff", LOAD, SCORE, "'\ud83d'", outputs=[{"data": float("nan")}])
    write_profile(root / "out.folded")
    assert marks(root) == AS_RECORDED


def test_other_spellings_of_a_cell(root):
    digest = hashlib.sha1(f"{LOAD}\n".encode()).hexdigest()[:12]
    write_notebook(root / "a.ipynb", LOAD, "a()\r\nb()", "%%capture\n\nc()", "d()")
    (root / "12.py").write_text("e()\n")
    write_stacks(
        root / "out.folded",
        [f"<module> (<ipython-input-4-{digest}>:3)", 1],
        [frame("a()\nb()", 2), 2],
        [frame("%%capture\n\nc()", 1), frame("\nc()\n", 1), 3],
        [f"<cell line: 1> ({ipykernel_hash('d()')}.py:1)", 4],
        [f"<module> (C:\\Temp\\ipykernel_5\\{ipykernel_hash('d()')}.py:1)", 4],
        ["<module> (12.py:1)", 5],
    )
    assert marks(root) == {(1, 3): 1, (2, 2): 2, (3, 3): 3, (4, 1): 8}
    assert [row["self"] for row in annotate(root, "12.py", "out.folded")["lines"]] == [5]


def test_timed_cells_are_told_apart_by_their_stacks(root):
    first = "%%time\n\ndef work():\n    spin()\nwork()"
    second = "%%time\nx = 1\ny = sum(n for n in rows)\nwork()"
    third = "x = 1\n%time y = 2 ** 999999"
    write_notebook(root / "a.ipynb", first, second, third)
    magic = "time (/usr/lib/python3/IPython/execution.py:9)"
    write_stacks(
        root / "out.folded",
        [frame(first, 1), magic, "<module> (<timed exec>:3)", "work (<timed exec>:2)", 1],
        [frame(second, 1), magic, "<module> (<timed exec>:3)", "work (<timed exec>:2)", 2],
        [frame(second, 1), magic, "<module> (<timed exec>:2)", "<genexpr> (<timed exec>:2)", 4],
        [frame(third, 2), magic, "<module> (<timed exec>:1)", 8],
    )
    assert marks(root) == {(1, 4): 3, ("work", 1, 3): 3, (2, 3): 4, ("<genexpr>", 2, 3): 4, (3, 2): 8}
    totals = {(row["cell"], row["line"]): row["total"] for row in annotate(root, "a.ipynb", "out.folded")["lines"]}
    assert totals == {(1, 1): 1, (1, 4): 3, (1, 5): 1, (2, 1): 6, (2, 3): 4, (2, 4): 2, (3, 2): 8}


def test_equal_cells_are_shown_once_with_a_note(root):
    write_notebook(root / "a.ipynb", PROSE, LOAD, SCORE, LOAD)
    write_profile(root / "out.folded")
    assert marks(root) == AS_RECORDED
    assert "Cell 2 also has the figures of the other cells" in run("annotate", "a.ipynb").out


def test_a_cell_that_two_notebooks_have_goes_with_the_other_cells_of_its_kernel(root):
    write_notebook(root / "a.ipynb", PROSE, LOAD, SCORE)
    write_notebook(root / ".ipynb_checkpoints/a-checkpoint.ipynb", PROSE, LOAD, SCORE)
    write_notebook(root / "b.ipynb", LOAD, "other()")
    (root / "broken.ipynb").write_text('{"cells": [1')
    write_profile(root / "out.folded")
    assert marks(root) == AS_RECORDED
    assert marks(root, "b.ipynb") == {}
    refused = run("annotate", "broken.ipynb")
    assert refused.status == 2
    assert "broken.ipynb: it cannot be read as a Jupyter notebook" in refused.err


def test_the_body_of_timeit_does_not_take_the_figures_of_an_equal_cell(root):
    write_notebook(root / "a.ipynb", "%%timeit\nslow()", "slow()\n")
    write_stacks(root / "out.folded", [frame("slow()\n", 1), 5])
    assert marks(root) == {(2, 1): 5}


@pytest.mark.parametrize(("last_cell", "expected"), [("fit(2)", {}), ("%run ./b.ipynb", {(1, 1): 5})])
def test_a_second_notebook_gets_cells_of_a_kernel_only_if_the_first_runs_it(root, last_cell, expected):
    write_notebook(root / "a.ipynb", LOAD, SCORE, last_cell)
    write_notebook(root / "b.ipynb", "fit(1)")
    write_stacks(root / "out.folded", [frame(LOAD, 3), 1], [frame(SCORE, 5), 2], [frame("fit(1)", 1), 5])
    assert marks(root) == {(1, 3): 1, (2, 5): 2}
    assert marks(root, "b.ipynb") == expected


def test_a_notebook_keeps_its_cells_when_the_one_that_it_runs_has_more(root):
    write_notebook(root / "a.ipynb", "%run b.ipynb", "fit(1)")
    write_notebook(root / "b.ipynb", LOAD, SCORE)
    write_stacks(root / "out.folded", [frame(LOAD, 3), 1], [frame(SCORE, 5), 2], [frame("fit(1)", 1), 5])
    assert marks(root) == {(2, 1): 5}


def test_a_notebook_does_not_get_the_cells_of_another_kernel_that_fits_a_second_one_too(root):
    write_notebook(root / "a.ipynb", LOAD, SCORE)
    write_notebook(root / "b.ipynb", "quick()", SCORE)
    write_stacks(root / "out.folded", [frame(LOAD, 3), 1], [frame(SCORE, 5), 2], [frame(SCORE, 5, kernel=78), 4])
    for _look in ("first", "with what the cache kept"):
        assert marks(root) == {(1, 3): 1, (2, 5): 2}
    (root / "b.ipynb").unlink()
    assert marks(root) == {(1, 3): 1, (2, 5): 6}


def test_figures_follow_a_renamed_notebook(seen):
    (seen / "a.ipynb").rename(seen / "b.ipynb")
    assert marks(seen, "b.ipynb") == AS_RECORDED


def test_the_doctor_names_copies_and_lost_cells(root):
    write_notebook(root / "a.ipynb", LOAD)
    write_notebook(root / "copy.ipynb", LOAD)
    write_profile(root / "out.folded")
    assert marks(root) == {}
    found = ask("doctor")
    assert {each["reason"]: (each["self_share"], len(each["candidates"])) for each in found["unplaced"]} == {
        "ambiguous": (0.3, 2),
        "no cell": (0.7, 0),
    }
    assert "save the notebook" in found["text"]
    assert "[paths]" not in found["text"]


EDITED = "# Squares.\n" + SCORE.replace("** 2", "** 3")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ((SCORE, "x = '''", LOAD), {(3, 3): 300, (1, 3): 600, (1, 5): 100, ("score", 1, 1): 600}),
        ((EDITED, LOAD), {(2, 3): 300, (1, 4): "600?", (1, 6): 100, ("score", 1, 2): "600?"}),
        ((LOAD, *SCORE.split("\n\n")), {(1, 3): 300, (2, 3): 600, (3, 1): 100, ("score", 2, 1): 600}),
        ((f"{LOAD}\n{SCORE}",), {(1, 3): 300, (1, 6): 600, (1, 8): 100, ("score", 1, 4): 600}),
        ((LOAD, "print('something else')"), {(1, 3): 300}),
    ],
    ids=["moved", "edited and moved", "split", "joined", "deleted"],
)
def test_figures_follow_a_saved_edit(seen, cells, expected):
    write_notebook(seen / "a.ipynb", *cells)
    assert marks(seen) == expected


def test_a_look_alike_does_not_inherit_from_a_deleted_cell(root):
    variant = LOAD.replace("9", "8")
    write_notebook(root / "a.ipynb", variant, LOAD, SCORE)
    write_profile(root / "out.folded")
    assert marks(root) == AS_RECORDED
    write_notebook(root / "a.ipynb", variant)
    assert marks(root) == {}
    assert "a.ipynb (a deleted cell)" in run("top", "out.folded").out


def test_an_id_follows_a_cell_that_was_rewritten(root):
    write_notebook(root / "a.ipynb", "slow()", "other()", ids="ab")
    write_stacks(root / "out.folded", [frame("slow()", 1), 5])
    assert marks(root) == {(1, 1): 5}
    write_notebook(root / "a.ipynb", "another()", "x = quick(1, 2)", ids="ba")
    assert marks(root) == {(2, 1): "5?"}


def test_git_has_the_cell_that_was_edited_before_the_profile_was_seen(root):
    write_notebook(root / "a.ipynb", PROSE, LOAD, SCORE)
    commit(root)
    write_profile(root / "out.folded")
    write_notebook(root / "a.ipynb", PROSE, LOAD, EDITED)
    assert marks(root) == {(2, 3): 300, (3, 4): "600?", (3, 6): 100, ("score", 3, 2): "600?"}


def test_runs_in_other_kernels_and_before_an_edit_have_the_same_functions(seen):
    write_profile(seen / "again.folded", kernel=78)
    assert [row["self"] for row in ask("top", "out.folded", "again.folded")["rows"]] == [1200, 600, 200]
    write_notebook(seen / "a.ipynb", EDITED, LOAD)
    write_profile(seen / "new.folded", EDITED, weight=60, kernel=79)
    for by, expected in [("function", "a.ipynb cell 1:2"), ("line", "a.ipynb cell 1:4")]:
        rows = ask("top", "new.folded", "--baseline", "out.folded", "--by", by)["rows"]
        assert [(row["self"], row["baseline_self"]) for row in rows] == [(60, 600), (300, 300), (100, 100)]
        assert rows[0]["place"] == expected
    [score] = ask("annotate", "a.ipynb", "new.folded", "--baseline", "out.folded")["functions"]
    assert (score["self"], score["baseline_self"], score["verdict"]) == (60, 600, "less")
