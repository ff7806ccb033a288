"""`make bench`: profls beside its peers, in one run, as a Markdown table.

It needs go, node, heaptrack, valgrind and GNU time.
`python -m benchmarks.speed [PART...]` runs some of the parts. Inputs are kept in build/bench.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import agents, daemon, heaps, keystrokes, reading_speed, repositories, timeline, waiting, workload
from benchmarks.client import Client
from benchmarks.commands import (
    DEMO,
    HERE,
    PROFLS,
    Row,
    against,
    large_pprof,
    made,
    pprof_figures,
    pprof_tool,
    sized,
    top,
)
from benchmarks.measure import costs, p90


def walks_pprof() -> Path:
    return made("walks.pprof", partial(workload.write_pprof, rows=workload.walks(workload.STACKS)))


def large_speedscope() -> Path:
    return made("speedscope.json", partial(workload.write_speedscope, count=workload.STACKS))


def pprof() -> Iterator[Row]:
    def record(path: Path) -> None:
        path.write_bytes(subprocess.check_output(["go", "run", HERE / "typecheck.go"]))

    tool = pprof_tool()
    for what, path, metric, runs in (
        ("a tiny pprof file", HERE.parent / "fixtures" / "go" / "cpu.pprof", "samples", 15),
        ("pprof, a tenth", large_pprof(0.1), "samples", 5),
        ("pprof", large_pprof(), "samples", 11),
        ("pprof, ten times", large_pprof(10), "samples", 1),
        ("pprof, stacks that share little", walks_pprof(), "samples", 3),
        ("a real Go heap profile", made("real.pprof", record), "alloc_objects", 3),
    ):
        command = top(path, pprof_figures(path, metric), metric)
        ours, peer = costs(command, [*tool, "-top", path], runs=runs)
        yield sized(what, path), str(ours), f"pprof -top: {peer}", against(ours, peer)
    ten, one = costs([PROFLS, "top", large_pprof(10)], [PROFLS, "top", large_pprof()])
    growth = f"{ten.seconds / one.seconds:.1f}× the time, {ten.megabytes / one.megabytes:.1f}× the memory"
    yield "ten times the input", str(ten), f"profls: {one}", growth

    name = workload.NAMES[7]
    every_caller = ["-nodefraction=0", "-edgefraction=0", "-sample_index=samples"]
    ours, peer = costs(
        [PROFLS, "callers", name, large_pprof(), "--metric", "samples", "--json"],
        [*tool, f"-peek=^{name}$", *every_caller, large_pprof()],
    )
    above = peer.output[: re.search(rf"\| {name}$", peer.output, re.MULTILINE).start()]
    theirs = {caller: int(weight) for weight, caller in re.findall(r"(\d+) +[\d.e-]+% \|   (\S+)", above)}
    # pprof leaves out the calls of a function to itself.
    if theirs != {row["name"]: row["total"] for row in json.loads(ours.output)["rows"] if row["name"] != name}:
        sys.exit(f"the callers of {name} differ")
    yield "`profls callers` on pprof", str(ours), f"pprof -peek: {peer}", against(ours, peer)


def reading() -> Iterator[Row]:
    return reading_speed.rows()


def structured() -> Iterator[Row]:
    flat, tree = workload.expected(workload.stacks(workload.STACKS)), workload.expected(workload.tree_samples())
    for what, path, expected in (
        ("speedscope", large_speedscope(), flat),
        (".cpuprofile, 1 M samples", made("v8.cpuprofile", workload.write_cpuprofile), tree),
        ("Firefox, 1 M samples", made("firefox.json", workload.write_firefox), tree),
    ):
        node = ["node", "-e", "JSON.parse(fs.readFileSync(process.argv[1], 'utf8'))", path]
        ours, peer = costs(top(path, expected), node, runs=9)
        yield sized(what, path), str(ours), f"JSON.parse: {peer}", f"{ours.seconds / peer.seconds:.1f}× the time"
    path = made("otlp.pb", partial(workload.write_otlp, count=workload.STACKS))
    yield sized("OTLP", path), str(*costs(top(path, flat))), "", ""


def text() -> Iterator[Row]:
    for what, write, rows in (
        ("collapsed, all stacks distinct", workload.write_collapsed, partial(workload.stacks, 192_000)),
        ("perf script, all distinct", workload.write_perf, lambda: ((s, 1) for s, _ in workload.stacks(129_000))),
        ("perf script, 30,000 distinct", workload.write_perf, partial(workload.text_samples, 129_000)),
        ("perf script, 30,000 distinct, longer", workload.write_perf, partial(workload.text_samples, 387_000)),
    ):
        path = made(f"{what}.txt", partial(write, rows=rows()))
        [ours] = costs(top(path, workload.expected(rows())))
        yield sized(what, path), str(ours), "", f"{path.stat().st_size / 1e6 / ours.seconds:.0f} MB/s"


def small() -> Iterator[Row]:
    profile = DEMO / "wordstats.speedscope.json"
    with tempfile.TemporaryDirectory() as empty:
        alone, placed, numpy = costs(
            [PROFLS, "top", profile, "--root", empty],
            [PROFLS, "top", profile, "--root", DEMO.parent],
            ["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", "import numpy"],
            runs=15,
        )
    yield "a small profile: `profls top`", str(alone), f"importing NumPy: {numpy}", ""
    yield "the same where its files must be looked for in the workspace", str(placed), "", ""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(DEMO, Path(scratch, "demo")))

        def first_hint() -> float:
            started = time.perf_counter()
            with Client(root) as client:
                assert client.hints(client.open(root / "spelling.py"), 0, 60)
                return time.perf_counter() - started

        usual = min(first_hint() for _ in range(3))
        with Client(root) as client:
            document = client.open(root / "spelling.py")
            client.wait_until_loaded()
            shown = [client.hints(document, 0, 60)]

            def save(number: int) -> None:
                (root / profile.name).write_text(profile.read_text().replace("0.01", f"0.{11 + number}"))
                client.wait_for_refresh()
                shown.append(client.hints(document, 0, 60))
                assert shown[-1] != shown[-2]

            yield "a small profile: saved to new hints, p90", f"{p90(save, 20):.0f} ms", "", ""
        for number in range(100_000):
            (folder := root / "node_modules" / f"p{number // 500}" / f"d{number // 5}").mkdir(
                parents=True, exist_ok=True
            )
            (folder / f"{number}.json").touch()
        beside = min(first_hint() for _ in range(3))
        yield "start to first hint", f"{usual:.2f} s", "", f"{beside - usual:+.2f} s with 100,000 files in node_modules"


def server() -> Iterator[Row]:
    usual, hard = (
        list(daemon.figures(path, workload.expected(rows(workload.STACKS)), large_speedscope()))
        for path, rows in ((large_pprof(), workload.stacks), (walks_pprof(), workload.walks))
    )
    for (what, figure), (_, harder) in zip(usual, hard, strict=True):
        yield f"server: {what}", figure, "", f"{harder} where stacks share little"


def beside() -> Iterator[Row]:
    usual, hard = (list(waiting.figures(path, large_speedscope())) for path in (large_pprof(), walks_pprof()))
    for (what, figure), (_, harder) in zip(usual, hard, strict=True):
        yield what, figure, "", f"{harder} where stacks share little"


def times() -> Iterator[Row]:
    for what, figure in timeline.figures():
        yield f"server: {what}", figure, "", ""


def typing() -> Iterator[Row]:
    for what, figure in keystrokes.figures():
        yield f"server: {what}", figure, "", ""


def mcp() -> Iterator[Row]:
    for what, figure in agents.figures(large_pprof()):
        yield f"`profls mcp`: {what}", figure, "", ""


def memory() -> Iterator[Row]:
    for each in heaps.timings(made):
        yield each.what, str(each.ours), f"{each.peer_name}: {each.peer}", against(each.ours, each.peer)


def scale() -> Iterator[Row]:
    yield from repositories.comparisons(made)


def main() -> None:
    parts = {
        part.__name__: part
        for part in (pprof, reading, structured, text, memory, small, server, beside, times, typing, mcp, scale)
    }
    print("| what | profls | peer | result |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(PROFLS_CACHE=cache, CGO_ENABLED="0")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
        for name in sys.argv[1:] or parts:
            for row in parts[name]():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
