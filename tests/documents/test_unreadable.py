"""A file in a legacy encoding is read from disk as UTF-8, while the editor sends its true characters."""

from pathlib import Path

import pytest

from profls.documents.edits import Edits, Moved
from profls.documents.outline import Outline
from profls.languages import language_of
from profls.system.decoding import decode
from tests.support.commands import marks
from tests.support.programs import write

PYTHON = language_of(Path("a.py"))
PROGRAM = """\
class Shop{word}:
    def make_{word}(self):
        # {phrase}
        print("{phrase} ", {word}x)
        return lambda: '{word}.' * 9
"""
WORDS = [
    ("latin-1", "café", "déjà vu, é°"),
    ("cp1252", "œuf", "“5 €” – É’s"),
    ("cp1251", "цена", "Ёж и Рё"),
    ("shift_jis", "計算", "表示ソースをアップ ﾃｽﾄ"),
    ("euc_kr", "가격", "합계 계산"),
    ("gbk", "模", "计算總和"),
    ("big5", "計算", "功能總和"),
]


def on_disk(text, encoding):
    return Outline(decode(text.encode(encoding)), PYTHON)


def changed_lines(old, new):
    edits = Edits(old, new)
    return [line for line in range(1, len(old.lines)) if edits.line(line) != Moved(line, changed=False)]


@pytest.mark.parametrize(("encoding", "word", "phrase"), WORDS, ids=[row[0] for row in WORDS])
def test_the_editors_reading_of_a_file_is_no_edit(encoding, word, phrase):
    text = PROGRAM.format(word=word, phrase=phrase)
    saved = on_disk(text, encoding)
    opened = Outline(text, PYTHON)
    for old, new in [(saved, opened), (opened, saved)]:
        assert changed_lines(old, new) == []
        assert Edits(old, new).definitions == {0: Moved(0, changed=False), 1: Moved(1, changed=False)}
    assert changed_lines(saved, Outline(text.replace("* 9", "* 8"), PYTHON)) == [5]


@pytest.mark.parametrize("edited", ["cafes", "café", "cafs", "cafés é"])
def test_an_edit_beside_an_unreadable_character_is_seen(edited):
    saved = on_disk("x = 'cafés'\n", "latin-1")
    assert changed_lines(saved, Outline(f"x = '{edited}'\n", PYTHON)) == [1]


def test_lines_that_differ_only_after_an_unreadable_character_are_told_apart():
    saved = on_disk("f('élan')\nf('état')\n", "latin-1")
    edits = Edits(saved, Outline("f('état')\nf('élan')\n", PYTHON))
    assert [edits.line(1).to, edits.line(2).to] == [2, 1]


def test_in_utf8_a_changed_accent_is_an_edit():
    assert changed_lines(Outline("x = 'é'\n", PYTHON), Outline("x = 'è'\n", PYTHON)) == [1]


@pytest.mark.parametrize(("encoding", "word", "phrase"), WORDS, ids=[row[0] for row in WORDS])
@pytest.mark.parametrize("place", [" (a.py:4)", ""], ids=["by path", "by name"])
def test_a_recorded_name_finds_its_unreadable_definition(tmp_path, encoding, word, phrase, place):
    text = f"# {phrase}\n\ndef {word}_1():\n    step()\n"
    write(tmp_path, {"a.py": text.encode(encoding), "p": f"main;{word}_1{place} 5\n"})
    name = decode(text.encode(encoding)).split("def ")[1].split("(")[0]
    lines = {4: 5} if place else {}
    assert marks(tmp_path, "a.py", "p") == {(name, 3): 5} | lines
