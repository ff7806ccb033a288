"""Each mode of recording Python, with py-spy, memray and the sampler of Python 3.15."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager
from pathlib import Path

import pytest

from profls.facts.stored import read_facts
from tests.support import guilty_python as guilty
from tests.support.capturing import ENDLESS, POOL, PROFLS, WAYS_TO_STOP, WORK, names, profiles, profls, rows
from tests.support.guilty_python import Recorded
from tests.support.programs import write

SAMPLERS = ["py-spy", "tachyon"]
UV = str(Path(sysconfig.get_path("scripts"), "uv"))


def python_for(sampler):
    python = sys.executable if sampler == "py-spy" else shutil.which("python3.15")
    assert python, "python3.15 is not on PATH"
    return python


def record(folder, source, profiler, *options):
    """The profiler is not named, so that its choice is tested too."""
    recorded = Recorded(folder, source, *options, "--", python_for(profiler), "app.py")
    assert read_facts(recorded.profile).profiler == profiler
    return recorded


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_waits_of_threads(tmp_path, sampler):
    guilty.check_threads(record(tmp_path, guilty.THREADS, sampler, "--mode", "wall"))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_waits_of_tasks(tmp_path, sampler):
    guilty.check_tasks(record(tmp_path, guilty.TASKS, sampler, "--mode", "wall"))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_garbage_collection_is_a_cost_of_its_own(tmp_path, sampler):
    recorded = record(tmp_path, guilty.GARBAGE, sampler)
    assert recorded.query("top")["rows"][0]["name"] == "<GC>"
    assert recorded.by_comment("total")["collects"] > 5 * recorded.by_comment()["collects"]
    assert "Garbage collection took" in recorded.done.stderr and "mostly waited" not in recorded.done.stderr


def test_tachyon_follows_a_pool_and_leaves_out_waiting(tmp_path):
    write(tmp_path, {"work.py": WORK})
    recorded = record(tmp_path, POOL.replace("sys.argv[1]", '"forkserver"'), "tachyon")
    hottest = recorded.query("top", "--by", "line")["rows"][0]
    assert hottest["name"] == "spin" and hottest["line"] in (6, 7)
    assert "in_worker" in names(recorded.profile, "callers", "spin")


@pytest.mark.parametrize("stop", WAYS_TO_STOP[:2])
def test_tachyon_samples_on_while_an_interrupted_program_cleans_up(tmp_path, stop):
    write(tmp_path, {"work.py": WORK, "endless.py": ENDLESS})
    done = stop(tmp_path, "record", "--", python_for("tachyon"), "endless.py")
    assert (done.returncode, "cleaned up" in done.stdout) == (7, True)
    assert "clean_up" in names(*profiles(tmp_path))


def test_memray_finds_the_churn_the_peak_and_the_leak(tmp_path):
    recorded = Recorded(tmp_path, guilty.MEMORY, "--mode", "memory", "--", sys.executable, "app.py")
    assert recorded.hottest() == "churn"
    assert recorded.query("tree", "--focus", "churn")["rows"][0]["name"] == "<module>"
    assert 100_000_000 <= recorded.by_comment()["churn"] < 100_100_000
    guilty.check_held_memory(recorded)


def test_memray_keeps_the_workers_of_a_pool_and_an_interrupted_run(tmp_path):
    keeping = WORK.replace("def in_worker(seconds):", "def in_worker(seconds):\n    time.kept = bytearray(9_000_000)")
    napping = ENDLESS.replace("work.spin(60)", "work.time.sleep(60)").replace("0.5", "0.01").replace("0.3", "0.01")
    write(tmp_path, {"work.py": keeping, "pool.py": POOL.replace("0.6", "0.05"), "endless.py": napping})
    done = profls(tmp_path, "record", "--mode", "memory", "-o", "pool.pprof", sys.executable, "pool.py", "fork")
    assert done.returncode == 0, done.stderr
    [in_worker] = [row for row in rows(tmp_path / "pool.pprof") if row["name"] == "in_worker"]
    assert 18_000_000 <= in_worker["self"] < 18_010_000
    assert WAYS_TO_STOP[0](tmp_path, "record", "--mode", "memory", sys.executable, "endless.py").returncode == 7
    assert "clean_up" in names(*profiles(tmp_path))


def test_memray_gives_way_to_the_programs_own(tmp_path):
    source = """
import memray
before = bytearray(50_000_000)  # before
with memray.Tracker("own.bin"):
    inside = bytearray(7_000_000)
print(memray.FileReader("own.bin").metadata.peak_memory // 1_000_000)
"""
    recorded = Recorded(tmp_path, source, "--mode", "memory", "--", sys.executable, "app.py")
    assert (recorded.done.stdout, recorded.hottest()) == ("7\n", "before")
    assert "started a memray of its own" in recorded.done.stderr and ".failed." in recorded.profile.name


@pytest.mark.parametrize(("profiler", "mode"), [("tachyon", "wall"), ("tracemalloc", "memory")])
def test_a_hooks_thread_causes_no_warning_at_a_fork(tmp_path, profiler, mode):
    source = "import os, time\ntime.sleep(0.3)\nos.wait() if os.fork() else os._exit(0)\n"
    recorded = Recorded(tmp_path, source, "--mode", mode, "--profiler", profiler, python_for("tachyon"), "app.py")
    assert "Warning" not in recorded.done.stderr


def test_a_note_says_that_py_spy_cannot_follow_an_exec(tmp_path):
    source = "import os, sys, time\ntime.sleep(0.6)\nos.execv(sys.executable, [sys.executable, '-c', ''])\n"
    assert "replaced itself" in record(tmp_path, source, "py-spy", "--mode", "wall").done.stderr


def test_a_python_without_memray_borrows_ours_or_is_told_how_to_get_it(tmp_path):
    venv.create(tmp_path / "bare")
    program = ("-c", "kept = bytearray(999_999)")
    profls(tmp_path, "record", "--mode", "memory", "-o", "lent.pprof", tmp_path / "bare/bin/python", *program)
    assert read_facts(tmp_path / "lent.pprof").profiler == "memray"
    newer = tmp_path / "newer/bin/python"
    subprocess.run([python_for("tachyon"), "-m", "venv", "--without-pip", tmp_path / "newer"], check=True)
    done = profls(tmp_path, "record", "--mode", "memory", "-o", "own.pprof", newer, *program)
    assert f"`uv pip install -p {newer} memray`" in done.stderr
    assert read_facts(tmp_path / "own.pprof").profiler == "tracemalloc"


@pytest.mark.parametrize("target", [["app.py"], ["--python", sys.executable, "-m", "app"]])
def test_uvs_build_is_no_part_of_the_recording(tmp_path, target):
    backend = """
import time, zipfile
def build_editable(folder, *_, **__):
    end = time.process_time() + 2
    while time.process_time() < end:
        pass
    with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return "shop-1-py3-none-any.whl"
"""
    project = """
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
    write(tmp_path, {"backend.py": backend, "pyproject.toml": project, "work.py": WORK})
    settings = {"UV_OFFLINE": "1", "UV_PYTHON": sys.executable, "UV_CACHE_DIR": str(tmp_path / "cache")}
    recorded = Recorded(tmp_path, "import work\nwork.spin(0.6)\n", "--", UV, "run", *target, **settings)
    assert list(tmp_path.glob(".venv/lib/*/site-packages/shop-1.dist-info"))
    assert names(recorded.profile)[0] == "spin" and "build_editable" not in names(recorded.profile)
    assert read_facts(recorded.profile).cpu_seconds < 2


def test_a_notebook_is_recorded_without_jupyters_own_work(tmp_path):
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "outputs": [], "execution_count": None}
    cell["source"] = "import time\ntime.sleep(1)"
    write(tmp_path, {"a.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})})
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = profls(tmp_path, "record", "--mode", "wall", "--", "jupyter", "execute", "a.ipynb", PATH=path)
    assert done.returncode == 0, done.stderr
    hottest, *others = rows(*profiles(tmp_path), "top", "--by", "line")
    assert "through exec" not in done.stderr
    assert ("ipykernel_" in hottest["file"], hottest["line"]) == (True, 2)
    assert hottest["self"] > 4 * sum(row["self"] for row in others)


@contextmanager
def service(folder, sampler):
    """It must run to its own end afterwards."""
    write(folder, {"app.py": guilty.SERVICE})
    os.utime(folder / "app.py", (0, time.time() - 5))  # Linux tells a process's start only to within a second.
    with subprocess.Popen([python_for(sampler), "app.py"], cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            (folder / "stop").touch()
        assert (process.communicate(timeout=60)[0], process.returncode) == ("stopped\n", 0)


@pytest.mark.parametrize(("mode", "line"), [("cpu", "spin"), ("wall", "sleep")])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_running_process(tmp_path, sampler, mode, line):
    source = guilty.SERVICE
    with service(tmp_path, sampler) as process:
        recorded = Recorded(tmp_path, source, "--pid", process.pid, "--seconds", "2", "--mode", mode)
    weights = recorded.by_comment()
    assert weights[line] > 0 and (mode == "wall" or recorded.hottest() == line)
    assert mode == "cpu" or weights["sleep"] > 0.5e9
    facts = read_facts(recorded.profile)
    assert (facts.profiler, facts.pid, facts.has_failed, set(facts.sources)) == (
        sampler,
        process.pid,
        False,
        {"app.py"},
    )


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_running_process_outlives_profls(tmp_path, sampler, ending):
    with service(tmp_path, sampler) as process:
        command = [*PROFLS, "record", "--mode", "wall", "--pid", str(process.pid), "--seconds", "60"]
        with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as recording:
            while not any(b"Sampling" in log.read_bytes() for log in tmp_path.glob(".profiles/.cache/*/sampler.log")):
                assert recording.poll() is None
                time.sleep(0.05)
            time.sleep(0.5)
            recording.send_signal(ending)
        assert process.poll() is None
    if ending != signal.SIGKILL:
        [profile] = profiles(tmp_path)
        assert (recording.returncode, ".failed." in profile.name) == (0, False)


def test_a_running_process_is_listed_and_its_memory_is_refused(tmp_path):
    with service(tmp_path, "py-spy") as process:
        listed = json.loads(profls(tmp_path, "processes", "--json").stdout)["processes"][0]
        done = profls(tmp_path, "record", "--mode", "memory", "--pid", process.pid)
    assert (listed["pid"], listed["language"], listed["modes"]) == (process.pid, "Python", ["cpu", "wall"])
    assert done.returncode == 2 and "only --mode cpu and --mode wall" in done.stderr
