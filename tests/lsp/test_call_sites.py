"""Each call site has its own weight in every view, and a hot path is made of call sites."""

import cProfile
import runpy

import pytest
from lsprotocol import types

from tests.support.commands import ask, run
from tests.support.programs import write

MAIN = """\
def helper(count):
    return sum(range(count))


def once():
    helper(1)

def twice():
    helper(170)
    count = 310
    helper(count)


def main():
    twice()
    once()


main()
"""
PROFILE = """\
<module> (main.py:19);main (main.py:15);twice (main.py:9);helper (main.py:2) 170
<module> (main.py:19);main (main.py:15);twice (main.py:11);helper (main.py:2) 310
<module> (main.py:19);main (main.py:16);once (main.py:6);helper (main.py:2) 20
"""


@pytest.fixture
def files(root):
    write(root, {"main.py": MAIN, "p.folded": PROFILE})


@pytest.fixture
async def editor(files, start_here):
    return await start_here()


def at(editor, line, character=0):
    return {"uri": editor.uri("main.py"), "position": {"line": line - 1, "character": character}}


def line_of(located):
    return located["location"]["range"]["start"]["line"] + 1


def stops(table):
    return [(line_of(row), row["total"]) for row in table["rows"]]


async def incoming_calls(editor, line, character):
    [item] = await editor.client.text_document_prepare_call_hierarchy_async(
        types.CallHierarchyPrepareParams(editor.document("main.py"), types.Position(line - 1, character))
    )
    return await editor.client.call_hierarchy_incoming_calls_async(types.CallHierarchyIncomingCallsParams(item))


async def test_a_row_of_callers_or_callees_leads_to_each_of_its_calls(editor):
    caller = (await editor.ask("callers", name="helper"))["rows"][0]
    [callee] = (await editor.ask("callees", name="twice"))["rows"]
    for row in (caller, callee):
        assert (row["total"], row["sites"]) == (480, [{"line": 11, "total": 310}, {"line": 9, "total": 170}])
        assert [(line_of(site), site["short_place"], site["label"]) for site in row["call_sites"]] == [
            (11, "main.py:11", "62.0% · 310 samples"),
            (9, "main.py:9", "34.0% · 170 samples"),
        ]
    assert (caller["short_place"], callee["short_place"]) == ("main.py", "main.py:1")


async def test_call_sites_follow_edits_and_a_deleted_one_names_no_line(editor):
    editor.open("main.py")
    editor.edit("main.py", (8, 0), (9, 0), "")
    caller = (await editor.ask("callers", name="helper"))["rows"][0]
    assert [(site["short_place"], site["total"]) for site in caller["call_sites"]] == [
        ("main.py:10", 310),
        ("main.py", 170),
    ]


async def test_a_hover_gives_each_call_its_own_weight(editor):
    for line in (1, 8):
        hover = await editor.hover("main.py", line - 1, 5)
        assert [text.split(" · ")[1] for text in hover.splitlines() if "at `main.py:" in text] == [
            "310 samples",
            "170 samples",
        ]
    assert "- `twice` `main.py` 96.0% · 480 samples" in await editor.hover("main.py", 0, 5)


async def test_the_call_hierarchy_gives_each_call_its_own_weight(editor):
    call = (await incoming_calls(editor, 1, 5))[0]
    assert [each.start.line + 1 for each in call.from_ranges] == [11, 9]
    assert call.from_.detail.endswith("line 11: 310 samples, line 9: 170 samples")


async def test_neovim_gets_an_item_for_each_call(files, start_here):
    editor = await start_here(name="Neovim")
    assert [(call.from_.name, call.from_ranges[0].start.line + 1) for call in await incoming_calls(editor, 1, 5)] == [
        ("62.0% twice", 11),
        ("34.0% twice", 9),
        ("4.0% once", 6),
    ]


async def test_the_call_hierarchy_on_a_call_is_that_of_the_called_function(editor):
    assert [call.from_.name for call in await incoming_calls(editor, 15, 6)] == ["main"]


async def test_only_when_called_from_here_keeps_one_of_two_calls(editor):
    await editor.ask("select", called_from=at(editor, 9))
    assert await editor.lines("main.py") == {2: 170}


def test_the_terminal_gives_each_call_a_line(root, files):
    lines = run("callers", "helper", root / "p.folded").out.splitlines()
    assert [line.split() for line in lines if "↳" in line] == [
        ["62.0%", "310", "↳", "called", "on", "line", "11"],
        ["34.0%", "170", "↳", "called", "on", "line", "9"],
    ]


async def test_a_hot_path_gives_a_call_its_own_weight(editor):
    assert stops(await editor.ask("hotPath")) == [(19, 500), (15, 480), (11, 310), (2, 310)]


async def test_a_hot_path_leads_to_the_cursors_line_and_on_from_there(editor):
    async def path_through(line):
        return stops(await editor.ask("hotPath", **at(editor, line), at_cursor=True))

    assert await path_through(2) == [(19, 500), (15, 480), (11, 310), (2, 310)]
    assert await path_through(9) == [(19, 500), (15, 480), (9, 170), (2, 170)]
    assert await path_through(5) == [(19, 500), (16, 20), (6, 20), (2, 20)]


async def test_a_hot_path_reaches_the_root_through_a_recursion(root, start_here):
    stack = "main (main.py:15);" + "twice (main.py:9);" * 5 + "twice (main.py:11);helper (main.py:2) 7\n"
    write(root, {"main.py": MAIN, "p.folded": stack})
    editor = await start_here()
    assert stops(await editor.ask("hotPath", **at(editor, 2), at_cursor=True)) == [(15, 7), (9, 7), (11, 7), (2, 7)]


async def test_callers_on_a_call_are_those_of_the_called_function(editor):
    async def subject(line, character, **options):
        return (await editor.ask("callers", **at(editor, line, character), **options))["subject"]["name"]

    assert await subject(15, 6, at_cursor=True) == "twice"
    assert await subject(19, 0, at_cursor=True) == "main"
    assert await subject(11, 13, at_cursor=True) == "twice"  # on an argument
    assert await subject(15, 6) == "main"


async def test_code_actions_give_each_call_and_take_the_called_function(editor):
    command = types.ExecuteCommandParams("profls.server.callers", [at(editor, 9, 6)])
    await editor.client.workspace_execute_command_async(command)
    assert (
        "callers of helper: twice 96.0% · 480 samples (main.py:11 62.0% · 310 samples, main.py:9" in editor.messages[0]
    )


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        (
            "visit (x.py:1);page (x.py:3);visit (x.py:1);word (x.py:5) 90\nvisit (x.py:1);page (x.py:4) 10\n",
            [(1, 100), (3, 90), (1, 90), (5, 90)],
        ),
        (
            "main (x.py:1);fib (x.py:4);fib (x.py:5);fib (x.py:3) 60\nmain (x.py:1);fib (x.py:5);fib (x.py:4) 40\n",
            [(1, 100), (3, 60)],
        ),
    ],
)
def test_a_hot_path_passes_through_a_recursion_unless_that_is_the_cost(tmp_path, profile, expected):
    write(tmp_path, {"p.folded": profile})
    rows = ask("hot-path", tmp_path / "p.folded", "--root", tmp_path)["rows"]
    assert [(row["line"], row["total"]) for row in rows] == expected


def test_a_hot_path_ends_on_the_line_that_is_hottest_along_it(tmp_path):
    profile = "a (x.py:1);work (x.py:8) 50\na (x.py:1);work (x.py:9) 10\nb (x.py:3);work (x.py:9) 55\n"
    write(tmp_path, {"p.folded": profile})
    rows = ask("hot-path", tmp_path / "p.folded", "--root", tmp_path)["rows"]
    assert [(row["line"], row["total"]) for row in rows] == [(1, 60), (8, 50)]


@pytest.fixture
async def with_cprofile(root, start_here):
    write(root, {"main.py": MAIN})
    with cProfile.Profile() as profiler:
        runpy.run_path(str(root / "main.py"))
    profiler.dump_stats(root / "p.prof")
    return await start_here()


async def test_deeper_rows_of_pairs_come_with_a_note(with_cprofile):
    for request in ("callers", "callees", "hotPath"):
        notes = (await with_cprofile.ask(request, name="twice"))["notes"]
        assert any("may be heavier than the row above" in note for note in notes)


async def test_stacks_need_no_such_note(editor):
    assert (await editor.ask("callers", name="twice"))["notes"] == []


async def test_without_lines_a_table_of_lines_says_why_it_is_empty(with_cprofile):
    table = await with_cprofile.ask("top", by="line")
    assert (table["rows"], table["why_empty"]) == ([], "This profile records functions, and no lines.")


async def test_a_table_that_the_filters_leave_empty_says_so(editor):
    assert (await editor.ask("tree", ignore="main"))["why_empty"] == "The filters leave no samples."


async def test_top_level_code_without_lines_leads_to_its_file(with_cprofile):
    [caller] = (await with_cprofile.ask("callers", **at(with_cprofile, 14, 5)))["rows"]
    assert (caller["name"], caller["location"]["uri"], line_of(caller)) == ("<module>", with_cprofile.uri("main.py"), 1)


async def test_without_lines_a_call_and_the_path_to_a_function_are_found_all_the_same(with_cprofile):
    editor = with_cprofile
    assert (await editor.ask("callers", **at(editor, 15, 6), at_cursor=True))["subject"]["name"] == "twice"
    path = await editor.ask("hotPath", **at(editor, 6), at_cursor=True)
    names = [row["name"] for row in path["rows"]]
    assert names[names.index("<module>") :][:3] == ["<module>", "main", "once"]


@pytest.mark.parametrize(("callers", "is_cut"), [(200, False), (201, True)])
async def test_a_call_hierarchy_that_is_cut_off_says_so(root, start_here, callers, is_cut):
    source = "def work(): pass\n" + "".join(f"def f{n}(): work()\n" for n in range(callers))
    stacks = "".join(f"f{n} (main.py:{n + 2});work (main.py:1) {n + 1}\n" for n in range(callers))
    write(root, {"main.py": source, "p.folded": stacks})
    editor = await start_here()
    calls = await incoming_calls(editor, 1, 5)
    assert len(calls) == callers
    if is_cut:
        notice = calls[-1].from_
        assert notice.name == "Only the 200 heaviest callers are listed"
        params = types.CallHierarchyIncomingCallsParams(notice)
        assert not await editor.client.call_hierarchy_incoming_calls_async(params)
