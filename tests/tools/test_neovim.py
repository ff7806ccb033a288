"""The configuration in docs/editors.md, in a real Neovim against the real server."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.figures import FIXTURES

DOCS = FIXTURES.parent / "docs" / "editors.md"


@pytest.fixture
def neovim(tmp_path):
    """Runs Lua, with the functions of neovim.lua, on the demo's spelling.py; and gives back what it returns."""
    project = shutil.copytree(FIXTURES / "demo", tmp_path / "demo")
    (project / ".git").mkdir()
    [configuration] = re.findall(r"```lua\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
    helpers = Path(__file__).with_name("neovim.lua").read_text(encoding="utf-8")
    environment = os.environ | {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    environment["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]

    def run(steps):
        script = tmp_path / "test.lua"
        script.write_text(f"{configuration}\n{helpers}\nreport(function() {steps} end)", encoding="utf-8")
        command = ["nvim", "--clean", "--headless", "-n", "-l", script]
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, timeout=120)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads((tmp_path / "result.json").read_bytes())

    return run


def test_hint_lens_and_hover(neovim):
    hint, lens, hover = neovim("""
        vim.api.nvim_win_set_cursor(0, { 5, 6 })
        vim.lsp.buf.hover()
        local window = await('a hover', function() return vim.b.lsp_floating_preview end)
        return { hint(12), lens(5), vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false) }
    """)
    assert "50.7%" in hint
    assert "82.8%" in lens and "2 callers" in lens
    assert any("suggest" in line and "68.0%" in line for line in hover)


def test_a_lens_lists_the_incoming_calls(neovim):
    calls = neovim("""
        vim.api.nvim_win_set_cursor(0, { 5, 0 })
        vim.lsp.codelens.run()
        local rows = await('callers', function() return #vim.fn.getqflist() > 0 and vim.fn.getqflist() end)
        return vim.tbl_map(function(row) return { vim.fn.bufname(row.bufnr), row.lnum, row.text } end, rows)
    """)
    assert [(Path(file).name, line, text.split()[-1]) for file, line, text in calls] == [
        ("wordstats.py", 25, "suggest"),
        ("wordstats.py", 34, "near_duplicates"),
    ]


def test_code_actions(neovim):
    line, hint = neovim("""
        act('Go to Hottest Line')
        await('a jump', function() return vim.fn.line('.') > 1 end)
        local before = hint(12)
        act('Select Metric samples')
        return { vim.fn.line('.'), shown(hint, 12, before) }
    """)
    assert line == 12
    assert "418" in hint


def test_figures_follow_an_edit_and_then_a_new_profile(neovim):
    moved_hint, moved_lens, new_hint, new_lens = neovim("""
        vim.api.nvim_buf_set_lines(0, 0, 0, false, { '# é', '', '' })
        local moved_hint, moved_lens = shown(hint, 15), shown(lens, 8)
        vim.cmd.write()
        vim.fn.writefile({ 'distance (spelling.py:15) 900', 'signature (spelling.py:5) 100' }, 'new.folded')
        return { moved_hint, moved_lens, shown(hint, 15, moved_hint), shown(lens, 8, moved_lens) }
    """)
    assert "50.7%" in moved_hint and "82.8%" in moved_lens
    assert "90.0%" in new_hint and "90.0%" in new_lens
