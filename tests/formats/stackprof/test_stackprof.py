"""The fixtures are of one run."""

import json
import re

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.formats.stackprof import marshal
from tests.support.commands import annotate
from tests.support.figures import FIXTURES, callers, figures, read, total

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
    with pytest.raises(ProflsError, match="more than plain data"):
        marshal.load(b"\x04\x08o:\x0bObject\x00")
    with pytest.raises(ProflsError, match="cut short"):
        read(tmp_path, (FOLDER / "counts.dump").read_bytes()[:-9])
