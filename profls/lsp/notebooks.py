"""LSP's notebook documents: which cells are open, and their text."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types

from profls.lsp.positions import path_of
from profls.lsp.server import Server
from profls.queries.replies import Cell, DocumentId, is_notebook


def register(server: Server, on_file_opened: Callable[[Path], None]) -> None:
    def is_open(uri: str) -> bool:
        return unquote(uri) in server.workspace.text_documents

    def cell_of(cell: types.NotebookCell) -> Cell:
        is_code = cell.kind == types.NotebookCellKind.Code
        code = server.workspace.get_text_document(cell.document).source if is_code and is_open(cell.document) else ""
        return Cell(code=code, id=_id_in(cell.metadata))

    def note_cells(uri: str, has_run: bool) -> None:
        path = path_of(uri)
        notebook = server.workspace.get_notebook_document(notebook_uri=uri)
        if path and is_notebook(path) and notebook:
            server.positions = server.positions.with_cells(path, [cell.document for cell in notebook.cells])
            server.live.set_cells(path, tuple(map(cell_of, notebook.cells)), has_run)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenNotebookDocumentParams) -> None:
        note_cells(params.notebook_document.uri, has_run=False)
        if path := path_of(params.notebook_document.uri):
            on_file_opened(path)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeNotebookDocumentParams) -> None:
        cells = params.change.cells
        if cells is None:
            return
        uri = params.notebook_document.uri
        for text in (cells.structure and cells.structure.did_open) or ():
            # pygls opens before it closes, and so loses a cell that one change both closes and opens anew.
            if not is_open(text.uri):
                server.workspace.put_text_document(text, notebook_uri=uri)
        note_cells(uri, has_run=any(cell.execution_summary for cell in cells.data or ()))
        if cells.structure:  # Figures may have gone to a cell whose own text has not changed.
            server.refresher.repeat_soon()

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseNotebookDocumentParams) -> None:
        if path := path_of(params.notebook_document.uri):
            server.positions = server.positions.with_cells(path, [])
            server.live.close_document(DocumentId(path))


def _id_in(metadata: object) -> str:
    """VS Code passes on the id that the cell has in the file. Its older releases put that under `custom`."""
    if not isinstance(metadata, dict):
        return ""
    id = metadata.get("id")
    return id if isinstance(id, str) else _id_in(metadata.get("custom"))
