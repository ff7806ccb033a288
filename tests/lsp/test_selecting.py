"""`profls/select`, and the selections that single requests bring."""

import pytest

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
