"""The answers of `profls mcp` about the large profile and its source, through the SDK's client."""

import asyncio
import shutil
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks import workload
from benchmarks.measure import p90_of

_REPEATS = 10
_QUESTIONS = {
    "hot_spots": {},
    "hot_path": {},
    "hot_path from a name": {"name": workload.NAMES[0]},
    "callers": {"name": workload.NAMES[0]},
    "callees": {"name": workload.NAMES[0]},
    "annotate": {"file": "p0/work.go"},
    "doctor": {},
}


def figures(profile: Path) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        workload.write_sources(root := Path(scratch))
        shutil.copy(profile, root / "cpu.pprof")
        return asyncio.run(_ask(root))


async def _ask(root: Path) -> list[tuple[str, str]]:
    found = []
    server = StdioServerParameters(command=sys.executable, args=["-I", "-m", "profls", "mcp", "--root", str(root)])
    async with Client(server) as client:
        for tool, arguments in _QUESTIONS.items():
            times = []
            for _ in range(1 + _REPEATS):
                started = time.perf_counter()
                answer = await client.call_tool(tool.split()[0], arguments)
                times.append((time.perf_counter() - started) * 1000)
                if answer.is_error:
                    sys.exit(f"{tool} failed: {answer.content}")
            found.append((f"{tool}, the first time; then", f"{times[0]:,.0f} ms; {p90_of(times[1:]):,.0f} ms"))
    return found
