"""When workers are started and ended."""

import os
import queue
import signal
import sys
import threading
from pathlib import Path

import pytest

from profls.errors import ProflsError
from profls.workspace.loading import pool
from profls.workspace.loading.loaded import load
from profls.workspace.loading.worker import CpuTime, Worker
from tests.support.programs import folded, write
from tests.support.workspaces import wait_for


class FakeWorker:
    """It answers at once, except for a file named "slow"; and it dies of one named "fatal"."""

    def __init__(self, loaded):
        self.loaded = loaded
        self.answers = queue.Queue()
        self.has_order = threading.Event()
        self.is_alive = True
        self.checks = 0
        self.cpu_seconds_per_check = 1e-6

    def wait_until_started(self):
        return

    def send(self, order):
        if not self.is_alive:
            return False
        self.has_order.set()
        if order.path.name != "slow":
            self.answers.put(None if order.path.name == "fatal" else self.loaded)
        return True

    def result(self):
        return self.answers.get()

    def cpu_time(self):
        self.checks += 1
        return CpuTime(own=self.checks * self.cpu_seconds_per_check, of_programs=0)

    def kill(self):
        self.is_alive = False
        self.answers.put(None)

    interrupt = close = kill


class Fakes:
    def __init__(self, loaded):
        self.loaded = loaded
        self.workers = []
        self.pool = pool.WorkerPool(self.start)

    def start(self):
        self.workers.append(FakeWorker(self.loaded))
        return self.workers[-1]

    def load(self, name):
        return self.pool.load(Path(name), [])

    def alive(self):
        return sum(worker.is_alive for worker in self.workers)


@pytest.fixture
def fakes(root, monkeypatch):
    monkeypatch.setattr(pool, "_SLOW_SECONDS", 0)
    monkeypatch.setattr(pool, "_SPARE_SECONDS", 0)
    write(root, {"out.folded": folded()})
    fakes = Fakes(load(root / "out.folded", []))
    yield fakes
    fakes.pool.close()
    assert fakes.alive() == 0


def test_quick_loads_share_one_worker(fakes, monkeypatch):
    monkeypatch.setattr(pool, "_SLOW_SECONDS", 60)
    assert [fakes.load("quick").result(15) for _ in range(5)] == [fakes.loaded] * 5
    assert len(fakes.workers) == 1


def test_a_long_queue_gets_a_second_worker(fakes, monkeypatch):
    monkeypatch.setattr(pool, "_SLOW_SECONDS", 60)
    fakes.load("slow")
    assert fakes.workers[0].has_order.wait(15)
    queued = [fakes.load("quick") for _ in range(pool._LONG_QUEUE)]
    assert [each.result(15) for each in queued] == [fakes.loaded] * len(queued)


def test_a_spare_serves_beside_a_slow_load_and_one_worker_is_left_afterwards(fakes):
    slow = fakes.load("slow")
    assert fakes.load("quick").result(15) is fakes.loaded
    assert not slow.done()
    fakes.workers[0].answers.put(fakes.loaded)
    assert slow.result(15) is fakes.loaded
    wait_for(lambda: fakes.alive() == 1)


def test_a_spare_gets_no_work_while_one_worker_keeps_up(fakes, monkeypatch):
    monkeypatch.setattr(pool, "_SPARE_SECONDS", 60)
    slow = fakes.load("slow")
    wait_for(lambda: len(fakes.workers) == 2 and fakes.pool._waiting == fakes.workers[1:])
    monkeypatch.setattr(pool, "_SLOW_SECONDS", 60)
    fakes.workers[0].answers.put(fakes.loaded)
    assert slow.result(15) is fakes.loaded
    for _ in range(20):
        wait_for(lambda: len(fakes.pool._waiting) == 2)
        assert fakes.load("quick").result(15) is fakes.loaded
    assert not fakes.workers[1].has_order.is_set()


def test_workers_are_bounded_and_a_cancelled_load_frees_one(fakes):
    slow = [fakes.load("slow") for _ in range(pool.MOST_WORKERS)]
    wait_for(lambda: sum(worker.has_order.is_set() for worker in fakes.workers) == pool.MOST_WORKERS)
    quick = fakes.load("quick")
    assert (fakes.alive(), quick.done()) == (pool.MOST_WORKERS, False)
    slow[0].cancel()
    assert quick.result(15) is fakes.loaded
    assert not fakes.workers[0].is_alive


def test_no_worker_is_kept_after_a_large_profile(fakes, monkeypatch):
    monkeypatch.setattr(pool, "_LARGE_BYTES", 0)
    for _ in range(20):  # a load may come at any moment of the last worker's end
        assert fakes.load("quick").result(15) is fakes.loaded
    wait_for(lambda: fakes.alive() == 0)
    assert fakes.load("quick").result(15) is fakes.loaded


def test_a_spare_is_not_kept_after_a_large_profile_either(fakes, monkeypatch):
    monkeypatch.setattr(pool, "_LARGE_BYTES", 0)
    slow = fakes.load("slow")
    wait_for(lambda: fakes.alive() == 2)
    fakes.workers[0].answers.put(fakes.loaded)
    assert slow.result(15) is fakes.loaded
    wait_for(lambda: fakes.alive() == 0)


def test_a_file_that_kills_two_workers_is_given_up(fakes):
    with pytest.raises(ProflsError, match="fatal: the process that was reading it died"):
        fakes.load("fatal").result(15)
    assert fakes.load("quick").result(15) is fakes.loaded


def test_workers_that_died_while_idle_are_not_held_against_a_file(fakes, monkeypatch):
    monkeypatch.setattr(pool, "_SPARE_SECONDS", 60)
    slow = fakes.load("slow")
    wait_for(lambda: fakes.alive() == 2 and fakes.workers[0].has_order.is_set())
    fakes.workers[0].answers.put(fakes.loaded)
    slow.result(15)
    monkeypatch.setattr(pool, "_SLOW_SECONDS", 60)
    for worker in fakes.workers:
        worker.kill()
    assert fakes.load("quick").result(15) is fakes.loaded


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(pool, "_STUCK_SECONDS", 0.05)
    monkeypatch.setattr(pool, "_CHECK_SECONDS", 0.001)
    monkeypatch.setattr(pool, "_STALLED_SECONDS", 0.005)


@pytest.mark.parametrize(("cpu_seconds", "complaint"), [(0, "did nothing for"), (100, "had not finished after 300 s")])
def test_a_load_that_stands_still_or_loops_is_ended_with_a_message(fakes, impatient, cpu_seconds, complaint):
    fakes.workers[0].cpu_seconds_per_check = cpu_seconds
    with pytest.raises(ProflsError, match=f"slow: the process that was reading it {complaint}"):
        fakes.load("slow").result(15)
    wait_for(lambda: not fakes.workers[0].is_alive)
    assert fakes.load("quick").result(15) is fakes.loaded


def test_a_slow_load_that_is_at_work_goes_on(fakes, impatient):
    slow = fakes.load("slow")
    wait_for(lambda: fakes.workers[0].checks > 50)
    fakes.workers[0].answers.put(fakes.loaded)
    assert slow.result(15) is fakes.loaded


def test_a_worker_that_hangs_as_it_starts_is_replaced(fakes, monkeypatch):
    def start():
        worker = fakes.start()
        if len(fakes.workers) == 2:
            worker.wait_until_started = worker.answers.get
            worker.result = lambda: None
        return worker

    monkeypatch.setattr(pool, "_STARTING_SECONDS", 0.05)
    second = pool.WorkerPool(start)
    assert second.load(Path("quick"), []).result(15) is fakes.loaded
    assert not fakes.workers[1].is_alive
    second.close()


def test_a_load_fails_if_no_process_can_be_started():
    def refuse():
        raise OSError("too many processes")

    with pytest.raises(ProflsError, match="too many processes"):
        pool.WorkerPool(refuse).load(Path("out"), []).result(15)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot stop a process")
def test_a_stopped_worker_is_replaced(root, monkeypatch):
    def start():
        workers.append(Worker())
        return workers[-1]

    monkeypatch.setattr("profls.workspace.loading.worker._SECONDS_TO_CLEAN_UP", 0)
    write(root, {"out.folded": folded()})
    workers = []
    real = pool.WorkerPool(start)
    try:
        real.load(root / "out.folded", []).result(15)
        monkeypatch.setattr(pool, "_STUCK_SECONDS", 0.2)
        os.kill(workers[0]._process.pid, signal.SIGSTOP)
        assert real.load(root / "out.folded", []).result(15).path == root / "out.folded"
    finally:
        real.close()
