"""The keys that `record` adds to V8's profiles."""

import json

from tests.support.figures import figures, read, total


def call(name, line=0):
    return {"functionName": name, "url": "" if name.startswith("(") else "app.js", "lineNumber": line}


def test_wall_mode_parks_idle_time_and_has_the_lines_of_calls(tmp_path):
    nodes = [
        {"id": 1, "callFrame": call("(root)"), "children": [2, 5]},
        {"id": 2, "callFrame": call("main"), "children": [3]},
        {"id": 3, "callFrame": call("load", 10), "children": [4], "callLine": 3},
        {"id": 4, "callFrame": call("wait", 20), "callLine": 12, "positionTicks": [{"line": 22, "ticks": 1}]},
        {"id": 5, "callFrame": call("(idle)")},
    ]
    content = {"nodes": nodes, "samples": [4, 5, 5], "timeDeltas": [0, 2, 7], "startTime": 1, "proflsMode": "wall"}
    profile = read(tmp_path, json.dumps(content))
    assert (profile.default_metric, total(profile), total(profile, "parked")) == ("wall", 2000, 7000)
    assert figures(profile, by="line") == {
        ("app.js", 3): (0, 2000),
        ("app.js", 12): (0, 2000),
        ("app.js", 22): (2000, 2000),
    }


def test_memory_mode_has_lines_and_its_own_caveat(tmp_path):
    grow = {"callFrame": call("grow", 10), "selfSize": 8, "line": 12, "callLine": 3}
    main = {"callFrame": call("main"), "selfSize": 0, "children": [grow]}
    head = {"callFrame": call("(root)"), "selfSize": 0, "children": [main]}
    profile = read(tmp_path, json.dumps({"head": head, "proflsMode": "memory"}))
    assert figures(profile, by="line") == {("app.js", 3): (0, 8), ("app.js", 12): (8, 8)}
    assert "collected objects included" in profile.caveat
