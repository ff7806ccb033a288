import shutil

import pytest

from profls.formats import read_profile
from tests.support.commands import annotate, ask
from tests.support.figures import FIXTURES, figures, read
from tests.support.programs import write

FOLDER = FIXTURES / "importtime"
REPORT = (FOLDER / "imports.txt").read_text()
ROWS = [line.split("|") for line in REPORT.splitlines()[1:] if "|" in line]
CUMULATIVE = {name.strip(): int(time) * 1000 for _own, time, name in ROWS}


def totals(root, file):
    found = annotate(root, file, "imports.txt")
    assert not any(row["stale"] for row in found["lines"])
    return {row["line"]: row["total"] for row in found["lines"]}


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(FOLDER, tmp_path / "project")


def test_each_module_has_the_total_of_the_report():
    assert {name: weights[1] for name, weights in figures(read_profile(FOLDER / "imports.txt")).items()} == CUMULATIVE
    assert {
        row["name"]: row["total"] for row in ask("top", FOLDER / "imports.txt", "--limit", 0)["rows"]
    }.items() >= CUMULATIVE.items()


def test_an_import_is_charged_to_the_statement_that_came_first():
    assert totals(FOLDER, "app.py") == {
        1: CUMULATIVE["shelf.books"],
        2: CUMULATIVE["shelf.maps"],
        6: CUMULATIVE["fractions"],
    }
    assert totals(FOLDER, "shelf/books.py") == {1: CUMULATIVE["json"], 3: CUMULATIVE["shelf.paper"]}
    assert totals(FOLDER, "shelf/maps.py") == {1: CUMULATIVE["colorsys"]}


def test_figures_stay_on_their_statements_after_an_edit(root):
    before = totals(root, "shelf/books.py")
    write(root, {"shelf/books.py": "X = 1\nY = 2\n" + (root / "shelf/books.py").read_text()})
    assert totals(root, "shelf/books.py") == {line + 2: total for line, total in before.items()}


def test_a_file_that_imports_what_the_report_lacks_is_not_the_script(root):
    write(root, {"other.py": "import shelf.books\nfrom shelf import maps\nimport wave\n"})
    assert (len(totals(root, "app.py")), totals(root, "other.py")) == (3, {})


def test_of_two_files_that_could_be_the_script_neither_is_blamed(root):
    shutil.copy(root / "app.py", root / "twin.py")
    assert totals(root, "app.py") == totals(root, "twin.py") == {}
    assert "could not be told" in ask("info", root / "imports.txt", "--root", root)["warnings"][0]
    assert len(totals(root, "shelf/books.py")) == 2


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("if TYPE_CHECKING:\n    import json\nimport json\n", 3),
        ("try:\n    import json\nexcept ImportError:\n    pass\n", 2),
        ("if FAST:\n    import json\nelse:\n    import json\n", None),
        ("def load():\n    import json\nfrom json import loads\n", 3),
    ],
)
def test_which_of_several_statements(root, source, line):
    write(root, {"shelf/books.py": source})
    assert totals(root, "shelf/books.py") == ({line: CUMULATIVE["json"]} if line else {})


def test_the_programs_own_output_changes_nothing(tmp_path):
    noisy = "starting\n" * 500 + REPORT.replace("import time:", "warning: 5 | 6\n50%... import time:", 30)
    noisy += "import time: cached    | cached     | json\n"
    assert figures(read(tmp_path, noisy)) == figures(read_profile(FOLDER / "imports.txt"))


def test_a_cut_report_has_the_modules_that_are_whole(tmp_path):
    profile = read(tmp_path, REPORT[: REPORT.index("shelf.paper") + 5])
    assert profile.cut_short
    assert figures(profile)["json"][1] == CUMULATIVE["json"]
    assert "shelf.paper" not in figures(profile)


def test_a_script_may_import_a_module_that_is_never_reported(root):
    expected = totals(root, "app.py")
    write(root, {"app.py": (root / "app.py").read_text() + "import collections.abc\n"})
    assert expected and totals(root, "app.py") == expected
