import json
import re

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Function
from tests.support.figures import FIXTURES, figures, read, total

RECORDED = FIXTURES / "node" / "primes.heapprofile"


def node(name, size, *children, url="a.js"):
    frame = {"functionName": name, "url": url, "lineNumber": 2, "columnNumber": 0}
    return {"callFrame": frame, "selfSize": size, "children": children}


def test_recording():
    profile = read_profile(RECORDED)
    assert sniff(RECORDED) == profile.format == "heapprofile"
    assert total(profile, "bytes") == sum(map(int, re.findall(r'"selfSize":(\d+)', RECORDED.read_text())))
    found = figures(profile)
    assert max(found, key=found.get) == "collect"


@pytest.mark.parametrize("wrapped", [False, True])
def test_sizes_come_from_the_tree_alone(tmp_path, wrapped):
    head = node("(root)", 0, node("f", 10, node("f", 5), node("g", 1)), url="")
    file = {"head": head, "samples": [{"size": 999, "nodeId": 2}]}
    profile = read(tmp_path, json.dumps({"profile": file} if wrapped else file))
    assert figures(profile) == {"f": (15, 16), "g": (1, 1)}
    assert profile.functions[0] == Function("f", "a.js", 3, 1)
    assert figures(profile, by="line") == {}


def test_deep_stack(tmp_path):
    tree = '{"callFrame":{"functionName":"f"},"selfSize":2,"children":[' * 10_000 + "]}" * 10_000
    assert figures(read(tmp_path, f'{{"head":{tree}}}')) == {"f": (20_000, 20_000)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({"head": node("f", 1, node("g", 1))})[:-5], "cut short"),
        (json.dumps({"head": node("f", -1)}), "valid heapprofile"),
        (json.dumps({"report": {"head": node("f", 1)}}), "no call tree"),
        ('{"snapshot": {"meta": {}}, "nodes": [1, 2]}', "heap snapshot"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)
