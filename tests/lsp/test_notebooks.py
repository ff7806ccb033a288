"""LSP's notebook documents."""

import pytest
from lsprotocol import types

from profls.documents.unsaved_cells import versions_that_ran
from tests.support.editor import eventually
from tests.support.notebooks import LOAD, PROSE, SCORE, marks_of, write_notebook, write_profile

NOTEBOOK = "a.ipynb"
CELLS = {"prose": PROSE, "load": LOAD, "score": SCORE}


class Notebook:
    """The editor's side of it. The editor's other methods then take a cell's name for a file's."""

    def __init__(self, editor):
        self.editor = editor
        self.uri = editor.uri(NOTEBOOK)
        editor.uri = lambda name: f"cell:/my%20project/{NOTEBOOK}#{name}%3D" if name in CELLS else self.uri
        self.version = 0

    def cell(self, name, **more):
        kind = types.NotebookCellKind.Markup if name == "prose" else types.NotebookCellKind.Code
        return types.NotebookCell(kind, self.editor.uri(name), **more)

    def open(self):
        notebook = types.NotebookDocument(self.uri, "jupyter-notebook", 0, [self.cell(name) for name in CELLS])
        texts = [types.TextDocumentItem(self.editor.uri(name), "python", 0, text) for name, text in CELLS.items()]
        self.editor.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, texts))

    def close(self):
        params = types.DidCloseNotebookDocumentParams(
            types.NotebookDocumentIdentifier(self.uri), [self.editor.document(name) for name in CELLS]
        )
        self.editor.client.notebook_document_did_close(params)

    def change(self, **changes):
        self.version += 1
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes))
        params = types.DidChangeNotebookDocumentParams(
            types.VersionedNotebookDocumentIdentifier(self.version, self.uri), event
        )
        self.editor.client.notebook_document_did_change(params)

    def reorder(self, *names):
        array = types.NotebookCellArrayChange(0, len(CELLS), [self.cell(name) for name in names])
        self.change(structure=types.NotebookDocumentCellChangeStructure(array))

    def insert(self, name, line, character, text):
        at = types.Position(line, character)
        document = types.VersionedTextDocumentIdentifier(self.version + 1, self.editor.uri(name))
        change = types.TextDocumentContentChangePartial(types.Range(at, at), text)
        self.change(text_content=[types.NotebookDocumentCellContentChanges(document, [change])])


@pytest.fixture
async def editor(root, start_here):
    write_notebook(root / NOTEBOOK, *CELLS.values())
    write_profile(root / "out.folded")
    return await start_here()


@pytest.fixture
async def notebook(editor):
    opened = Notebook(editor)
    opened.open()
    return opened


async def test_hints_lenses_and_hovers_are_in_the_cells(editor, notebook):
    assert await editor.hints("prose") == {}
    assert await editor.hints("load") == {(2, 18): "█ 30.0% 300 samples"}
    assert await editor.hints("score") == {(2, 20): "█ 60.0% 600 samples", (4, 29): "▃ 10.0% 100 samples · 70.0% total"}
    assert list(await editor.hints("score", 3, 9)) == [(4, 29)]
    assert await editor.lenses("score") == {0: "60.0% total · 60.0% self · 600 samples | 1 caller"}
    assert "`a.ipynb cell 3:5` 100%" in await editor.hover("score", 0, 5)
    assert (await editor.hover("load", 2, 5)).startswith("**Line 3**")
    assert await editor.hover("load", 6, 0) is None


async def test_figures_follow_unsaved_edits_and_moves(editor, notebook):
    notebook.insert("score", 2, 20, "0")
    notebook.insert("score", 0, 0, "import math\n")
    notebook.reorder("score", "prose", "load")
    assert (await editor.hints("score"))[3, 21] == "◌ 60.0% 600 samples · stale"
    assert marks_of(await editor.ask("annotations", uri=notebook.uri)) == {
        (1, 4): "600?",
        (1, 6): 100,
        (3, 3): 300,
        ("score", 1, 2): "600?",
    }
    assert marks_of(await editor.ask("annotations", uri=editor.uri("load"))) == {(3, 3): 300}
    notebook.close()
    assert marks_of(await editor.ask("annotations", uri=notebook.uri))[3, 3] == 600


async def test_a_cell_that_is_closed_and_opened_in_one_change_keeps_its_figures(editor, notebook):
    array = types.NotebookCellArrayChange(1, 2, [notebook.cell("score"), notebook.cell("load")])
    text = "x = 'a\u2028b'\r\n" + LOAD.replace("\n", "\r\n")
    reopened = types.TextDocumentItem(editor.uri("load"), "python", 1, text)
    notebook.change(structure=types.NotebookDocumentCellChangeStructure(array, [reopened], [editor.document("load")]))
    assert list(await editor.hints("load")) == [(3, 18)]
    notebook.insert("load", 3, 0, "    pass\r\n")
    assert list(await editor.hints("load")) == [(4, 18)]


async def test_rows_lead_to_cells(editor, notebook):
    def places(table):
        locations = [row["location"] for row in table["rows"]]
        return [(each["uri"], each.get("cell"), each["range"]["start"]["line"]) for each in locations]

    score = editor.uri("score")
    load = editor.uri("load")
    hot_lines = await editor.ask("hotLines")
    assert places(hot_lines) == [(score, 3, 2), (load, 2, 2), (score, 3, 4)]
    assert [row["line"] for row in hot_lines["rows"]] == [3, 3, 5]
    assert places(await editor.ask("top")) == [(score, 3, 0), (load, 2, 0), (score, 3, 0)]
    by_file = await editor.ask("top", by="file")
    assert places(by_file) == [(score, 3, 0), (load, 2, 0)]
    assert by_file["rows"][0]["source_name"] == "a.ipynb cell 3"
    assert places(await editor.ask("callers", uri=score, position={"line": 1})) == [(score, 3, 4)]
    assert places(await editor.ask("files")) == [(notebook.uri, None, 0)]
    assert (await editor.ask("top", called_from={"uri": score, "position": {"line": 4}}))["total"] == 600
    notebook.close()
    assert places(await editor.ask("hotLines"))[0] == (notebook.uri, 3, 2)


async def test_a_box_of_the_flame_graph_leads_to_a_cell_that_has_moved(editor, notebook):
    tree = await editor.ask("tree", view="top-down", depth=9)
    [box] = tree["rows"][0]["children"]
    assert box["name"] == "score"
    notebook.reorder("score", "prose", "load")
    location = (await editor.ask("locate", id=box["id"]))["location"]
    assert (location["uri"], location["notebook"], location["cell"]) == (editor.uri("score"), notebook.uri, 1)


async def test_a_notebook_that_is_open_as_text_gets_no_hints_and_keeps_its_figures(editor):
    editor.open(NOTEBOOK)
    assert await editor.hints(NOTEBOOK) == {}
    assert marks_of(await editor.ask("annotations", uri=editor.uri(NOTEBOOK)))[3, 3] == 600


async def test_a_cell_that_ran_unsaved_is_found(root, editor, notebook):
    notebook.insert("score", 0, 0, "import math\n")
    notebook.change(data=[notebook.cell("score", execution_summary=types.ExecutionSummary(2))])
    await eventually(lambda: versions_that_ran(root / NOTEBOOK))
    write_profile(root / "out.folded", f"import math\n{SCORE}", weight=50)
    await editor.shows("score", {4: 50, 6: 100})


async def test_a_notebook_that_appears_or_is_saved_later_gets_its_figures(root, start_here):
    write_profile(root / "out.folded")
    editor = await start_here()
    write_notebook(root / NOTEBOOK, SCORE)
    await editor.shows(NOTEBOOK, {3: 600, 5: 100})
    write_notebook(root / NOTEBOOK, LOAD)
    await editor.shows(NOTEBOOK, {3: 300})
