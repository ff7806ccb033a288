"""The profls/* requests."""

import re

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.programs import APP, folded, write


@pytest.fixture
async def editor(root, start_here):
    library = "main (/ci/app.py:14);parse (/ci/app.py:3);loads (/x/site-packages/fastjson/core.py:7) 100\n"
    write(root, {"app.py": APP, "out.folded": folded() + library})
    return await start_here()


def brief(table, *keys):
    return [(row["source_name"], *(row[key] for key in keys)) for row in table["rows"]]


def lines(table):
    return [row["location"] and row["location"]["range"]["start"]["line"] + 1 for row in table["rows"]]


async def test_tables_lead_to_the_source(editor):
    top = await editor.ask("top")
    assert brief(top, "self", "total") == [("parse", 100, 200), ("loads", 100, 100), ("main", 0, 200), ("load", 0, 70)]
    assert lines(top) == [1, None, 12, 8]
    for params in (
        {"id": top["rows"][0]["id"]},
        {"name": "parse"},
        {"uri": editor.uri("app.py"), "position": {"line": 4}},
    ):
        callers = await editor.ask("callers", **params)
        assert (brief(callers, "total"), lines(callers)) == ([("main", 130), ("load", 70)], [14, 9])
    further = await editor.ask("callers", name="parse", path=[callers["rows"][1]["id"]])
    assert brief(further, "total") == [("main", 70)]
    outside = await editor.ask("callers", uri=editor.uri("app.py"), position={"line": 6, "character": 0})
    assert (outside["rows"], outside["subject"]) == ([], None)
    assert brief(await editor.ask("top", by="module"), "total") == [
        ("app.py", 200),
        ("fastjson/core.py", 100),
    ]
    assert len((await editor.ask("top", module="/ci/app.py"))["rows"]) == 3
    assert brief(await editor.ask("files"), "self") == [("app.py", 100)]
    hot = await editor.ask("hotLines")
    assert (brief(hot, "self"), lines(hot)) == ([("parse", 120), ("parse", 80)], [3, 4])
    assert lines(await editor.ask("hotPath")) == [14, 3, None]
    assert "fastjson" in (await editor.ask("doctor"))["text"]


async def test_a_tree_expands_on_demand_until_the_figures_change(editor):
    [main] = (await editor.ask("tree"))["rows"]
    assert (main["children"], main["expandable"]) == ([], True)
    assert brief(await editor.ask("tree", path=[main["id"]]), "total") == [("parse", 130), ("load", 70)]
    assert (await editor.ask("locate", id=main["id"]))["location"]["range"]["start"] == {"line": 11, "character": 4}
    await editor.ask("select", hide="load$")
    with pytest.raises(JsonRpcException, match="since changed"):
        await editor.ask("tree", path=[main["id"]])


async def test_a_limit_keeps_the_heaviest_rows_as_they_are(editor):
    for request, params in (("callers", {"name": "parse"}), ("tree", {"view": "bottom-up", "depth": 3})):
        rows = (await editor.ask(request, **params))["rows"]
        assert len(rows) > 1
        assert (await editor.ask(request, limit=1, **params))["rows"] == rows[:1]


async def test_the_hottest_line_need_not_be_in_the_heaviest_file(root, start_here):
    body = "def work():\n" + "    step()\n" * 4
    weights = {"even.py": [5, 5, 5, 5], "peak.py": [1, 9], "light.py": [7]}
    rows = [f"work ({file}:{2 + n}) {weight}\n" for file, own in weights.items() for n, weight in enumerate(own)]
    write(root, dict.fromkeys(weights, body) | {"out.folded": "".join(rows)})
    editor = await start_here()
    for limit, expected in ((1, [9]), (3, [9, 7, 5]), (0, [9, 7, 5, 5, 5, 5, 1])):
        assert [row["self"] for row in (await editor.ask("hotLines", limit=limit))["rows"]] == expected


async def test_a_hover_counts_the_callers_that_it_leaves_out(root, start_here):
    rows = "".join(f"caller{n} (other.py:{n});work (app.py:2) {n}\n" for n in range(1, 8))
    write(root, {"app.py": "def work():\n    step()\n", "out.folded": rows})
    text = await (await start_here()).hover("app.py", 0, 5)
    assert re.findall(r"caller\d|and \d more", text) == [*(f"caller{n}" for n in (7, 6, 5, 4, 3)), "and 2 more"]


async def test_a_selection_changes_every_figure(editor):
    status = await editor.ask("select", only_my_code=True)
    assert status["filters"] == ["only my code"]
    assert await editor.lines("app.py") == {3: 120, 4: 80}
    assert "includes what was spent in `fastjson`" in await editor.hover("app.py", 2, 5)
    await editor.ask("select", only_my_code=None, called_from={"uri": editor.uri("app.py"), "position": {"line": 12}})
    assert await editor.lines("app.py") == {4: 70}
    with pytest.raises(JsonRpcException, match="the metrics are: samples"):
        await editor.ask("select", metric="cpu", called_from=None)
    assert await editor.lines("app.py") == {4: 70}


async def test_pinning_and_comparing_files_from_anywhere(editor, tmp_path):
    write(tmp_path, {"a.folded": folded(7000), "b.folded": folded(700), "notes.txt": "hello"})
    a, b, notes = ((tmp_path / name).as_uri() for name in ("a.folded", "b.folded", "notes.txt"))
    await editor.ask("select", profiles=[a, b])
    assert await editor.lines("app.py") == {3: 40, 4: 7720}
    status = await editor.ask("select", profiles=[b], baseline=[a])
    assert status["baseline"]["summary"] == "whole run: 7,030 samples → 730 samples (-89.6%)"
    hints = await editor.hints("app.py")
    assert hints[3, 32] == "█ 97.3% 710 samples · ▼ 6,300, was 99.7%"
    assert hints[2, 23] == "▁ 2.7% 20 samples · was 20"
    with pytest.raises(JsonRpcException, match=r"notes\.txt: not a profile"):
        await editor.ask("select", profiles=[notes])
    assert await editor.active() == ["b.folded"]
    await editor.ask("select", profiles=None, baseline=None)
    assert await editor.active() == ["out.folded"]


async def test_the_baseline_is_the_last_run_before_the_source_changed(root, editor, start_here):
    write(root, {"out.folded": folded(7000)})
    await editor.shows("app.py", {3: 20, 4: 7010})
    assert (await editor.ask("status"))["baseline"] is None
    write(root, {"app.py": "import os\n" + APP})
    for hot in (700, 710):  # the second run only confirms the first
        write(root, {"out.folded": folded(hot, shift=1)})
        await editor.shows("app.py", {4: 20, 5: hot + 10})
        assert await editor.lines("app.py", "baseline_self") == {4: 20, 5: (7010 + 80) / 2}
    await editor.stop()
    assert await (await start_here()).lines("app.py", "baseline_self") == {4: 20, 5: 3545}


async def test_malformed_requests_are_answered(editor):
    for request, params in [
        ("annotations", {}),
        ("top", {"limit": "x"}),
        ("callers", {"id": "?"}),
        ("select", {"focus": "("}),
    ]:
        with pytest.raises(JsonRpcException):
            await editor.ask(request, **params)
    with pytest.raises(JsonRpcException, match="malformed"):
        await editor.send_raw("textDocument/hover", {"position": 3})
    assert (await editor.ask("annotations", uri="untitled:one"))["lines"] == []
    assert (await editor.lines("app.py"), editor.messages) == ({3: 20, 4: 80}, [])


async def test_the_active_file_as_baseline_is_kept_when_it_is_overwritten(root, editor):
    await editor.ask("select", baseline=[editor.uri("out.folded")])
    assert await editor.lines("app.py") == {3: 20, 4: 80}
    write(root, {"out.folded": folded(7)})
    await editor.shows("app.py", {3: 20, 4: 17})
    await editor.ask("select", work=2, baseline_work=1)
    assert await editor.lines("app.py", "baseline_self") == {3: 40, 4: 160}
    write(root, {"out.folded": folded(8)})
    await editor.shows("app.py", {3: 20, 4: 18})
    assert await editor.lines("app.py", "baseline_self") == {3: 20, 4: 80}


async def test_options_apply_to_one_request(editor, tmp_path):
    write(tmp_path, {"a.folded": folded(7000)})
    [row] = (await editor.ask("top", baseline=[(tmp_path / "a.folded").as_uri()], focus="load$", limit=1))["rows"]
    assert (row["self"], row["baseline_self"]) == (70, 7000)
    assert (await editor.ask("top"))["total"] == 200
