"""The fixtures are of one run."""

import json
import re
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.formats.stackprof import marshal
from tests.support.commands import annotate
from tests.support.figures import FIXTURES, callers, figures, read, total
from tests.support.programs import write

FOLDER = FIXTURES / "stackprof"
FORMS = ["counts.dump", "raw.dump", "raw.json"]
ROWS = re.findall(r"(?m)^ +(\d+) +\(.*?%\) +(\d+) +\(.*?%\) +(.+)$", (FOLDER / "report.txt").read_text())
REPORT = {name: (int(own), int(total)) for total, own, name in ROWS if name != "<main>"}


@pytest.mark.parametrize("name", FORMS)
def test_methods_have_the_figures_of_the_text_report(name):
    found = figures(read_profile(FOLDER / name))
    assert len(REPORT) > 10
    assert {each: found[each] for each in REPORT} == REPORT


@pytest.mark.parametrize("name", FORMS)
def test_no_line_passes_its_method(name):
    found = annotate(FOLDER, "app.rb", name)
    lines = {row["line"]: row for row in found["lines"]}
    assert [lines[line]["total"] for line in (19, 20, 21)] == [
        REPORT[f"Shop#{each}"][1] for each in ("fib", "spin", "labels")
    ]
    assert lines[3]["self"] + lines[4]["self"] == pytest.approx(REPORT["Shop#fib"][0])
    assert lines[4]["total"] <= REPORT["Shop#fib"][1]
    assert [row["name"] for row in found["functions"]] == ["fib", "spin", "labels", "run"]


def test_without_stacks_what_recursion_spoils_is_left_out():
    profile = read_profile(FOLDER / "counts.dump")
    own, of_line = figures(profile, by="line")["/srv/stackprof/app.rb", 4]
    assert own == of_line and "a line's total is only its self" in profile.caveat
    assert callers(profile, "Shop#fib") == {"Shop#run": REPORT["Shop#fib"][1], "Shop#fib": None}


def test_raw_samples_have_times():
    profile = read_profile(FOLDER / "raw.dump")
    assert 0 < total(profile, time="0:0.02") == figures(profile, time="0:0.02")["Shop#fib"][1]


def test_raw_lines_of_newer_versions(tmp_path):
    method = {"name": "f", "file": "a.rb", "line": 1, "total_samples": 5, "samples": 5}
    dump = {"mode": "object", "gc_samples": 0, "missed_samples": 0, "interval": 10, "frames": {"7": method}}
    dump |= {"raw": [2, 7, 7, 3, 1, 7, 2], "raw_lines": [2, 3, 2, 3, 1, 3, 2]}
    profile = read(tmp_path, json.dumps(dump))
    assert figures(profile, by="line") == {("a.rb", 2): (3, 3), ("a.rb", 3): (2, 5)}
    assert (profile.interval, "10 of the objects" in profile.caveat) == (None, True)


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (b"[\x0ai\x00i\x7fi\x02\xe8\x03i\xfai\xfe\x18\xfc", [0, 122, 1000, -1, -1000]),
        (b'[\x09f\x081.5I"\x06a\x06:\x06ET@\x07@\x06', [1.5, "a", "a", 1.5]),
        (b"[\x07l+\x08\x00\x00\x00\x00\x01\x00}\x06:\x06a;\x000", [1 << 32, {"a": "a"}]),
    ],
)
def test_marshal(data, value):
    assert marshal.load(b"\x04\x08" + data) == value


def test_marshal_builds_no_object_and_notices_a_cut(tmp_path):
    an_object, a_time = b"o:\x0bObject\x06:\x07@ai\x06", b"u:\x09Time\x07ab"
    assert marshal.load(b"\x04\x08[\x09" + an_object + a_time + b'"\x06x@\x08') == [None, None, "x", "x"]
    with pytest.raises(ProflsError, match="cut short"):
        read(tmp_path, (FOLDER / "counts.dump").read_bytes()[:-9])


BLOCKS = """def run
  parse(text)
  rows.each do |row|
    check(row)
  end
  rows.map { |row| check(row) }
  parse(more) + check(more)
end
"""
"""The stacks below are of this method, which is frame 1. Each has the lines of its frames of `run`, and its samples."""
NAMES = {1: "run", 2: "parse", 3: "Array#each", 4: "check", 5: "Array#map"}


def dump_of(stacks, is_raw):
    """What stackprof 0.2.21 makes of these stacks."""
    frames = {key: {"name": name, "total_samples": 0, "samples": 0, "edges": Counter()} for key, name in NAMES.items()}
    lines = defaultdict(lambda: [0, 0])
    raw = []
    for methods, lines_of_run, count in stacks:
        raw += [len(methods), *methods, count]
        frames[methods[-1]]["samples"] += count
        for method in set(methods):
            frames[method]["total_samples"] += count
        for caller, callee in pairwise(methods):
            frames[caller]["edges"][callee] += count
        for line in lines_of_run:
            lines[line][0] += count
        if methods[-1] == 1:
            lines[lines_of_run[-1]][1] += count
    frames[1] |= {"file": "a.rb", "line": 1, "lines": lines}
    return json.dumps({"mode": "cpu", "gc_samples": 0, "missed_samples": 0, "frames": frames, "raw": raw * is_raw})


@pytest.mark.parametrize("is_raw", [False, True])
def test_the_lines_of_a_method_with_a_block_have_totals(tmp_path, is_raw):
    stacks = [([1, 2], [2], 40), ([1, 3, 1, 4], [3, 4], 25), ([1, 3, 1], [3, 4], 5), ([1, 2], [7], 9), ([1, 4], [7], 8)]
    write(tmp_path, {"a.rb": BLOCKS, "p.json": dump_of(stacks, is_raw), "q.json": dump_of(stacks, is_raw)})
    expected = {2: 40, 3: 30, 4: 30, 7: 17}
    assert {row["line"]: row["total"] for row in annotate(tmp_path, "a.rb", "p.json")["lines"]} == expected
    merged = annotate(tmp_path, "a.rb", "p.json", "q.json")["lines"]
    assert {row["line"]: row["total"] / 2 for row in merged} == expected


@pytest.mark.parametrize("is_raw", [False, True])
def test_a_block_on_the_line_of_its_call_is_not_counted_twice(tmp_path, is_raw):
    stacks = [([1, 5, 1], [6, 6], 50), ([1, 3, 1], [3, 4], 30)]
    found = figures(read(tmp_path, dump_of(stacks, is_raw)), by="line")
    assert [found["a.rb", line][1] for line in (3, 4, 6)] == pytest.approx([30, 30, 50])


def test_the_counts_of_lines_do_not_hold_under_a_filter(tmp_path):
    profile = read(tmp_path, dump_of([([1, 2], [2], 40), ([1, 2], [7], 9), ([1, 4], [7], 8)], is_raw=True))
    assert figures(profile, by="line")["a.rb", 2] == (0, 40)
    assert ("a.rb", 2) not in figures(profile, by="line", focus="check")
