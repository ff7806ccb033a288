"""What the editor can do, and its quirks. This is the only module that knows editors by name."""

import re
from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from profls.queries.remembering import EditorWindow

_VS_CODE_AND_ITS_FORKS = re.compile(r"(visual studio code|code|(open)?vscode|vscodium|cursor|windsurf)\b")
"""The first release of the extension does not declare how it draws, so its editors are known by name."""


@dataclass(frozen=True, kw_only=True)
class ClientProfile:
    name: str = ""
    refreshes_hints: bool = False
    refreshes_lenses: bool = False
    shows_progress: bool = False
    shows_documents: bool = False
    watches_files: bool = False
    answers_for_settings: bool = False
    wants_status: bool = False
    window: EditorWindow | None = None
    """None for a program, which expects a server to start without a selection."""

    wants_space_before_hints: bool = False
    renders_tables: bool = False
    draws_only_the_first_reply: bool = False
    """With two servers, Neovim does not draw the slower one's hints until it is asked to refresh once more."""
    lists_calls_by_name_alone: bool = False
    lacks_lenses: bool = False
    redraws_only_on_edits: bool = False
    """Helix cannot be asked to refresh, so the user has to be told that its hints are out of date."""

    @staticmethod
    def of(params: types.InitializeParams) -> "ClientProfile":
        name = params.client_info.name.lower() if params.client_info else ""
        is_neovim = name == "neovim"
        is_helix = name == "helix"

        def declares(capability: str) -> bool:
            return bool(_look_up(params.capabilities, capability))

        def wants(display_option: str) -> bool:
            if _look_up(params.capabilities, "experimental.proflsDisplay") is None:
                return _VS_CODE_AND_ITS_FORKS.match(name) is not None
            return declares(f"experimental.proflsDisplay.{display_option}")

        keeps_selection = _look_up(params.capabilities, "experimental.proflsSelection")
        if keeps_selection is None:
            keeps_selection = is_neovim or is_helix
        window_id = _look_up(params.capabilities, "experimental.proflsSelection.window")

        return ClientProfile(
            name=name,
            refreshes_hints=declares("workspace.inlay_hint.refresh_support"),
            refreshes_lenses=declares("workspace.code_lens.refresh_support"),
            shows_progress=declares("window.work_done_progress"),
            shows_documents=declares("window.show_document.support") or is_helix,
            watches_files=declares("workspace.did_change_watched_files.dynamic_registration"),
            answers_for_settings=declares("workspace.configuration"),
            wants_status=declares("experimental.proflsStatus"),
            window=EditorWindow(name, window_id and str(window_id)) if keeps_selection else None,
            wants_space_before_hints=wants("hintSpace"),
            renders_tables=wants("renderedTables"),
            draws_only_the_first_reply=is_neovim,
            lists_calls_by_name_alone=is_neovim,
            lacks_lenses=is_helix,
            redraws_only_on_edits=is_helix,
        )


def _look_up(capabilities: types.ClientCapabilities, path: str) -> Any:
    """None if any step of the dotted path is missing."""
    found: Any = capabilities
    for name in path.split("."):
        found = found.get(name) if isinstance(found, dict) else getattr(found, name, None)
    return found
