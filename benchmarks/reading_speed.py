"""How quickly large files are read: cold, from the cache and through a pipe. Needs go, node and valgrind."""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import reading_inputs, workload
from benchmarks.commands import INPUTS, PROFLS, Row, against, large_pprof, made, pprof_figures, pprof_tool, sized, top
from benchmarks.measure import Cost, cost, costs

_SOURCES_IN_THE_MAP = 590
_LOOK_UP_IN_NODE = """
const map = new (require("module").SourceMap)(JSON.parse(fs.readFileSync(process.argv[1], "utf8")));
console.log(map.findEntry(0, 1e9).originalLine + 1);
"""


def rows() -> Iterator[Row]:
    yield from _pprof()
    yield from _callgrind()
    yield from _perf()
    yield _source_map()


def _throughput(path: Path, ours: Cost) -> str:
    return f"{path.stat().st_size / 1e6 / ours.seconds:.0f} MB/s"


def _pprof() -> Iterator[Row]:
    path = large_pprof()
    cold = top(path, pprof_figures(path, "samples"))
    with tempfile.TemporaryDirectory() as cache:
        warm = ["env", f"PROFLS_CACHE={cache}", *cold]
        filling, from_cache = (cost([*warm, "--limit", 0, "--json"]).output for _ in range(2))
        if filling != from_cache or not list(Path(cache).glob("*/decoded/*")):
            sys.exit(f"{path.name}: the cache is not used, or changes the figures")
        first, again, peer = costs(cold, warm, [*pprof_tool(), "-top", path])
    yield sized("pprof, cold", path), str(first), f"pprof -top: {peer}", against(first, peer)
    yield "the same again, from the cache", str(again), f"pprof -top: {peer}", against(again, peer)


def _callgrind() -> Iterator[Row]:
    INPUTS.mkdir(parents=True, exist_ok=True)
    path = INPUTS / "callgrind.out"
    valgrind = partial(reading_inputs.write_valgrind, path)

    command = top(path, valgrind(functions=workload.FUNCTIONS, lines=20, instructions=8), "Ir")
    [ours] = costs(command)
    peer = cost(["callgrind_annotate", "--auto=no", path])  # once, since it is slow
    yield sized("callgrind, by instruction", path), str(ours), f"callgrind_annotate: {peer}", _throughput(path, ours)

    [ours] = costs(top(path, reading_inputs.write_xdebug(path, stacks=15_000), "Time_(10ns)"))
    yield sized("callgrind from Xdebug", path), str(ours), "", _throughput(path, ours)

    ours = cost(top(path, valgrind(functions=100_000, lines=4, instructions=1), "Ir"))
    yield sized("callgrind, 100,000 functions of four lines", path), str(ours), "", _throughput(path, ours)


def _perf() -> Iterator[Row]:
    samples = partial(workload.leaves, 1_000_000)
    path = made("perf script without call chains.txt", partial(workload.write_perf, rows=samples()))
    command = top(path, workload.expected(samples()))
    piped = ["sh", "-c", 'cat "$1" | "$0" top - --json', PROFLS, path]
    ours, through_a_pipe = costs([*command, "--json"], piped)
    if json.loads(ours.output)["rows"] != json.loads(through_a_pipe.output)["rows"]:
        sys.exit(f"{path.name}: a pipe gives other figures")
    yield sized("perf script without call chains", path), str(ours), "", _throughput(path, ours)
    yield "the same through a pipe", str(through_a_pipe), "", _throughput(path, through_a_pipe)


def _source_map() -> Row:
    root = made("bundle", partial(reading_inputs.write_bundle, sources=_SOURCES_IN_THE_MAP))
    path = root / "bundle.js.map"
    source = root / "src" / f"m{_SOURCES_IN_THE_MAP - 1}.ts"
    annotate = [PROFLS, "annotate", source, root / "bundle.cpuprofile", "--root", root, "--metric", "samples", "--json"]
    ours, peer = costs(annotate, ["node", "-e", _LOOK_UP_IN_NODE, path])
    found = [(row["line"], row["self"]) for row in json.loads(ours.output)["functions"]]
    if found != [(int(peer.output), 7)]:
        sys.exit(f"{path.name}: the samples are placed at {found}, and Node says line {peer.output}")
    what = sized("`profls annotate` through a source map", path)
    return what, str(ours), f"Node's SourceMap: {peer}", against(ours, peer)
