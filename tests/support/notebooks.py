"""Notebooks, and profiles as a kernel that ran them would leave."""

import json

from profls.placement.notebooks.compiled import ipykernel_hash

LOAD = "rows = []\nfor n in range(9):\n    rows.append(n)"
SCORE = "def score(row):\n    half = row / 2\n    return half ** 2\n\ntotal = sum(map(score, rows))"
PROSE = "# Title\n\nWords."


def write_notebook(path, *sources, ids=None, outputs=()):
    """`PROSE` becomes a Markdown cell. `ids` has one character for each cell."""
    cells = []
    for index, source in enumerate(sources):
        cell = {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(keepends=True)}
        if source != PROSE:
            cell |= {"cell_type": "code", "execution_count": None, "outputs": list(outputs)}
        cells.append(cell | ({"id": ids[index]} if ids else {}))
    path.parent.mkdir(parents=True, exist_ok=True)
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5 if ids else 4}
    path.write_text(json.dumps(notebook, indent=1), encoding="utf-8")


def frame(source, line, name="<module>", kernel=77):
    return f"{name} (/tmp/ipykernel_{kernel}/{ipykernel_hash(source)}.py:{line})"


def write_stacks(path, *stacks):
    """Each stack is its frames, and then its weight."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{';'.join(stack[:-1])} {stack[-1]}\n" for stack in stacks), encoding="utf-8")


def write_profile(path, score=SCORE, weight=600, kernel=77):
    """Of a notebook with the cells `LOAD` and `score`."""
    call = frame(score, score.count("\n") + 1, kernel=kernel)
    squaring = frame(score, score.count("\n") - 1, "score", kernel)
    write_stacks(path, [frame(LOAD, 3, kernel=kernel), 300], [call, 100], [call, squaring, weight])


def marks_of(annotations):
    """Self weights by (cell, line) and by (function, cell, line); a stale one is a string that ends in `?`."""

    def mark(row):
        return f"{row['self']}?" if row["stale"] else row["self"]

    lines = {(row["cell"], row["line"]): mark(row) for row in annotations["lines"] if row["self"]}
    return lines | {(row["name"], row["cell"], row["line"]): mark(row) for row in annotations["functions"]}
