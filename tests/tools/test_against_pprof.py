"""Our figures against `go tool pprof`, on two real recordings."""

import os
import re
import subprocess

import pytest

from tests.support.commands import ask
from tests.support.figures import FIXTURES

ENVIRONMENT = os.environ | {"CGO_ENABLED": "0"}


def go(*words, cwd=None):
    return subprocess.run(
        ["go", *map(str, words)], cwd=cwd, env=ENVIRONMENT, check=True, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("run") for _ in range(2)]
    go("build", "-o", folders[0] / "program", ".", cwd=FIXTURES / "go")
    for folder in folders:
        subprocess.run([folders[0] / "program"], cwd=folder, check=True, capture_output=True)
    return [folder / "cpu.pprof" for folder in folders]


def theirs(*words):
    table = go("tool", "pprof", "-top", "-nodefraction=0", "-sample_index=samples", "-symbolize=none", *words).stdout
    lines = [
        line.removesuffix(" (inline)").removesuffix(" (partial-inline)")
        for line in table.split("cum%\n")[1].splitlines()
    ]
    rows = {row[5]: (int(row[0]), int(row[3])) for row in (line.split(None, 5) for line in lines)}
    return {name: figures for name, figures in rows.items() if any(figures)}


def ours(*words):
    rows = ask("top", "--metric", "samples", "--limit", 0, *words)["rows"]
    found = {row["name"]: tuple(row[key] - row.get(f"baseline_{key}", 0) for key in ("self", "total")) for row in rows}
    return {name: figures for name, figures in found.items() if any(figures)}


@pytest.mark.parametrize("flag", [None, "focus", "ignore", "hide"])
def test_top_and_filters(runs, flag):
    lightest = min(theirs(runs[0]).items(), key=lambda row: row[1][1])[0]
    flags = [f"--{flag}=^{re.escape(lightest)}$"] if flag else []
    assert ours(*flags, runs[0]) == theirs(*flags, runs[0]) != {}


def test_merging_and_baseline(runs):
    assert ours(*runs) == theirs(*runs)
    assert ours("--baseline", *runs) == theirs("-base", *runs)
