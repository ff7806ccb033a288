"""Buffers, files on disk, and the outlines that are cached for both."""

import subprocess
import sys

from profls.documents.identity import DocumentId
from profls.documents.store import Documents, saved_text
from tests.support.programs import write


def test_a_buffer_hides_the_file_only_in_the_copy_that_has_it(tmp_path):
    write(tmp_path, {"a.py": "saved\n"})
    document = DocumentId(tmp_path / "a.py")
    empty = Documents()
    opened = empty.with_text(document, "\ufefftyped\r\n")
    closed = opened.without(document)
    assert [each.reader().text(document) for each in (empty, opened, closed)] == ["saved\n", "typed\n", "saved\n"]
    assert opened.reader().lines(document) == ["typed", ""]


def test_a_reader_looks_at_a_file_once(tmp_path):
    write(tmp_path, {"a.py": "def first(): pass\n"})
    document = DocumentId(tmp_path / "a.py")
    documents = Documents()
    reader = documents.reader()
    assert reader.lines(document) == ["def first(): pass", ""]
    write(tmp_path, {"a.py": "def second(): pass\n"})
    assert reader.outline(document).definitions[0].name == "first"
    assert documents.reader().outline(document).definitions[0].name == "second"


def test_copies_share_the_outline_of_an_unchanged_document(tmp_path):
    document = DocumentId(tmp_path / "a.py")
    first = Documents().with_text(document, "x = 1\n")
    second = first.with_text(DocumentId(tmp_path / "b.py"), "")
    assert first.reader().outline(document) is second.reader().outline(document)


def test_saved_text(tmp_path):
    write(tmp_path, {"utf16.py": "é\r\n".encode("utf-16"), "utf8.py": "é\r".encode("utf-8-sig"), "empty.py": ""})
    texts = [saved_text(DocumentId(tmp_path / name)) for name in ("utf16.py", "utf8.py", "empty.py", "missing.py", ".")]
    assert texts == ["é\n", "é\n", "", None, None]
    assert Documents().reader().text(DocumentId(tmp_path / "missing.py")) == ""


def test_the_light_modules_load_no_parser():
    modules = "profls.documents.store, profls.placement.places, profls.languages.packages"
    script = f"import sys, {modules}; print('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "False"
