import pytest

from profls.formats.common.frame_names import split_group


@pytest.mark.parametrize(
    ("text", "name", "group"),
    [
        ("f (a.py:3)", "f", "a.py:3"),
        ("f(int) (app (old)/f.c:3)", "f(int)", "app (old)/f.c:3"),
        ("(/lib/libc.so)", "", "/lib/libc.so"),
        ("f (smile:)/a.js:3)", "f", "smile:)/a.js:3"),
        ("f (frown:(/a.js:3)", "f", "frown:(/a.js:3"),
        ("f(int)", "f(int)", None),
        ("f(void (int))", "f(void (int))", None),
        ("void (anonymous namespace)::f(int)", "void (anonymous namespace)::f(int)", None),
        ("f)", "f)", None),
    ],
)
def test_split_group(text, name, group):
    assert split_group(text) == (name, group)
