"""A made-up program's profile, in each large format. Every size has the same 20,000 functions in 500 files."""

import gzip
import json
import random
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import TypeAlias

Rows: TypeAlias = Iterator[tuple[tuple[int, ...], int]]
"""Stacks of locations, root first, each with a sample count."""

FUNCTIONS, FILES, LOCATIONS, STACKS, DEPTH = 20_000, 500, 74_000, 300_000, 37
TREE_STACKS, TREE_SAMPLES = 10_000, 1_000_000
PERIOD = 10_000_000

# Location n is a line of function n % FUNCTIONS. Each function is eight lines long.
NAMES = [f"example.com/big/p{n % FILES}.Work{n}" for n in range(FUNCTIONS)]
PATHS = [f"/ci/big/p{n}/work.go" for n in range(FILES)]


def start_of(function: int) -> int:
    return 3 + 8 * (function // FILES)


def line_of(location: int) -> int:
    return start_of(location % FUNCTIONS) + 1 + location // FUNCTIONS


def stacks(count: int) -> Rows:
    """Distinct stacks. Each shares a prefix with the one before."""
    rng, stack, seen = random.Random(1), [0], set()
    # A call site calls one of two functions: often a popular one, and now and then its own.
    callees = [
        (n % FUNCTIONS if rng.random() < 0.05 else int(FUNCTIONS * rng.random() ** 3), rng.randrange(FUNCTIONS))
        for n in range(LOCATIONS)
    ]
    while len(seen) < count:
        del stack[max(1, len(stack) - 1 - int(rng.expovariate(1 / 11))) :]
        for _ in range(rng.randint(DEPTH - 10, DEPTH + 7) - len(stack)):
            function = callees[stack[-1]][rng.random() < 0.4]
            stack.append(rng.randrange(function, LOCATIONS, FUNCTIONS))
        if (key := hash(found := tuple(stack))) not in seen:
            seen.add(key)
            yield found, min(int(rng.paretovariate(1.5)), 1000)


def walks(count: int) -> Rows:
    """Harder than `stacks`, and than real recordings: each stack is a walk of its own, so they share little."""
    rng, seen = random.Random(1), set()
    callees = [n % FUNCTIONS if rng.random() < 0.03 else int(FUNCTIONS * rng.random() ** 2) for n in range(LOCATIONS)]
    while len(seen) < count:
        stack, function = [], 0
        for _ in range(rng.randint(DEPTH - 17, DEPTH + 17)):
            sites = range(function, LOCATIONS, FUNCTIONS)
            stack.append(sites[int(rng.random() ** 3 * len(sites))])
            function = callees[stack[-1]]
        if (key := hash(found := tuple(stack))) not in seen:
            seen.add(key)
            yield found, min(int(rng.paretovariate(1.5)), 1000)


def expected(rows: Rows) -> dict[str, tuple[int, int]]:
    """Self and total samples by function, counted naively."""
    own: Counter[int] = Counter()
    total: Counter[int] = Counter()
    for stack, count in rows:
        own[stack[-1] % FUNCTIONS] += count
        for function in {location % FUNCTIONS for location in stack}:
            total[function] += count
    return {NAMES[function]: (own[function], total[function]) for function in total}


def write_sources(root: Path) -> None:
    for file in range(FILES):
        bodies = (f"func Work{n}() {{\n" + "\tstep()\n" * 5 + "}\n\n" for n in range(file, FUNCTIONS, FILES))
        (root / f"p{file}").mkdir(parents=True, exist_ok=True)
        (root / f"p{file}" / "work.go").write_text(f"package p{file}\n\n" + "".join(bodies))


def _varint(number: int) -> bytes:
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*(group | 128 for group in groups[:-1]), groups[-1]])


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _message(*values: int | bytes | None) -> bytes:
    return b"".join(_field(number, value) for number, value in enumerate(values, 1) if value is not None)


_STRINGS = ["", "samples", "count", "cpu", "nanoseconds", *NAMES, *PATHS]
_NAME, _PATH = 5, 5 + FUNCTIONS


def write_pprof(path: Path, rows: Rows) -> None:
    ids = [_varint(location + 1) for location in range(LOCATIONS)]
    with gzip.open(path, "wb", compresslevel=1) as file:  # as Go compresses
        file.write(
            _field(1, _message(1, 2)) + _field(1, _message(3, 4)) + _field(11, _message(3, 4)) + _field(12, PERIOD)
        )
        for stack, samples in rows:
            locations = b"".join(map(ids.__getitem__, reversed(stack)))
            file.write(_field(2, _message(locations, _varint(samples) + _varint(samples * PERIOD))))
        for n in range(LOCATIONS):
            file.write(_field(4, _message(n + 1, None, 0x400000 + 16 * n, _message(n % FUNCTIONS + 1, line_of(n)))))
        for n in range(FUNCTIONS):
            file.write(_field(5, _message(n + 1, _NAME + n, _NAME + n, _PATH + n % FILES, start_of(n))))
        file.write(b"".join(_field(6, text.encode()) for text in _STRINGS))


def write_otlp(path: Path, count: int) -> None:
    """Revision 1.10, in which row 0 of each table is empty."""
    ids, samples, stack_table = [_varint(location + 1) for location in range(LOCATIONS)], [], [_field(7, b"")]
    for row, (stack, weight) in enumerate(stacks(count), 1):
        stack_table.append(_field(7, _field(1, b"".join(map(ids.__getitem__, reversed(stack))))))
        samples.append(_field(2, _field(1, row) + _field(4, _varint(weight))))
    locations = (_field(2, _message(None, None, _message(n % FUNCTIONS + 1, line_of(n)))) for n in range(LOCATIONS))
    functions = (_field(3, _message(_NAME + n, None, _PATH + n % FILES, start_of(n))) for n in range(FUNCTIONS))
    strings = (_field(5, text.encode()) for text in _STRINGS)
    tables = [_field(1, b""), _field(2, b""), *locations, _field(3, b""), *functions, *strings, *stack_table]
    profile = _field(1, _message(1, 2)) + b"".join(samples)
    path.write_bytes(_field(1, _field(2, _field(2, profile))) + _field(2, b"".join(tables)))


def _dump(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, separators=(",", ":")))


def write_speedscope(path: Path, count: int) -> None:
    frames = [{"name": NAMES[n % FUNCTIONS], "file": PATHS[n % FILES], "line": line_of(n)} for n in range(LOCATIONS)]
    samples, weights = zip(*stacks(count), strict=True)
    profile = {"type": "sampled", "name": "main", "unit": "none", "startValue": 0, "endValue": sum(weights)}
    schema = {"$schema": "https://www.speedscope.app/file-format-schema.json"}
    _dump(
        path, schema | {"shared": {"frames": frames}, "profiles": [profile | {"samples": samples, "weights": weights}]}
    )


def tree_samples() -> Rows:
    return ((stack, TREE_SAMPLES // TREE_STACKS) for stack, _ in stacks(TREE_STACKS))


def call_tree(by: int) -> tuple[list[tuple[int | None, int]], list[int], list[int]]:
    """Nodes as (parent, location % by); each stack's node; and the samples' nodes, in random order."""
    nodes: dict[tuple[int | None, int], int] = {}
    leaves = []
    for stack, _ in stacks(TREE_STACKS):
        node = None
        for location in stack:
            node = nodes.setdefault((node, location % by), len(nodes))
        leaves.append(node or 0)
    samples = leaves * (TREE_SAMPLES // TREE_STACKS)
    random.Random(2).shuffle(samples)
    return list(nodes), leaves, samples


def write_cpuprofile(path: Path) -> None:
    def node(id: int, name: str, url: str, line: int) -> dict[str, object]:
        frame = {"functionName": name, "scriptId": "1", "url": url, "lineNumber": line - 1, "columnNumber": 8}
        ticks = {"positionTicks": [{"line": line + 1, "ticks": hits[id]}]} if hits[id] else {}
        return {"id": id, "callFrame": frame, "hitCount": hits[id], "children": children.get(id, [])} | ticks

    tree, _, samples = call_tree(FUNCTIONS)
    hits, children = Counter(row + 2 for row in samples), dict[int, list[int]]()
    for row, (parent, _) in enumerate(tree):
        children.setdefault(1 if parent is None else parent + 2, []).append(row + 2)
    nodes = [node(row + 2, NAMES[n], f"file://{PATHS[n % FILES]}", start_of(n)) for row, (_, n) in enumerate(tree)]
    rng = random.Random(3)
    times = {"startTime": 10**9, "endTime": 2 * 10**9, "timeDeltas": [rng.randint(950, 1050) for _ in samples]}
    _dump(path, {"nodes": [node(1, "(root)", "", 0), *nodes], "samples": [row + 2 for row in samples]} | times)


def write_firefox(path: Path) -> None:
    tree, _, samples = call_tree(LOCATIONS)
    rng, functions, locations = random.Random(3), range(FUNCTIONS), range(LOCATIONS)
    thread = {
        "name": "main",
        "stringArray": _STRINGS,
        "funcTable": {
            "name": [_NAME + n for n in functions],
            "fileName": [_PATH + n % FILES for n in functions],
            "lineNumber": [start_of(n) for n in functions],
        },
        "frameTable": {"func": [n % FUNCTIONS for n in locations], "line": [line_of(n) for n in locations]},
        "stackTable": {"prefix": [parent for parent, _ in tree], "frame": [frame for _, frame in tree]},
        "samples": {
            "stack": samples,
            "time": [round(n + rng.random() / 10, 6) for n in range(len(samples))],
            "weight": [1] * len(samples),
            "threadCPUDelta": [rng.randint(900, 1000) for _ in samples],
        },
    }
    meta = {"preprocessedProfileVersion": 49, "interval": 1, "sampleUnits": {"time": "ms", "threadCPUDelta": "µs"}}
    _dump(path, {"meta": meta, "libs": [], "threads": [thread]})


def text_samples(count: int) -> Rows:
    """As in a real recording, stacks recur: these go round the first 30,000."""
    return ((stack, 1) for stack, _ in islice(cycle(stacks(STACKS // 10)), count))


def leaves(count: int) -> Rows:
    """What perf records without `-g`."""
    return ((stack[-1:], 1) for stack, _ in text_samples(count))


def write_collapsed(path: Path, rows: Rows) -> None:
    frames = [f"{NAMES[n % FUNCTIONS]} (work.go:{line_of(n)})" for n in range(LOCATIONS)]
    with path.open("w") as file:
        file.writelines(f"{';'.join(map(frames.__getitem__, stack))} {count}\n" for stack, count in rows)


def write_perf(path: Path, rows: Rows) -> None:
    frames = [
        f"\t{0x400000 + 16 * n:16x} {NAMES[n % FUNCTIONS]}+0x{n // FUNCTIONS:x}0 (/ci/big)\n" for n in range(LOCATIONS)
    ]
    with path.open("w") as file:
        for number, (stack, _) in enumerate(rows):
            header = f"big 100/{100 + number % 4} [00{number % 4}] {1000 + number / 1000:.6f}: {PERIOD} cpu-clock:u:"
            chain = "".join(map(frames.__getitem__, reversed(stack)))
            file.write(f"{header}\n{chain}\n" if len(stack) > 1 else f"{header} {chain[1:]}")
