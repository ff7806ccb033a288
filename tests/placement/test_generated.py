"""Source maps, and the lines that V8 files under the wrong function."""

import base64
import json

import pytest

from tests.support.commands import ask
from tests.support.programs import write


def profile(*nodes):
    """Each node is (name, url, line, column, parent's position or None, {line: ticks}), with positions from 1."""
    rows, samples = [], []
    for id, (name, url, line, column, parent, ticks) in enumerate(nodes, 1):
        frame = {"functionName": name, "url": url, "scriptId": "1", "lineNumber": line - 1, "columnNumber": column - 1}
        lines = [{"line": line, "ticks": count} for line, count in ticks.items()]
        rows.append({"id": id, "callFrame": frame, "hitCount": sum(ticks.values()), "positionTicks": lines})
        rows[-1] |= {"parent": parent} if parent else {}
        samples += [id] * sum(ticks.values())
    return json.dumps(
        {"nodes": rows, "startTime": 0, "endTime": 1, "samples": samples, "timeDeltas": [1] * len(samples)}
    )


def samples(root, file):
    found = ask("annotate", root / file, root / "p", "--root", root, "--metric", "samples")
    rows = [row for row in found["lines"] + found["functions"] if row["self"]]
    assert not any(row["stale"] for row in rows)
    return {(row["name"], row["line"]) if "name" in row else row["line"]: row["self"] for row in rows}


def mappings(*lines):
    """Each line is a list of (generated column, original line, original column), from 0."""

    def vlq(number):
        value, text = abs(number) << 1 | (number < 0), ""
        while True:
            value, digit = divmod(value, 32)
            text += "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[digit + 32 * bool(value)]
            if not value:
                return text

    last, encoded = (0, 0, 0), []
    for segments in lines:
        last = (0, *last[1:])
        encoded.append([])
        for now in segments:
            encoded[-1].append(vlq(now[0] - last[0]) + "A" + vlq(now[1] - last[1]) + vlq(now[2] - last[2]))
            last = now
    return ";".join(map(",".join, encoded))


SOURCE = "type N = number;\n" * 20 + "function twice(n: N): N {\n  return 2 * n;\n}\nconst half = (n: N) =>\n  n / 2;\n"


@pytest.mark.parametrize("kind", ["external", "inline", "sections"])
def test_typescript_shows_its_own_lines(tmp_path, kind):
    source_map = {
        "version": 3,
        "sources": ["../src/a.ts"],
        "mappings": mappings([(0, 20, 0), (14, 20, 14)], [(4, 21, 2)]),
    }
    if kind == "sections":
        source_map = {"version": 3, "sections": [{"offset": {"line": 0, "column": 0}, "map": source_map}]}
    text = json.dumps(source_map)
    url = f"data:application/json;base64,{base64.b64encode(text.encode()).decode()}" if kind == "inline" else "m.map"
    generated = f"function twice(n) {{\n    return 2 * n;\n}}\n//# sourceMappingURL={url}"
    write(tmp_path, {"src/a.ts": SOURCE, "dist/a.js": generated} | ({} if kind == "inline" else {"dist/m.map": text}))
    write(tmp_path, {"p": profile(("twice", "file:///ci/dist/a.js", 1, 15, None, {2: 7}))})
    assert samples(tmp_path, "src/a.ts") == {22: 7, ("twice", 21): 7}
    assert samples(tmp_path, "dist/a.js") == {2: 7, ("twice", 1): 7}


def test_a_minified_bundle_gives_functions_by_their_names_and_no_lines(tmp_path):
    segments = [(0, 20, 0), (10, 20, 14), (14, 21, 2), (29, 23, 6), (31, 23, 13), (34, 24, 2)]
    source_map = {"sources": ["webpack://app/./src/a.ts"], "sourcesContent": [SOURCE], "mappings": mappings(segments)}
    write(tmp_path, {"b.js": "function t(n){return 2*n}var h=n=>n/2;", "b.js.map": json.dumps(source_map)})
    write(tmp_path, {"p": profile(("t", "/ci/b.js", 1, 11, None, {1: 5}), ("h", "/ci/b.js", 1, 32, None, {1: 3}))})
    write(tmp_path, {"src/a.ts": "// edited since the build\n" + SOURCE})
    assert samples(tmp_path, "src/a.ts") == {("twice", 22): 5, ("half", 25): 3}


@pytest.mark.parametrize(
    "content", ["{", '{"mappings": "é"}', '{"mappings": "AAAAAAAggggggggggggggggg", "sources": 1}']
)
def test_a_broken_map_leaves_the_generated_file(tmp_path, content):
    write(tmp_path, {"a.js": "function f() {\n  g();\n}\n", "a.js.map": content})
    write(tmp_path, {"p": profile(("f", "/ci/a.js", 1, 11, None, {2: 1}))})
    assert samples(tmp_path, "a.js") == {2: 1, ("f", 1): 1}


def test_inlined_ticks_are_not_the_callers_hot_lines(tmp_path):
    main = "// main\n\nfunction load() {\n  const all = [];\n  all.push(sum());\n  return all;\n}\n"
    util = "function sum() {\n  for (;;)\n    n++;\n    m++;\n}\n"
    ticks = profile(
        ("load", "/ci/main.js", 3, 14, None, {2: 5, 4: 50, 6: 2}), ("sum", "/ci/util.js", 1, 13, 1, {2: 1, 4: 9})
    )
    write(tmp_path, {"main.js": main, "util.js": util, "p": ticks})
    assert samples(tmp_path, "main.js") == {6: 2, ("load", 3): 57}


def test_inlined_ticks_of_the_same_file_go_to_their_own_line(tmp_path):
    text = "function sum() {\n  n++;\n}\nfunction load() {\n  sum();\n}\n"
    write(tmp_path, {"a.js": text, "p": profile(("load", "/ci/a.js", 4, 14, None, {2: 50, 5: 1}))})
    assert samples(tmp_path, "a.js") == {2: 50, 5: 1, ("load", 4): 51}


def test_a_method_with_a_computed_name_is_known_by_its_position(tmp_path):
    text = "class A {\n  [Symbol.iterator]() {\n    next();\n  }\n}\n"
    write(tmp_path, {"a.js": text, "p": profile(("", "/ci/a.js", 2, 20, None, {3: 4}))})
    assert samples(tmp_path, "a.js") == {3: 4, ("[Symbol.iterator]", 2): 4}
