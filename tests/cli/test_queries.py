import codecs
import ctypes
import errno
import gzip
import json
import os
import subprocess
import sys

import pytest

from tests.support.commands import ask, run
from tests.support.figures import FIXTURES
from tests.support.platforms import IS_WINDOWS
from tests.support.programs import APP, cpuprofile, folded, write
from tests.support.zstd import zstd

NO_SUCH_FILE = ctypes.FormatError(errno.ENOENT).rstrip(".") if IS_WINDOWS else "No such file"
DEMO = FIXTURES / "demo" / "wordstats.speedscope.json"
PSTATS = next((FIXTURES / "cprofile").glob("*.prof*"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"p": folded(), "app.py": APP, "v8": cpuprofile()})


def rows(*words, keys=("self", "total")):
    return [(row["name"], *(row[key] for key in keys)) for row in ask(*words)["rows"]]


def tree(nodes):
    return {(row["name"], row["total"]): tree(row["children"]) for row in nodes}


def test_tables():
    assert rows("top", "p") == [("parse", 100, 100), ("main", 0, 100), ("load", 0, 70)]
    assert rows("top", "p", "--by", "line", "--limit", 2, keys=("line", "self")) == [("parse", 4, 80), ("parse", 3, 20)]
    assert rows("top", "p", "--by", "file") == [("/ci/app.py", 100, 100)]
    assert rows("top", "v8", "--by", "type", "--metric", "samples") == [("v8js", 10, 10)]
    assert rows("callees", "main", "p", keys=("sites",)) == [
        ("load", [{"line": 13, "total": 70}]),
        ("parse", [{"line": 14, "total": 30}]),
    ]
    assert tree(ask("callers", "parse", "p", "--depth", 0)["rows"]) == {
        ("load", 70): {("main", 70): {}},
        ("main", 30): {},
    }
    assert rows("hot-path", "p", keys=("line",)) == [("main", 13), ("load", 9), ("parse", 4)]
    assert "70.0%  70  ███████     load" in run("callers", "parse", "p").out
    assert "█ 80.0% 80 samples" in run("annotate", "app.py", "p").out


def test_modules_are_packages_where_the_language_has_them(tmp_path):
    write(tmp_path, {"p": "example.com/a/b.(*T).M (x.go:1);example.com/a/b.F[x.y/z] (y.go:1);java/util/Map.get 1\n"})
    assert rows("top", "p", "--by", "module") == [("java.util", 1, 1), ("example.com/a/b", 0, 1)]


def test_the_lifted_view_takes_a_shared_helper_out_of_its_callers(tmp_path):
    write(tmp_path, {"p": "main;a 5\nmain;a;xml 15\nmain;a;xml;xml 30\nmain;b 5\nmain;b;xml 45\n"})
    assert tree(ask("tree", "p", "--view", "lifted")["rows"]) == {
        ("xml", 90): {("xml", 30): {}},
        ("main", 10): {("a", 5): {}, ("b", 5): {}},
    }
    assert tree(ask("tree", "p", "--view", "bottom-up", "--depth", 2)["rows"])[("xml", 90)] == {
        ("b", 45): {},
        ("xml", 30): {},
        ("a", 15): {},
    }


def test_selection():
    assert ask("top", "v8", "--metric", "samples", "--time", "0.002:0.005")["total"] == 3
    assert ask("top", "v8", "--metric", "samples", "--label", "type=v8js")["total"] == 10
    assert rows("top", "p", "--called-from", "app.py:14") == [("parse", 30, 30), ("main", 0, 30)]
    thread = ask("info", DEMO)["threads"][0]
    assert ask("top", DEMO, "--thread", thread)["total"] == ask("top", DEMO)["total"]
    mine = ask("top", DEMO, "--only-my-code", "--root", DEMO.parent)["rows"]
    assert {row["file"] for row in mine} == {"/srv/wordstats/spelling.py", "/srv/wordstats/wordstats.py"}


def test_merging(tmp_path):
    write(tmp_path, {"runs/a.folded": folded(1), "runs/b.folded": folded(2), "runs/notes.txt": "hello"})
    assert ask("top", "runs")["total"] == 63
    assert ask("top", "v8", DEMO)["total"] == 9e6 + ask("top", DEMO)["total"]
    assert (ask("top", "v8", "p")["metric"], ask("top", "v8", "p")["total"]) == ("samples", 110)
    with_pairs = ask("callers", "distance", PSTATS, DEMO)
    assert with_pairs["total"] == pytest.approx(ask("top", PSTATS)["total"] + ask("top", DEMO)["total"])
    assert [row["sites"] for row in with_pairs["rows"]] == [
        row["sites"] for row in ask("callers", "distance", DEMO)["rows"]
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["top", "nothing"], f"nothing: {NO_SUCH_FILE}"),
        (["top", "app.py"], "app.py: not a profile"),
        (["top", "p", "--metric", "cpu"], "the metrics are: samples"),
        (["top", DEMO, "--thread", "x"], "the threads are: "),
        (["top", "p", "--time", "0:1"], "no timestamps"),
        (["top", "v8", "--time", "2"], "START:END"),
        (["top", "p", "--label", "a=b"], "the labels are: "),
        (["top", "p", "--focus", "("], "not a regular expression"),
        (["top", "p", PSTATS], "cannot be merged"),
        (["top", "p", "--baseline", PSTATS], "cannot be the baseline"),
        (["top", "p", "--fail-over", 1], "needs a --baseline"),
        (["top", PSTATS, "--baseline", PSTATS, "--fail-over", 1], "needs sample counts"),
        (["top", "p", "--baseline", "p", "--work", 2], "both sides"),
        (["top", PSTATS, "--hide", "x"], "no stacks"),
        (["tree", PSTATS], "gives no tree"),
        (["callers", "pars", "p"], "the nearest names are: parse"),
        (["annotate", "gone.py"], "gone.py: there is no such source file"),
    ],
)
def test_bad_input_gets_one_message(words, message):
    status, out, err = run(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("text", [folded(), cpuprofile()])
@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: gzip.compress(text[:50].encode()) + gzip.compress(text[50:].encode()),
        lambda text: zstd.compress(text.encode()),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: gzip.compress(text.encode("utf-16")),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: "\r\n\r\n" + text.replace("\n", "\r\n\r\n"),
    ],
)
def test_the_front_door(tmp_path, text, disguise):
    write(tmp_path, {"clean": text, "other.png": disguise(text)})
    assert ask("top", "other.png")["rows"] == ask("top", "clean")["rows"] != []


@pytest.mark.parametrize(
    ("variable", "content"),
    [
        ("BYTES", gzip.compress(b"a;b 1\n" * 100, mtime=0)),
        ("DEPTH", "a;" * 100 + "a 1\n"),
        ("NAME", "a" * 101 + ";b 1\n"),
    ],
)
def test_limits(tmp_path, monkeypatch, variable, content):
    write(tmp_path, {"big": content})
    assert run("top", "big").status == 0
    monkeypatch.setenv(f"PROFLS_MAX_{variable}", "100")
    assert f"set PROFLS_MAX_{variable} to raise it" in run("top", "big").err


@pytest.mark.parametrize(
    ("content", "advice"),
    [('{"snapshot": {"meta": {}}, "nodes": [1]}', "--heap-prof"), ("goroutine profile: total 4\n", "debug=0")],
)
def test_a_near_miss_is_named(tmp_path, content, advice):
    write(tmp_path, {"near": content})
    assert advice in run("top", "near").err


def test_a_terminal_escape_is_shown_and_not_obeyed(tmp_path):
    write(tmp_path, {"p": "main;\x1b[2J\x07[bold]<lambda> 1\n"})
    assert r"\x1b[2J\x07[bold]<lambda>" in run("top", "p").out
    assert "\x1b" not in run("tree", "p").out


def test_a_table_without_its_source_imports_neither_the_server_nor_the_grammars():
    os.remove("app.py")
    code = "import sys; from profls.cli import main; main(['top', 'p']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in modules
    assert not {"pygls", "lsprotocol", "httpx", "profls.system.watches", "tree_sitter", "google.protobuf"} & set(
        modules
    )


def test_idle_time_swells_no_group(tmp_path):
    frames = [{"functionName": name} for name in ("(idle)", "(program)")]
    nodes = [{"id": id, "callFrame": frame} for id, frame in enumerate(frames)]
    write(tmp_path, {"idle": json.dumps({"nodes": nodes, "samples": [0, 0, 0, 1], "timeDeltas": [1] * 4})})
    for by in ("file", "module", "type"):
        assert rows("top", "idle", "--metric", "samples", "--by", by, keys=["share"]) == [
            ("(idle)", None),
            ("(unknown)", 1),
        ]


def test_ten_thousand_frames_work_and_a_cut_tree_says_so(tmp_path):
    write(tmp_path, {"deep": ";".join(f"f{n}" for n in range(10_000)) + " 1\n"})
    assert rows("top", "deep", "--limit", 1) == [("f9999", 1, 1)]
    for command in ("tree", "hot-path"):
        assert "deeper than the 200 levels" in run(command, "deep").err
