import math

import pytest

from profls.capture.recorders.node.source_lines import SourceLines
from tests.support.programs import write

SOURCE = """function outer(items) {
  // once(), but in a comment
  once();
  twice();
  twice();
  items.forEach((item) => {
    once(item);
    inner(item);
  });
  store.save?.(items);
}
function short(n) {
  return new Array(n);
}
function spread(...rest) {
  return rest.length;
}
outer([]);
"""


def call_frame(file, line, column, name=""):
    return {"functionName": name, "url": file.as_uri(), "lineNumber": line - 1, "columnNumber": column}


@pytest.fixture
def file(tmp_path):
    write(tmp_path, {"app.js": SOURCE})
    return tmp_path / "app.js"


def line_of_call(file, line, column, callee, started=math.inf):
    nodes = {
        1: {"callFrame": call_frame(file, line, column), "children": [2]},
        2: {"callFrame": call_frame(file, 99, 0, callee)},
    }
    SourceLines(started).add_call_lines(nodes)
    return nodes[2].get("callLine")


@pytest.mark.parametrize(
    ("callee", "line"),
    [("once", 3), ("twice", None), ("inner", None), ("exports.save", 10), ("outer", None), ("", None)],
)
def test_a_call_has_a_line_only_if_there_is_one_choice(file, callee, line):
    assert line_of_call(file, 1, 14, callee) == line


def test_closures_and_top_level_code_have_their_own_calls(file):
    assert line_of_call(file, 6, 16, "once") == 7
    assert line_of_call(file, 1, 0, "outer") == 18


def test_a_file_that_was_saved_since_the_start_gives_no_line(file):
    assert line_of_call(file, 1, 14, "once", started=0) is None


@pytest.mark.parametrize(("start", "column", "line"), [(12, 14, 13), (1, 14, None), (15, 15, None), (12, 3, None)])
def test_a_function_of_one_line_allocates_on_that_line(file, start, column, line):
    assert SourceLines(math.inf).only_line_of(call_frame(file, start, column)) == line


HANDED_ON = """const { load } = require("./load");
function* pages() {}
function main() {
  nap(1);
  [200].forEach(nap);
  const all = pages();
  for (const page of all) show(page);
  helper();
}
load();
"""


def test_a_function_that_is_also_handed_on_or_is_a_generator_has_no_line(file):
    file.write_text(HANDED_ON)
    nodes = {
        1: {"callFrame": call_frame(file, 3, 13), "children": [2, 3, 4]},
        2: {"callFrame": call_frame(file, 99, 0, "nap")},
        3: {"callFrame": call_frame(file, 2, 15, "pages")},
        4: {"callFrame": call_frame(file, 99, 0, "show")},
    }
    SourceLines(math.inf).add_call_lines(nodes)
    assert [nodes[id].get("callLine") for id in (2, 3, 4)] == [None, None, 7]
    assert line_of_call(file, 1, 0, "load") == 10


@pytest.mark.parametrize(("lacks_inlined_frames", "line"), [(False, 7), (True, None)])
def test_a_call_that_an_inlined_function_may_have_made_has_no_line(file, lacks_inlined_frames, line):
    file.write_text(HANDED_ON)
    nodes = {
        1: {"callFrame": call_frame(file, 3, 13), "children": [2, 3]},
        2: {"callFrame": call_frame(file, 99, 0, "show")},
        3: {"callFrame": call_frame(file, 98, 0, "helper"), "children": [4]},
        4: {"callFrame": call_frame(file, 99, 0, "show")},
    }
    SourceLines(math.inf).add_call_lines(nodes, lacks_inlined_frames=lacks_inlined_frames)
    assert (nodes[2].get("callLine"), nodes[3]["callLine"]) == (line, 8)
