"""The requests of the flame graph."""

import json
import marshal

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.markers import v8_profile
from tests.support.programs import APP, cpuprofile, folded, write

MAIN, LOAD, PARSE = ({"name": name, "file": "/ci/app.py"} for name in ("main", "load", "parse"))


@pytest.fixture
async def editor(root, start_here):
    write(root, {"app.py": APP, "out.folded": folded()})
    return await start_here()


def frames_of(graph, part=0):
    """By their names from the first level on."""
    paths = [()]
    frames = graph["parts"][part]["frames"]
    for frame in frames[1:]:
        paths.append((*paths[frame["parent"]], graph["functions"][frame["function"]]["name"]))
    return dict(zip(map(" ".join, paths), frames, strict=True))


async def test_the_zoom_and_the_selected_frame_are_found_in_the_next_recording(root, editor):
    place = {
        "zooms": [{"part": "top-down", "functions": [MAIN, LOAD]}],
        "selected": {"part": "top-down", "functions": [MAIN, LOAD, PARSE]},
    }
    graph = await editor.ask("flame", **place)
    assert list(frames_of(graph)) == ["", "main", "main load", "main load parse"]
    assert (graph["parts"][0]["zoomed"], graph["parts"][0]["selected"]) == (2, 3)
    assert frames_of(graph)["main load"]["label"] == "70.0% total · 0% self · 70 samples"
    assert [each["place"] for each in graph["functions"]] == ["app.py:12", "app.py:8", "app.py:1"]

    write(root, {"out.folded": "main (/ci/app.py:14);parse (/ci/app.py:3) 5\n"})
    await editor.shows("app.py", {3: 5})
    graph = await editor.ask("flame", **place)
    assert list(frames_of(graph)) == ["", "main", "main parse"]
    assert (graph["parts"][0]["zoomed"], graph["parts"][0]["selected"]) == (1, 1)


async def test_a_sandwich_of_the_function_at_a_position(editor):
    found = await editor.ask("identify", uri=editor.uri("app.py"), position={"line": 8})
    graph = await editor.ask("flame", view="sandwich", subject=found["functions"])
    totals = [{path: frame["total"] for path, frame in frames_of(graph, part).items()} for part in (0, 1)]
    assert totals == [{"": 70, "main": 70}, {"": 70, "parse": 70}]
    assert (await editor.ask("identify", uri=editor.uri("app.py"), position={"line": 6}))["functions"] == []


async def test_frames_are_named_and_found_as_the_source_spells_them(root, start_here):
    write(root, {"app.js": "const spin = () => {\n  for (;;) step();\n};\n", "a.cpuprofile": cpuprofile(name="")})
    editor = await start_here()
    assert list(frames_of(await editor.ask("flame", read_source=False))) == ["", "(anonymous)"]
    assert list(frames_of(await editor.ask("flame"))) == ["", "spin"]
    assert (await editor.ask("top"))["rows"][0]["source_name"] == "spin"
    assert (await editor.ask("flameSearch", text="SPI"))["count"] == 1


async def test_a_search_reaches_matches_too_narrow_or_deep_to_be_drawn(root, start_here):
    deep = ";".join(f"step{depth}" for depth in range(250))
    narrow = "".join(f"main;small;task{number};needle 2\n" for number in range(150))
    write(root, {"out.folded": f"main;{deep};needle 999700\n{narrow}"})
    editor = await start_here()
    assert not any(path.endswith("needle") for path in frames_of(await editor.ask("flame")))

    for index, wrapped in [(0, 0), (1, 1), (-1, 150), (151, 0)]:
        found = await editor.ask("flameSearch", text="needle", index=index)
        assert (found["index"], found["label"]) == (wrapped, "151 frames · 100% together · 1.00 M samples")
        graph = await editor.ask("flame", zooms=[found["zoom"]], selected=found["match"])
        assert list(frames_of(graph))[graph["parts"][0]["selected"]].endswith("needle")
    assert (await editor.ask("flameSearch", text="thread"))["label"] == "No frame matches"


async def test_idle_time_is_no_part_of_a_searchs_share(root, start_here):
    profile = json.loads(cpuprofile())
    idle = {"functionName": "(idle)", "url": "", "scriptId": "0", "lineNumber": -1, "columnNumber": -1}
    profile["nodes"].append({"id": 3, "callFrame": idle})
    profile["nodes"][0]["children"].append(3)
    profile["samples"][:5] = [3] * 5
    write(root, {"a.cpuprofile": json.dumps(profile)})
    found = await (await start_here()).ask("flameSearch", text="i")
    assert (found["count"], found["share"]) == (2, 1)


async def test_frames_have_the_verdicts_of_the_table(root, start_here, tmp_path):
    write(root, {"out.folded": "main;faster 1000\nmain;slower 9000\nmain;rare 3\n"})
    write(tmp_path, {"old.folded": "main;faster 9000\nmain;slower 1000\nmain;rare 4\n"})
    editor = await start_here()
    await editor.ask("select", baseline=[(tmp_path / "old.folded").as_uri()])
    table = {row["name"]: row["verdict"] for row in (await editor.ask("top"))["rows"]}
    assert {name: table[name] for name in ("faster", "slower", "rare")} == {
        "faster": "less",
        "slower": "more",
        "rare": "unknown",
    }
    top_down = frames_of(await editor.ask("flame", min_share=0))
    assert {path.split()[-1]: frame["verdict"] for path, frame in top_down.items() if path} == table


async def test_a_profile_without_stacks_says_what_it_cannot_show(root, start_here):
    write(root, {"app.py": APP, "out.prof": marshal.dumps({("/ci/app.py", 1, "parse"): (1, 1, 0.5, 0.5, {})})})
    editor = await start_here()
    with pytest.raises(JsonRpcException, match="has no stacks, so it gives no flame graph"):
        await editor.ask("flame")


async def test_methods_that_were_recorded_as_one_function_are_told_apart(root, start_here):
    source = "class A:\n    def run(self):\n        pass\n\n\nclass B:\n    def run(self):\n        pass\n"
    stacks = ["first;run (jobs.py:3) 1", "second;run (jobs.py:8) 2", "both;run (jobs.py:3) 4", "both;run (jobs.py:8) 8"]
    write(root, {"jobs.py": source, "out.folded": "\n".join(stacks) + "\n"})
    editor = await start_here()
    graph = await editor.ask("flame")
    assert {path for path in frames_of(graph) if "run" in path} == {
        "first A.run",
        "second B.run",
        "both run (2 functions)",
    }
    second = graph["functions"][frames_of(graph)["second B.run"]["function"]]
    assert (await editor.ask("locate", id=second["id"]))["location"]["range"]["start"]["line"] == 6
    found = await editor.ask("flameSearch", text="b.run")
    assert (found["count"], found["total"]) == (2, 10)


async def test_idle_time_has_no_width_as_it_has_no_share(root, start_here):
    write(
        root,
        {
            "a.cpuprofile": v8_profile("(idle) /ci/none.js:1:1 1=30\nspin /ci/app.js:1:1 2=10").replace(
                "/ci/none.js", ""
            )
        },
    )
    frames = frames_of(await (await start_here()).ask("flame"))
    assert list(frames) == ["", "spin"]
    assert frames[""]["total"] == frames["spin"]["total"]
