"""Notebooks in a real kernel: `record`, `%prun` and the cell magic."""

import os
import sys
from typing import NamedTuple

import pytest
from jupyter_client.manager import start_new_kernel

from profls.facts.stored import read_facts
from tests.support.capturing import profiles, profls
from tests.support.commands import annotate, ask
from tests.support.notebooks import PROSE, write_notebook

SPIN = """

import time
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: sum(range(2000))
"""
SECONDS_TO_ANSWER = 120


def heaviest(root, profile, key="total"):
    """The (cell, line) of the lines that have a tenth of the weight."""
    found = annotate(root, "a.ipynb", profile)
    return {(row["cell"], row["line"]) for row in found["lines"] if row[key] > found["total"] / 10}


def test_record_shows_cells_and_compares_across_an_edit(tmp_path, monkeypatch):
    def record(seconds):
        timed = f"%%time\nx = 1\nspin({seconds})"
        write_notebook(tmp_path / "a.ipynb", PROSE, SPIN, timed, "%prun -q -D cell.prof spin(0.01)", ids="abcd")
        write_notebook(tmp_path / "copy.ipynb", PROSE, SPIN, timed, ids="abc")
        done = profls(tmp_path, "record", "--", "jupyter", "execute", "--inplace", "a.ipynb")
        assert done.returncode == 0, done.stderr
        return done.stderr

    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}")
    assert "a.ipynb cell 2:4" in record(1.5)
    [first] = profiles(tmp_path)
    assert heaviest(tmp_path, first) == {(2, 6), (3, 1), (3, 3)}
    (tmp_path / "copy.ipynb").unlink()
    [function] = annotate(tmp_path, "a.ipynb", "cell.prof")["functions"]
    assert (function["name"], function["cell"], function["line"]) == ("spin", 2, 4)
    sources = read_facts(first).sources
    assert list(sources) == ["a.ipynb"]
    assert "CPU times" in (tmp_path / "a.ipynb").read_text()
    assert "CPU times" not in repr(sources)

    assert f"Against {first.name}" in record(0.5)
    # The facts alone must do.
    monkeypatch.setenv("PROFLS_CACHE", str(tmp_path / "another cache"))
    rows = ask("top", profiles(tmp_path)[-1], "--previous", "--by", "line", "--root", tmp_path)["rows"]
    [call] = [row for row in rows if row.get("place") == "a.ipynb cell 3:3"]
    assert call["baseline_total"] > call["total"] > 0


class Reply(NamedTuple):
    value: str | None
    error: str | None
    printed: str
    traceback: str


class LiveKernel:
    def __init__(self, folder):
        self.manager, self.client = start_new_kernel(cwd=str(folder), startup_timeout=SECONDS_TO_ANSWER)

    def run(self, code, cell_id=None):
        """Interrupts the cell once it prints `ready`."""
        content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell_id})
        self.client.shell_channel.send(request)
        reply = Reply(None, None, "", "")
        while True:
            message = self.client.get_iopub_msg(timeout=SECONDS_TO_ANSWER)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if content.get("execution_state") == "idle":
                return reply
            if message["msg_type"] == "execute_result":
                reply = reply._replace(value=content["data"]["text/plain"])
            elif message["msg_type"] == "error":
                reply = reply._replace(error=content["ename"], traceback="".join(content["traceback"]))
            elif message["msg_type"] == "stream":
                reply = reply._replace(printed=reply.printed + content["text"])
                if content["text"].startswith("ready"):
                    self.manager.interrupt_kernel()


@pytest.fixture
def kernel(tmp_path):
    """It has run the first two code cells of a.ipynb."""
    write_notebook(tmp_path / "a.ipynb", PROSE, SPIN, "%load_ext profls", ids="abc")
    write_notebook(tmp_path / "other.ipynb", "%load_ext profls")
    started = LiveKernel(tmp_path)
    try:
        assert started.run(SPIN).error is None
        assert started.run("%load_ext profls") == Reply(None, None, "", "")
        yield started
    finally:
        started.client.stop_channels()
        started.manager.shutdown_kernel(now=True)


def newest(folder):
    return max(profiles(folder), key=lambda path: read_facts(path).started)


def test_the_magic_records_each_mode(tmp_path, kernel):
    cpu = "%%profls\ntime.sleep(0.6)\nspin(0.6)\n6 * 7"
    wall = "%%profls --mode wall\nimport asyncio\n\nawait asyncio.sleep(1)\ntime.sleep(1)\n'woken'"
    memory = "%%profls --mode memory\nsmall = [0] * 9\nlarge = bytearray(50_000_000)"
    stacked = "%%profls\n%%time\n\nspin(0.5)"
    write_notebook(tmp_path / "a.ipynb", PROSE, SPIN, "%load_ext profls", cpu, wall, memory, stacked)
    kernel.run("import os; path = os.environ['PATH'] = os.getcwd() + os.pathsep + os.environ['PATH']; os.chdir('..')")

    reply = kernel.run(cpu)
    assert reply.value == "42"
    assert "a.ipynb cell 2:6  while time.process_time() < end" in reply.printed
    assert heaviest(tmp_path, newest(tmp_path)) == {(2, 6), (4, 3)}

    reply = kernel.run(wall)
    assert reply.value == "'woken'"
    assert "line 4  await asyncio.sleep(1)" in reply.printed
    assert heaviest(tmp_path, newest(tmp_path), "self") == {(5, 4), (5, 5)}

    assert kernel.run(memory).error is None
    assert heaviest(tmp_path, newest(tmp_path)) == {(6, 3)}

    assert "CPU times" in kernel.run(stacked).printed
    assert heaviest(tmp_path, newest(tmp_path)) == {(2, 6), (7, 1), (7, 4)}
    assert [read_facts(path).has_failed for path in profiles(tmp_path)] == [False] * 4
    assert kernel.run("path == os.environ['PATH']").value == "True"


def test_the_magic_compares_the_edits_of_an_unsaved_cell(tmp_path, kernel):
    kernel.run("%reload_ext profls")
    code = "%%profls\ndef work():\n    spin(0.9)\nwork()"
    assert "Against" not in kernel.run(code, "cell:1").printed
    assert "Against" not in kernel.run("%%profls\nspin(0.2)", "cell:2").printed
    first = min(profiles(tmp_path), key=lambda path: read_facts(path).started)
    edited = code.replace("0.9", "0.3")
    assert f"Against {first.name}" in kernel.run(edited, "cell:1").printed
    write_notebook(tmp_path / "a.ipynb", edited, SPIN)
    assert heaviest(tmp_path, newest(tmp_path)) == {(1, 3), (1, 4), (2, 6)}


def test_the_magic_keeps_errors_and_what_was_recorded_before_them(tmp_path, kernel):
    reply = kernel.run("%%profls\nspin(0.3)\n1 / 0")
    assert reply.error == "ZeroDivisionError"
    assert "line 3" in reply.traceback
    assert "magic.py" not in reply.traceback
    assert read_facts(newest(tmp_path)).status == 1

    # ipykernel acts on an interrupt only when its event loop next wakes, so one long sleep could outlast it.
    for wait in ("spin(600)", "while True: await __import__('asyncio').sleep(0.1)"):
        reply = kernel.run(f"%%profls --mode wall\nspin(0.3)\nprint('ready', flush=True)\n{wait}")
        assert reply.error in ("KeyboardInterrupt", "CancelledError")
        assert "a.ipynb cell 2:6" in reply.printed
        assert read_facts(newest(tmp_path)).interrupted
    assert len(profiles(tmp_path)) == 3

    assert "write %%profls [--mode cpu|wall|memory]" in kernel.run("%%profls --mode disk\nran = True").printed
    assert kernel.run("ran").error == "NameError"
    assert kernel.run("%%profls\nif").error == "SyntaxError"
    assert kernel.run("1").printed == ""
