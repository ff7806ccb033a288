import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.capturing import PROFLS, profls
from tests.support.platforms import needs_shell, not_on_windows
from tests.support.programs import write

CHECKOUT = Path(__file__).parents[2]


def test_piped_output_is_utf8_whatever_the_code_page(tmp_path):
    write(tmp_path, {"p.folded": "main;计算 7\n"})
    assert "计算" in profls(tmp_path, "top", "p.folded", PYTHONIOENCODING="cp1252").stdout
    assert "没有" in profls(tmp_path, "top", "没有", PYTHONIOENCODING="cp1252").stderr


def test_the_demo_prints_into_a_pipe_whatever_the_code_page():
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-m", "docs.demo"], cwd=CHECKOUT, env=environment, capture_output=True)
    assert "█ 50.7%" in done.stdout.decode(), done.stderr


@needs_shell
@pytest.mark.parametrize(
    ("redirection", "cause"),
    [
        (">&-", "standard output is closed"),
        pytest.param(
            ">/dev/full",
            "No space left on device",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full"),
        ),
    ],
)
def test_a_result_that_cannot_be_written_is_an_error(tmp_path, redirection, cause):
    write(tmp_path, {"p.folded": "main;work 7\n"})
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *PROFLS, "top", "p.folded"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"profls: cannot write the result: {cause}\n")


def test_ctrl_c_during_the_imports_prints_nothing():
    program = """
import sys
import profls.__main__

class Interrupting:
    def find_spec(self, *_):
        raise KeyboardInterrupt

sys.meta_path.insert(0, Interrupting())
profls.__main__.run()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


@not_on_windows("Windows always has names in Unicode")
def test_a_file_with_an_accent_gets_figures_where_names_are_ascii(tmp_path):
    write(tmp_path, {"é.py": "def f():\n    g()\n", "p.folded": "f (é.py:2) 5\n"})
    done = profls(tmp_path, "annotate", "é.py", "p.folded", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert "100%" in done.stdout, done.stderr
