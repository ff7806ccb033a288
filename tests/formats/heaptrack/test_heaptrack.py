import random
from collections import Counter

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.formats.common import stream
from profls.formats.heaptrack import reader
from tests.support.commands import annotate
from tests.support.figures import FIXTURES, callers, figures, read, total

FOLDER = FIXTURES / "heaptrack"
START = "v 10400 3\nX ./a\ns 1 a\ns 1 f\ns 1 g\ns 3 a.c\ni 10 1 2 4 a\ni 20 1 3 4 14\nt 1 0\nt 2 1\n"
END = "\n# strings: 4\n# ips: 2\n"


def test_the_totals_are_those_of_heaptrack_print():
    profile = read_profile(FOLDER / "heaptrack.zst")
    summary = (FOLDER / "summary.txt").read_text()
    assert f"calls to allocation functions: {total(profile, 'blocks'):.0f} " in summary
    assert f"peak heap memory consumption: {total(profile, 'peak_bytes') / 1000:.2f}K" in summary
    assert f"total memory leaked: {total(profile, 'retained_bytes') / 1000:.2f}K" in summary
    assert not profile.warnings


def test_recursion_counts_once_and_new_is_the_cost_of_its_inlined_caller():
    lines = annotate(FOLDER, "app.cpp", "heaptrack.zst")["lines"]
    assert {row["line"]: (row["self"], row["total"]) for row in lines} == {
        6: (70_000, 70_000),
        11: (0, 200_000),
        13: (200_000, 200_000),
        18: (5_000_000, 5_000_000),
        24: (0, 200_000),
        25: (0, 70_000),
        26: (0, 5_000_000),
    }
    assert callers(read_profile(FOLDER / "heaptrack.zst"), "grab") == {"main": 70_000}


def test_allocations_have_times(tmp_path):
    profile = read(tmp_path, f"{START}a 64 1\na c8 2\n+ 0\nc 3e8\n+ 1\n+ 1\nc 7d0\n- 1\n+ 0\n{END}")
    assert [total(profile, time=range) for range in ("0:1", "1:2", "2:")] == [100, 400, 100]


@pytest.mark.parametrize("seed", range(5))
def test_the_figures_are_those_of_a_replay_wherever_blocks_end(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(stream, "_BLOCK_SIZE", 70)
    monkeypatch.setattr(reader, "_EVENTS_AT_ONCE", 16)
    chance = random.Random(seed)
    kinds = [(chance.randrange(1, 1 << 36), chance.choice("fg")) for _ in range(20)]
    text = START + "".join(f"a {size:x} {'fg'.index(name) + 1}\n" for size, name in kinds)
    alive, allocated, held, peak = [], Counter(), Counter(), Counter()
    for _ in range(300):
        is_free = alive and chance.random() < 0.48
        kind = alive.pop(chance.randrange(len(alive))) if is_free else chance.randrange(len(kinds))
        size, name = kinds[kind]
        text += f"{'-' if is_free else '+'} {kind:x}\n"
        held[name] += -size if is_free else size
        if not is_free:
            alive.append(kind)
            allocated[name] += size
        peak = max(peak, held.copy(), key=Counter.total)
    profile = read(tmp_path, text + END)
    for metric, expected in {"bytes": allocated, "peak_bytes": peak, "retained_bytes": held}.items():
        assert +Counter({name: own for name, (own, _total) in figures(profile, metric).items()}) == +expected


def test_a_cut_file_gives_what_is_whole(tmp_path):
    profile = read(tmp_path, f"{START}a 64 1\n+ 0\n+ 0\n+ 1")
    assert (total(profile), profile.cut_short) == (200, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("v 10400 3\nx 3 ./a\nm 1 -\nt 7f00 0\n+ 64 1 55aa\n", "raw data"),
        (f"{START}a 64 1\n- 0\n{END}", "frees more"),
        (f"{START}a 64 1\n+ 1\n{END}", "kind of allocation"),
        ("v 10400 9\nX ./a\n", "version 9"),
    ],
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, text)
