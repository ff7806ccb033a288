import gzip
import json
import os
import signal
import subprocess
import time
from functools import partial

import pytest

from tests.support.capturing import PROFLS, profls
from tests.support.commands import ask, run
from tests.support.platforms import needs_signals, not_on_windows
from tests.support.programs import write

FOLDED = "main (app.py:2);work (app.py:5) 7\nmain (app.py:2) 3\n"
APP = "def main():\n    work()\n\ndef work():\n    pass\n"
needs_named_pipes = not_on_windows("Windows has no /dev/fd and no named pipes in folders")


@pytest.fixture
def pipe(tmp_path, monkeypatch):
    """Gives the path of a pipe that holds some bytes, as `<(...)` does. Nothing may be left in the temporary folder."""
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    opened = []

    def holding(content):
        reading, writing = os.pipe()
        os.write(writing, content)
        os.close(writing)
        opened.append(reading)
        return f"/dev/fd/{reading}"

    yield holding
    for descriptor in opened:
        os.close(descriptor)
    assert not os.listdir(temporary)


@pytest.mark.parametrize("name", ["-", pytest.param("/dev/stdin", marks=needs_named_pipes)])
def test_standard_input(tmp_path, name):
    done = profls(tmp_path, "top", name, "--json", stdin=FOLDED)
    assert [(row["name"], row["self"]) for row in json.loads(done.stdout)["rows"]] == [("work", 7), ("main", 3)]


@needs_named_pipes
@pytest.mark.parametrize(
    "query", ["top", "tree", "callers work", "callees main", "hot-path", "annotate app.py", "info", "doctor", "report"]
)
def test_every_query_says_of_a_pipe_what_it_says_of_a_file(tmp_path, monkeypatch, pipe, query):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"app.py": APP})
    piped = pipe(gzip.compress(FOLDED.encode()))
    name = f"pipe-{os.path.basename(piped)}"
    from_pipe = run(*query.split(), piped)
    write(tmp_path, {name: FOLDED})
    from_file = run(*query.split(), name)
    assert from_pipe.status == 0
    # These two say where the file is.
    if query in ("info", "doctor"):
        assert len(from_pipe.out.splitlines()) == len(from_file.out.splitlines())
    else:
        assert from_pipe == from_file


@needs_named_pipes
def test_a_profile_and_its_baseline_come_from_two_pipes(pipe):
    words = ["top", pipe(FOLDED.encode()), "--baseline", pipe(b"main (app.py:2) 10\n")]
    rows = {row["name"]: row for row in ask(*words)["rows"]}
    assert (rows["main"]["self"], rows["main"]["baseline_self"]) == (3, 10)


@needs_named_pipes
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "nothing came through the pipe"),
        (FOLDED.encode() * 30, "over the limit of 1,000 bytes"),
        (gzip.compress(FOLDED.encode() * 30), "over the limit of 1,000 bytes"),
    ],
    ids=["empty", "large", "large once decompressed"],
)
def test_an_error_names_the_pipe(pipe, monkeypatch, content, cause):
    monkeypatch.setenv("PROFLS_MAX_BYTES", "1000")
    piped = pipe(content)
    result = run("top", piped)
    assert result.status == 2
    assert result.err.startswith(f"profls: pipe-{os.path.basename(piped)}: {cause}")


@needs_named_pipes
def test_a_named_pipe_without_a_writer_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert run("top", tmp_path / "fifo").err == "profls: fifo: nothing came through the pipe\n"


def test_standard_input_cannot_be_named_twice():
    assert "only once" in run("top", "-", "--baseline", "-").err


@needs_named_pipes
def test_a_warning_names_the_pipe_and_not_its_copy(pipe):
    assert run("top", pipe(gzip.compress(FOLDED.encode() * 500)[:-8])).err.startswith("profls: pipe-")


def test_a_file_can_still_have_a_dash_for_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"-": FOLDED})
    assert ask("top", "./-")["total"] == 10


@needs_signals
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_the_copy_is_deleted_when_profls_is_told_to_end(tmp_path, name):
    ending = getattr(signal, name)
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    as_usual = partial(signal.signal, ending, signal.SIG_DFL)  # the tests may run under nohup
    with subprocess.Popen(
        [*PROFLS, "top", "-"], stdin=subprocess.PIPE, env=environment, preexec_fn=as_usual
    ) as process:
        while not list(tmp_path.glob("*/stdin")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(ending)
        assert process.wait(60) == 128 + ending
    assert not os.listdir(tmp_path)
