"""Figures follow a file that is renamed or moved, and never go to a file that only looks like it."""

import json
import os
import time
from datetime import UTC, datetime

import pytest

from tests.support.commands import ask, marks
from tests.support.programs import APP, commit, folded, git, write

WHOLE = {3: 20, 4: 80, ("parse", 1): 100}
UNRELATED = "def export(rows):\n    count = 0\n    for row in rows:\n        count += 1\n"
NEW_PATHS = ["shop/text.py", "shop/words/app.py", "store/app.py"]


def move(root, old, new):
    (root / new).parent.mkdir(parents=True, exist_ok=True)
    os.rename(root / old, root / new)


@pytest.fixture(params=["here", "elsewhere", "relative"])
def root(request, tmp_path):
    """Recorded in this folder, in another, or with relative paths."""
    root = tmp_path.resolve()
    prefix = {"here": f"{root.as_posix()}/", "elsewhere": "/ci/", "relative": ""}[request.param]
    write(root, {"shop/app.py": APP, "export/app.py": UNRELATED, ".gitignore": "*.folded"}, age=60)
    write(root, {"p.folded": folded(file=f"{prefix}shop/app.py")})
    return root


@pytest.mark.parametrize("new", NEW_PATHS)
def test_a_file_that_was_seen_is_followed_through_a_move_and_an_edit(root, new):
    assert marks(root, "shop/app.py") == WHOLE
    move(root, "shop/app.py", new)
    write(root, {new: "import os\n" + APP})
    assert marks(root, new) == {4: 20, 5: 80, ("parse", 2): 100}
    assert marks(root, "export/app.py") == {}


@pytest.mark.parametrize("is_committed", [False, True])
def test_git_has_the_text_of_a_file_whose_folder_is_gone(root, is_committed):
    commit(root, date=time.time() - 50)
    git(root, "mv", "shop", "store")
    write(root, {"store/app.py": "import os\n" + APP})
    if is_committed:
        commit(root, date=time.time() + 5)
    assert marks(root, "store/app.py") == {4: 20, 5: 80, ("parse", 2): 100}


@pytest.mark.parametrize("new", NEW_PATHS)
def test_without_the_old_text_the_functions_must_fit(root, new):
    move(root, "shop/app.py", new)
    assert marks(root, new) == WHOLE


def test_a_renamed_file_that_does_not_fit_gets_nothing_without_the_old_text(root):
    (root / "shop/app.py").unlink()
    write(root, {"shop/text.py": "\n" * 5 + APP})
    assert marks(root, "shop/text.py") == {}


def test_a_copy_that_was_committed_beside_the_deleted_file_is_not_that_file(root):
    write(root, {"shop/twin.py": APP})
    commit(root)
    assert marks(root, "shop/app.py") == WHOLE
    (root / "shop/app.py").unlink()
    write(root, {"shop/twin.py": APP})
    assert marks(root, "shop/twin.py") == {}


def test_a_look_alike_that_was_committed_before_the_recording_is_no_arrival(root):
    move(root, "shop/app.py", "shop/twin.py")
    commit(root, date=time.time() - 50)
    assert marks(root, "shop/twin.py") == {}


def test_an_edit_that_came_with_the_move_is_marked_if_the_old_text_is_unknown(tmp_path):
    root = tmp_path.resolve()
    write(root, {"p.folded": folded(file=(root / "app.py").as_posix())}, age=60)
    write(root, {"words.py": APP})
    assert marks(root, "words.py")[4] == "80?"


@pytest.mark.parametrize("known_to", ["git", "the cache"])
def test_a_java_class_is_followed_to_another_package(tmp_path, known_to):
    source = "package shop;\nclass Cart {\n  int total() {\n    return sum();\n  }\n}\n"
    frame = {"method": {"type": {"name": "shop/Cart"}, "name": "total"}, "lineNumber": 4}
    values = {"startTime": datetime.now(UTC).isoformat(), "stackTrace": {"frames": [frame]}}
    sample = {"type": "jdk.ExecutionSample", "values": values}
    write(tmp_path, {"src/shop/Cart.java": source}, age=60)
    if known_to == "git":
        commit(tmp_path, date=time.time() - 50)
    write(tmp_path, {"p.json": json.dumps({"recording": {"events": [sample]}})})
    if known_to == "the cache":
        assert marks(tmp_path, "src/shop/Cart.java")[4] == 1
    move(tmp_path, "src/shop/Cart.java", "src/store/Basket.java")
    write(tmp_path, {"src/store/Basket.java": source.replace("shop", "store")})
    assert marks(tmp_path, "src/store/Basket.java")[4] == 1


def test_two_new_copies_get_nothing_and_the_doctor_names_both(root):
    assert marks(root, "shop/app.py") == WHOLE
    move(root, "shop/app.py", "shop/one.py")
    write(root, {"shop/two.py": APP})
    assert marks(root, "shop/one.py") == marks(root, "shop/two.py") == {}
    [miss] = ask("doctor", "--root", root)["unplaced"]
    assert (miss["reason"], miss["candidates"]) == ("ambiguous", [str(root / "shop/one.py"), str(root / "shop/two.py")])
