"""Hints, lenses, hovers, call hierarchy and code actions."""

import json
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.support.editor import eventually
from tests.support.programs import APP, SPIN, cpuprofile, folded, write


@pytest.fixture
async def editor(root, start_here):
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start_here()
    editor.open("app.py")
    return editor


async def test_hints_lenses_and_hovers(editor):
    assert await editor.hints("app.py") == {
        (2, 23): "▅ 20.0% 20 samples",
        (3, 32): "█ 80.0% 80 samples",
        (8, 22): "→ 70.0% parse",
        (12, 13): "→ 70.0% load",
        (13, 14): "→ 30.0% parse",
    }
    assert list(await editor.hints("app.py", 5, 10)) == [(8, 22)]
    assert await editor.lenses("app.py") == {
        0: "100% total · 100% self · 100 samples | 2 callers",
        7: "70.0% total · 0% self · 70 samples | 1 caller",
        11: "100% total · 0% self · 100 samples",
    }
    hover = await editor.hover("app.py", 0, 6)
    assert "**`parse`** · `out.folded`" in hover
    assert "- `load` `app.py:9` 70.0% · 70 samples\n- `main` `app.py:14` 30.0% · 30 samples" in hover
    assert "80 (80.0% ±7.8)" in await editor.hover("app.py", 3, 9)
    assert await editor.hover("app.py", 1, 5) is None


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", 36), ("utf-16", 32), ("utf-32", 31)])
async def test_edits_in_each_encoding_after_a_form_feed(root, start_here, encoding, end):
    write(root, {"app.py": APP.replace("count = 0", "count = 0 \f# \u2028"), "out.folded": folded()})
    editor = await start_here(encoding=encoding)
    editor.open("app.py")
    editor.edit("app.py", (0, 0), (0, 0), "import os\r\n\r\n")
    assert (await editor.hints("app.py"))[5, end] == "█ 80.0% 80 samples"
    editor.edit("app.py", (5, end - 1), (5, end - 1), "!")
    assert (await editor.hints("app.py"))[5, end + 1] == "◌ 80.0% 80 samples · stale"
    editor.edit("app.py", (5, end - 1), (5, end), "")
    assert await editor.lines("app.py", "stale") == {5: False, 6: False}


async def test_call_hierarchy(editor):
    client = editor.client
    [item] = await client.text_document_prepare_call_hierarchy_async(
        types.CallHierarchyPrepareParams(editor.document("app.py"), types.Position(2, 5))
    )
    incoming = await client.call_hierarchy_incoming_calls_async(types.CallHierarchyIncomingCallsParams(item))
    assert [(call.from_.name, call.from_.detail, call.from_ranges[0].start.line) for call in incoming] == [
        ("load", "70.0% · 70 samples", 8),
        ("main", "30.0% · 30 samples", 13),
    ]
    outgoing = await client.call_hierarchy_outgoing_calls_async(
        types.CallHierarchyOutgoingCallsParams(incoming[1].from_)
    )
    assert [call.to.name for call in outgoing] == ["load", "parse"]


async def test_code_actions_do_what_the_palette_does(editor):
    async def run(title):
        here = {end: {"line": 3, "character": 0} for end in ("start", "end")}
        params = {"textDocument": {"uri": editor.uri("app.py")}, "range": here, "context": {"diagnostics": []}}
        actions = await editor.send_raw("textDocument/codeAction", params)  # the typed client takes them for commands
        [command] = [action["command"] for action in actions if action["title"] == f"profls: {title}"]
        await editor.client.workspace_execute_command_async(
            types.ExecuteCommandParams(command["command"], command["arguments"])
        )

    await run("Show Callers")
    assert editor.messages == [
        "profls: callers of parse: load 70.0% · 70 samples (app.py:9); main 30.0% · 30 samples (app.py:14)"
    ]
    await run("Next Hot Line")
    await eventually(lambda: editor.client.shown_documents)
    assert editor.client.shown_documents[0].selection.start.line == 2
    await run("Hide Figures")
    assert await editor.hints("app.py") == {}
    await run("Show Figures")
    assert await editor.hints("app.py")


async def test_sampled_beside_traced_time(root, start_here):
    """`draw` has 200 samples in 50 ms; `wait` has 50 in 5 s."""
    times = [n / 4 for n in range(200)] + [50 + n * 100 for n in range(51)]
    thread = {
        "name": "main",
        "stringTable": ["draw (app.js:1:14)", "wait (app.js:4:14)"],
        "frameTable": {"schema": {"location": 0, "line": 1}, "data": [[0, 2], [1, 5]]},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[None, 0], [None, 1]]},
        "samples": {
            "schema": {"stack": 0, "time": 1},
            "data": [*zip([0] * 200 + [1] * 50 + [None], times, strict=True)],
        },
    }
    profile = {"meta": {"version": 24, "interval": 0.25, "startTime": 0}, "libs": [], "threads": [thread]}
    write(
        root, {"app.js": "function draw() {\n  a();\n}\nfunction wait() {\n  b();\n}\n", "p.json": json.dumps(profile)}
    )
    editor = await start_here()
    hover = await editor.hover("app.js", 3, 10)
    assert "| Traced time | 5.00 s (99.0%)" in hover
    assert "| Samples     | 50 (20.0% ±5.0)" in hover
    assert "≈ 12.5 ms at 250 µs a sample" in hover
    assert "100 ms apart here, so the thread was probably waiting" in hover
    assert (await editor.lenses("app.js"))[3] == "99.0% total · 99.0% self · 5.00 s · 20.0% of samples"


async def test_names_stay_text(root, start_here):
    name = "[x](command:evil) `a|b` <b>\x1b[31m"
    write(root, {"app.py": APP, "out.folded": f"{name};parse (app.py:4) 5\n"})
    hover = await (await start_here()).hover("app.py", 0, 5)
    assert "`` [x](command:evil) `a|b` <b>\\x1b[31m ``" in hover


async def test_settings_apply_at_once_and_a_bad_one_is_named(root, editor):
    write(root, {"profls.toml": "threshold = 50\nexclude = 3\n"})

    async def count_is(count):
        return len(await editor.hints("app.py")) == count

    await eventually(lambda: count_is(3))
    assert len(editor.messages) == 1
    assert "profls.toml: the setting 'exclude' is ignored" in editor.messages[0]
    editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"profls": {"threshold": 75}}))
    await eventually(lambda: count_is(1))


async def test_the_doctors_report_opens_under_a_name_that_says_what_it_is(editor):
    await editor.client.workspace_execute_command_async(types.ExecuteCommandParams("profls.server.doctor", [{}]))
    [shown] = await eventually(lambda: editor.client.shown_documents)
    report = Path(to_fs_path(shown.uri))
    assert report.name == "profls-doctor.txt"
    assert "* out.folded" in report.read_text(encoding="utf-8")


async def test_a_hover_names_the_kind_of_code_in_plain_words(root, start_here):
    write(root, {"app.js": SPIN, "p.cpuprofile": cpuprofile()})
    editor = await start_here()
    assert (await editor.hover("app.js", 0, 10)).endswith("This ran as JavaScript code.")
