"""The editor's requests wait for nothing that they do not need. A gate stands in for the slow work."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcRequestCancelled

from profls.analysis import filters, trees
from profls.queries import live
from profls.system import git
from profls.workspace import preparing
from tests.support.blocking import PATIENCE
from tests.support.programs import APP, folded, write


@pytest.fixture
async def editor(root, start_here):
    write(root, {"app.py": APP, "out.folded": folded()})
    return await start_here()


async def answers_everything(editor, name="app.py"):
    assert len(await editor.hints(name)) == 5
    assert len(await editor.lenses(name)) == 3
    assert "parse" in await editor.hover(name, 0, 5)
    assert (await editor.ask("status"))["metric"] == "samples"


async def test_beside_a_tree(editor, gate, monkeypatch):
    monkeypatch.setattr(trees, "lifted", gate.before(trees.lifted))
    tree = asyncio.create_task(editor.ask("tree", view="lifted"))
    await gate.reached()
    editor.open("app.py")
    editor.edit("app.py", (14, 0), (14, 0), "# typed meanwhile\n")
    await answers_everything(editor)
    assert (await editor.ask("top"))["total"] == 100
    gate.open()
    assert [(row["name"], row["total"]) for row in (await tree)["rows"]] == [("parse", 100)]


async def test_beside_a_selection_with_a_slow_pattern(editor, gate, monkeypatch):
    monkeypatch.setattr(filters, "frames_matching", gate.before(filters.frames_matching))
    selection = asyncio.create_task(editor.ask("select", focus="load"))
    table_sent_after_it = asyncio.create_task(editor.ask("top"))
    await gate.reached()
    await answers_everything(editor)
    gate.open()
    assert (await selection)["filters"] == ["focus load"]
    assert (await table_sent_after_it)["total"] == 70


async def test_beside_a_selection_that_reads_files(editor, tmp_path, gate, monkeypatch):
    write(tmp_path, {"slow.folded": folded(7)})
    monkeypatch.setattr(preparing, "_merge", gate.before(preparing._merge))
    selections = [{"hide": "nothing"}, {"profiles": [(tmp_path / "slow.folded").as_uri()]}, {"focus": "load"}]
    sent = [asyncio.create_task(editor.ask("select", **each)) for each in selections]
    table = asyncio.create_task(editor.ask("top"))
    await gate.reached()
    assert (await table)["total"] == 100
    assert (await editor.ask("select", hidden=True))["selection"] == {"hide": "nothing", "hidden": True}
    gate.open()
    await asyncio.gather(*sent)
    assert (await editor.ask("top"))["total"] == 7


async def test_hints_and_the_status_follow_a_quick_selection(editor, monkeypatch):
    monkeypatch.setattr(live, "_SECONDS_FOR_A_SELECTION", PATIENCE)
    _, status, hints = await asyncio.gather(
        editor.ask("select", focus="load"), editor.ask("status"), editor.hints("app.py")
    )
    assert (status["filters"], hints[3, 32]) == (["focus load"], "█ 100% 70 samples")


async def test_a_cancelled_request_is_refused_and_stops_computing(editor, gate, monkeypatch):
    monkeypatch.setattr(trees, "lifted", lambda *_: gate.hold_until_cancelled())
    protocol = editor.client.protocol
    doomed = asyncio.create_task(protocol.send_request_async("profls/tree", {"view": "lifted"}, "doomed"))
    await gate.reached()
    protocol.notify("$/cancelRequest", types.CancelParams("doomed"))
    with pytest.raises(JsonRpcException) as refusal:
        await doomed
    assert refusal.value.code == JsonRpcRequestCancelled.CODE
    await gate.cancelled()
    await answers_everything(editor)


async def test_beside_git_for_another_file(root, start_here, gate, monkeypatch):
    write(root, {"app.py": APP}, age=200)
    write(root, {"out.folded": folded() + folded(file="/ci/saved_later.py")}, age=100)
    write(root, {"saved_later.py": APP})
    monkeypatch.setattr(git, "commits_around", gate.before(git.commits_around))
    editor = await start_here()
    lenses = asyncio.create_task(editor.lenses("saved_later.py"))
    await gate.reached()
    await answers_everything(editor)
    assert not lenses.done()
    gate.open()
    assert len(await lenses) == 3
