"""The selection's key `focus_path`, as a client sends it and keeps it."""

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.programs import APP, folded, write

MAIN, LOAD, PARSE = ({"name": name, "file": "/ci/app.py"} for name in ("main", "load", "parse"))


@pytest.fixture
async def editor(root, start_here):
    write(root, {"app.py": APP, "out.folded": folded()})
    return await start_here()


async def test_a_path_keeps_one_frame_and_can_be_sent_to_another_server(editor, start_here):
    status = await editor.ask("select", focus_path={"functions": [MAIN, PARSE]})
    assert status["filters"] == ["focus parse (app.py) on one call path"]
    assert (await editor.ask("top"))["total"] == 30

    restarted = await start_here()
    assert (await restarted.ask("select", **status["selection"]))["selection"] == status["selection"]
    assert (await restarted.ask("top"))["total"] == 30
    assert (await restarted.ask("select", focus_path=None))["selection"] == {}


async def test_a_path_keeps_its_samples_when_hidden_frames_come_back(editor):
    await editor.ask("select", hide="main")
    await editor.ask("select", focus_path={"functions": [LOAD]})
    await editor.ask("select", hide=None)
    assert (await editor.ask("top"))["total"] == 70


async def test_a_frame_further_along_a_path_replaces_it(editor):
    for functions in ([MAIN, LOAD], [MAIN, LOAD, PARSE], [MAIN]):
        status = await editor.ask("select", focus_path={"functions": functions})
    assert status["filters"] == ["focus parse (app.py) on one call path"]


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ({"functions": [{"name": "main", "file": "other.py"}]}, "'main' of other.py is not found"),
        ({"functions": []}, "needs at least one function"),
        ({"view": "callers", "functions": [MAIN]}, "has a subject"),
    ],
)
async def test_a_bad_path_is_refused(editor, path, why):
    with pytest.raises(JsonRpcException, match=why):
        await editor.ask("select", focus_path=path)
