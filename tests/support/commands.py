"""The command line, run in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from profls.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


def run(*words):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(list(map(str, words)))
    return Result(status, out.getvalue(), err.getvalue())


def ask(*words):
    result = run(*words, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


def annotate(root, file, *profiles):
    return ask("annotate", root / file, *(root / profile for profile in profiles), "--root", root)


def marks(root, file, *profiles):
    """Self weights by line and by (function, line); a stale one is a string that ends in `?`."""
    found = annotate(root, file, *profiles)

    def mark(row):
        return f"{row['self']}?" if row["stale"] else row["self"]

    lines = {row["line"]: mark(row) for row in found["lines"] if row["self"]}
    return lines | {(row["name"], row["line"]): mark(row) for row in found["functions"] if row["self"]}
