"""The cases of watching that need a real server. The others are in tests/workspace, with a clock of their own."""

import asyncio
import os
import shutil
import signal
import sys
import unicodedata

import pytest
from lsprotocol import types

from tests.support.editor import eventually
from tests.support.platforms import needs_symlinks, only_on_windows
from tests.support.programs import APP, SPIN, cpuprofile, folded, write

WHOLE = {3: 20, 4: 80}


def server_after(prelude):
    """A command that runs the real server in a world that is broken in some way."""
    return "-c", f"{prelude}\nfrom profls.cli import main\nmain()"


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


async def test_a_profile_appears_in_a_new_folder_and_is_rewritten(root, start):
    write(root, {"app.py": APP})
    editor = await start()
    assert (await editor.ask("status"))["problem"] == "no profile was found in the workspace"
    write(root, {"a/b/c/anything": folded()})
    await editor.shows("app.py", WHOLE)
    refreshes = editor.refreshes
    write(root, {"a/b/c/anything": folded(5)})
    await editor.shows("app.py", {3: 20, 4: 15})
    assert editor.refreshes > refreshes
    await eventually(lambda: [r for r in editor.client.progress_reports.values() if len(r) == 2])
    shutil.rmtree(root / "a")
    write(root, {"a/b/c/anything": folded(6)})
    await editor.shows("app.py", {3: 20, 4: 16})
    assert editor.messages == []


async def test_every_view_says_that_a_run_lacks_a_damaged_file(root, start):
    first, second, damaged = (f"CPU.20260101.120000.7.{worker}.001.cpuprofile" for worker in range(3))
    write(root, {"app.js": SPIN}, age=100)
    write(root, {first: cpuprofile(), second: cpuprofile(start=2000), damaged: cpuprofile()[:-20]}, age=5)
    editor = await start(name="Neovim")
    warning = f"may be of only a part of the run, as they leave out {damaged}"
    await eventually(lambda: warning in "".join(editor.messages))
    recording = (await editor.ask("status"))["recording"]
    assert recording["other_files"] == "and 1 more (part of the run)"
    assert "from part of the run's files" in recording["summary"]
    for request in ("top", "tree", "flame"):
        assert warning in (await editor.ask(request))["notes"][0]


async def test_a_killed_worker_is_replaced_and_none_outlives_the_editor(root, start, tmp_path):
    pids = tmp_path / "pids"
    noting = f"""
from profls.workspace.loading.worker import Worker
start = Worker.__init__
def noted(worker):
    start(worker)
    print(worker._process.pid, file=open({str(pids)!r}, "a"), flush=True)
Worker.__init__ = noted"""
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start(command=server_after(noting))
    for pid in pids.read_text().split():
        if sys.platform == "win32" or is_alive(int(pid)):
            os.kill(int(pid), signal.SIGTERM)
    write(root, {"out.folded": folded(1)})
    await editor.shows("app.py", {3: 20, 4: 11})
    assert editor.messages == []
    server = editor.client._server
    server.stdin.close()  # the editor crashed
    editor.is_running = False
    await asyncio.wait_for(server.wait(), 15)
    await editor.client.stop()
    assert sys.platform == "win32" or not any(is_alive(int(pid)) for pid in pids.read_text().split())


async def test_figures_follow_edits_without_a_writable_cache(root, start, cache):
    write(cache, {"v1": "a file where the folder should be, so that every write fails"})
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start()
    write(root, {"app.py": "\n\n" + APP})
    assert (await editor.lines("app.py", "stale"), editor.messages) == ({5: False, 6: False}, [])


async def test_source_in_another_encoding_and_a_numpy_in_the_workspace(root, start):
    trap = "open(__file__ + '.ran', 'w')"
    latin = APP.replace("€𝄞", "é").encode("latin-1")
    write(root, {"app.py": latin, "out.folded": folded(), "numpy.py": trap, "sitecustomize.py": trap})
    assert await (await start()).lines("app.py") == WHOLE
    assert not list(root.glob("*.ran"))


@needs_symlinks
async def test_a_linked_workspace_and_a_second_folder(root, start, tmp_path):
    write(tmp_path, {"real/app.py": APP, "profiles/out.folded": folded()})
    (root / "link").symlink_to(tmp_path / "real")
    editor = await start(folders=[root / "link", tmp_path / "profiles"])
    assert await editor.lines("link/app.py") == WHOLE
    assert (await editor.ask("top"))["rows"][0]["location"]["uri"] == editor.uri("link/app.py")


async def test_figures_follow_a_file_that_is_renamed_while_it_is_open(root, start):
    write(root, {"app.py": APP}, age=60)
    write(root, {"p.folded": folded()})
    editor = await start()
    editor.open("app.py")
    await editor.shows("app.py", WHOLE)
    (root / "shop").mkdir()
    (root / "app.py").rename(root / "shop/words.py")
    editor.open("shop/words.py", "import os\n" + APP)
    await editor.shows("shop/words.py", {4: 20, 5: 80})


async def test_a_file_stored_in_decomposed_form_is_known_by_the_name_that_the_editor_sends(root, start_here):
    write(root, {unicodedata.normalize("NFD", "données/app.py"): APP}, age=60)
    write(root, {"p.folded": folded()})
    editor = await start_here()
    editor.open("données/app.py", "\n" + APP)
    await editor.shows("données/app.py", {4: 20, 5: 80})


async def test_the_profiles_of_the_last_folder_go_with_it(root, start_here):
    write(root, {"app.py": APP, "p.folded": folded()})
    editor = await start_here()
    assert await editor.active() == ["p.folded"]
    removal = types.WorkspaceFoldersChangeEvent(added=[], removed=[types.WorkspaceFolder(root.as_uri(), root.name)])
    editor.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(removal))
    await editor.until(lambda status: not status["profiles"])


@pytest.mark.parametrize(("is_shut_down", "status"), [(True, 0), (False, 1)])
async def test_the_exit_status_says_whether_shutdown_came_first(start, is_shut_down, status):
    editor = await start()
    editor.is_running = False
    if is_shut_down:
        await editor.client.shutdown_async(None)
    editor.client.exit(None)
    assert await asyncio.wait_for(editor.client._server.wait(), 15) == status
    await editor.client.stop()


@only_on_windows("no other system refuses a rename because a file is open")
async def test_no_rename_of_another_program_is_refused(root, start):
    write(root, {"app.py": APP, "p.folded": folded()})
    editor = await start()
    for number in range(300):
        draft = root / f"state.json.{number}"
        draft.write_text(f'{{"step": {number}}}')
        await asyncio.sleep(number % 5 * 0.01)
        os.replace(draft, root / "state.json")
    assert await editor.lines("app.py") == WHOLE


async def test_the_folders_around_a_profile_can_be_renamed(root, start):
    write(root, {"src/shop/app.py": APP, "src/shop/p.folded": folded()})
    editor = await start()
    await editor.shows("src/shop/app.py", WHOLE)
    (root / "src").rename(root / "lib")
    await editor.shows("lib/shop/app.py", WHOLE)
