"""The status says so when a new recording is not shown, or not compared."""

import pytest
from lsprotocol import types

from tests.support.editor import eventually
from tests.support.programs import APP, folded, write


@pytest.fixture(autouse=True)
def two_runs(root):
    write(root, {"app.py": APP}, age=1000)
    write(root, {"a.folded": folded(7)}, age=300)
    write(root, {"b.folded": folded()}, age=200)


async def run_action(editor, title):
    top = {end: {"line": 0, "character": 0} for end in ("start", "end")}
    params = {"textDocument": {"uri": editor.uri("app.py")}, "range": top, "context": {"diagnostics": []}}
    actions = await editor.send_raw("textDocument/codeAction", params)
    [chosen] = [action["command"] for action in actions if action["title"] == f"profls: {title}"]
    await editor.client.workspace_execute_command_async(
        types.ExecuteCommandParams(chosen["command"], chosen["arguments"])
    )


async def test_a_recording_that_appears_behind_a_pin_is_flagged(root, start_here):
    editor = await start_here(name="Neovim")
    pinned = await editor.ask("select", profiles=[editor.uri("a.folded")])
    assert pinned["newer"] is None
    write(root, {"c.folded": folded(700)})
    status = await editor.until(lambda status: status["newer"])
    assert (status["newer"]["uri"], status["generation"]) == (editor.uri("c.folded"), pinned["generation"])
    await eventually(lambda: editor.messages == ["profls: c.folded is newer, but another profile is pinned"])
    await run_action(editor, "Unpin and Show c.folded")
    assert (await editor.active(), (await editor.ask("status"))["newer"]) == (["c.folded"], None)


async def test_a_newer_profile_that_matches_no_source_is_a_problem(root, start_here):
    editor = await start_here()
    write(root, {"far.folded": "start (/ci/other.py:3);spin (/ci/other.py:9) 100\n"})
    status = await editor.until(lambda status: status["problem"])
    assert status["problem"] == "far.folded is newer, but matches no source in the workspace"
    assert status["recording"]["name"] == "b.folded"


async def test_the_problem_of_a_damaged_file_starts_with_its_name(root, start_here):
    write(root, {"deep/down/bad.cpuprofile": '{"nodes": [{"id": 1, "callFrame": {'})
    status = await (await start_here()).until(lambda status: status["problem"])
    assert status["problem"].startswith("bad.cpuprofile: ")


async def test_stop_comparing_ends_one_comparison(root, start_here):
    editor = await start_here()

    async def edit_and_record(name, hot):
        write(root, {"app.py": f"{APP}# {name}\n"})
        write(root, {name: folded(hot)})
        return await editor.until(lambda status: status["recording"]["name"] == name and not status["loading"])

    assert (await edit_and_record("c.folded", 500))["baseline"]["automatic"]
    await run_action(editor, "Stop Comparing")
    stopped = await editor.ask("status")
    assert (stopped["baseline"], [part["title"] for part in stopped["parts"]]) == (None, ["Not compared"])
    assert (await edit_and_record("d.folded", 600))["baseline"]["name"] == "c.folded"

    await editor.ask("select", baseline=[editor.uri("a.folded")])
    stopped = await editor.ask("select", stop_comparing=True)
    assert (stopped["baseline"], stopped["selection"]) == (None, {})

    await editor.ask("select", baseline=[])
    assert (await edit_and_record("e.folded", 700))["baseline"] is None


async def test_each_part_is_removed_alone_and_all_in_one_step(start_here):
    editor = await start_here()
    everything = {
        "profiles": [editor.uri("a.folded"), editor.uri("b.folded")],
        "baseline": [editor.uri("a.folded")],
        "metric": "samples",
        "focus": "^load$",
        "only_my_code": True,
    }
    status = await editor.ask("select", **everything)
    assert [(part["title"], part["text"]) for part in status["parts"]] == [
        ("Merged", "a.folded + b.folded"),
        ("Baseline", "a.folded"),
        ("Metric", "samples"),
        ("Focus", "load"),
        ("Only my code", ""),
    ]
    assert status["recording"]["other_files"] == "merged with 1 more run"
    for part in status["parts"]:
        await editor.ask("select", **everything)
        assert everything.keys() - (await editor.ask("select", **part["removal"]))["selection"].keys() == {part["key"]}

    await run_action(editor, "Clear Selection")
    cleared = await editor.ask("status")
    assert (cleared["selection"], cleared["parts"], cleared["recording"]["name"]) == ({}, [], "b.folded")
