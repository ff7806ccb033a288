"""What the benchmarks of commands share: inputs that are kept, checked figures, and the words of a row."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import workload
from benchmarks.measure import Cost, cost

HERE = Path(__file__).resolve().parent
INPUTS, DEMO = HERE.parent / "build" / "bench", HERE.parent / "fixtures" / "demo"
PROFLS = Path(sys.executable).with_name("profls")
Row = tuple[str, str, str, str]
"""What, profls, the peer, and the figure that a target is about."""


def made(name: str, write: Callable[[Path], object]) -> Path:
    if not (INPUTS / name).exists():
        INPUTS.mkdir(parents=True, exist_ok=True)
        write(INPUTS / "unfinished")
        (INPUTS / "unfinished").rename(INPUTS / name)
    return INPUTS / name


def large_pprof(scale: float = 1) -> Path:
    return made(f"x{scale}.pprof", partial(workload.write_pprof, rows=workload.stacks(int(workload.STACKS * scale))))


def sized(what: str, path: Path) -> str:
    size = path.stat().st_size
    return f"{what}, {size / 1e6:,.0f} MB" if size > 1e6 else what


def top(path: Path, expected: dict[str, tuple[int, int]], metric: str = "samples") -> list[object]:
    """The command to time, once every function's figures are found to be these."""
    command = [PROFLS, "top", path, "--metric", metric, "--json"]
    rows, first = (json.loads(cost(command + limit).output)["rows"] for limit in (["--limit", 0], []))
    found = {row["name"]: (row["self"], row["total"]) for row in rows}
    if wrong := [name for name in expected.keys() | found.keys() if found.get(name) != expected.get(name)]:
        sys.exit(f"{path.name}: {len(wrong)} functions differ, such as {wrong[0]}")
    if not first or first != rows[: len(first)]:  # a short table counts only its own rows' totals
        sys.exit(f"{path.name}: the first rows differ from those of the whole table")
    return [PROFLS, "top", path]


def against(ours: Cost, peer: Cost) -> str:
    ratio = peer.seconds / ours.seconds
    speed = f"{ratio:.1f}× as fast" if ratio >= 1 else f"{1 / ratio:.1f}× as slow"
    return f"{speed}, {ours.megabytes / peer.megabytes:.2f}× the memory"


def pprof_tool() -> list[str]:
    return [subprocess.check_output(["go", "tool", "-n", "pprof"], text=True).strip(), "-symbolize=none"]


def pprof_figures(path: Path, metric: str) -> dict[str, tuple[int, int]]:
    table = cost([*pprof_tool(), "-top", "-nodefraction=0", f"-sample_index={metric}", path]).output.split("cum%\n")[1]
    rows = [re.sub(r" \((partial-)?inline\)$", "", line).split(None, 5) for line in table.splitlines()]
    return {row[5]: (int(row[0]), int(row[3])) for row in rows}
