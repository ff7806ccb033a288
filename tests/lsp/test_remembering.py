"""An editor's selection outlives its server."""

import shutil

import pytest

from profls.queries import remembering
from profls.system import cache
from tests.support.editor import eventually
from tests.support.programs import APP, SPIN, cpuprofile, folded, write


def window(id):
    return {"proflsSelection": {"window": id}, "proflsStatus": True}


@pytest.fixture(autouse=True)
def four_runs(root):
    write(root, {"app.py": APP}, age=1000)
    for name, hot, age in [("a", 1, 400), ("b", 10, 300), ("c", 100, 200), ("newest", 1000, 100)]:
        write(root, {f"{name}.folded": folded(hot)}, age=age)


def statuses_sent_to(editor):
    return [each["params"] for each in editor.from_server.messages if each.get("method") == "profls/didChangeStatus"]


async def test_the_whole_selection_is_back_with_the_first_figures(root, start_here):
    first = await start_here(experimental=window("1"))
    before = await first.ask(
        "select",
        profiles=[first.uri("a.folded"), first.uri("b.folded")],
        baseline=[first.uri("c.folded")],
        work=2,
        baseline_work=3,
        metric="samples",
        hide="load",
        only_my_code=True,
    )
    await first.stop()
    write(root, {"c.folded": folded(5000)})

    second = await start_here(experimental=window("2"))
    table = await second.ask("top")
    assert (table["total"], table["baseline_total"]) == (71, pytest.approx(130 * 2 / 3))
    with_figures = [status for status in statuses_sent_to(second) if status["recording"]]
    assert {status["baseline"]["summary"] for status in with_figures} == {before["baseline"]["summary"]}
    assert with_figures[0]["selection"] == before["selection"]
    assert "c.folded, as it was" in [part["text"] for part in with_figures[-1]["parts"]]
    assert second.messages == []


async def test_a_call_site_is_back_on_its_call(root, start_here):
    first = await start_here(experimental=window("1"))
    await first.ask("select", called_from={"uri": first.uri("app.py"), "position": {"line": 13}})
    await first.stop()
    write(root, {"app.py": "\n" + APP})
    assert (await (await start_here(experimental=window("1"))).ask("top"))["total"] == 30


async def test_filters_whose_values_are_no_plain_text_are_back(root, start_here):
    write(root, {"app.js": SPIN, "js.cpuprofile": cpuprofile(samples=101)})
    first = await start_here(experimental=window("1"))
    path = {"functions": [{"name": "spin", "file": "file:///ci/app.js", "line": 1, "column": 14}]}
    before = await first.ask("select", focus_path=path, also=["samples"], time="0.05:")
    assert [part["title"] for part in before["parts"]] == ["Also shown", "Time range", "Focus"]
    assert before["parts"][1]["text"] == "from 0.05 s"
    await first.stop()
    after = await (await start_here(experimental=window("1"))).ask("status")
    assert (after["selection"], after["parts"]) == (before["selection"], before["parts"])


async def test_a_range_is_back_only_on_its_own_recording(root, start_here):
    write(root, {"app.js": SPIN, "js.cpuprofile": cpuprofile(samples=101)})
    first = await start_here(experimental=window("1"))
    await first.ask("select", time="0.01:0.02")
    await first.stop()
    second = await start_here(experimental=window("1"))
    assert await second.lines("app.js") == {2: 10e6}
    await second.stop()

    write(root, {"js.cpuprofile": cpuprofile(samples=201)})
    third = await start_here(experimental=window("1"))
    assert await third.lines("app.js") == {2: 200e6}
    await eventually(lambda: "0.01–0.02 s no longer applies" in "".join(third.messages))


@pytest.mark.parametrize("lost", [{"profiles"}, {"baseline"}, {"profiles", "baseline"}])
async def test_what_is_lost_is_named_and_the_rest_is_back(root, start_here, lost):
    first = await start_here(experimental=window("1"))
    chosen = {"profiles": [first.uri("a.folded")], "baseline": [first.uri("b.folded")], "focus": "load"}
    await first.ask("select", **chosen)
    await first.stop()
    if "profiles" in lost:
        (root / "a.folded").unlink()
    if "baseline" in lost:
        write(root, {"b.folded": folded(5000)}, age=300)
        shutil.rmtree(cache.folder() / "blobs")

    second = await start_here(experimental=window("1"))
    assert (await second.ask("status"))["selection"] == {key: chosen[key] for key in chosen.keys() - lost}
    subjects = {"profiles": "profls: the pin of a.folded", "baseline": "profls: the baseline b.folded"}
    await eventually(lambda: len(second.messages) == len(lost))
    assert {text.partition(" could not be restored")[0] for text in second.messages} == {subjects[key] for key in lost}


async def test_a_selection_that_cannot_be_understood_is_named(start_here, monkeypatch):
    monkeypatch.setattr(
        remembering.cache, "get_record", lambda name, _: {"filters": 7} if name.startswith("selection") else None
    )
    editor = await start_here(name="Neovim")
    await eventually(lambda: "the last selection could not be restored" in "".join(editor.messages))
    assert await editor.active() == ["newest.folded"]


async def test_an_editor_without_a_status_bar_is_told_what_is_back(start_here):
    first = await start_here(name="Neovim")
    await first.ask("select", profiles=[first.uri("a.folded")], focus="load")
    second = await start_here(name="Neovim")
    [message] = await eventually(lambda: second.messages)
    assert "(pinned a.folded; focus load)" in message


async def test_a_program_and_another_editor_start_clean(start_here):
    for name in ("Neovim", "a script"):
        await (await start_here(name=name)).ask("select", focus="load")
    for name in ("helix", "a script"):
        assert (await (await start_here(name=name)).ask("status"))["selection"] == {}


async def test_each_window_gets_its_own_selection_back(start, start_here):
    async def focus_in(id):
        return (await (await start_here(experimental=window(id))).ask("status"))["selection"].get("focus")

    left = await start(experimental=window("left"))
    right = await start_here(experimental=window("right"))
    await left.ask("select", focus="load")
    await right.ask("select", focus="parse")
    assert (await focus_in("left"), await focus_in("new")) == ("load", "parse")
    await left.stop()
    assert (await focus_in("left, reloaded"), await focus_in("right")) == ("load", "parse")
