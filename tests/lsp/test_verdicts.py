"""One change has one verdict, wherever the editor shows it."""

from tests.support.recorded import EDITED, Runs, stacks


async def test_lens_hint_hover_table_and_status_agree(root, start):
    runs = Runs(root)
    for hot in (840, 850, 860):
        runs.add(stacks(hot))
    runs.edit(EDITED)
    runs.add(stacks(2310))
    editor = await start()
    status = await editor.until(lambda status: status.get("baseline"))
    assert status["baseline"]["whole"]["verdict"] == "more"
    [row] = (await editor.ask("top", limit=1))["rows"]
    assert (row["name"], row["verdict"]) == ("hot", "more")
    lens = (await editor.lenses("app.py"))[0]
    hint = (await editor.hints("app.py"))[1, 26]
    assert all("▲ 1,460" in text for text in (row["label"], lens, hint))
    assert "more)" in await editor.hover("app.py", 0, 5)
    assert row["share_label"].endswith("▲")
    assert "▲ 1,460" in row["amount_label"]
    callers = await editor.ask("callers", id=row["id"])
    [main] = (await editor.ask("tree"))["rows"]
    node = (await editor.ask("tree", path=[main["id"]]))["rows"][0]
    assert {each["verdict"] for each in (callers["subject"], callers["rows"][0], node)} == {"more"}


async def test_a_function_that_went_cold_keeps_a_lens(root, start):
    runs = Runs(root)
    runs.add(stacks(700))
    runs.edit(EDITED)
    runs.add("main (app.py:11);steady (app.py:6) 500\n")
    editor = await start()
    await editor.until(lambda status: status.get("baseline"))
    assert "▼ 700, was 58.3%" in (await editor.lenses("app.py"))[0]
    subject = (await editor.ask("callers", uri=editor.uri("app.py"), position={"line": 0, "character": 5}))["subject"]
    assert (subject["name"], subject["total"], subject["verdict"]) == ("hot", 0, "less")
