"""`record --pid` on Node processes that these tests start."""

import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack

import psutil
import pytest

from tests.support.capturing import PROFLS, names, profiles, profls, rows
from tests.support.programs import write

WORK = """function checksum(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}
function churn() { globalThis.last = new Array(100000).fill(1); }
"""
READY = 'require("fs").writeSync(1, "ready\\n");'
BUSY = WORK + READY + "for (;;) checksum(20000);"
IDLE = READY + "setInterval(() => {}, 1000);"
ANY_PORT = "--inspect-port=0"


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start_node(source, *options):
            write(tmp_path, {"app.js": source})
            os.utime(tmp_path / "app.js", (0, 0))  # The system tells a process's start only to the second.
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = stack.enter_context(subprocess.Popen(["node", *options, "app.js"], cwd=tmp_path, **pipes))
            stack.callback(process.kill)
            assert process.stdout.readline() == b"ready\n"
            return process

        yield start_node


def attach(folder, process, *options):
    return profls(folder, "record", "--pid", process.pid, "--seconds", "1", *options)


def ports_of(process):
    return [each.laddr.port for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def start_recording(folder, process):
    recording = subprocess.Popen([*PROFLS, "record", "--pid", str(process.pid)], cwd=folder, start_new_session=True)
    wait_until(lambda: any(folder.glob(".profiles/.cache/*/started")))
    return recording


def test_a_busy_main_thread_is_recorded_again_and_again_and_left_as_it_was(tmp_path, start):
    process = start(BUSY, ANY_PORT, "--no-turbo-inlining")
    for _ in range(2):
        done = attach(tmp_path, process, "--output", "out")
        assert done.returncode == 0, done.stderr
        hottest = rows(tmp_path / "out", "top", "--by", "line")[0]
        assert (hottest["name"], hottest["line"]) == ("checksum", 3)
        assert (process.poll(), ports_of(process)) == (None, [])


def test_wall_mode_reaches_a_worker(tmp_path, start):
    source = f"""const {{ Worker, isMainThread }} = require("worker_threads");
        if (isMainThread) new Worker(__filename).on("online", () => {{ {READY} }});
        else setInterval(function nap() {{
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
        }}, 1);"""
    done = attach(tmp_path, start(source, ANY_PORT), "--mode", "wall")
    assert done.returncode == 0, done.stderr
    hottest = rows(*profiles(tmp_path), "top", "--by", "line")[0]
    assert (hottest["name"], hottest["line"]) == ("nap", 4)


def test_memory_mode(tmp_path, start):
    done = attach(tmp_path, start(WORK + READY + "setInterval(churn, 5);", ANY_PORT), "--mode", "memory")
    assert done.returncode == 0, done.stderr
    hottest = rows(*profiles(tmp_path), "top", "--by", "line")[0]
    assert (hottest["name"], hottest["line"]) == ("churn", 6)


def test_the_inspector_closes_when_profls_is_killed(tmp_path, start):
    process = start(BUSY, ANY_PORT)
    with start_recording(tmp_path, process) as recording:
        assert ports_of(process)
        recording.kill()
    wait_until(lambda: not ports_of(process))
    assert process.poll() is None


def test_ctrl_c_keeps_the_profile(tmp_path, start):
    process = start(BUSY, ANY_PORT)
    with start_recording(tmp_path, process) as recording:
        recording.send_signal(signal.SIGINT)
    assert (recording.returncode, process.poll(), ports_of(process)) == (0, None, [])
    assert len(profiles(tmp_path)) == 1


def test_the_end_of_the_process_keeps_the_profile_and_its_status(tmp_path, start):
    last_work = 'process.stdin.on("data", function last() { checksum(5e7); process.exit(3); });'
    process = start(WORK + last_work + READY, ANY_PORT)
    with start_recording(tmp_path, process) as recording:
        process.communicate(b"go\n")
    assert (recording.returncode, process.returncode) == (0, 3)
    assert "last" in names(*profiles(tmp_path))


def test_an_inspector_that_was_open_stays_open(tmp_path, start):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = start('process.on("SIGUSR1", () => process.exit(1));' + BUSY, f"--inspect={port}")
    assert attach(tmp_path, process).returncode == 0
    assert ports_of(process) == [port]


@pytest.mark.parametrize(
    ("prelude", "options", "reason"),
    [
        ('process.on("SIGUSR1", () => process.exit(1));', [ANY_PORT], "handles SIGUSR1 itself"),
        ('process.on("SIGUSR1", Date).off("SIGUSR1", Date);', [ANY_PORT], "may die of it"),
        ("", ["--inspect-port=0.0.0.0:0"], "other machines"),
    ],
)
def test_a_process_that_the_signal_could_harm_is_refused(tmp_path, start, prelude, options, reason):
    process = start(prelude + IDLE, *options)
    done = attach(tmp_path, process)
    assert (done.returncode, reason in done.stderr) == (2, True), done.stderr
    assert (process.poll(), ports_of(process)) == (None, [])


def test_the_port_of_another_process_is_never_spoken_to(tmp_path, start):
    with socket.create_server(("127.0.0.1", 0)) as other:
        done = attach(tmp_path, start(IDLE, f"--inspect-port={other.getsockname()[1]}"))
        assert (done.returncode, "another process has port" in done.stderr) == (2, True), done.stderr
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_process_that_is_not_node_is_refused(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        done = attach(tmp_path, process, "--profiler", "node")
        assert (done.returncode, "is not Node" in done.stderr, process.poll()) == (2, True, None)
