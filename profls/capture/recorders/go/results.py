"""Reads what hooks/run_go_binary.py leaves of each binary: its times, its module, and its benchmarks' results."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from profls.capture.job import Job
from profls.capture.processes import ProcessTimes
from profls.facts.stored import Benchmark
from profls.formats.common.timing import SECOND

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_PACKAGE = re.compile(r"pkg: (\S+)")
# Under -json, the byte 0x16 marks the lines that the test harness prints.
_NAME = re.compile(r"\x16?(Benchmark\S*) *\t")
_FIGURES = re.compile(r"(?P<iterations>\d{1,18})\t *(?P<nanoseconds>\d{1,18}(\.\d+)?) ns/op")
_PROCESSORS = re.compile(r"-(\d+)$")
_LEAST_SECONDS_MEASURED = 0.2
_LEAST_CPU_SECONDS = 0.1
"""The system counts CPU time in steps of 10 ms, so less than this says little."""


@dataclass(frozen=True, kw_only=True)
class CpuReading:
    """How far the binary had got at one moment."""

    seconds: float
    cpu_seconds: float
    lines: int
    """Of output."""


@dataclass(frozen=True, kw_only=True)
class _BinaryRun:
    elapsed_seconds: float
    cpu_seconds: float | None
    folder: str
    processors: str
    """The value of -cpu, or else of GOMAXPROCS. Empty if neither is given."""
    readings: list[CpuReading]


@dataclass(frozen=True, kw_only=True)
class _ResultLine:
    package: str
    printed_name: str
    iterations: int
    nanoseconds: float
    lines_before: int


def take_results(job: Job) -> None:
    """Replaces the times of `go`, which include the build, with the sum of the binaries' times."""
    runs = []
    for path in sorted(job.stage.glob("*.run")):
        run = msgspec.convert(json.loads(path.read_bytes()), _BinaryRun)
        runs.append(run)
        job.module_folders.update(_module_around(Path(run.folder)))
        with suppress(OSError):  # There is no such file without -bench.
            output = path.with_suffix(".out").read_bytes().decode(errors="replace")
            # With readings, benchmarks are compared by CPU time, and a longer wait would go unseen.
            readings = run.readings if job.mode == "cpu" else []
            job.benchmarks += benchmarks_in(output, run.processors, readings)
    job.benchmarks.sort(key=lambda benchmark: benchmark.package)
    job.times = _total_times(runs)


def benchmarks_in(output: str, processors: str = "", readings: Sequence[CpuReading] = ()) -> list[Benchmark]:
    """The results in one test binary's output. `processors` is the value of -cpu or GOMAXPROCS, if one was given."""
    results = list(_result_lines(output))
    added_numbers = _numbers_that_go_added(results, processors)
    benchmarks = []
    for result in results:
        name = result.printed_name
        if _last_number(name) in added_numbers:
            name = _PROCESSORS.sub("", name)
        benchmarks.append(
            Benchmark(
                package=result.package,
                name=name,
                iterations=result.iterations,
                nanoseconds_per_iteration=result.nanoseconds,
                cores_used=_cores_used(result, readings),
            )
        )
    return benchmarks


def _cores_used(result: _ResultLine, readings: Sequence[CpuReading]) -> float | None:
    """The iterations that a result counts ran just before it was printed."""
    earlier = [reading for reading in readings if reading.lines <= result.lines_before]
    if not earlier:
        return None
    last = earlier[-1]
    length = max(result.iterations * result.nanoseconds / SECOND, _LEAST_SECONDS_MEASURED)
    start = max(last.seconds - length, earlier[0].seconds)
    cpu_at_start = np.interp(start, [each.seconds for each in earlier], [each.cpu_seconds for each in earlier])
    cpu_seconds = last.cpu_seconds - float(cpu_at_start)
    return cpu_seconds / (last.seconds - start) if cpu_seconds >= _LEAST_CPU_SECONDS else None


def _result_lines(output: str) -> Iterator[_ResultLine]:
    """Go prints a name before the benchmark runs, so whatever the benchmark prints stands between name and figures."""
    package = ""
    name = None
    for index, line in enumerate(output.split("\n")):
        if not package and (found := _PACKAGE.fullmatch(line)):
            package = found[1]
        if found := _NAME.match(line):
            name = found[1]
        if name and (figures := _FIGURES.search(line)):
            nanoseconds = float(figures["nanoseconds"])
            if nanoseconds > 0:
                yield _ResultLine(
                    package=package,
                    printed_name=name,
                    iterations=int(figures["iterations"]),
                    nanoseconds=nanoseconds,
                    lines_before=index,
                )
            name = None


def _numbers_that_go_added(results: list[_ResultLine], processors: str) -> set[str]:
    """Go adds -N to a name for N processors, but nothing for one. A name such as `size-10` must keep its own number."""
    if processors:
        return {number.strip() for number in processors.split(",")} - {"1"}
    numbers = {_last_number(result.printed_name) for result in results}
    return numbers if len(numbers) == 1 else set()


def _last_number(name: str) -> str:
    found = _PROCESSORS.search(name)
    return found[1] if found else ""


def _total_times(runs: list[_BinaryRun]) -> ProcessTimes | None:
    if not runs:
        return None
    cpu_times = [run.cpu_seconds for run in runs if run.cpu_seconds is not None]
    return ProcessTimes(
        elapsed_seconds=sum(run.elapsed_seconds for run in runs), cpu_seconds=sum(cpu_times) if cpu_times else None
    )


def _module_around(package_folder: Path) -> dict[str, Path]:
    """The name and the folder of the package's module, if it has one."""
    for folder in (package_folder, *package_folder.parents):
        with suppress(OSError):
            if module := _MODULE.search((folder / "go.mod").read_text("utf-8", "replace")):
                return {module[1]: folder}
    return {}
