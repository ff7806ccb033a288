"""Finding the text that was profiled, and doing without it."""

import shutil
import time

import pytest

from tests.support.commands import annotate, marks
from tests.support.programs import APP, commit, folded, git, write

WHOLE = {3: 20, 4: 80, ("parse", 1): 100}
PREFIX = "import os\n\n\n"
MOVED = {6: 20, 7: 80, ("parse", 4): 100}
IN_BODY = APP.replace("    count = 0\n", "    count = 0\n    print(text)\n")


def test_the_cache_keeps_the_text_through_edits_and_back(tmp_path):
    write(tmp_path, {"app.py": APP, "p.folded": folded()})
    assert marks(tmp_path, "app.py") == WHOLE
    parse, rest = APP.split("\n\n\n", 1)
    for text, expected in [
        (PREFIX + APP, MOVED),
        (f"{rest}\n\n{parse}\n", {12: 20, 13: 80, ("parse", 10): 100}),
        (APP.replace("count +=", "count -="), {3: 20, 4: "80?", ("parse", 1): "100?"}),
        (
            APP.replace("for letter in text:", "for letter in (\n        text\n    ):"),
            {3: "20?", 6: 80, ("parse", 1): "100?"},
        ),
        (APP.replace("        count +=", "        # count +="), {3: 20, ("parse", 1): "100?"}),
        (APP.replace('        count += letter == "€𝄞"\n', ""), {3: 20, ("parse", 1): "100?"}),
        (APP.replace("def parse", "def scan"), {3: 20, 4: 80, ("scan", 1): "100?"}),
        (rest, {}),
        (APP.replace("\n", "\r\n"), WHOLE),
    ]:
        write(tmp_path, {"app.py": text})
        assert marks(tmp_path, "app.py") == expected, text


def test_git_gives_the_text_by_the_recordings_time(tmp_path):
    write(tmp_path, {"app.py": APP, ".gitignore": "*.folded"})
    commit(tmp_path, date=time.time() - 300)
    write(tmp_path, {"p.folded": folded()}, age=200)
    write(tmp_path, {"app.py": IN_BODY})
    commit(tmp_path, date=time.time() - 100)
    write(tmp_path, {"app.py": PREFIX + IN_BODY})
    assert marks(tmp_path, "app.py") == {7: 20, 8: 80, ("parse", 4): "100?"}


def test_a_committed_profile_goes_with_its_commit_in_a_fresh_clone(tmp_path, cache):
    write(tmp_path / "origin", {"app.py": APP, "p.folded": folded()})
    commit(tmp_path / "origin", date=time.time() - 300)
    git(tmp_path, "clone", "origin", "first")
    assert marks(tmp_path / "first", "app.py") == WHOLE
    write(tmp_path / "origin", {"app.py": IN_BODY})
    commit(tmp_path / "origin")
    git(tmp_path, "clone", "origin", "second")
    shutil.rmtree(cache)
    assert marks(tmp_path / "second", "app.py") == {4: 20, 5: 80, ("parse", 1): "100?"}


def test_git_runs_nothing_that_the_repository_names(tmp_path):
    write(tmp_path, {"app.py": APP, "p.folded": folded(), ".gitattributes": "* filter=x diff=x"})
    commit(tmp_path)
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv"):
        git(tmp_path, "config", key, "echo > ran; cat")
    write(tmp_path, {"app.py": PREFIX + APP})
    assert marks(tmp_path, "app.py") == MOVED
    assert not (tmp_path / "ran").exists()


def test_without_old_text_a_misfit_falls_back_to_the_function(tmp_path):
    write(tmp_path, {"app.py": "import os\n" * 7 + APP, "p.folded": folded()})
    assert marks(tmp_path, "app.py") == {("parse", 8): "100?"}


def test_calls_that_are_not_where_they_were_recorded_give_a_shift_away(tmp_path):
    write(
        tmp_path, {"app.py": APP.replace("def main():\n", "def main():\n    a = 1\n    b = 2\n"), "p.folded": folded()}
    )
    found = annotate(tmp_path, "app.py")["lines"]
    assert [(row["line"], row["stale"]) for row in found] == [(3, True), (4, True), (9, True)]


def test_a_file_that_ran_here_and_was_saved_since_is_marked(tmp_path):
    write(tmp_path, {"p.folded": folded(file=tmp_path.resolve() / "app.py")}, age=60)
    write(tmp_path, {"app.py": APP.replace("count +=", "count -=")})
    assert marks(tmp_path, "app.py") == {3: "20?", 4: "80?", ("parse", 1): "100?"}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("    for l", "    for letter in text:\n        print(letter)\n    for l", {5: 20, 6: 80}),
        ("    for l", "    '''\n    for l", {}),
    ],
)
def test_a_twin_of_a_loops_header_and_quoted_code(tmp_path, old, new, expected):
    write(tmp_path, {"app.py": APP, "p.folded": folded()})
    marks(tmp_path, "app.py")
    closed = APP if expected else APP.replace("    return count", "    '''\n    return count")
    write(tmp_path, {"app.py": closed.replace(old, new)})
    assert marks(tmp_path, "app.py") == expected | {("parse", 1): "100?"}
