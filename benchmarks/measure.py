"""Time and memory of whole processes. These benchmarks need Linux."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def costs(*commands: Sequence[object], runs: int = 3) -> list[Cost]:
    """Each one's median. They take turns, so that a slow minute on the machine slows them all."""
    rounds = [[cost(command) for command in commands] for _ in range(runs)]
    return [sorted(own)[runs // 2] for own in zip(*rounds, strict=True)]


def cost(command: Sequence[object]) -> Cost:
    """With an empty profls cache, and in an empty folder, so that no source is looked for in this repository."""
    with tempfile.TemporaryDirectory() as scratch:
        # GNU time, because a child's peak memory as we could read it would start from our own.
        timed = ["/usr/bin/time", "--format=%M", f"--output={scratch}/peak", *map(str, command)]
        started = time.perf_counter()
        environment = os.environ | {"PROFLS_CACHE": scratch}
        done = subprocess.run(timed, capture_output=True, text=True, check=True, env=environment, cwd=scratch)
        return Cost(time.perf_counter() - started, int(Path(scratch, "peak").read_text()) * 1024 / 1e6, done.stdout)


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def p90(action: Callable[[int], object], count: int) -> float:
    """In milliseconds."""
    return p90_of([milliseconds(partial(action, number)) for number in range(count)])


def p90_of(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=10, method="inclusive")[-1]


def usage(pid: int) -> tuple[float, float]:
    """The CPU seconds and resident megabytes of a process and its children."""
    children = [int(each) for file in Path(f"/proc/{pid}/task").glob("*/children") for each in file.read_text().split()]
    rows = [Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in (pid, *children)]
    seconds = sum(int(row[11]) + int(row[12]) for row in rows) / os.sysconf("SC_CLK_TCK")
    return seconds, sum(int(row[21]) for row in rows) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_seconds(pid: int) -> float:
    """Of the threads of one process, to the nanosecond."""
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
