"""Profiles come, change and go while the server runs; and things break."""

import asyncio
import os
import shutil
import signal
import sys

from tests.support.editor import eventually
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


async def test_the_last_good_figures_outlast_an_empty_and_a_half_written_file(root, start):
    write(root, {"app.js": SPIN, "run.cpuprofile": cpuprofile()})
    editor = await start()
    for content, error in (("", "empty"), (cpuprofile(samples=20)[:200], "not a whole")):
        write(root, {"run.cpuprofile": content})
        await editor.until(lambda status, error=error: error in (status["profiles"][0]["error"] or ""))
        assert await editor.lines("app.js") == {2: 9e6}
    await eventually(lambda: editor.messages)
    write(root, {"run.cpuprofile": cpuprofile(samples=20)})
    await editor.shows("app.js", {2: 19e6})
    [message] = editor.messages
    assert "run.cpuprofile: not a whole" in message
    assert (await editor.ask("status"))["problem"] is None


async def test_a_growing_profile_is_shown_when_it_is_done(root, start):
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start()
    with (root / "out.folded").open("w") as file:
        for _ in range(30):
            print(
                "main (/ci/app.py:14);parse (/ci/app.py:2) 1\nmain (/ci/app.py:14);par", end="", file=file, flush=True
            )
            await asyncio.sleep(0.02)
            print("se (/ci/app.py:5) 1", file=file, flush=True)
    await editor.shows("app.py", {2: 30, 5: 30})
    assert editor.messages == []


async def test_a_renamed_profile_stays_and_a_deleted_one_goes_after_a_while(root, start):
    write(root, {"app.py": APP, "old.folded": folded(1)}, age=100)
    write(root, {"new.folded": folded()})
    editor = await start()
    (root / "new.folded").rename(root / "renamed.folded")
    await editor.until(lambda status: status["recording"]["name"] == "renamed.folded")
    assert await editor.lines("app.py") == WHOLE
    (root / "renamed.folded").unlink()
    await asyncio.sleep(1)
    assert await editor.lines("app.py") == WHOLE
    await editor.shows("app.py", {3: 20, 4: 11})


async def test_a_pinned_file_that_becomes_unreadable_is_told_once(root, start):
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start()
    await editor.ask("select", profiles=[editor.uri("out.folded")])
    write(root, {"out.folded": b"\x1f\x8b\x08 this is not gzip at all, though it starts so"})
    await eventually(lambda: editor.messages)
    assert await editor.lines("app.py") == WHOLE
    write(root, {"out.folded": folded(2)})
    await editor.shows("app.py", {3: 20, 4: 12})
    assert len(editor.messages) == 1


async def test_unrelated_files_and_a_burst_change_nothing(root, start):
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start()
    generation = (await editor.ask("status"))["generation"]
    others = ['{"nodes": [1], "profiles": []}', "step 1\nstep 2\n", "a;b;c\n1;2;3\n", "[1, 2", "\0\1\2"]
    write(root, {f"burst/{n}.{'json' if n % 2 else 'txt'}": others[n % 5] for n in range(1000)})
    write(root, {"node_modules/x/out.folded": folded(1), "last.folded": "other;program 5\n"})
    status = await editor.until(lambda status: len(status["profiles"]) == 2 and not status["loading"])
    assert (status["generation"], await editor.active(), editor.messages) == (generation, ["out.folded"], [])


async def test_a_burst_of_profiles_ends_on_the_newest(root, start):
    write(root, {"app.py": APP})
    editor = await start()
    write(root, {f"runs/{n}.folded": folded(n) for n in range(1, 1000)}, age=5)
    write(root, {"runs/last.folded": folded(5000)})
    await editor.shows("app.py", {3: 20, 4: 5010})


async def test_a_killed_worker_is_replaced_and_none_outlives_the_editor(root, start, tmp_path):
    pids = tmp_path / "pids"
    noting = f"""
from profls.workspace.loading.worker import Worker
start = Worker._start
def noted(*arguments):
    process = start(*arguments)
    print(process.pid, file=open({str(pids)!r}, "a"), flush=True)
    return process
Worker._start = noted"""
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start(command=server_after(noting))
    os.kill(int(pids.read_text()), signal.SIGTERM)
    write(root, {"out.folded": folded(1)})
    await editor.shows("app.py", {3: 20, 4: 11})
    assert editor.messages == []
    server = editor.client._server
    server.stdin.close()  # the editor crashed
    editor.is_running = False
    await asyncio.wait_for(server.wait(), 15)
    await editor.client.stop()
    assert sys.platform == "win32" or not any(is_alive(int(pid)) for pid in pids.read_text().split())


async def test_polling_takes_over_from_watches_that_fail_or_lose_events(root, start):
    failing = "def fail(*_, **__): raise OSError(28, 'inotify watch limit reached')\nBaseObserver.schedule = fail"
    deaf = "BaseObserver.dispatch_events = lambda self, events: events.get()"
    write(root, {"app.py": APP})
    for number, fault in enumerate([failing, deaf], 1):
        editor = await start(command=server_after(f"from watchdog.observers.api import BaseObserver\n{fault}"))
        for hot in (number, number + 10):
            write(root, {f"new{number}/out.folded": folded(hot)})
            await editor.shows("app.py", {3: 20, 4: 10 + hot})


async def test_two_editors_share_a_cache_that_is_then_ruined(root, start, cache):
    write(root, {"app.py": APP, "out.folded": folded()})
    editors = [await start(), await start()]
    write(root, {"out.folded": folded(1)})
    for editor in editors:
        await editor.shows("app.py", {3: 20, 4: 11})
        await editor.stop()
    for file in filter(os.path.isfile, cache.rglob("*")):
        file.write_bytes(b"\x93garbage")
    assert await (await start()).lines("app.py") == {3: 20, 4: 11}


async def test_figures_follow_edits_without_a_writable_cache(root, start, cache):
    write(cache, {"v1": "a file where the folder should be, so that every write fails"})
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start()
    write(root, {"app.py": "\n\n" + APP})
    assert (await editor.lines("app.py", "stale"), editor.messages) == ({5: False, 6: False}, [])


async def test_figures_survive_a_restart_after_an_edit(root, start):
    write(root, {"app.py": APP, "out.folded": folded()})
    await (await start()).stop()
    write(root, {"app.py": APP.replace("    count = 0\n", "    count = 0\n    print(text)\n")})
    assert await (await start()).lines("app.py", "stale") == {4: False, 5: False}


async def test_source_in_another_encoding_and_a_numpy_in_the_workspace(root, start):
    trap = "open(__file__ + '.ran', 'w')"
    latin = APP.replace("€𝄞", "é").encode("latin-1")
    write(root, {"app.py": latin, "out.folded": folded(), "numpy.py": trap, "sitecustomize.py": trap})
    assert await (await start()).lines("app.py") == WHOLE
    assert not list(root.glob("*.ran"))


async def test_a_linked_workspace_and_a_second_folder(root, start, tmp_path):
    write(tmp_path, {"real/app.py": APP, "profiles/out.folded": folded()})
    (root / "link").symlink_to(tmp_path / "real")
    editor = await start(folders=[root / "link", tmp_path / "profiles"])
    assert await editor.lines("link/app.py") == WHOLE
    assert (await editor.ask("top"))["rows"][0]["location"]["uri"] == editor.uri("link/app.py")


async def test_a_weight_that_may_be_half_written_waits(root, start):
    write(root, {"app.py": APP, "out.folded": folded()})
    editor = await start()
    write(root, {"out.folded": folded()[:-2]})
    await asyncio.sleep(1)
    assert await editor.lines("app.py") == WHOLE
    write(root, {"out.folded": folded(1)})
    await editor.shows("app.py", {3: 20, 4: 11})
