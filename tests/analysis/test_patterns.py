import re

import pytest

from profls.analysis import patterns
from profls.errors import ProflsError
from tests.support.figures import read, total

PROFILE = "main;load_configuration_from_environment 5\nmain;ParseError 2\n"


def test_a_pattern_on_which_the_standard_library_backtracks_gets_its_answer(tmp_path):
    assert total(read(tmp_path, PROFILE), focus=r"(\w+_?)+Error") == 2


@pytest.mark.parametrize("kind", ["focus", "ignore", "hide"])
def test_a_pattern_that_never_ends_is_refused(tmp_path, kind):
    with pytest.raises(ProflsError, match=r"the pattern '\(\\w\|.*' takes too long to match, because it backtracks"):
        total(read(tmp_path, PROFILE), **{kind: r"(\w|\w\w|\w_?)+\d"})


def test_many_matches_that_are_each_a_little_slow_are_refused(tmp_path, monkeypatch):
    seconds = iter(range(100))
    monkeypatch.setattr(patterns.time, "thread_time", lambda: next(seconds))
    with pytest.raises(ProflsError, match="takes too long"):
        total(read(tmp_path, PROFILE), focus="main")


NAMES = [
    "run::{{closure}}",
    "a::{impl#0}::b",
    "{shim:vtable#0}",
    "Foo::{dtor}",
    "x{d}",
    "x",
    "xx",
    "y{}",
    "z{e<=1}",
    "z",
]


@pytest.mark.parametrize(
    "pattern", [*NAMES, "x{2}", "^x{,1}$", "x{1,}$", r"\{impl", "[{]d", r"\N{LEFT CURLY BRACKET}s"]
)
def test_braces_mean_what_they_do_in_pythons_syntax(tmp_path, pattern):
    profile = read(tmp_path, "".join(f"main;{name} {2**number}\n" for number, name in enumerate(NAMES)))
    expected = sum(2**number for number, name in enumerate(NAMES) if re.search(pattern, name))
    assert total(profile, focus=pattern) == expected > 0
