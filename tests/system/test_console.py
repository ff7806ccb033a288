import os
import subprocess
import sys
from pathlib import Path

from tests.support.capturing import profls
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
