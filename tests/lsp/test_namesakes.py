"""No view confuses two functions of one name, whether they are in two files or in two classes of one file."""

import pytest

from tests.support.commands import run
from tests.support.programs import write

VIEWS = """\
class Page:
    def render(self):
        return spin()


class Menu:
    def render(self):
        return spin()
"""
UTIL = "def run():\n    return 1\n"
MAIN = """\
def show_page():
    page.render()


def show_menu():
    menu.render()


def main():
    show_page(), show_menu()
    billing.run(), export.run()
"""
# As py-spy does, this gives no start lines, so the profile has one function `render`.
PROFILE = """\
main (main.py:10);show_page (main.py:2);render (views.py:3) 50
main (main.py:10);show_menu (main.py:6);render (views.py:8) 20
main (main.py:11);run (billing/util.py:2) 18
main (main.py:11);run (export/util.py:2) 12
"""


@pytest.fixture
def files(root):
    sources = {"views.py": VIEWS, "billing/util.py": UTIL, "export/util.py": UTIL, "main.py": MAIN}
    write(root, sources | {"p.folded": PROFILE})


@pytest.fixture
async def editor(files, start_here):
    return await start_here()


def shown(table, weight="total"):
    return [(row["short_name"], row["short_place"], row[weight]) for row in table["rows"]]


async def test_hot_spots_tell_files_apart_and_take_a_merged_row_apart(editor):
    top = await editor.ask("top", limit=3)
    assert shown(top) == [
        ("render (2 functions)", "views.py", 70),
        ("run", "billing/util.py:1", 18),
        ("run", "export/util.py:1", 12),
    ]
    parts = await editor.ask("definitions", id=top["rows"][0]["id"])
    assert shown(parts, "self") == [("Page.render", "views.py:2", 50), ("Menu.render", "views.py:7", 20)]
    assert shown(await editor.ask("callers", id=parts["rows"][1]["id"])) == [("show_menu", "main.py:6", 20)]
    assert shown(await editor.ask("top", by="line", limit=2)) == [
        ("Page.render", "views.py:3", 50),
        ("Menu.render", "views.py:8", 20),
    ]


async def test_the_id_of_a_subject_stands_for_its_definition_alone(editor):
    place = {"uri": editor.uri("views.py"), "position": {"line": 6, "character": 9}}
    subject = (await editor.ask("callers", **place))["subject"]
    assert (subject["short_name"], subject["short_place"], subject["total"]) == ("Menu.render", "views.py:7", 20)
    assert shown(await editor.ask("callers", id=subject["id"])) == [("show_menu", "main.py:6", 20)]
    assert (await editor.ask("locate", id=subject["id"]))["location"] == subject["location"]


@pytest.mark.parametrize(
    ("caller", "callee"),
    [("show_page", ("Page.render", "views.py:2", 50)), ("show_menu", ("Menu.render", "views.py:7", 20))],
)
async def test_a_callee_and_a_node_of_the_tree_lead_to_the_definition_that_was_called(editor, caller, callee):
    assert shown(await editor.ask("callees", name=caller)) == [callee]
    [main] = (await editor.ask("tree"))["rows"]
    [node] = [row for row in (await editor.ask("tree", path=[main["id"]]))["rows"] if row["name"] == caller]
    assert shown(await editor.ask("tree", path=[main["id"], node["id"]])) == [callee]


@pytest.mark.parametrize(
    ("line", "character", "place"),
    [(2, 10, "views.py:2"), (6, 10, "views.py:7"), (11, 13, "billing/util.py:1"), (11, 27, "export/util.py:1")],
)
async def test_the_cursor_on_a_call_means_the_namesake_that_is_called(editor, line, character, place):
    position = {"line": line - 1, "character": character}
    table = await editor.ask("callers", uri=editor.uri("main.py"), position=position, at_cursor=True)
    assert table["subject"]["short_place"] == place


async def test_lenses_hovers_and_the_hot_path(editor):
    lenses = await editor.lenses("views.py")
    assert (lenses[1].split(" · ")[0], lenses[6].split(" · ")[0]) == ("50.0% total", "20.0% total")
    assert "`Menu.render` `views.py:7`" in await editor.hover("main.py", 5, 6)
    hover = await editor.hover("main.py", 10, 0)
    assert "`run` `billing/util.py:1` 60.0%" in hover
    assert "`run` `export/util.py:1` 40.0%" in hover
    assert shown(await editor.ask("hotPath"))[-1] == ("Page.render", "views.py:3", 50)


def test_the_terminal_says_when_a_name_covers_several_functions(root, files):
    assert "2 functions that have this name" in run("callers", "run", root / "p.folded").out


@pytest.mark.parametrize(
    ("recorded", "short"),
    [
        ("example.com/shop/internal/cart.(*Basket).Total", "Basket.Total"),
        ("std::vector<int, std::allocator<int> >::push_back(int const&)", "vector::push_back"),
        ("<method 'join' of 'str' objects>", "str.join"),
        ("runtime.mallocgc", "runtime.mallocgc"),
    ],
)
async def test_a_long_name_without_source_keeps_its_class(root, start_here, recorded, short):
    write(root, {"p.folded": f"main;{recorded} 5\n"})
    editor = await start_here()
    assert (await editor.ask("top"))["rows"][0]["short_name"] == short


async def test_the_copy_that_ran_elsewhere_is_no_namesake(root, tmp_path, start_here):
    sources = {"shop/views.py": VIEWS, "shop/util.py": UTIL}
    elsewhere = tmp_path.resolve() / "checkout"
    write(elsewhere, sources)
    folder = (elsewhere / "shop").as_posix()
    write(root, sources | {"p.folded": f"render ({folder}/views.py:3);run ({folder}/util.py:2) 5\n"})
    editor = await start_here()
    assert shown(await editor.ask("top")) == [("run", "util.py:1", 5), ("Page.render", "views.py:2", 5)]
