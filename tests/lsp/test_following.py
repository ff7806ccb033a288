"""The status and the tables describe the recording of the current document, and no choice blanks another program."""

import pytest

from tests.support.programs import APP, SPIN, cpuprofile, folded, write

AN_EDITOR = {"proflsSelection": True, "proflsStatus": True}
PYTHON = {3: 20, 4: 80}


@pytest.fixture
async def editor(root, start_here):
    write(root, {"app.py": APP, "app.js": SPIN, "notes.txt": ""}, age=1000)
    write(root, {"old.folded": folded(7)}, age=300)
    write(root, {"py.folded": folded()}, age=200)
    write(root, {"js.cpuprofile": cpuprofile(samples=101)}, age=100)
    return await start_here(experimental=AN_EDITOR)


async def look_at(editor, name):
    """Returns the status."""
    editor.client.protocol.notify("profls/didChangeCurrentDocument", {"uri": editor.uri(name)})
    await editor.ask("top")  # unlike the status, a table waits for the change however long that takes
    return await editor.ask("status")


def parts(status):
    return [(part["title"], part["text"], part["applies"]) for part in status["parts"]]


async def test_the_status_and_the_tables_follow_the_current_document(editor):
    first = await editor.ask("status")
    assert (first["recording"]["name"], first["recording"]["measures"]) == ("js.cpuprofile", "wall-clock time")
    assert (await look_at(editor, "app.js"))["generation"] == first["generation"]

    python = await look_at(editor, "app.py")
    assert (python["recording"]["name"], await editor.active()) == ("py.folded", ["py.folded"])
    assert python["generation"] != first["generation"]
    assert (await editor.ask("top"))["rows"][0]["name"] == "parse"
    assert (await editor.ask("hotLines"))["rows"][0]["location"]["uri"] == editor.uri("app.py")
    assert await look_at(editor, "notes.txt") == python
    assert (await look_at(editor, "js.cpuprofile"))["recording"]["name"] == "js.cpuprofile"


async def test_a_new_recording_of_another_language_does_not_take_the_status_over(root, editor):
    await look_at(editor, "app.py")
    write(root, {"js.cpuprofile": cpuprofile(samples=201)})
    await editor.shows("app.js", {2: 200e6})
    assert (await editor.ask("status"))["recording"]["name"] == "py.folded"


async def test_a_pin_leaves_other_languages_their_figures(editor):
    await look_at(editor, "app.py")
    status = await editor.ask("select", profiles=[editor.uri("js.cpuprofile")])
    assert (status["recording"]["name"], status["recording"]["pinned"]) == ("py.folded", False)
    assert parts(status) == [("Pinned", "js.cpuprofile", False)]
    assert await editor.lines("app.py") == PYTHON


async def test_a_pin_that_matches_no_source_is_what_the_tables_show(editor, tmp_path):
    write(tmp_path, {"far.folded": folded(1, file="/ci/other.py")})
    await look_at(editor, "app.py")
    status = await editor.ask("select", profiles=[(tmp_path / "far.folded").as_uri()])
    assert (status["recording"]["name"], status["problem"]) == (
        "far.folded",
        "far.folded matches no source in the workspace",
    )


@pytest.mark.parametrize("are_workspace_folders", [True, False])
async def test_a_program_in_another_folder_keeps_its_figures(root, start_here, are_workspace_folders):
    write(root, {"a/app.py": APP, "a/a.folded": folded(file=f"{root.as_posix()}/a/app.py")}, age=100)
    write(root, {"b/tool.py": APP, "b/b.folded": folded(7, file=f"{root.as_posix()}/b/tool.py")})
    editor = await start_here(folders=[root / "a", root / "b"] if are_workspace_folders else None)
    assert await editor.active() == ["b.folded"]
    assert (await editor.lines("a/app.py"), await editor.lines("b/tool.py")) == (PYTHON, {3: 20, 4: 17})
    assert (await look_at(editor, "a/app.py"))["recording"]["name"] == "a.folded"


async def test_a_baseline_and_its_work_stay_with_their_program(editor):
    await look_at(editor, "app.py")
    status = await editor.ask("select", baseline=[editor.uri("old.folded")], work=2, baseline_work=1)
    assert (status["baseline"]["name"], status["baseline"]["automatic"]) == ("old.folded", False)
    assert status["baseline"]["brief"].startswith("whole run +35.1%")  # 100 samples for twice the work of 37
    node = await look_at(editor, "app.js")
    assert (node["baseline"], node["problem"], parts(node)) == (None, None, [("Baseline", "old.folded", False)])
    await editor.ask("select", metric="samples")
    assert (await look_at(editor, "app.py"))["baseline"] == status["baseline"]


async def test_a_filter_for_one_program_neither_blanks_another_nor_is_lost_there(root, editor):
    await look_at(editor, "app.py")
    await editor.ask("select", focus="load")
    write(root, {"py.folded": folded(71)})
    await editor.shows("app.py", {4: 71})
    node = await look_at(editor, "app.js")
    assert (node["filters"], node["problem"], await editor.lines("app.js")) == ([], None, {2: 100e6})
    await editor.ask("select", time="0:0.01")
    assert await editor.lines("app.py") == {4: 71}


async def test_a_range_without_samples_shows_nothing_in_any_recording(root, editor):
    write(root, {"py.folded": folded(700)})
    await editor.until(lambda status: status["recording"]["name"] == "py.folded")
    await look_at(editor, "app.js")
    assert "leave no samples" in (await editor.ask("select", time="0.0101:0.0102"))["problem"]
    assert await editor.lines("app.js") == {}


async def test_a_range_applies_to_its_own_recording_alone_and_its_end_is_told(root, editor):
    write(root, {"other/tool.js": SPIN, "tool.cpuprofile": cpuprofile("file:///ci/other/tool.js", 51, start=9e8)})
    await editor.shows("other/tool.js", {2: 50e6})
    await look_at(editor, "app.js")
    assert parts(await editor.ask("select", time="0.010:0.02")) == [("Time range", "0.01–0.02 s", True)]
    assert (await editor.lines("app.js"), await editor.lines("other/tool.js")) == ({2: 10e6}, {2: 50e6})
    other = await look_at(editor, "other/tool.js")
    assert (other["selection"], parts(other)) == ({}, [("Time range", "0.01–0.02 s", False)])
    assert editor.messages == []

    write(root, {"js.cpuprofile": cpuprofile(samples=201)})
    await editor.shows("app.js", {2: 200e6})
    await editor.until(lambda status: not status["loading"])
    await editor.ask("select", hidden=False)
    [message] = editor.messages
    assert "the time range 0.01–0.02 s no longer applies" in message
