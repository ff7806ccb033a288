import os
import pickle
import tracemalloc

import pytest

from profls.errors import ProflsError
from tests.support.commands import annotate
from tests.support.figures import FIXTURES, figures, read, total

FOLDER = FIXTURES / "tracemalloc"


def test_lines_have_the_sizes_that_tracemalloc_gives_and_the_source_names_the_functions():
    statistics = tracemalloc.Snapshot.load(FOLDER / "heap.snapshot").statistics("lineno")
    found = annotate(FOLDER, "app.py", "heap.snapshot")
    lines = {row["line"]: row for row in found["lines"]}
    assert {line: row["self"] for line, row in lines.items() if row["self"]} == {
        each.traceback[0].lineno: each.size for each in statistics
    }
    assert lines[6]["total"] == lines[7]["self"] > 200_000  # three frames are on line 6
    assert lines[6]["hint"].endswith("app.py:7")
    assert [(row["name"], row["total"]) for row in found["functions"]] == [("nest", lines[7]["self"])]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_blocks_that_share_a_traceback(tmp_path, protocol):
    traceback = tuple((f"m{depth}.py", depth + 1) for depth in range(9))
    snapshot = tracemalloc.Snapshot([(0, 10, traceback, 20)] * 3 + [(0, 5, traceback, 9)], 9)
    profile = read(tmp_path, pickle.dumps(snapshot, protocol))
    assert (total(profile), total(profile, "retained_blocks")) == (35, 4)
    assert figures(profile, by="line")["m0.py", 1] == (35, 35)
    assert "only the innermost 9 frames" in profile.caveat


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_nothing_in_the_pickle_is_run(tmp_path):
    with pytest.raises(ProflsError, match="more than plain data"):
        read(tmp_path, pickle.dumps(tracemalloc.Snapshot([MakesAFolder(tmp_path / "made")], 1)))
    assert not (tmp_path / "made").exists()
