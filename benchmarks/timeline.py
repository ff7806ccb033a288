"""The part of `make bench` that times the timeline, a range and the flame chart, with 1 M samples on 100 threads.

`python -m benchmarks.timeline` runs it alone. With `--write FOLDER` it only writes the workspace, for the editor.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import workload
from benchmarks.client import Client
from benchmarks.measure import milliseconds, p90_of
from benchmarks.waiting import Figure

SAMPLES = 1_000_000
THREADS = 100
_PIXELS = 1200
_SCREEN = 60
_RANGES = 10
_ZOOM_STEPS = 12
_LONGEST_STAY = 30
_LONGEST_PAUSE = 400
_SHARE_OF_STAYS_WITH_A_PAUSE = 0.03
_SECONDS_FOR_BACKGROUND_WORK = 5
_MILLISECONDS_IN_A_SECOND = 1000


class _MadeUpThread(NamedTuple):
    nodes: list[int]
    milliseconds: list[int]
    """For each sample, its node in the call tree and its time."""


def figures(samples: int = SAMPLES, thread_count: int = THREADS) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        threads = write_workspace(root, samples, thread_count)
        with Client(root) as client:
            client.wait_until_loaded()
            document = client.open(root / "p0" / "work.go")
            assert client.hints(document, 0, _SCREEN)
            time.sleep(_SECONDS_FOR_BACKGROUND_WORK)
            size = f"{samples:,} samples on {thread_count:,} threads"
            first = milliseconds(partial(client.request, "profls/tracks", {"pixels": _PIXELS}))
            yield Figure(f"the timeline's first tracks, {size}", f"{first:.0f} ms")
            seconds = client.request("profls/tracks", {"pixels": _PIXELS})["seconds"]
            yield from _zooms(client, seconds)
            yield _ranges(client, document, threads, seconds)
            _check_spans(client, threads)


def write_workspace(root: Path, samples: int, thread_count: int) -> list[_MadeUpThread]:
    """In the Firefox Profiler's format, with the stacks of the other benchmarks."""
    workload.write_sources(root)
    tree, leaves, _samples = workload.call_tree(workload.LOCATIONS)
    rng = random.Random(4)
    threads = [_made_up_thread(rng, leaves, samples // thread_count) for _ in range(thread_count)]
    functions = range(workload.FUNCTIONS)
    locations = range(workload.LOCATIONS)
    shared = {
        "stringArray": [*workload.NAMES, *workload.PATHS],
        "funcTable": {
            "name": list(functions),
            "fileName": [workload.FUNCTIONS + function % workload.FILES for function in functions],
            "lineNumber": list(map(workload.start_of, functions)),
        },
        "frameTable": {
            "func": [location % workload.FUNCTIONS for location in locations],
            "line": list(map(workload.line_of, locations)),
        },
        "stackTable": {"prefix": [parent for parent, _frame in tree], "frame": [frame for _parent, frame in tree]},
    }
    listed = [
        {"name": f"worker-{id}", "tid": id, "samples": {"stack": thread.nodes, "time": thread.milliseconds}}
        for id, thread in enumerate(threads)
    ]
    meta = {"preprocessedProfileVersion": 60, "interval": 1}
    (root / "threads.json").write_text(json.dumps({"meta": meta, "libs": [], "shared": shared, "threads": listed}))
    return threads


def _made_up_thread(rng: random.Random, leaves: list[int], samples: int) -> _MadeUpThread:
    """It goes from one stack to a like one, stays in each for a few milliseconds, and pauses now and then."""
    thread = _MadeUpThread([], [])
    place = rng.randrange(len(leaves))
    now = 0
    while len(thread.nodes) < samples:
        stay = min(rng.randint(1, _LONGEST_STAY), samples - len(thread.nodes))
        thread.nodes.extend([leaves[place % len(leaves)]] * stay)
        thread.milliseconds.extend(range(now, now + stay))
        now += stay
        if rng.random() < _SHARE_OF_STAYS_WITH_A_PAUSE:
            now += rng.randint(1, _LONGEST_PAUSE)
        place += 1
    return thread


def _zooms(client: Client, seconds: float) -> Iterator[Figure]:
    """As the page does it: each step is asked for without reading source files, and then again for the names."""
    steps = []
    namings = []
    for step in range(_ZOOM_STEPS + 1):
        half = seconds / 2 / 2**step
        params = {"start": seconds / 2 - half, "end": seconds / 2 + half, "pixels": _PIXELS}
        steps.append(milliseconds(partial(client.request, "profls/chart", params | {"read_source": False})))
        namings.append(milliseconds(partial(client.request, "profls/chart", params)))
    whole = client.request("profls/chart", {"start": 0, "end": seconds, "pixels": _PIXELS})
    assert len(whole["rows"]) >= workload.DEPTH - 10
    yield Figure("the first flame chart", f"{steps[0]:.0f} ms")
    yield Figure("a step of its zoom", _spread(steps[1:]))
    yield Figure("the source's names after a step", _spread(namings))


def _ranges(client: Client, document: dict[str, str], threads: list[_MadeUpThread], seconds: float) -> Figure:
    """The page asks for its tracks again at the same moment as the editor asks for hints."""
    taken = []
    for number in range(_RANGES):
        first = round(seconds * _MILLISECONDS_IN_A_SECOND * number / (_RANGES + 2))
        end = round(seconds * _MILLISECONDS_IN_A_SECOND * (number + 3) / (_RANGES + 2))
        selection = {"time": f"{first / _MILLISECONDS_IN_A_SECOND}:{end / _MILLISECONDS_IN_A_SECOND}"}
        started = time.perf_counter()
        client.request("profls/select", selection)
        tracks = client.send_request("profls/tracks", {"pixels": _PIXELS})
        assert client.hints(document, 0, _SCREEN)
        taken.append((time.perf_counter() - started) * _MILLISECONDS_IN_A_SECOND)
        assert client.result(tracks)["range"]
        inside = sum(first <= at < end for thread in threads for at in thread.milliseconds)
        assert client.request("profls/annotations", document)["total"] == inside
    client.request("profls/select", {"time": None})
    return Figure("from a range to new hints", _spread(taken))


def _check_spans(client: Client, threads: list[_MadeUpThread]) -> None:
    spans = 7
    last = max(thread.milliseconds[-1] for thread in threads)
    expected: dict[str, Any] = {}
    for id, thread in enumerate(threads):
        weights = expected[f"worker-{id}"] = [0] * spans
        for at in thread.milliseconds:
            weights[min(at * spans // last, spans - 1)] += 1
    found = client.request("profls/timeline", {"buckets": spans})
    assert {thread["name"]: thread["weights"] for thread in found["threads"]} == expected


def _spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.0f} ms, p90 {p90_of(times):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=SAMPLES)
    parser.add_argument("--threads", type=int, default=THREADS)
    parser.add_argument("--write", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if options.write:
        write_workspace(options.write, options.samples, options.threads)
        return
    for what, result in figures(options.samples, options.threads):
        print(f"{what}: {result}", flush=True)


if __name__ == "__main__":
    main()
