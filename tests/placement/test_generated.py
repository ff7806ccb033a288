"""Source maps."""

import base64
import json

import pytest

from tests.support.commands import ask
from tests.support.markers import v8_profile
from tests.support.programs import write


def samples(root, file):
    found = ask("annotate", root / file, root / "p", "--root", root, "--metric", "samples")
    rows = [row for row in found["lines"] + found["functions"] if row["self"]]
    assert not any(row["stale"] for row in rows)
    return {(row["name"], row["line"]) if "name" in row else row["line"]: row["self"] for row in rows}


def mappings(*lines):
    """Each line is a list of (generated column, original line, original column), from 0."""

    def vlq(number):
        value, text = abs(number) * 2 + (1 if number < 0 else 0), ""
        while True:
            value, digit = divmod(value, 32)
            text += "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[digit + 32 if value else digit]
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
    write(tmp_path, {"p": v8_profile("twice file:///ci/dist/a.js:1:15 2=7")})
    assert samples(tmp_path, "src/a.ts") == {22: 7, ("twice", 21): 7}
    assert samples(tmp_path, "dist/a.js") == {2: 7, ("twice", 1): 7}


def test_a_minified_bundle_gives_functions_by_their_names_and_no_lines(tmp_path):
    segments = [(0, 20, 0), (10, 20, 14), (14, 21, 2), (29, 23, 6), (31, 23, 13), (34, 24, 2)]
    source_map = {"sources": ["webpack://app/./src/a.ts"], "sourcesContent": [SOURCE], "mappings": mappings(segments)}
    write(tmp_path, {"b.js": "function t(n){return 2*n}var h=n=>n/2;", "b.js.map": json.dumps(source_map)})
    write(tmp_path, {"p": v8_profile("t /ci/b.js:1:11 1=5\nh /ci/b.js:1:32 1=3")})
    write(tmp_path, {"src/a.ts": "// edited since the build\n" + SOURCE})
    assert samples(tmp_path, "src/a.ts") == {("twice", 22): 5, ("half", 25): 3}


@pytest.mark.parametrize(
    "content", ["{", '{"mappings": "é"}', '{"mappings": "AAAAAAAggggggggggggggggg", "sources": 1}']
)
def test_a_broken_map_leaves_the_generated_file(tmp_path, content):
    write(tmp_path, {"a.js": "function f() {\n  g();\n}\n", "a.js.map": content})
    write(tmp_path, {"p": v8_profile("f /ci/a.js:1:11 2=1")})
    assert samples(tmp_path, "a.js") == {2: 1, ("f", 1): 1}
