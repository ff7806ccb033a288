"""The facts that languages declare."""

from pathlib import Path

import pytest

from profls.documents.outline import Outline
from profls.languages import LANGUAGES, family_of, language_of
from profls.languages.names import Name, parse_name
from profls.languages.packages import package_of


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.suffixes[0])
def test_a_language_has_its_own_suffixes_and_a_grammar_that_loads(language):
    assert all(language_of(Path(f"A{suffix.upper()}")) is language for suffix in language.suffixes)
    assert Outline("", language).definitions == []


def test_families():
    names = ["a.js", "a.tsx", "a.c", "a.hpp", "a.LUA"]
    assert [family_of(Path(name)) for name in names] == ["javascript", "javascript", "c", "c", ".lua"]


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        ("<module>", Name("<module>", kind="top level")),
        ("{main}", Name("{main}", kind="top level")),
        ("", Name("", kind="closure")),
        ("JS:*run /srv/app.js:3:14", Name("run")),
        ("name_of.constprop.0", Name("name_of")),
        ("shop/Cart.<init>", Name("Cart", ("shop", "Cart"))),
        ("main.run.func1.2", Name("func1.2", ("main", "run", "func1"), "closure")),
        ("block (2 levels) in Cart#total", Name("closure", kind="closure")),
        ("<shop::A<T> as shop::Shape>::area", Name("area", ("shop", "A"))),
        ("int* shop::Box<int>::operator[](int) const", Name("operator[]", ("shop", "Box"))),
        ("Shop.Cart+<Load>d__3.MoveNext()", Name("Load", ("Shop", "Cart"))),
    ],
)
def test_recorded_names(recorded, expected):
    assert parse_name(recorded) == expected


@pytest.mark.parametrize(
    ("name", "file", "expected"),
    [
        ("gopkg.in/yaml%2ev3.(*parser).peek", "parse.go", "gopkg.in/yaml.v3"),
        ("java/util/HashMap.get", None, "java.util"),
        ("shop.Cart.total", "cart.py", None),
    ],
)
def test_packages(name, file, expected):
    assert package_of(name, file) == expected
