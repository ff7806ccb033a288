import gzip

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.formats.common import stream, text_stacks
from tests.support.figures import FIXTURES, callers, figures, read, total


def test_py_spy_recording():
    path = FIXTURES / "py-spy-raw/tides.folded"
    profile = read_profile(path)
    assert figures(profile) == {"<module>": (0, 37), "swell": (26, 26), "slack": (11, 11)}
    assert figures(profile, by="line")["tides.py", 7] == (19, 19)
    assert len(profile.threads) == 1


def test_equal_stacks_add_up_and_are_stored_once(tmp_path):
    profile = read(tmp_path, "a;b 1\ra;c\t2\n\n  a;b   4 \n")
    assert figures(profile) == {"a": (0, 7), "b": (5, 5), "c": (2, 2)}
    assert (len(profile.data.stacks), profile.sampled, profile.warnings) == (2, {"samples"}, ())


def test_forgetting_parsed_text_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(text_stacks, "_BATCH_MEMO_BYTES", 0)
    monkeypatch.setattr(stream, "_BLOCK_SIZE", 6)  # it forgets between blocks
    profile = read(tmp_path, "a;b 1\nc;a 2\n" * 3)
    assert figures(profile) == {"a": (6, 9), "b": (3, 3), "c": (0, 6)}
    assert len(profile.data.stacks) == 2


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [3, 4, 1000])
def test_line_endings_wherever_blocks_end(tmp_path, monkeypatch, ending, size):
    monkeypatch.setattr(stream, "_BLOCK_SIZE", size)
    profile = read(tmp_path, f"a;b 1{ending}c;a 2{ending}" * 3)
    assert figures(profile) == {"a": (6, 9), "b": (3, 3), "c": (0, 6)}
    assert (len(profile.data.stacks), profile.warnings, profile.ends_mid_line) == (2, (), False)


def test_fractions_are_not_counts(tmp_path):
    profile = read(tmp_path, "a;b 1.5\na 1e+02\n")
    assert (total(profile), profile.sampled) == (101.5, set())


def test_junk_is_counted_and_comments_are_not(tmp_path):
    profile = read(tmp_path, "# run 7\nwarning\na;b 1\na;b -2\na 2\na 3\n 9\n")
    assert (total(profile), profile.warnings) == (6, ("skipped 2 lines that could not be read",))


def test_two_weights_on_every_line_are_before_and_after(tmp_path):
    profile = read(tmp_path, "a;b 1 20\na 3 40\na;c 5")
    assert figures(profile) == {"a": (40, 60), "b": (20, 20)}
    assert profile.cut_short and profile.caveat
    assert figures(read(tmp_path, "a;worker 1 20\na 40\n"))["worker 1"] == (20, 20)


@pytest.mark.parametrize(("last", "weight", "cut"), [("a;c 2", 3, False), ("a;c", 1, True), ("# end", 1, False)])
def test_last_line_without_newline(tmp_path, last, weight, cut):
    profile = read(tmp_path, "a;b 1\n" + last)
    assert (total(profile), profile.cut_short) == (weight, cut)


def test_weight_cut_by_the_end_of_compressed_data(tmp_path):
    profile = read(tmp_path, gzip.compress(b"a;b 1\na;c 2345\n", 0)[:-11])
    assert (total(profile), profile.cut_short) == (1, True)


@pytest.mark.parametrize(
    ("text", "name", "file", "line"),
    [
        ("run (a.py:2)", "run", "a.py", 2),
        (r"run (C:\Programs (x86)\a.py:2)", "run", r"C:\Programs (x86)\a.py", 2),
        ("f<int (*)()> (a.cc:3)", "f<int (*)()>", "a.cc", 3),
        ("run (a.py)", "run", "a.py", 0),
        ("block in run - my - app/a.rb:12", "block in run", "my - app/a.rb", 12),
        (r"C:\a.py:Mill.run:12", "Mill.run", r"C:\a.py", 12),
        ("farm/Mill.run:12_[j]", "farm/Mill.run", None, 12),
        ("JS:*run /a.js:3:14", "JS:*run /a.js:3:14", "/a.js", 0),
        ("f(int) (anonymous)", "f(int) (anonymous)", None, 0),
        ("<[[u8; 4]; 2]>::len", "<[[u8; 4]; 2]>::len", None, 0),
        ("<[Foo[x]; 2]>::len", "<[Foo[x]; 2]>::len", None, 0),
    ],
)
def test_frames(tmp_path, text, name, file, line):
    profile = read(tmp_path, f"{text} 1\n")
    assert [(function.name, function.file) for function in profile.functions] == [(name, file)]
    assert profile.frames.line.tolist() == [line]


def test_bracket_that_never_closes(tmp_path):
    assert callers(read(tmp_path, "f([B)_[j];g_[j] 1\n"), "g") == {"f([B)": 1}


def test_types_and_separators(tmp_path):
    profile = read(tmp_path, "wait (libc.so.6);-;vfs_read_[k] 2\n")
    assert callers(profile, "vfs_read") == {"wait": 2}
    assert figures(profile, by="type") == {"native": (0, 2), "kernel": (2, 2)}
    assert profile.functions[0].binary == "libc.so.6"


def test_thread_frames_are_threads(tmp_path):
    profile = read(
        tmp_path,
        'process 1:"python -c a;b";thread (7): Main;f 1\nprocess 2:"w";f 2\n[pool 1 tid=9];f 4\n'
        "thread (8) 8\n[unknown];f 16\n",
    )
    assert profile.threads == (("Main", "7"), ("w", "2"), ("pool 1", "9"))
    assert figures(profile) == {"f": (23, 23), "[unknown]": (0, 16)}


def test_stack_longer_than_the_head(tmp_path):
    profile = read(tmp_path, ";".join(f"function{n}" for n in range(10_000)) + " 3\n")
    assert figures(profile)["function9999"] == (3, 3)
    assert sniff(tmp_path / "profile") == "collapsed"


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("a.txt", "main;f 1\nmain 2\n", True),
        ("a.txt", "f (a.py:1) 1\n", True),
        ("a.txt", "main;f 1 2\n", True),
        ("a.txt", "main;f(int, char*);a::operator=(a const&) 1\nmain;g", True),
        ("a.folded", "main 1\n", True),
        ("a.collapsed", "main 1\n", True),
        ("a.folded", "not one\n", False),
        ("a.txt", "apples 1\npears 2\n", False),
        ("a.txt", "the 9\nof 8\nand 7\nto 6\n; 5\n&amp; 4\n", False),
        ("a.log", "2026-01-01 12:00:00 request done; status 200\n" * 3, False),
        ("a.log", "ERROR failed in (main.py:12) 500\n" * 3, False),
        ("a.log", "user=a;action=login;took 12\n" * 3, False),
        ("a.csv", "name;town;room\nAda;Bath;Room 12\nBo;York;Room 3\n", False),
        ("a.csv", "1;Ada;High Street 12\n2;Bo;Low Street 3\n", False),
        ("a.csv", "Ada; 12\nBo; 3\n", False),
        ("a.js", "var a=1;function f(){g()};return void 0", False),
        ("a.js", "var a=1;f(a);" * 9000 + "a=void 0", False),
        ("a.md", "It was late; we read chapter 3\nShe left; he stayed until 1984\n", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unasked(tmp_path, name, text, found):
    (tmp_path / name).write_text(text)
    assert sniff(tmp_path / name) == ("collapsed" if found else None)


@pytest.mark.parametrize("text", ["no weights\nat all\n", "1\n2\n", "a;" * 40_000], ids=len)
def test_refuses(tmp_path, text):
    with pytest.raises(ProflsError):
        read(tmp_path, text)
