"""The work of placing does not grow with the square of anything, and no limit is silent."""

import os
import subprocess
import sys
from contextlib import nullcontext

import pytest

from profls.placement.files import classes, moves, name_search, words
from profls.placement.files.survey import Survey
from profls.system import cache, programs
from tests.support.commands import ask
from tests.support.placing import place
from tests.support.programs import write


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve() / "workspace"


@pytest.fixture
def calls(monkeypatch):
    """Starts to note the arguments of each call to a function."""

    def note(owner, name):
        function = getattr(owner, name)
        noted = []
        monkeypatch.setattr(owner, name, lambda *arguments: noted.append(arguments) or function(*arguments))
        return noted

    return note


def defining(name):
    return f"def {name}():\n    pass\n"


def reached(root, profile="profile"):
    return sorted(each.path.relative_to(root).as_posix() for each in place(root, profile).my_documents)


def test_each_of_many_namesakes_is_compared_with_few_paths(root, calls):
    paths = sorted(f"p{number}/src/util.py" for number in range(120))
    write(root, dict.fromkeys(paths, defining("work")))
    write(root, {"profile": "".join(f"work (/ci/{path}:2) 1\n" for path in paths)})
    compared = calls(Survey, "_compare")
    assert reached(root) == paths
    assert len(compared) == len(paths)


def test_a_librarys_file_is_not_compared_with_many_that_cannot_be_its_copy(root, calls):
    write(root, {f"p{number}/src/util.py": defining("work") for number in range(20)})
    write(root, {"profile": "work (/env/site-packages/other/src/util.py:2) 1\n"})
    compared = calls(Survey, "_compare")
    assert (reached(root), compared) == ([], [])


def test_a_name_that_is_too_common_to_try_is_said_to_be(root):
    write(root, {f"p{number}/util.py": "" for number in range(101)} | {"profile": "work (util.py:2) 1\n"})
    assert place(root).limits == ["too many files of one name are here to choose among them for util.py"]


def test_a_file_whose_whole_path_agrees_stays_a_candidate_among_many(root):
    write(root, {f"p{number}/src/util.py": defining("other") for number in range(20)})
    write(root, {"src/util.py": defining("work"), "profile": "work (/p3/src/util.py:2) 1\n"})
    placer = place(root)
    assert placer.files.namesakes(("p3", "src", "util.py")) == [root / "p3/src/util.py", root / "src/util.py"]


def test_a_second_search_by_name_reads_only_the_files_that_changed(root, calls):
    write(root, {f"m{number}.py": defining(f"f{number}") for number in range(20)}, age=100)
    write(root, {"profile": "main;f1 1\n", "next": "main;f2 1\nmain;renamed 1\n"})
    assert reached(root) == ["m1.py"]
    write(root, {"m3.py": defining("renamed")}, age=50)
    read = calls(words, "read_start")
    assert reached(root, "next") == ["m2.py", "m3.py"]
    assert [path for path, _size in read] == [os.fsencode(root / "m3.py")]


def test_a_file_is_parsed_again_only_for_a_new_function_that_it_may_define(root, calls):
    write(root, {"a.py": defining("work"), "b.py": "work()\n"}, age=100)
    write(root, {"profile": "main;work 1\n", "next": "main;work 2\n", "other": "main;a.work 2\n"})
    assert reached(root) == ["a.py"]
    parsed = calls(name_search, "Outline")
    assert reached(root, "next") == ["a.py"]
    assert parsed == []
    assert reached(root, "other") == ["a.py"]
    assert [text for text, _language in parsed] == [defining("work")]


def test_a_file_of_another_package_is_not_parsed(root, calls):
    sources = {f"{name}/a.go": f"package {name}\n\nfunc Work() {{\n}}\n" for name in ("cart", "stock")}
    write(root, sources | {"profile": "shop/cart.Work 1\n"})
    parsed = calls(name_search, "Outline")
    assert reached(root) == ["cart/a.go"]
    assert [text for text, _language in parsed] == [sources["cart/a.go"]]


def test_a_name_with_very_many_definitions_is_given_up(root, calls, monkeypatch):
    monkeypatch.setattr(name_search, "_MOST_DEFINITIONS", 3)
    write(root, {f"m{number}.py": defining("work") for number in range(20)} | {"profile": "main;work 1\n"})
    parsed = calls(name_search, "Outline")
    assert "ambiguous" in {each.reason for each in place(root).unplaced}
    assert len(parsed) == 3


def test_files_that_find_no_room_in_the_index_are_still_searched(root, monkeypatch):
    monkeypatch.setattr(words, "_FILES_PER_PAGE", 4)
    monkeypatch.setattr(words, "_MOST_BYTES_PER_PAGE", 400)
    names = sorted(f"f{number}" for number in range(40))
    write(root, {f"{name}.py": defining(name) for name in names}, age=100)
    write(root, {"profile": "main;f0 1\n", "next": "".join(f"main;{name} 1\n" for name in names)})
    assert reached(root) == ["f0.py"]
    assert reached(root, "next") == sorted(f"{name}.py" for name in names)


def test_a_damaged_index_is_made_again(root):
    write(root, {"a.py": defining("one"), "b.py": defining("two")}, age=100)
    write(root, {"profile": "main;one 1\n", "next": "main;two 1\n"})
    assert reached(root) == ["a.py"]
    key = words._packed([words.key_of("two")])
    [record] = [path for path in (cache.folder() / "records").iterdir() if key in path.read_bytes()]
    record.write_bytes(record.read_bytes().replace(key, b"junk"))
    assert reached(root, "next") == ["b.py"]


def test_a_file_that_is_too_large_to_search_is_named_while_a_function_is_missing(root, monkeypatch):
    monkeypatch.setattr(words, "MAX_BYTES", 100)
    write(root, {"a.py": defining("one"), "huge.py": defining("two") + "#" * 100}, age=100)
    write(root, {"profile": "one 1\n", "next": "one;two 1\n"})
    assert place(root, "profile").limits == []
    assert place(root, "next").limits == ["functions were not looked for in files over 32 MiB: huge.py"]


@pytest.fixture
def many_pages(root, monkeypatch):
    """Returns the files that define a recorded function."""
    monkeypatch.setattr(words, "_FILES_PER_PAGE", 2)
    write(root, {f"p{number}/a.py": defining(f"work{number}") for number in range(16)}, age=100)
    write(root, {"profile": "".join(f"main;work{number} 1\n" for number in range(0, 16, 3))})
    return sorted(f"p{number}/a.py" for number in range(0, 16, 3))


def test_the_search_uses_the_pages_that_its_helper_made(root, many_pages, monkeypatch, calls):
    def wait_for_the_helper(function, order):
        subprocess.run(programs.command_for(function), input=order, check=True)
        return nullcontext()

    monkeypatch.setattr(words, "helped_by", wait_for_the_helper)
    read = calls(words, "read_start")
    assert sorted(reached(root)) == many_pages
    assert not read


@pytest.mark.parametrize("command", [None, ["no such program"], [sys.executable, "-c", "import time; time.sleep(999)"]])
def test_the_search_does_not_depend_on_its_helper(root, many_pages, monkeypatch, command):
    if command:
        monkeypatch.setattr(programs, "command_for", lambda function: command)
    assert sorted(reached(root)) == many_pages


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["work", "größe"])
def test_the_index_finds_names_in_any_spelling(root, name, encoding):
    write(root, {"a.py": defining(name).encode(encoding)}, age=100)
    write(root, {"profile": f"main;{name} 1\n", "next": f"main;{name} 2\n"})
    assert reached(root) == reached(root, "next") == ["a.py"]


@pytest.mark.parametrize(
    ("limit", "said"), [("_MOST_CHARACTERS_SEARCHED", "were not looked for"), ("_MOST_FILES_SOUGHT", "only 200 were")]
)
def test_a_search_for_moved_files_that_is_cut_short_says_so(root, monkeypatch, limit, said):
    monkeypatch.setattr(moves, limit, 0)
    write(root, {"out.folded": "work (old.py:2) 1\n"}, age=100)
    write(root, {"new.py": defining("work")})
    assert said in str(ask("doctor", "--root", root))


def test_a_search_for_kotlin_classes_that_is_cut_short_says_so(root, monkeypatch):
    monkeypatch.setattr(classes, "_MOST_KOTLIN_FILES_READ", 0)
    write(root, {"odd/Things.kt": "package shop\nclass Cart {\n  fun add() {}\n}\n"})
    write(root, {"profile": "add (shop/Cart.class:3) 5\n"})
    assert "Kotlin files" in place(root).limits[0]
