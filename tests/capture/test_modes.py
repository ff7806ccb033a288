"""The modes of `record` with only Python at hand. The other profilers are in tools/."""

import json
import sys

import pytest

from profls.capture.pprof_writer import PprofWriter, RecordedThread, SourceFrame
from profls.capture.python.libraries import library_module
from profls.capture.recorders import py_spy
from profls.cli import main
from profls.facts.stored import read_facts
from profls.formats.common.metrics import PARKED, WALL
from tests.support import guilty_python as guilty
from tests.support.capturing import ENDLESS, POOL, WAYS_TO_STOP, WORK, interrupted, names, profiles, profls, rows
from tests.support.guilty_python import Recorded
from tests.support.platforms import IS_WINDOWS, needs_fork, needs_shell, needs_signals
from tests.support.programs import write

WALL_MODE = ("--mode", "wall", "--profiler", "inside", "--", sys.executable)
MEMORY_MODE = ("--mode", "memory", "--profiler", "tracemalloc", "--", sys.executable)
CPU_MODE = ("--profiler", "cprofile", "--", sys.executable)
SLEEP = "import time\ntime.sleep(0.6)  # sleep\n"


def test_waits_of_threads_are_charged_to_their_lines(tmp_path):
    guilty.check_threads(Recorded(tmp_path, guilty.THREADS, *WALL_MODE, "app.py"))


def test_waits_of_tasks_are_charged_to_their_lines(tmp_path):
    guilty.check_tasks(Recorded(tmp_path, guilty.TASKS, *WALL_MODE, "app.py"))


@pytest.mark.parametrize(
    "waiting",
    [
        "await asyncio.create_task(fetch())",
        "await asyncio.wait_for(fetch(), 30)",
        "await asyncio.wait([asyncio.create_task(fetch())])",
        "async with asyncio.TaskGroup() as group: group.create_task(fetch())",
    ],
)
def test_a_task_that_waits_for_another_is_its_caller(tmp_path, waiting):
    source = f"""
import asyncio
async def fetch():
    await asyncio.sleep(0.5)  # await
async def main():
    {waiting}  # parent
asyncio.run(main())
"""
    recorded = Recorded(tmp_path, source, *WALL_MODE, "app.py")
    own = recorded.by_comment()
    assert recorded.by_comment("total")["parent"] >= own["await"] > 5 * own["parent"]


def test_a_join_counts_if_what_it_waits_for_is_on_no_line_of_the_user(tmp_path):
    source = """
import time
from concurrent.futures import ThreadPoolExecutor
list(ThreadPoolExecutor(1).map(time.sleep, [0.6]))  # join
"""
    assert Recorded(tmp_path, source, *WALL_MODE, "app.py").by_comment()["join"] > 0.3e9


def test_threads_that_only_sleep_and_are_waited_for_are_not_parked(tmp_path):
    source = """
import threading, time
def work():
    time.sleep(0.6)  # sleep
for _ in range(3):
    threading.Thread(target=work).start()
"""
    assert Recorded(tmp_path, source, *WALL_MODE, "app.py").by_comment()["sleep"] > 1.2e9


def test_a_last_wait_counts_if_the_main_task_needs_it(tmp_path):
    library = "import asyncio\nasync def fetch():\n    await asyncio.wait([asyncio.Future()], timeout=0.5)\n"
    write(tmp_path, {"site-packages/client.py": library})
    source = """
import asyncio, client
def soon():
    event = asyncio.Event()
    asyncio.get_running_loop().call_later(0.5, event.set)
    return event
async def child():
    await soon().wait()  # child
async def main():
    await asyncio.gather(child())
    await soon().wait()  # main
asyncio.run(main())
asyncio.run(client.fetch())  # library
"""
    recorded = Recorded(tmp_path, source, *WALL_MODE, "app.py", PYTHONPATH=str(tmp_path / "site-packages"))
    assert min(recorded.by_comment("total").values()) > 0.25e9


def test_a_librarys_worker_is_parked_between_its_jobs(tmp_path):
    write(tmp_path, {"site-packages/workers.py": "def serve(jobs):\n    while job := jobs.get():\n        job()\n"})
    source = """
import queue, threading, time, workers
jobs = queue.Queue()
threading.Thread(target=workers.serve, args=(jobs,)).start()
time.sleep(0.8)
jobs.put(lambda: time.sleep(0.4))  # job
jobs.put(None)
"""
    recorded = Recorded(tmp_path, source, *WALL_MODE, "app.py", PYTHONPATH=str(tmp_path / "site-packages"))
    assert "serve" in names(recorded.profile, "top", "--metric", "parked")
    [serve] = [row for row in rows(recorded.profile) if row["name"] == "serve"]
    assert serve["self"] < recorded.by_comment()["job"]


def test_a_tool_that_waits_on_a_queue_for_its_workers_is_parked(tmp_path):
    tool = """
import app, queue, threading
results = queue.Queue()
threading.Thread(target=lambda: results.put(app.work())).start()
results.get()
"""
    write(tmp_path, {"site-packages/tool.py": tool})
    source = "import time\ndef work():\n    time.sleep(1)  # sleep\n"
    recorded = Recorded(tmp_path, source, *WALL_MODE, "-m", "tool", PYTHONPATH=str(tmp_path / "site-packages"))
    of_tool = [row["self"] for row in rows(recorded.profile) if (row["file"] or "").endswith("tool.py")]
    assert sum(of_tool) < recorded.by_comment()["sleep"] / 2


def test_a_wait_for_a_semaphore_or_a_full_queue_is_not_parked(tmp_path):
    source = """
import queue, threading, time
permits = threading.Semaphore(0)
full = queue.Queue(1)
full.put(1)
def limited():
    permits.acquire()  # semaphore
def produce():
    full.put(2)  # put
threading.Thread(target=limited).start()
threading.Thread(target=produce).start()
time.sleep(0.6)
permits.release()
full.get()
"""
    assert min(Recorded(tmp_path, source, *WALL_MODE, "app.py").by_comment().values()) > 0.3e9


@needs_signals
def test_idle_workers_stay_parked_in_a_service_that_is_stopped_by_ctrl_c(tmp_path):
    source = """
import queue, threading, time
def consume():
    queue.Queue().get()
def tidy():
    time.sleep(60)
for work in (consume, tidy) * 3:
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.6)
print("ready", flush=True)
time.sleep(60)
"""
    write(tmp_path, {"app.py": source})
    interrupted(tmp_path, "record", *WALL_MODE, "app.py")
    [profile] = profiles(tmp_path)
    assert names(profile)[0] == "<module>"
    assert set(names(profile, "top", "--metric", "parked")[:2]) == {"consume", "tidy"}


def test_tracemalloc_gives_way_to_the_programs_own(tmp_path):
    source = """
import tracemalloc
before = bytearray(5_000_000)  # before
tracemalloc.start()
print(tracemalloc.get_traced_memory()[1])
tracemalloc.stop()
"""
    recorded = Recorded(tmp_path, source, *MEMORY_MODE, "app.py")
    assert int(recorded.done.stdout) < 1_000_000 and recorded.hottest() == "before"
    assert "started a tracemalloc of its own" in recorded.done.stderr and ".failed." in recorded.profile.name


@pytest.mark.skipif(sys.platform != "linux", reason="only there does an exec deadlock with py-spy")
def test_the_samplers_thread_is_gone_at_an_exec_and_comes_back_if_that_fails(tmp_path):
    source = """
import os, sys, time
def count_threads(event, _arguments):
    if event == "os.exec":
        print(len(os.listdir("/proc/self/task")))
sys.addaudithook(count_threads)
try:
    os.execl("./missing", "missing")
except FileNotFoundError:
    time.sleep(0.5)  # sleep
"""
    recorded = Recorded(tmp_path, source, *WALL_MODE, "app.py")
    assert (recorded.done.stdout, recorded.hottest()) == ("1\n", "sleep")


def test_tracemalloc_finds_the_peak_and_the_leak(tmp_path):
    recorded = Recorded(tmp_path, guilty.MEMORY, *MEMORY_MODE, "app.py")
    guilty.check_held_memory(recorded)
    assert recorded.query("top", "--metric", "retained_bytes")["rows"][0]["name"] == "leak"
    assert "cannot tell how much was allocated" in recorded.done.stderr


@pytest.mark.parametrize("mode", [WALL_MODE, MEMORY_MODE])
def test_the_program_keeps_its_streams_and_its_status(tmp_path, mode):
    program = "import time; kept = bytearray(9999); time.sleep(0.2); print(input()); exit(3)"
    done = profls(tmp_path, "record", *mode, "-c", program, stdin="hello\n")
    assert (done.returncode, done.stdout) == (3, "hello\n")
    [profile] = profiles(tmp_path)
    assert ".failed." in profile.name
    assert not any("profls" in (row["file"] or "").rpartition(".profiles")[2] for row in rows(profile))


@pytest.mark.parametrize("stop", WAYS_TO_STOP[:2])
@pytest.mark.parametrize("mode", [WALL_MODE, MEMORY_MODE])
def test_an_interruption_keeps_what_was_recorded(tmp_path, mode, stop):
    keeping = ENDLESS.replace("def clean_up():", "def clean_up():\n    work.kept = bytearray(99999)")
    write(tmp_path, {"work.py": WORK, "endless.py": keeping.replace("0.5", "0.01")})
    assert stop(tmp_path, "record", *mode, "endless.py").returncode == 7
    [profile] = profiles(tmp_path)
    assert "clean_up" in names(
        profile, "top", "--limit", "0", *(["--metric", "retained_bytes"] * (mode is MEMORY_MODE))
    )


@pytest.mark.parametrize("method", ["spawn", pytest.param("fork", marks=needs_fork)])
@pytest.mark.parametrize("mode", [WALL_MODE, MEMORY_MODE])
def test_the_workers_of_a_pool_are_recorded(tmp_path, mode, method):
    keeping = WORK.replace("def in_worker(seconds):", "def in_worker(seconds):\n    time.kept = bytearray(9_000_000)")
    write(tmp_path, {"work.py": keeping, "pool.py": POOL.replace("0.6", "0.3")})
    assert profls(tmp_path, "record", *mode, "pool.py", method).returncode == 0
    [profile] = profiles(tmp_path)
    assert names(profile, "top", "--sort", "self", "--focus", "in_worker")[0] in ("in_worker", "spin")


def test_a_run_that_mostly_waited_says_so_beside_its_times(tmp_path):
    recorded = Recorded(tmp_path, SLEEP.replace("0.6", "1.5"), *CPU_MODE, "app.py")
    table = recorded.query("top")
    assert table["elapsed_seconds"] > 1.5 and " elapsed" in table["summary"]
    if not IS_WINDOWS:  # It does not tell a command's CPU time.
        assert table["cpu_seconds"] < 0.75 and " CPU" in table["summary"]
        assert "mostly waited" in table["notes"][0] and "--mode wall" in table["notes"][0]


def test_cprofile_says_how_long_garbage_was_collected(tmp_path):
    recorded = Recorded(tmp_path, guilty.GARBAGE, *CPU_MODE, "app.py")
    assert read_facts(recorded.profile).gc_seconds > 0.8
    assert "Garbage collection took" in recorded.done.stderr


@needs_signals
def test_a_signal_that_arrives_during_a_collection_is_not_lost(tmp_path):
    source = """
import gc, signal
kept = [[number] for number in range(500_000)]
signal.signal(signal.SIGALRM, signal.default_int_handler)
for _ in range(5):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.005)
        for _ in range(50):
            gc.collect()
        exit("the interruption was lost")
    except KeyboardInterrupt:
        pass
"""
    assert "Exception ignored" not in Recorded(tmp_path, source, *CPU_MODE, "app.py").done.stderr


def test_modes_are_neither_merged_nor_compared(tmp_path):
    (tmp_path / "app.py").write_text(SLEEP.replace("0.6", "0.1"))
    assert profls(tmp_path, "record", "-o", "cpu.prof", *CPU_MODE, "app.py").returncode == 0
    (tmp_path / "app.py").write_text(SLEEP)
    second = profls(tmp_path, "record", "-o", "wall.pprof", *WALL_MODE, "app.py")
    assert second.returncode == 0 and "Against" not in second.stderr
    done = profls(tmp_path, "top", "wall.pprof", "--baseline", "cpu.prof")
    assert done.returncode == 2 and "--mode wall" in done.stderr and "--mode cpu" in done.stderr
    alone = json.loads(profls(tmp_path, "top", "wall.pprof", "--json").stdout)
    beside = json.loads(profls(tmp_path, "top", "wall.pprof", "cpu.prof", "--metric", "wall", "--json").stdout)
    assert beside["rows"] == alone["rows"]
    assert json.loads(profls(tmp_path, "top", "--json").stdout)["metric"] == "wall"


def test_runs_on_the_clock_are_compared_by_their_elapsed_time(tmp_path):
    for seconds in ("3", "0.2"):
        (tmp_path / "app.py").write_text(SLEEP.replace("0.6", seconds))
        done = profls(tmp_path, "record", *WALL_MODE, "app.py")
    assert "of elapsed time a run" in done.stderr
    table = json.loads(profls(tmp_path, "top", "--previous", "--json").stdout)
    assert (table["whole"]["verdict"], table["rows"][0]["verdict"]) == ("less", "less")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--mode", "wall", "--profiler", "cprofile"],
            "cprofile has no --mode wall for a Python program, only --mode cpu",
        ),
        (["--mode", "memory", "--profiler", "perf"], "perf has no --mode memory for a native program"),
        (["--profiler", "tachyon"], "3.15"),
        (["--seconds", "3"], "--seconds needs --pid"),
        (["--pid", "1"], "takes no command"),
    ],
)
def test_what_cannot_be_recorded_is_refused_before_the_program_runs(tmp_path, arguments, message):
    done = profls(tmp_path, "record", *arguments, "--", sys.executable, "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_process_that_does_not_exist(tmp_path):
    done = profls(tmp_path, "record", "--pid", "999999996")
    assert (done.returncode, done.stderr) == (2, "profls: there is no running process 999999996\n")


def test_without_py_spy_the_clock_is_sampled_from_inside(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(py_spy, "find", lambda: None)
    assert main(["record", "--mode", "wall", "--", sys.executable, "-c", SLEEP]) == 0
    told = capfd.readouterr().err
    assert f"{sys.executable} -m pip install py-spy" in told or f"-p {sys.executable} py-spy" in told
    assert read_facts(*profiles(tmp_path)).profiler == "inside"


@needs_shell
def test_a_pythonpath_in_the_command_does_not_hide_the_hooks(tmp_path):
    write(tmp_path, {"lib/napping.py": SLEEP})
    done = profls(tmp_path, "record", *WALL_MODE[:-1], "env", "PYTHONPATH=lib", sys.executable, "-c", "import napping")
    assert done.returncode == 0, done.stderr
    assert rows(*profiles(tmp_path))[0]["file"].endswith("napping.py")


@pytest.mark.parametrize(
    ("file", "module"),
    [
        (r"C:\conda\envs\shop\Lib\asyncio\tasks.py", "asyncio.tasks"),
        (r"C:\conda\lib\json\__init__.py", "json"),
        (r"C:\conda\Lib\site-packages\anyio\abc.py", "anyio.abc"),
        (r"C:\shop\lib\orders.py", None),
        ("/shop/lib/queue.py", None),
    ],
)
def test_pythons_own_library_is_known_wherever_windows_has_it(file, module):
    assert library_module(file) == module


def test_written_stacks_are_read_back(tmp_path):
    writer = PprofWriter([WALL, PARKED])
    outer = SourceFrame("main", "app.py", line=9, start_line=8)
    writer.add((outer, SourceFrame("naïve", "app.py", 300)), {WALL: 2**40}, RecordedThread("worker"))
    writer.add((outer, SourceFrame("naïve", "app.py", 300)), {WALL: 1, PARKED: 5}, RecordedThread("worker"))
    writer.add((outer,), {WALL: 7})
    profile = writer.write(tmp_path / "written.pprof")
    found = [(row["name"], row["line"], row["self"], row["total"]) for row in rows(profile, "top", "--by", "line")]
    assert found == [("naïve", 300, 2**40 + 1, 2**40 + 1), ("main", 9, 7, 2**40 + 8)]
    assert rows(profile, "top", "--metric", "parked", "--thread", "worker")[0]["self"] == 5
