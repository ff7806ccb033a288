"""Start-up, workspace folders, settings and open documents."""

import logging
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from profls.lsp import notebooks
from profls.lsp.client import ClientProfile
from profls.lsp.params import DocumentParams, parse
from profls.lsp.positions import Folder, Positions, path_of
from profls.lsp.server import Server
from profls.queries.replies import DocumentId, is_notebook
from profls.system.names import real_path

_log = logging.getLogger(__name__)


def register(server: Server) -> None:
    folder_of_first_file: Path | None = None
    """Stands in for the workspace if the editor was opened on a file, and not on a folder."""
    has_had_folders = False

    def update_folders() -> list[Path]:
        """Returns them without symbolic links."""
        nonlocal has_had_folders
        workspace = server.workspace
        # `rootUri` is for editors that know no folders. In the others, it still names a folder that was removed.
        has_had_folders = has_had_folders or bool(workspace.folders)
        uris = list(workspace.folders) if has_had_folders else [workspace.root_uri or ""]
        spelled = [Path(path) for uri in uris if uri.startswith("file:") and (path := to_fs_path(uri))]
        if not spelled and folder_of_first_file:
            spelled = [folder_of_first_file]
        folders = [Folder(real=real_path(path), spelled=path) for path in spelled]
        server.positions = Positions(workspace.position_codec, folders, server.positions.cell_uris)
        return [folder.real for folder in folders]

    def configure(new_settings: object = None) -> None:
        if isinstance(new_settings, dict):
            server.editor_settings = new_settings
        server.live.configure(update_folders(), server.editor_settings)

    async def ask_for_settings() -> None:
        params = types.ConfigurationParams([types.ConfigurationItem(section="profls")])
        answers = await server.workspace_configuration_async(params)
        configure(answers[0] or None)

    async def ask_for_file_events() -> None:
        """The editor's own watcher covers deep folders that ours only polls."""
        watcher = types.FileSystemWatcher("**/*", types.WatchKind.Create)
        options = types.DidChangeWatchedFilesRegistrationOptions([watcher])
        registration = types.Registration("profls", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        await server.client_register_capability_async(types.RegistrationParams([registration]))

    def note_text(uri: str) -> None:
        if document := text_document_of(uri):
            server.live.set_text(document, server.workspace.get_text_document(uri).source)

    def on_file_opened(path: Path) -> None:
        nonlocal folder_of_first_file
        if not server.positions.folders:
            folder_of_first_file = path.parent
            configure()

    notebooks.register(server, on_file_opened)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.meet(ClientProfile.of(params))
        options = params.initialization_options
        if isinstance(options, dict):
            server.editor_settings = options.get("profls", options) or {}

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        roots = update_folders()
        _log.info("client %s, folders %s", server.client.name, [str(root) for root in roots])
        server.live.start(roots, server.editor_settings, server.client.window)
        if server.client.watches_files:
            server.tasks.start(ask_for_file_events())

    @server.feature(types.SHUTDOWN)
    async def shut_down(_: None) -> None:
        server.was_shut_down = True
        # Another window may have kept its selection since, and a window that reloads wants its own.
        await server.live.keep_selection()

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def settings_changed(params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and "profls" in params.settings:
            configure(params.settings["profls"] or {})
        elif server.client.answers_for_settings:
            server.tasks.start(ask_for_settings())

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(_: types.DidChangeWorkspaceFoldersParams) -> None:
        configure()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
        # Only folders are resolved, because on Windows that opens a file and gets in the way of its writer.
        folders = {path_of(change.uri.rpartition("/")[0] + "/") for change in params.changes}
        server.live.look_at(str(folder) for folder in folders if folder)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        note_text(params.text_document.uri)
        if path := path_of(params.text_document.uri):
            on_file_opened(path)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        note_text(params.text_document.uri)

    @server.feature("profls/didChangeCurrentDocument")
    def current_document_changed(raw_params: Any) -> None:
        if document := server.positions.document_of(parse(raw_params, DocumentParams).uri):
            server.live.set_current_document(document)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        if document := text_document_of(params.text_document.uri):
            server.live.close_document(document)


def text_document_of(uri: str) -> DocumentId | None:
    """None for a notebook that is open as text, since that text is not its cells."""
    path = path_of(uri)
    return DocumentId(path) if path and not is_notebook(path) else None
