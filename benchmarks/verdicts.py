"""`make bench-verdicts`: how often real runs get the right verdict. Needs py-spy, node, go and hyperfine.

`python -m benchmarks.verdicts [LANGUAGE...]` runs some of the programs. docs/compare.md has the method.
"""

import json
import math
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

PROFLS = Path(sys.executable).with_name("profls")
PROGRAMS_FOLDER = Path(__file__).resolve().parent / "programs"
BLOCKS = 10
"""A block gives two comparisons of each kind."""
RUNS_A_SIDE = 3
BUSY_LOOPS = 2
FIRST_ROWS = 3
HYPERFINE_DEVIATIONS = 2
FAST_ROUNDS = "ROUNDS = 1"
SLOW_ROUNDS = "ROUNDS = 3"
"""The edited function takes half of the fast program's time, so this doubles the whole."""


class Program(NamedTuple):
    language: str
    file: str
    command: list[str]
    edited_function: str


PROGRAMS = [
    Program("Python", "words.py", [sys.executable, "words.py"], "edited"),
    Program("Node", "words.js", ["node", "words.js"], "edited"),
    Program("Go", "words_test.go", ["go", "test", "-bench", ".", "-benchtime", "400ms"], "words.edited"),
]


class Version:
    """The program, fast or slow, in a folder of its own."""

    def __init__(self, program: Program, folder: Path, rounds: str) -> None:
        self.program = program
        self.folder = folder
        folder.mkdir()
        (folder / program.file).write_text((PROGRAMS_FOLDER / program.file).read_text().replace(FAST_ROUNDS, rounds))
        (folder / "go.mod").write_text("module words\n\ngo 1.21\n")

    def record(self) -> Path:
        before = set(self.folder.glob(".profiles/*.facts"))
        subprocess.run([PROFLS, "record", *self.program.command], cwd=self.folder, check=True, capture_output=True)
        [facts] = set(self.folder.glob(".profiles/*.facts")) - before
        return facts.with_suffix("")

    def command_for_hyperfine(self) -> str:
        """A Go benchmark gets a fixed amount of work, since hyperfine times the whole process."""
        command = self.program.command
        if self.program.language == "Go":
            subprocess.run(["go", "test", "-c"], cwd=self.folder, check=True)
            command = ["./words.test", "-test.bench", ".", "-test.benchtime", "100x"]
        return f"cd {shlex.quote(str(self.folder))} && {shlex.join(command)}"


def compare(current: Sequence[Path], baseline: Sequence[Path]) -> Any:
    flags = [word for path in baseline for word in ("--baseline", path)]
    return json.loads(subprocess.check_output([PROFLS, "top", *current, *flags, "--sort", "change", "--json"]))


def hyperfine_verdicts(fast: Version, slow: Version) -> dict[str, str]:
    """hyperfine prints a ratio ± its deviation and no verdict. A ratio two deviations from 1 is taken for one."""
    commands = [version.command_for_hyperfine() for version in (fast, fast, slow)]
    report = fast.folder / "hyperfine.json"
    subprocess.run(
        ["hyperfine", f"--runs={RUNS_A_SIDE}", "--export-json", report, *commands], check=True, capture_output=True
    )
    baseline, unchanged, doubled = json.loads(report.read_text())["results"]
    verdicts = {}
    for kind, result in (("unchanged", unchanged), ("doubled", doubled)):
        ratio = max(result["mean"], baseline["mean"]) / min(result["mean"], baseline["mean"])
        deviation = ratio * math.hypot(result["stddev"] / result["mean"], baseline["stddev"] / baseline["mean"])
        direction = "more" if result["mean"] > baseline["mean"] else "less"
        verdicts[kind] = direction if ratio - 1 > HYPERFINE_DEVIATIONS * deviation else "unknown"
    return verdicts


def run_block(fast: Version, slow: Version, counts: Counter[str]) -> None:
    """Twelve runs in turns. No run is used twice for one kind of comparison."""
    fast_runs = []
    slow_runs = []
    for _ in range(2 * RUNS_A_SIDE):
        fast_runs.append(fast.record())
        slow_runs.append(slow.record())

    for runs in (fast_runs, slow_runs):
        table = compare(runs[1::2], runs[0::2])
        counts[f"unchanged {table['whole']['verdict']}"] += 1
        counts["unchanged with an arrow"] += any(row["verdict"] in ("less", "more") for row in table["rows"])

    slower = compare(slow_runs[:RUNS_A_SIDE], fast_runs[:RUNS_A_SIDE])
    faster = compare(fast_runs[RUNS_A_SIDE:], slow_runs[RUNS_A_SIDE:])
    for table, right, wrong in ((slower, "more", "less"), (faster, "less", "more")):
        edited = [row for row in table["rows"][:FIRST_ROWS] if row["name"] == fast.program.edited_function]
        row_verdicts = [row["verdict"] for row in edited]
        counts["found"] += table["whole"]["verdict"] == right
        counts["in the first rows"] += bool(edited)
        counts["with its arrow"] += right in row_verdicts
        counts["wrong"] += wrong in (table["whole"]["verdict"], *row_verdicts)

    peer = hyperfine_verdicts(fast, slow)
    counts["peer false"] += peer["unchanged"] != "unknown"
    counts["peer found"] += peer["doubled"] == "more"


@contextmanager
def beside_busy_loops(count: int) -> Iterator[None]:
    with ExitStack() as cleanup:
        for _ in range(count):
            loop = cleanup.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            cleanup.callback(loop.kill)
        yield


def measure(program: Program, loops: int, scratch: Path) -> str:
    fast = Version(program, scratch / f"{program.language}-{loops}-fast", FAST_ROUNDS)
    slow = Version(program, scratch / f"{program.language}-{loops}-slow", SLOW_ROUNDS)
    counts: Counter[str] = Counter()
    with beside_busy_loops(loops):
        for _ in range(BLOCKS):
            run_block(fast, slow, counts)
    cells = [
        f"{program.language}, {'busy' if loops else 'quiet'}",
        counts["unchanged less"] + counts["unchanged more"],
        *(counts[key] for key in ("unchanged same", "unchanged with an arrow")),
        *(counts[key] for key in ("found", "in the first rows", "with its arrow", "wrong", "peer false", "peer found")),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    print(f"Of {2 * BLOCKS} comparisons for profls, and of {BLOCKS} for hyperfine:\n")
    titles = ["program", "false", "same", "false row", "found", "first rows", "arrow", "wrong"]
    titles += ["hyperfine: false", "hyperfine: found"]
    print(f"| {' | '.join(titles)} |\n|{' --- |' * len(titles)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(PROFLS_CACHE=os.path.join(scratch, "cache"), CGO_ENABLED="0")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
        for program in PROGRAMS:
            if program.language in sys.argv[1:] or not sys.argv[1:]:
                for loops in (0, BUSY_LOOPS):
                    print(measure(program, loops, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
