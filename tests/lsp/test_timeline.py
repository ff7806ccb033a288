"""The requests of the timeline and the flame chart, and the commands that select a time."""

import json

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from profls.capture.pprof_writer import PprofWriter, SourceFrame
from profls.model import SAMPLES
from tests.support.programs import write
from tests.support.timelines import cpuprofile, evented, perf_script

SOURCE = """function main() {
  load();
}
function load() {
  return 1;
}
const other = {
  load() {
  },
};
"""


@pytest.fixture
def show(root, start_here):
    async def show(profile):
        write(root, {"app.js": SOURCE})
        write(root, {"profile.txt": profile})
        return await start_here()

    return show


def script(root, *stacks):
    return cpuprofile(*stacks, url=(root / "app.js").as_uri())


async def calls(editor, end=0.1, **params):
    """For each depth, its calls as `NAME START-END` in milliseconds."""
    chart = await editor.ask("chart", **{"start": 0, "end": end, "pixels": 600} | params)
    return [
        [
            f"{chart['functions'][function]['name']} {start * 1000:g}-{end * 1000:g}"
            for function, start, end in zip(row["functions"], row["calls"]["starts"], row["calls"]["ends"], strict=True)
        ]
        for row in chart["rows"]
    ]


async def test_tracks_show_the_whole_run_and_mark_the_selection(show):
    editor = await show(perf_script(("main", "m " * 8 + "- " * 7 + "m"), ("worker", "- " * 4 + "w " * 10)))
    before = await editor.ask("tracks", pixels=32)
    assert [(track["name"], track["label"]) for track in before["tracks"]] == [("worker", "100 ms"), ("main", "90 ms")]
    assert before["tracks"][1]["busy"] == [100] * 8 + [0] * 7 + [100]
    assert (before["seconds"], before["range"]) == (0.16, None)

    await editor.ask("select", time="0.05:", thread="main")
    after = await editor.ask("tracks", pixels=32)
    assert [track["busy"] for track in after["tracks"]] == [track["busy"] for track in before["tracks"]]
    assert [track["left_out"] for track in after["tracks"]] == [True, False]
    assert after["range"] == {"start": 0.05, "end": 0.16, "label": "0.05 s to the end"}
    assert (await editor.ask("timeline", buckets=3))["threads"] == [{"name": "main", "weights": [0, 3e7, 1e7]}]
    assert await calls(editor, end=0.2, track="worker") == [["m 50-80", "m 150-160"]]


async def test_the_function_at_the_cursor_lights_up_but_not_its_namesake(root, show):
    editor = await show(script(root, *["main:1;load:4"] * 4, *["main:1;load:8"] * 13))
    cursor = {"uri": editor.uri("app.js"), "position": {"line": 4}}
    tracks = await editor.ask("tracks", pixels=32, cursor=cursor)
    assert (tracks["lit"], tracks["tracks"][0]["lit"]) == ("load", [100] * 4 + [0] * 12)
    assert await calls(editor) == [["main 0-160"], ["load 0-40", "load 40-160"]]
    chart = await editor.ask("chart", start=0, end=1, pixels=600, cursor=cursor)
    assert [chart["functions"][index]["kind"] for index in chart["rows"][1]["functions"]] == ["lit", "mine"]

    found = [(await editor.ask("chartCall", at=at, depth=1))["call"] for at in (0.01, 0.05, 9)]
    assert [call and call["location"]["range"]["start"]["line"] for call in found] == [3, 7, None]
    assert (found[1]["place"], found[1]["label"]) == ("app.js:8", "120 ms · from 0.040 s, for about 120 ms")


async def test_two_methods_that_were_recorded_as_one_function_are_two_calls(root, start_here):
    write(root, {"app.py": "class A:\n    def draw(self):\n        a()\nclass B:\n    def draw(self):\n        b()\n"})
    writer = PprofWriter([SAMPLES])
    for tick, line in enumerate([3, 3, 6]):
        writer.add((SourceFrame("draw", str(root / "app.py"), line),), {SAMPLES: 1}, start=1 + tick * 10**7)
    writer.write(root / "run.pprof")
    editor = await start_here()
    assert (await editor.ask("chart", start=0, end=0.03, pixels=600, read_source=False))["lacks_names"]
    assert await calls(editor) == [["draw 0-20", "draw 20-30"]]
    chart = await editor.ask("chart", start=0, end=0.03, pixels=600, read_source=False)
    assert ([each["short_name"] for each in chart["functions"]], chart["lacks_names"]) == (["A.draw", "B.draw"], False)
    assert (await editor.ask("chartCall", at=0.025, depth=0))["call"]["place"] == "app.py:5"


async def test_no_call_goes_on_across_idle_time(root, show):
    editor = await show(script(root, "main:1", "main:1", "(idle)", "main:1", "main:1"))
    assert await calls(editor) == [["main 0-20", "main 30-40"]]


async def test_no_call_goes_on_across_a_gap_or_a_sample_that_is_left_out(show):
    editor = await show(perf_script(("main", "m;a m;a m;b m;a - - - m;a m;a")))
    assert await calls(editor) == [["m 0-40", "m 70-90"], ["a 0-20", "b 20-30", "a 30-40", "a 70-90"]]
    assert (await calls(editor, ignore="^b$"))[0] == ["m 0-20", "m 30-40", "m 70-90"]
    assert await calls(editor, hide="^m$", end=0.05) == [["a 0-20", "b 20-30", "a 30-40"]]
    traced = await editor.ask("chart", start=0, end=0.1, pixels=600, metric="traced")
    assert traced["rows"][0]["calls"] == {"starts": [0, 0.07], "ends": [0.07, 0.08]}
    assert traced["unsampled"] == {"starts": [0.04], "ends": [0.07]}


async def test_a_short_stall_of_v8s_sampler_is_no_gap(root, show):
    profile = json.loads(script(root, *["main:1"] * 6))
    editor = await show(json.dumps(profile | {"timeDeltas": [1000, 1000, 9000, 1000, 1000, 1000]}))
    assert await calls(editor) == [["main 0-13"]]


async def test_recorded_calls_keep_their_times(show):
    editor = await show(evented(("O", "f", 0), ("C", "f", 50), ("O", "f", 50.001), ("C", "f", 90)))
    assert await calls(editor) == [["f 0-50", "f 50.001-90"]]


async def test_only_what_the_pixels_can_show_is_sent(show):
    editor = await show(perf_script(("main", "m;a m;b " * 500)))
    chart = await editor.ask("chart", start=0, end=10, pixels=300)
    assert [len(row["functions"]) for row in chart["rows"]] == [1, 0]
    assert chart["rows"][1]["crowded"] == {"starts": [0], "ends": [10]}
    assert await calls(editor, start=5, end=5.02) == [["m 0-10000"], ["a 5000-5010", "b 5010-5020"]]


async def test_a_profile_without_times_says_so_and_offers_no_range(show):
    editor = await show("a;b 1\n")
    with pytest.raises(JsonRpcException, match="has no timestamps"):
        await editor.ask("tracks", pixels=100)
    assert await time_actions(editor) == {}


async def time_actions(editor):
    top = {end: {"line": 0, "character": 0} for end in ("start", "end")}
    params = {"textDocument": {"uri": editor.uri("app.js")}, "range": top, "context": {"diagnostics": []}}
    commands = [action["command"] for action in await editor.send_raw("textDocument/codeAction", params)]
    return {each["title"]: [each["command"], *each["arguments"]] for each in commands if "ime" in each["command"]}


async def execute(editor, command, *arguments):
    await editor.client.workspace_execute_command_async(types.ExecuteCommandParams(command, arguments=list(arguments)))
    return (await editor.ask("top", metric="samples"))["total"]


async def test_code_actions_narrow_the_time_step_by_step(root, show):
    editor = await show(script(root, *["main:1"] * 26))
    first = await time_actions(editor)
    assert list(first)[:3] == ["Show Timeline", "Select Time 0 s to 0.05 s", "Select Time 0.05 s to 0.1 s"]
    last = first["Select Time 0.2 s to the end"]
    assert await execute(editor, *last) == 6
    second = await time_actions(editor)
    assert "Select Time 0.21 s to 0.22 s" in second
    whole = second["Select the Whole Run"]
    assert await execute(editor, *whole) == 26

    assert await execute(editor, "profls.server.selectTime", "0.1:0.13") == 3
    assert await execute(editor, "profls.server.selectTime", "soon") == 3
    assert any("START:END" in message for message in editor.messages)
    assert await execute(editor, "profls.server.selectTime") == 26


async def test_the_status_says_that_there_are_times_and_labels_a_metric_without_idle_time(show):
    editor = await show(cpuprofile("work:1", "(idle)", "(idle)", "work:1"))
    status = await editor.ask("status")
    assert status["recording"]["has_times"]
    assert {"name": "samples", "unit": "count", "total": 4, "label": "2 samples"} in status["metrics"]
