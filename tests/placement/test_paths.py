"""Which file a recorded path means."""

import pytest

from tests.support.commands import annotate, ask, marks
from tests.support.programs import APP, folded, write

WHOLE = {3: 20, 4: 80, ("parse", 1): 100}
OTHER = "def helper():\n    a = 1\n    b = 2\n    return a + b\n"


@pytest.mark.parametrize(
    "recorded",
    [
        "/builds/ci/my src/app.py",
        "/app/app.py",
        "app.py",
        "./my src/app.py",
        "../my src/app.py",
        r"C:\Users\Me\Project\My Src\App.py",
        "file:///C:/project/my%20src/app.py",
        "http://localhost:8080/my%20src/app.py?v=3",
        "webpack://shop/./my src/app.py",
        "/usr/lib/python3.12/site-packages/my src/app.py",
    ],
)
def test_other_machines_paths(tmp_path, recorded):
    write(tmp_path, {"my src/app.py": APP, "other/app.py": OTHER, "p": folded(file=recorded)})
    assert marks(tmp_path, "my src/app.py", "p") == WHOLE
    assert marks(tmp_path, "other/app.py", "p") == {}


@pytest.mark.parametrize(
    "recorded",
    [
        "/venv/lib/python3.12/site-packages/requests/app.py",
        "/usr/lib/python3.12/json/app.py",
        r"C:\Python312\Lib\json\app.py",
        "/srv/node_modules/pad/app.py",
    ],
)
def test_a_librarys_file_never_lands_on_ours_even_if_it_fits(tmp_path, recorded):
    write(tmp_path, {"app.py": APP, "src/app.py": APP, "p": folded(file=recorded)})
    assert marks(tmp_path, "app.py", "p") == marks(tmp_path, "src/app.py", "p") == {}


@pytest.mark.parametrize("recorded", ["/opt/elsewhere/app.py", "app.py", "/x/site-packages/app.py"])
def test_a_namesake_with_other_functions_gets_nothing(tmp_path, recorded):
    write(tmp_path, {"app.py": OTHER, "p": folded(file=recorded)})
    assert marks(tmp_path, "app.py", "p") == {}


def test_a_tie_shows_nothing_and_the_doctor_gives_the_setting(tmp_path):
    write(tmp_path, {"a/app.py": APP, "b/app.py": APP, "p.folded": folded(file="/srv/app.py")})
    assert marks(tmp_path, "a/app.py") == marks(tmp_path, "b/app.py") == {}
    report = ask("doctor", "--root", tmp_path)
    assert (report["reached"], report["unplaced"][0]["reason"]) == (0, "ambiguous")
    write(tmp_path, {"profls.toml": report["text"][report["text"].index("[paths]") :]})
    assert (marks(tmp_path, "a/app.py"), marks(tmp_path, "b/app.py")) == (WHOLE, {})
    assert ask("doctor", "--root", tmp_path)["reached"] == 1


def test_two_spellings_of_a_file_count_once(tmp_path):
    write(tmp_path, {"app.py": APP, "p": f"parse (app.py:4);parse ({tmp_path / 'app.py'}:4) 10\n"})
    found = annotate(tmp_path, "app.py", "p")
    assert [row["total"] for row in found["functions"] + found["lines"]] == [10, 10]


def test_dependencies_on_disk_get_figures(tmp_path):
    installed = ".venv/lib/python3.11/site-packages/pkg/app.py"
    profile = folded(file="/usr/lib/python3.11/site-packages/pkg/app.py")
    outside = tmp_path / "outside" / "app.py"
    write(tmp_path, {f"root/{installed}": APP, "outside/app.py": APP, "root/app.py": OTHER})
    write(tmp_path / "root", {"there": profile, "here": folded(file=outside)})
    assert marks(tmp_path / "root", installed, "there") == marks(tmp_path / "root", outside, "here") == WHOLE
    assert marks(tmp_path / "root", "app.py", "here") == {}


@pytest.mark.parametrize(
    "recorded", ["/opt/other/tools.py", "/v/site-packages/tools.py", r"C:\anaconda3\Lib\x\tools.py"]
)
def test_one_common_name_is_not_enough(tmp_path, recorded):
    write(tmp_path, {"app.py": APP, "lib/tools.py": OTHER, "p": f"main (app.py:13);helper ({recorded}:2) 5\n"})
    assert marks(tmp_path, "lib/tools.py", "p") == {}
