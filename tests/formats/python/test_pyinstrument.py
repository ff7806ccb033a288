import json

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Function, Span
from tests.support.figures import FIXTURES, callers, figures, read, total

RECORDED = FIXTURES / "pyinstrument" / "waits.json"


def node(name, microseconds, *children):
    return {
        "function": name,
        "file_path": "a.py",
        "line_no": 3,
        "time": microseconds / 1e6,
        "children": children,
    }


def text(root):
    return json.dumps({"start_time": 1.7e9, "duration": 2, "sample_count": 5, "root_frame": root})


def test_recording():
    profile = read_profile(RECORDED)
    assert sniff(RECORDED) == profile.format == "pyinstrument"
    assert total(profile) == pytest.approx(json.loads(RECORDED.read_bytes())["root_frame"]["time"] * 1e9, rel=1e-4)
    assert callers(profile, "sleep") == {"main": 56_650_000}
    assert Function("main", "waits.py", 9) in profile.functions


def test_self_time_is_what_real_children_leave(tmp_path):
    profile = read(tmp_path, text(node("f", 100, node("[self]", 30), node("g", 40), node("[await]", 20))))
    assert figures(profile) == {"f": (40_000, 100_000), "g": (40_000, 40_000), "[await]": (20_000, 20_000)}
    assert Function("[await]") in profile.functions
    assert figures(profile, by="line") == {}
    assert profile.span == Span(1.7e9, 1.7e9 + 2)


def test_rounding_gives_no_negative_time(tmp_path):
    assert figures(read(tmp_path, text(node("f", 9, node("g", 5), node("h", 5)))))["f"][0] == 0


def test_run_without_samples(tmp_path):
    assert total(read(tmp_path, text(None))) == 0


def test_deep_stack(tmp_path):
    tree = '{"function":"f","time":1,"children":[' * 10_000 + "]}" * 10_000
    assert figures(read(tmp_path, text(None).replace("null", tree))) == {"f": (1e9, 1e9)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text(node("f", 10, node("g", 50))), "less time"),
        (text(node("f", 10, node("g", 5)))[:-9], "cut short"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)
