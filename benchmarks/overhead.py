"""`make bench-overhead`: how much each mode of `record` slows a program. docs/record.md has the method.

It needs py-spy, memray, python3.15, node, go, a JDK, gcc and perf.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PROFLS = Path(sys.executable).with_name("profls")
PROGRAMS_FOLDER = Path(__file__).resolve().parent / "programs" / "overhead"
ROUNDS = 5
BUILDS = (["gcc", "-O2", "-g", "-o", "tally", "tally.c"], ["javac", "Tally.java"])


class Cell(NamedTuple):
    profiler: str
    modes: str
    command: list[str]


PYTHON = [sys.executable, "tally.py"]
CELLS = [
    Cell("py-spy", "cpu wall", PYTHON),
    Cell("tachyon", "cpu wall", ["python3.15", "tally.py"]),
    Cell("cprofile", "cpu", PYTHON),
    Cell("inside", "wall", PYTHON),
    Cell("memray", "memory", PYTHON),
    Cell("tracemalloc", "memory", PYTHON),
    Cell("node", "cpu wall memory", ["node", "tally.js"]),
    Cell("go", "cpu wall memory", ["go", "run", "tally.go"]),
    Cell("java", "cpu wall memory", ["java", "Tally"]),
    Cell("perf", "cpu", ["./tally"]),
]


def seconds_printed(command: list[str | Path], folder: Path) -> float:
    return float(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(PROGRAMS_FOLDER, Path(scratch, "tally")))
        for build in BUILDS:
            subprocess.run(build, cwd=folder, check=True)
        for cell in CELLS:
            for mode in cell.modes.split():
                recording = [PROFLS, "record", "--profiler", cell.profiler, "--mode", mode, "--", *cell.command]
                ratios = []
                for _ in range(ROUNDS):
                    alone = seconds_printed([*cell.command], folder)
                    ratios.append(seconds_printed(recording, folder) / alone)
                spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
                print(f"{cell.profiler:12}{mode:8}{statistics.median(ratios):6.2f} times ({spread})", flush=True)


if __name__ == "__main__":
    main()
