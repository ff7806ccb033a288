"""`profls/report`, which is what "Copy Report" copies."""

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.commands import ask
from tests.support.recorded import EDITED, SOURCE, Runs, stacks


async def test_it_is_the_commands_report_with_the_selection_and_the_unsaved_text(root, start):
    Runs(root).add(stacks(900, 100))
    editor = await start()
    await editor.until(lambda status: status.get("recording"))
    assert await editor.ask("report") == ask("report", "--root", root)

    await editor.ask("select", focus="steady")
    editor.open("app.py", "\n\n" + SOURCE)
    text = (await editor.ask("report"))["markdown"]
    assert "| 100% (100) | `app.py:8` | `steady` |" in text and "`hot`" not in text


async def test_it_has_the_automatic_baseline(root, start):
    runs = Runs(root)
    runs.add(stacks(4000))
    runs.edit(EDITED)
    runs.add(stacks(400))
    editor = await start()
    await editor.until(lambda status: status.get("baseline"))
    assert (await editor.ask("report"))["markdown"].startswith("**Less.**")


async def test_without_a_profile_it_is_refused(start):
    editor = await start()
    with pytest.raises(JsonRpcException, match="nothing to report"):
        await editor.ask("report")
