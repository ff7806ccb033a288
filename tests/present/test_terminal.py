from tests.support.commands import run
from tests.support.programs import write


def test_wide_and_combining_characters_keep_the_columns(tmp_path):
    write(tmp_path, {"p": "计算总和 (a.py:1) 3\neight_xx (b.py:1) 2\ncafe\u0301_bar (c.py:1) 1\n"})
    lines = run("top", tmp_path / "p").out.splitlines()[-3:]
    assert [line[30:].lstrip("█▋▍▎ ") for line in lines] == ["计算总和  a.py", "eight_xx  b.py", "cafe\u0301_bar  c.py"]


def test_hints_line_up_after_wide_source_text(tmp_path):
    source = "def f():\n    a('计算')\n    a('four')\n"
    write(tmp_path, {"a.py": source, "p": "f (a.py:2) 1\nf (a.py:3) 1\n"})
    out = run("annotate", tmp_path / "a.py", tmp_path / "p", "--root", tmp_path).out
    assert "a('计算')  █" in out
    assert "a('four')  █" in out
