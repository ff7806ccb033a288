"""`profls/select`, and the selections that single requests bring."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import from_fs_path

from profls.queries import live
from tests.support.programs import APP, folded, write


@pytest.fixture
async def editor(root, start_here):
    write(root, {"app.py": APP, "out.folded": folded()})
    return await start_here()


@pytest.mark.parametrize("inserted", [1, 30])
async def test_a_call_site_stays_on_its_call_through_edits(root, editor, inserted):
    editor.open("app.py")
    await editor.ask("select", called_from={"uri": editor.uri("app.py"), "position": {"line": 13}})
    editor.edit("app.py", (0, 0), (0, 0), "\n" * inserted)
    assert (await editor.ask("top"))["total"] == 30
    assert [row["self"] for row in (await editor.ask("hotLines"))["rows"]] == [20, 10]
    await editor.ask("select", hidden=False)
    assert (await editor.ask("top"))["total"] == 30
    assert (await editor.ask("top", hide="load"))["total"] == 30

    # The edit is saved and the program is profiled again, so the call is now recorded on another line.
    write(root, {"app.py": "\n" * inserted + APP})
    write(root, {"out.folded": folded(500, shift=inserted) + folded(0, shift=inserted)})
    await editor.shows("app.py", {3 + inserted: 40, 4 + inserted: 20})


async def test_overlapping_selections_all_apply(editor, tmp_path):
    write(tmp_path, {"a.folded": folded(7), "b.folded": folded(700)})
    a, b = (from_fs_path(str(tmp_path / name)) for name in ("a.folded", "b.folded"))
    await asyncio.gather(
        editor.ask("select", profiles=[a]), editor.ask("select", baseline=[b]), editor.ask("select", focus="load")
    )
    assert (await editor.ask("status"))["selection"] == {"profiles": [a], "baseline": [b], "focus": "load"}
    table = await editor.ask("top")
    assert (table["total"], table["baseline_total"]) == (7, 700)


async def test_a_refused_selection_leaves_no_file_pinned(editor, tmp_path):
    write(tmp_path, {"a.folded": folded(7)})
    before = await editor.ask("status")
    with pytest.raises(JsonRpcException, match="no metric 'cpu'"):
        await editor.ask("select", profiles=[(tmp_path / "a.folded").as_uri()], metric="cpu")
    after = await editor.until(lambda status: not status["loading"])
    assert (after["selection"], after["recording"]) == ({}, before["recording"])


async def test_a_row_that_only_a_requests_baseline_has_can_be_asked_about(editor, tmp_path):
    write(tmp_path, {"old.folded": folded() + "main (/ci/app.py:13);gone (/ci/gone.py:2) 900\n"})
    baseline = [(tmp_path / "old.folded").as_uri()]
    [gone] = [row for row in (await editor.ask("top", baseline=baseline))["rows"] if row["name"] == "gone"]
    [main] = (await editor.ask("callers", id=gone["id"], baseline=baseline))["rows"]
    assert (main["name"], main["total"], main["baseline_total"]) == ("main", 0, 900)
    at_main = {"uri": editor.uri("app.py"), "position": {"line": 11, "character": 5}}
    assert "gone" in [row["name"] for row in (await editor.ask("callees", baseline=baseline, **at_main))["rows"]]
    with pytest.raises(JsonRpcException, match="since changed"):
        await editor.ask("callers", id=gone["id"])


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_a_refused_selection_leaves_the_baseline_as_it_was_when_pinned(editor, tmp_path, is_deleted):
    write(tmp_path, {"b.folded": folded(7), "c.folded": folded(700)})
    b, c = (from_fs_path(str(tmp_path / name)) for name in ("b.folded", "c.folded"))
    await editor.ask("select", baseline=[b])
    write(tmp_path, {"b.folded": folded(7000)})
    if is_deleted:
        (tmp_path / "b.folded").unlink()
    with pytest.raises(JsonRpcException, match="no metric 'cpu'"):
        await editor.ask("select", baseline=[c], metric="cpu")
    assert (await editor.until(lambda status: not status["loading"]))["selection"] == {"baseline": [b]}
    assert (await editor.ask("top"))["baseline_total"] == 37


async def test_a_cancelled_selection_is_taken_back_before_the_next_one(editor, tmp_path, gate, monkeypatch):
    write(tmp_path, {"b.folded": folded(7), "c.folded": folded(700)})
    b, c = (from_fs_path(str(tmp_path / name)) for name in ("b.folded", "c.folded"))
    protocol = editor.client.protocol
    with monkeypatch.context() as patch:
        patch.setattr(live, "with_selection", lambda *_: gate.hold_until_cancelled())
        doomed = asyncio.create_task(protocol.send_request_async("profls/select", {"profiles": [b]}, "doomed"))
        await gate.reached()
    protocol.notify("$/cancelRequest", types.CancelParams("doomed"))
    status = await editor.ask("select", baseline=[c])
    assert (status["selection"], status["recording"]["name"]) == ({"baseline": [c]}, "out.folded")
    with pytest.raises(JsonRpcException, match="canceled"):
        await doomed
