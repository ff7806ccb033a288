"""A file is read a block at a time, and where the blocks end changes nothing."""

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.formats.common import stream
from profls.workspace.loading.flat_profile import flatten

TEXT = """# callgrind format
positions: instr line
events: A B
ob=(1) app
fl=(1) a.c
fn=(1) main
0x10 10 1 2
+2 +3 0x10
  +1 * . 5
+1 zero 9
cfi=(2) b.c
cfn=(2) work
calls= 3 0x20 20
+4 -1 30 4
fl=(2)
fn=(2)
0x20 20 30 4
positions: line
events: B C
fn=(2)rest
+7 1000000000000000000000 6
fn=(2)
* 0 1
totals: 0
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "callgrind.out").write_text(TEXT)
    return tmp_path / "callgrind.out"


def test_the_figures(path):
    profile = read_profile(path)
    frames = profile.frames
    weights = profile.data.weights
    found = {
        (profile.functions[frames.function[row]].name, frames.line[row]): [weights[name][row] for name in weights]
        for row in range(len(frames))
    }
    assert {place: costs for place, costs in found.items() if any(costs)} == {
        ("main", 10): [1, 2, 0, 0],
        ("main", 13): [16, 5, 0, 0],
        ("work", 20): [30, 4, 0, 0],
        ("work", 0): [0, 0, 0, 3],
        ("rest", 7): [0, 1e21, 7, 0],
    }
    assert profile.warnings == ("skipped 1 line that could not be read",)


@pytest.mark.parametrize("size", [1, 17, 40, 100])
def test_blocks_of_any_size(path, monkeypatch, size):
    whole = read_profile(path)
    monkeypatch.setattr(stream, "_BLOCK_SIZE", size)
    assert b"".join(flatten(read_profile(path))) == b"".join(flatten(whole))


def test_a_name_must_be_defined_before_it_is_used(path):
    path.write_text("events: A\nfl=(1) a.c\nfn=(4)\n1 1\nfn=(4) late\n1 1\n")
    with pytest.raises(ProflsError, match=r"a function \(4\) that it does not define"):
        read_profile(path)
