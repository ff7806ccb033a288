"""Large repositories and long runs: how long the server takes to show their first figures."""

import json
import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from benchmarks.client import Client
from benchmarks.measure import cost, usage

Made: TypeAlias = Callable[[str, Callable[[Path], object]], Path]
"""Gives the path of a kept input, which it writes if need be."""

WORKERS = 200
SECONDS_BETWEEN_WORKERS = 0.6
SAMPLES_PER_WORKER = 20_000
FUNCTIONS_PER_WORKER = 500
MANY_FILES = 200_000
PROFILED_FILES = 5000
CHECKED_OUT_FILES = 6000
FILES_PER_FOLDER = 10
FUNCTIONS_PER_FILE = 6
SECONDS_TO_SETTLE = 3
SECONDS_BETWEEN_REQUESTS = 0.05
MOST_SECONDS = 300
HALF = "50.0% total"


class Comparison(NamedTuple):
    what: str
    ours: str
    peer: str
    result: str


class Wait(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), {self.megabytes:,.0f} MB"


def comparisons(made: Made) -> Iterator[Comparison]:
    for rows in (workers, namesakes, many_files, checkout):
        yield from rows(made)


def workers(made: Made) -> Iterator[Comparison]:
    root = made("workers", write_workers)
    peer = cost([Path(sys.executable).with_name("profls"), "top", root, "--metric", "samples", "--json"])
    hottest = json.loads(peer.output)["rows"][0]
    if (hottest["name"], hottest["self"]) != ("step0", WORKERS * SAMPLES_PER_WORKER // 2):
        sys.exit("`profls top` has wrong figures for the workers")
    with empty_cache():
        ours = first_figures(root, root / "app.js", expected=HALF)
    result = f"{ours.seconds / peer.seconds:.1f}× the time"
    yield Comparison(f"{WORKERS} workers of one run", str(ours), f"profls top: {peer}", result)


def namesakes(made: Made) -> Iterator[Comparison]:
    for count in (300, 2000):
        waits = []
        for name in ("util.py", "util{}.py"):
            root = made(f"packages {count} {name}", partial(write_packages, count=count, name=name))
            with empty_cache():
                waits.append(first_figures(root, root / "p0" / "src" / name.format(0), expected=HALF))
        same, distinct = waits
        result = f"{same.seconds / distinct.seconds:.1f}× the time"
        yield Comparison(f"{count:,} packages with `src/util.py`", str(same), f"distinct names: {distinct}", result)


def many_files(made: Made, count: int = MANY_FILES) -> Iterator[Comparison]:
    root = made(f"{count} files", partial(write_modules, count=count))
    profiled = range(0, count, MANY_FILES // PROFILED_FILES)
    hottest = root / module_path(0)
    what = f"{count:,} source files"
    listing = cost(["find", root, "-name", "*.folded"])
    search = cost(["grep", "-rlw", "step0_0", root])
    with empty_cache():
        (root / "out.folded").write_text(folded({number: f"/ci/{module_path(number)}" for number in profiled}))
        yield Comparison(what, str(first_figures(root, hottest, HALF)), f"find: {listing}", "")
    with empty_cache():
        (root / "out.folded").write_text(folded(dict.fromkeys(profiled)))
        yield Comparison(f"{what}, by name", str(first_figures(root, hottest, HALF)), f"grep: {search}", "")
        yield Comparison("the same with the kept index", str(first_figures(root, hottest, HALF)), "", "")


def checkout(made: Made) -> Iterator[Comparison]:
    files = made(f"{CHECKED_OUT_FILES} files", partial(write_modules, count=CHECKED_OUT_FILES))
    with tempfile.TemporaryDirectory() as scratch, empty_cache():
        root = Path(shutil.copytree(files, Path(scratch, "repository")))
        with Client(root) as client:
            client.wait_until_loaded()

            def save_profile(number: int) -> float:
                """In a folder that is not watched, so that only polling finds it."""
                source = root / module_path(number)
                document = client.open(source)
                started = time.perf_counter()
                source.with_name("out.folded").write_text(folded({number: str(source), 1: str(root / module_path(1))}))
                wait_for_lens(client, document, HALF)
                return time.perf_counter() - started

            time.sleep(SECONDS_TO_SETTLE)
            usual = max(save_profile(number) for number in (3000, 3100, 3200))
            shutil.copytree(files, root / "checked out")
            time.sleep(usual)  # the poll that finds the new files is the costly one
            after = max(save_profile(number) for number in (4000, 4100, 4200))
    what = f"a new profile after a checkout of {CHECKED_OUT_FILES:,} files, at worst"
    yield Comparison(what, f"{after:.2f} s", f"before it: {usual:.2f} s", f"{after / usual:.1f}× the time")


@contextmanager
def empty_cache() -> Iterator[None]:
    usual = os.environ["PROFLS_CACHE"]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PROFLS_CACHE"] = cache
        yield
    os.environ["PROFLS_CACHE"] = usual


def first_figures(root: Path, source: Path, expected: str) -> Wait:
    """From the server's start until the file's first lens has the expected share."""
    started = time.perf_counter()
    with Client(root) as client:
        wait_for_lens(client, client.open(source), expected)
        return Wait(time.perf_counter() - started, *usage(client.process.pid))


def wait_for_lens(client: Client, document: dict[str, str], expected: str) -> None:
    """A lens with any other share ends the benchmark, even if a better one would follow."""
    deadline = time.monotonic() + MOST_SECONDS
    while not (lenses := client.request("textDocument/codeLens", {"textDocument": document})):
        if time.monotonic() > deadline:
            break
        time.sleep(SECONDS_BETWEEN_REQUESTS)
    titles = [lens["command"]["title"] for lens in lenses if lens["range"]["start"]["line"] == 0]
    if not any(expected in title for title in titles):
        sys.exit(f"{document['uri']} should have a lens of {expected}, and has {titles}")


def write_workers(root: Path) -> None:
    """The older half of the workers run only `step0`, so it has 50% only if all are counted."""
    root.mkdir()
    steps = range(FUNCTIONS_PER_WORKER)
    (root / "app.js").write_text("".join(f"function step{step}() {{\n  return {step};\n}}\n" for step in steps))
    nodes = [{"id": 1, "callFrame": call_frame("(root)", "", -1), "children": [step + 2 for step in steps]}]
    nodes += [{"id": step + 2, "callFrame": call_frame(f"step{step}", "file:///ci/app.js", 3 * step)} for step in steps]
    chance = random.Random(1)
    began = time.time() - WORKERS * SECONDS_BETWEEN_WORKERS
    for worker in range(WORKERS):
        ids = [2] if worker < WORKERS // 2 else [step + 2 for step in steps[1:]]
        start = round(1e6 * (1 + worker * SECONDS_BETWEEN_WORKERS))
        profile = {
            "nodes": nodes,
            "startTime": start,
            "endTime": start + 100 * (SAMPLES_PER_WORKER + 1),
            "samples": chance.choices(ids, k=SAMPLES_PER_WORKER),
            "timeDeltas": [100] * SAMPLES_PER_WORKER,
        }
        path = root / f"CPU.20260101.120000.7.{worker}.001.cpuprofile"
        path.write_text(json.dumps(profile))
        os.utime(path, (began + worker * SECONDS_BETWEEN_WORKERS,) * 2)


def call_frame(name: str, url: str, line: int) -> dict[str, object]:
    return {"functionName": name, "url": url, "scriptId": "1", "lineNumber": line, "columnNumber": 14}


def write_packages(root: Path, count: int, name: str) -> None:
    paths = {number: f"p{number}/src/{name.format(number)}" for number in range(count)}
    for number, path in paths.items():
        write_module(root / path, number)
    (root / "out.folded").write_text(folded({number: f"/ci/{path}" for number, path in paths.items()}))


def write_modules(root: Path, count: int) -> None:
    for number in range(count):
        write_module(root / module_path(number), number)


def module_path(number: int) -> str:
    folder = number // FILES_PER_FOLDER
    return f"area{folder // 1000}/team{folder // 30}/package{folder}/module{number}.py"


def write_module(path: Path, number: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    body = "    total = sum(len(record) for record in records)\n    return total * scale\n\n\n"
    path.write_text("".join(f"def step{number}_{n}(records, scale):\n{body}" for n in range(FUNCTIONS_PER_FILE)))


def folded(files: dict[int, str | None]) -> str:
    """The first function of each of these modules, with its recorded file if any. The first has half of the weight."""
    lines = []
    for number, file in files.items():
        place = f" ({file}:2)" if file else ""
        lines.append(f"run;step{number}_0{place} {1 if lines else len(files) - 1}\n")
    return "".join(lines)
