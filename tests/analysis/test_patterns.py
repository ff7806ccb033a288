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


def test_the_names_of_rusts_closures_are_no_special_syntax(tmp_path):
    assert total(read(tmp_path, "main;run::{{closure}} 5\nmain;run 2\n"), focus="{{closure}}") == 5
