"""Parsing a text from an earlier version of it."""

from pathlib import Path

import pytest

from profls.documents.outline import Outline
from profls.languages import language_of

PYTHON = language_of(Path("a.py"))
LARGE_CLASS = "class Shop:\n" + "".join(f"    def get{n}(self):\n        return {n}\n" for n in range(200))


@pytest.mark.parametrize(
    "edited",
    [
        "import é\n" + LARGE_CLASS,
        LARGE_CLASS.replace("Shop", "Store"),
        LARGE_CLASS.replace("return 100\n", "x = 1\n        return lambda: 100\n"),
        LARGE_CLASS + "def last(): pass",
        "",
    ],
    ids=["before", "scope", "within", "after", "all"],
)
def test_parsing_from_an_earlier_outline_gives_the_same_and_leaves_that_alone(edited):
    earlier = Outline(LARGE_CLASS, PYTHON)
    assert Outline(edited, PYTHON, earlier).definitions == Outline(edited, PYTHON).definitions
    assert Outline(LARGE_CLASS, PYTHON, earlier).definitions == earlier.definitions


def test_an_outline_works_after_it_has_forgotten_its_tree():
    outline = Outline("x = '''\nquoted\n'''\ny = 1\n", PYTHON)
    outline.shrink()
    assert Outline("def f(): pass", PYTHON, outline).definitions_named("f") == [0]
    assert outline.is_quoted(2)
    assert not outline.is_quoted(4)
