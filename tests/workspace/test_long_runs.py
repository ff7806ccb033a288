"""A run of many workers is shown whole and merged once, or else the figures say what they lack."""

import os
import random
import time
from itertools import combinations
from pathlib import Path

import pytest
from msgspec.structs import replace

from profls.formats import read_profile
from profls.model import Span
from profls.workspace import choosing
from profls.workspace.discovery.scanner import Scanner
from profls.workspace.loading import runs, store
from profls.workspace.loading.loaded import Loaded
from tests.support.commands import annotate
from tests.support.figures import FIXTURES
from tests.support.programs import SPIN, cpuprofile, folded, write
from tests.support.workspaces import Watched

WORKERS = 45


def node_name(worker, pid=7):
    return f"CPU.20260101.120000.{pid}.{worker}.001.cpuprofile"


def write_run(root, name_of=node_name, seconds_apart=0.6, count=WORKERS, age=0):
    """Each worker overlaps with the next, and is written when it ends."""
    write(root, {"app.js": SPIN}, age=10_000)
    began = time.time() - age - (count + 2) * seconds_apart
    for worker in range(count):
        start = began + worker * seconds_apart
        profile = cpuprofile(samples=round(1500 * seconds_apart), start=1e6 * (start % 1e6))
        write(root, {name_of(worker): profile})
        os.utime(root / name_of(worker), (start + 1.5 * seconds_apart,) * 2)


def settled(watched):
    while watched.is_loading:
        watched.wait()
    return watched


@pytest.mark.parametrize("name_of", [node_name, lambda worker: f"worker{worker}.cpuprofile"])
def test_all_workers_are_shown_and_merged_once(root, name_of):
    write_run(root, name_of)
    watched = settled(Watched(root))
    assert [(len(each.files), each.profile.warnings) for each in watched.shown] == [(WORKERS, ())]
    assert [work.name for work in watched.background.started].count("placing") == 1


def test_a_run_waits_for_the_files_that_are_yet_to_be_identified(root, monkeypatch):
    def identify_ten(scanner, *_):
        for path in sorted(scanner._unidentified)[:10]:
            scanner._identify_file(path)

    monkeypatch.setattr(Scanner, "identify", identify_ten)
    write_run(root)
    assert [len(each.files) for each in settled(Watched(root)).shown] == [WORKERS]


def test_a_command_reads_all_workers_too(root):
    write_run(root)
    assert annotate(root, "app.js")["total"] == WORKERS * 899e6


def test_a_shortage_of_memory_does_not_cut_the_run_that_is_shown(root, monkeypatch):
    monkeypatch.setattr(store, "MEMORY_BYTES", 0)
    write_run(root)
    assert [len(each.files) for each in settled(Watched(root)).shown] == [WORKERS]


def test_an_older_run_is_read_whole_as_it_may_be_a_baseline(root):
    write_run(root, age=1000)
    write(root, {node_name(0, pid=8): cpuprofile()})
    watched = settled(Watched(root))
    assert (watched.active, {file.handicap for file in watched.snapshot.files}) == (node_name(0, pid=8), {None})


def test_separate_runs_are_still_limited(root):
    for number in range(WORKERS):
        write(root, {f"{number}.cpuprofile": cpuprofile(start=1e8 * (WORKERS - number))}, age=100 * number)
    watched = settled(Watched(root))
    assert sum(work.name.endswith(".cpuprofile") for work in watched.background.started) == choosing.MOST_PER_FORMAT


def test_a_run_that_is_cut_by_the_limit_says_so(root, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_PER_RUN", 40)
    write_run(root)
    [recording] = settled(Watched(root)).shown
    assert len(recording.files) == 40
    assert recording.profile.warnings == (
        f"the figures may be of only a part of the run, as they leave out {node_name(0)} and 4 more",
    )


def test_a_run_with_a_damaged_worker_says_so(root):
    write_run(root, count=3)
    write(root, {node_name(1): cpuprofile()[:-20]}, age=5)
    [recording] = settled(Watched(root)).shown
    assert recording.profile.warnings[0].endswith(f"leave out {node_name(1)}")


def test_a_new_profile_does_not_wait_for_the_rest_of_a_run(root):
    write_run(root, age=100)
    watched = Watched(root, blocked=[node_name(worker) for worker in range(15)])
    watched.save({"small.folded": folded()})
    assert watched.active == "small.folded"


def timed_files(spans):
    profile = read_profile(FIXTURES / "go" / "cpu.pprof")
    return [Loaded(Path(str(n)), span.end, replace(profile, span=span), str(n)) for n, span in enumerate(spans)]


def test_grouping_compares_each_file_with_a_few_others(monkeypatch):
    gap = runs._gap
    compared = []
    monkeypatch.setattr(runs, "_gap", lambda *pair: compared.append(pair) or gap(*pair))
    main_thread = Span(1, 5000)
    files = timed_files([main_thread, *(Span(2 * n, 2 * n + 1) for n in range(1, 1000))])
    assert runs.group_runs(files) == [files]
    assert len(compared) < 20 * len(files)


@pytest.mark.parametrize("seed", range(5))
def test_grouping_agrees_with_comparing_every_pair(seed, monkeypatch):
    chance = random.Random(seed)
    starts = [chance.uniform(1, 500) for _ in range(100)]
    files = timed_files([Span(start, start + chance.choice([0.1, 0.1, 2, 2, 2, 40])) for start in starts])
    grouped = runs.group_runs(files)
    monkeypatch.setattr(runs, "_close_pairs", lambda *_: combinations(range(len(files)), 2))
    assert grouped == runs.group_runs(files)
