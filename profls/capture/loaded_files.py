"""Learns which source files a Python or Node program loads. A sampler names only those that take time."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from profls.placement.files.paths import local_path
from profls.system.names import real_path
from profls.system.processes import startable

SAMPLERS_OF_SCRIPTS = ("tachyon", "py-spy", "inside", "memray", "tracemalloc", "node")
SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


def loaded_files(command: Sequence[str]) -> set[Path]:
    """Runs the command once, unrecorded and in silence, and returns real paths."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        compiled = Path(scratch, "python")
        coverage = Path(scratch, "node")
        environment = {
            **os.environ,
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(compiled),
            "NODE_V8_COVERAGE": str(coverage),
        }
        silent = subprocess.DEVNULL
        subprocess.run(startable(command), env=environment, stdin=silent, stdout=silent, stderr=silent, check=False)
        return {real_path(path) for path in (*_python_files(compiled), *_node_files(coverage))}


def _python_files(compiled: Path) -> Iterator[Path]:
    """Python compiles each module that it imports into a tree that mirrors the source's folders, without the drive."""
    for path in compiled.rglob("*.pyc"):
        module = path.name.partition(".")[0]
        yield Path(Path.cwd().anchor, path.parent.relative_to(compiled), f"{module}.py")


def _node_files(coverage: Path) -> Iterator[Path]:
    for report in coverage.glob("*.json"):
        try:
            scripts = json.loads(report.read_bytes())["result"]
        except ValueError:
            continue  # The process was killed while it wrote.
        for script in scripts:
            if path := local_path(script["url"]):
                yield path
