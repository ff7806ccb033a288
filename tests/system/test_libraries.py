"""What takes the place of a library on a platform that has no wheel for it."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.support.programs import APP, folded, write


def without(module, folder, *arguments):
    code = f"import sys; sys.modules[{module!r}] = None; from profls.__main__ import run; run()"
    return subprocess.run([sys.executable, "-c", code, *arguments], cwd=folder, capture_output=True, encoding="utf-8")


def test_without_isal_zlib_reads_large_joined_and_padded_members(tmp_path):
    member = gzip.compress(b"main;work 1\n" * 400_000)
    write(tmp_path, {"p.gz": member + bytes(9) + member})
    done = without("isal", tmp_path, "top", "p.gz", "--json")
    assert (json.loads(done.stdout)["rows"][0]["self"], done.stderr) == (800_000, "")


@pytest.mark.parametrize(
    ("damage", "message"), [(lambda data: data[:-30], "cut short"), (lambda data: data[:-8] + bytes(8), "damaged")]
)
def test_without_isal_damage_is_told(tmp_path, damage, message):
    text = "".join(f"main;work{number} 1\n" for number in range(5000))
    write(tmp_path, {"p.gz": damage(gzip.compress(text.encode()))})
    assert message in without("isal", tmp_path, "top", "p.gz").stderr


@pytest.mark.parametrize(("name", "is_told"), [("_ZN4shop5totalEv", True), ("total", False)])
def test_without_the_demangler_mangled_names_stay_and_a_warning_says_why(tmp_path, name, is_told):
    write(tmp_path, {"p.folded": f"main;{name} 7\n"})
    done = without("multi_demangle", tmp_path, "top", "p.folded", "--json")
    assert json.loads(done.stdout)["rows"][0]["name"] == name
    assert ("multi-demangle is not installed" in done.stderr) == is_told


def test_without_the_parser_lines_keep_their_figures_and_a_warning_says_what_is_missing(tmp_path):
    write(tmp_path, {"app.py": APP}, age=60)
    write(tmp_path, {"p.folded": folded()})
    done = without("tree_sitter", tmp_path, "annotate", "app.py", "p.folded", "--json")
    assert {row["line"]: row["self"] for row in json.loads(done.stdout)["lines"] if row["self"]} == {3: 20, 4: 80}
    assert "tree-sitter is not installed" in done.stderr
