"""Large memory profiles, beside their own tools' reports. Needs heaptrack_print, and memray in this environment."""

import json
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Cost, cost, costs

PROFLS = Path(sys.executable).with_name("profls")
HEAPTRACK_BYTES = 100_000_000
MEMRAY_ALLOCATIONS = 10_000_000
FUNCTIONS = 2000
TRACES = 200_000
KINDS = 500_000
EVENTS_PER_TICK = 5000
ALLOCATING = """
import sys

def work(count):
    kept = []
    for number in range(count):
        block = bytes(600 + number % 1000)
        if number % 1000 == 0:
            kept.append(block)

work(int(sys.argv[1]))
"""


class HeapTiming(NamedTuple):
    what: str
    ours: Cost
    peer_name: str
    peer: Cost


def write_heaptrack(path: Path, size: int) -> None:
    chance = random.Random(1)
    with path.open("w") as file:
        file.write("v 10400 3\nX ./app\nI 1000 100000\ns 3 app\ns 5 app.c\n")
        for number in range(FUNCTIONS):
            name = f"function{number}"
            file.write(f"s {len(name):x} {name}\ni {0x1000 + number:x} 1 {number + 3:x} 2 {number + 1:x}\n")
        for trace in range(1, TRACES + 1):
            file.write(f"t {chance.randint(1, FUNCTIONS):x} {chance.randint(trace // 4, trace // 2):x}\n")
        for kind in range(KINDS):
            file.write(f"a {16 + kind // TRACES + 8 * chance.randrange(500):x} {kind % TRACES + 1:x}\n")
        alive: list[int] = []
        tick = 0
        while file.tell() < size:
            lines = []
            for _ in range(EVENTS_PER_TICK):
                if alive and chance.random() < 0.49:
                    lines.append(f"- {alive.pop():x}\n")
                else:
                    alive.append(chance.randrange(KINDS))
                    lines.append(f"+ {alive[-1]:x}\n")
            tick += 10
            file.write("".join(lines) + f"c {tick:x}\n")
        file.write(f"\n# strings: {FUNCTIONS + 2}\n# ips: {FUNCTIONS}\n")


def write_memray(path: Path, allocations: int) -> None:
    run = [sys.executable, "-m", "memray", "run", "--quiet", "--force", "--output", str(path)]
    subprocess.run([*run, "-c", ALLOCATING, str(allocations)], check=True)


def totals(path: Path) -> dict[str, int]:
    return {
        each["name"]: each["total"] for each in json.loads(cost([PROFLS, "info", path, "--json"]).output)["metrics"]
    }


def check(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"{what}: profls gives {ours}, and the producer's own report {theirs}")


def timings(made: Callable[[str, Callable[[Path], object]], Path]) -> Iterator[HeapTiming]:
    """Each at a tenth of its size too, to show how the cost grows."""
    for size in (HEAPTRACK_BYTES // 10, HEAPTRACK_BYTES):
        path = made(f"heaptrack-{size}.txt", partial(write_heaptrack, size=size))
        ours, peer = costs([PROFLS, "top", path], ["heaptrack_print", path])
        calls = re.findall(r"(?m)^calls to allocation functions: (\d+)", peer.output)
        check(path.name, [str(totals(path)["blocks"])], calls)
        yield HeapTiming(f"heaptrack, {size / 1e6:.0f} MB", ours, "heaptrack_print", peer)
    for count in (MEMRAY_ALLOCATIONS // 10, MEMRAY_ALLOCATIONS):
        path = made(f"memray-{count}.bin", partial(write_memray, allocations=count))
        stats = path.with_suffix(".json")
        ours, peer = costs(
            [PROFLS, "top", path], [sys.executable, "-m", "memray", "stats", "--json", "-fo", stats, path]
        )
        report = json.loads(stats.read_text())
        found = totals(path)
        check(
            path.name,
            [found["bytes"], found["peak_bytes"]],
            [report["total_bytes_allocated"], report["metadata"]["peak_memory"]],
        )
        yield HeapTiming(f"memray, {count / 1e6:.0f} M allocations", ours, "memray stats", peer)
