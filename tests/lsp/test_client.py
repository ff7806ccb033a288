import pytest
from lsprotocol import types

from profls.lsp.client import ClientProfile
from tests.support.programs import APP, folded, write

DECLARED = {"proflsDisplay": {"hintSpace": True, "renderedTables": True}}


@pytest.mark.parametrize(
    ("name", "experimental", "is_rich"),
    [
        ("Some New Fork", DECLARED, True),
        ("Visual Studio Code", {"proflsDisplay": {}}, False),
        ("Visual Studio Code - Insiders", {"proflsStatus": True}, True),
        ("Cursor", {"proflsStatus": True}, True),
        ("Windsurf", None, True),
        ("OpenVSCode Server", None, True),
        ("code-server", None, True),
        ("codex", None, False),
        ("opencode", None, False),
        ("Neovim", None, False),
    ],
)
def test_what_a_client_declares_counts_before_its_name(name, experimental, is_rich):
    capabilities = types.ClientCapabilities(experimental=experimental)
    client = ClientProfile.of(types.InitializeParams(capabilities, client_info=types.ClientInfo(name)))
    assert (client.wants_space_before_hints, client.renders_tables) == (is_rich, is_rich)


async def test_a_client_gets_the_display_that_it_declares(root, start_here):
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start_here(experimental=DECLARED)
    assert (await editor.hints("app.py"))[3, 32] == " █ 80.0% 80 samples"
    assert "&emsp;" in await editor.hover("app.py", 0, 5)


async def test_helix_gets_a_functions_figures_as_a_hint(root, start_here):
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start_here(name="helix")
    assert (await editor.hints("app.py"))[0, 16] == "100% total · 100% self · 100 samples"
