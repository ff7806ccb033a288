"""The `Placer` as the queries use it: with an editor's buffers, and from several threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from profls.documents.identity import DocumentId
from profls.documents.store import Documents
from profls.placement.places import Columns, LineSpan, Place, Places
from tests.support.markers import v8_profile
from tests.support.placing import place
from tests.support.programs import write

SOURCE = "def parse():\n    return 'café' * 9\n"
# A wait this long only ends a test that has failed.
PATIENCE_SECONDS = 15


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve()


def outline_of(document, text):
    return Documents().with_text(document, text).reader().outline(document)


def test_opening_a_latin1_file_marks_nothing_stale(root):
    write(root, {"a.py": SOURCE.encode("latin-1"), "profile": "parse (a.py:2) 5\n"})
    document = DocumentId(root / "a.py")
    assert place(root).placement(document).in_text(outline_of(document, SOURCE)) == Places(
        lines={0: Place(2, stale=False)},
        functions={0: Place(1, stale=False, name="parse", columns=Columns(4, 9), span=LineSpan(1, 2))},
    )


def test_the_places_in_the_last_two_outlines_are_kept(root):
    write(root, {"a.py": SOURCE, "profile": "parse (a.py:2) 5\n"})
    document = DocumentId(root / "a.py")
    placement = place(root).placement(document)
    outlines = [outline_of(document, "\n" * blank_lines + SOURCE) for blank_lines in (1, 2)]
    first, second = map(placement.in_text, outlines)
    assert [first.lines[0].line, second.lines[0].line] == [3, 4]
    assert placement.in_text(outlines[0]) is first
    assert placement.in_text(outlines[1]) is second


def test_a_file_that_waits_for_git_holds_up_no_other(root, monkeypatch):
    git_started = threading.Event()
    git_may_end = threading.Event()

    def slow_git(path, time):
        git_started.set()
        assert git_may_end.wait(PATIENCE_SECONDS)
        return []

    monkeypatch.setattr("profls.system.git.commits_around", slow_git)
    write(root, {"older.py": SOURCE}, age=120)
    write(root, {"profile": "parse (older.py:2);parse (newer.py:2) 5\n"}, age=60)
    write(root, {"newer.py": SOURCE})
    placer = place(root)
    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(placer.placement, DocumentId(root / "newer.py")) for _ in range(2)]
        assert git_started.wait(PATIENCE_SECONDS)
        assert placer.placement(DocumentId(root / "older.py")).lines.size == 1
        git_may_end.set()
    assert waiting[0].result() is waiting[1].result()


def test_a_recording_that_fitted_no_text_fits_after_a_checkout(root):
    write(root, {"a.py": "import os\n" * 5 + SOURCE, "profile": "parse (a.py:2) 5\n"})
    document = DocumentId(root / "a.py")
    placer = place(root)
    assert placer.placement(document).is_doubtful
    write(root, {"a.py": SOURCE})
    assert not placer.placement(document).is_doubtful


def test_which_new_files_could_change_the_choice(root):
    write(root, {"Cart.java": "class Cart {\n  int parse() {}\n}\n", "gone": "parse (text.py:2) 5\n"})
    write(root, {"by path": "parse (Cart$Item.class:2) 5\n", "by name": "main;parse 5\n"})
    other = [str(root / "other.py")]
    assert place(root, "gone").depends_on({"other"}, sources=other)
    by_path = place(root, "by path")
    assert by_path.depends_on({"cart"}, sources=other)
    assert by_path.depends_on({"go"}, sources=[])
    assert not by_path.depends_on({"other"}, sources=other)
    by_name = place(root, "by name")
    write(root, {"other.py": "def unrelated(): pass\n"})
    assert not by_name.depends_on({"other"}, sources=other)
    write(root, {"other.py": "def parse(): pass\n"})
    assert by_name.depends_on({"other"}, sources=other)
    (root / "Cart.java").unlink()
    assert by_name.depends_on({"cart"}, sources=[str(root / "Cart.java")])


def test_the_name_of_a_function_without_a_grammar_ends_within_its_line(root):
    write(root, {"a.lua": "--\nf()\n", "profile": v8_profile("long_name /ci/a.lua:2:0 2=5")})
    placement = place(root).placement(DocumentId(root / "a.lua"))
    assert placement.in_text(placement.outline).functions[0].columns == Columns(0, 3)
