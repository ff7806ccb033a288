"""Through the SDK's own client, which checks structured content against each tool's schema."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from tests.support.hostile import MARKUP, check_is_quoted, write_hostile
from tests.support.markers import v8_profile
from tests.support.platforms import needs_symlinks
from tests.support.programs import write
from tests.support.recorded import EDITED, SOURCE, Runs, stacks, timed


class Agent:
    def __init__(self, client):
        self.client = client
        self.text = ""

    async def ask(self, tool, **arguments):
        result = await self._call(tool, arguments)
        assert not result.is_error, self.text
        return result.structured_content

    async def refusal(self, tool, **arguments):
        assert (await self._call(tool, arguments)).is_error
        return self.text

    async def _call(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        [content] = result.content
        self.text = content.text
        assert len(self.text) < 6000
        return result


@asynccontextmanager
async def agent_in(root):
    words = ["-m", "profls", "mcp", "--root", str(root)]
    async with Client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))) as client:
        yield Agent(client)


def places(rows):
    return [(row["name"], row["place"], row["total"]) for row in rows]


async def test_from_an_empty_workspace_to_a_verdict_without_a_restart(tmp_path):
    runs = Runs(tmp_path)
    async with agent_in(tmp_path) as agent:
        tools = (await agent.client.list_tools()).tools
        assert {tool.name: tool.input_schema.get("required", []) for tool in tools} == {
            **{name: [] for name in ("hot_spots", "hot_path", "compare", "doctor")},
            "callers": ["name"],
            "callees": ["name"],
            "annotate": ["file"],
        }
        assert all(tool.annotations.read_only_hint and tool.output_schema["type"] == "object" for tool in tools)
        # A model reads the list in every conversation.
        assert sum(len(tool.description + json.dumps(tool.input_schema)) for tool in tools) < 10_000
        assert all("description" in each for each in tools[0].input_schema["properties"].values())
        assert "profls record -- " in await agent.refusal("hot_spots")
        assert (await agent.ask("doctor"))["profiles"] == []

        first = runs.add(stacks(4500))
        found = await agent.ask("hot_spots")
        assert (found["recording"], found["unit"], found["total"]) == (first.name, "count", 5000)
        assert found["lines"][0]["source"] == "return sum(range(1000))"
        assert "| 90.0% (4,500) | `app.py:2` |" in agent.text and first.name in agent.text
        assert "record the same command again" in await agent.refusal("compare")

        runs.edit("\n" + SOURCE)
        path = await agent.ask("hot_path")
        assert places(path["rows"]) == [("main", "app.py:11", 4500), ("hot", "app.py:3", 4500)]
        assert "| along the path |" in agent.text and [row["self"] for row in path["rows"]] == [None, None]
        assert path["edited_files"] == ["app.py"] and "has changed since the recording, in `app.py`" in agent.text

        runs.edit(EDITED)
        runs.add(stacks(500))
        assert (await agent.ask("hot_spots"))["total"] == 1000
        compared = await agent.ask("compare")
        assert (compared["whole"]["verdict"], compared["baseline"]) == ("less", first.name)
        assert [row["name"] for row in compared["rows"]] == ["hot"]
        assert agent.text.startswith("**Less.**")


async def test_separate_runs_are_pooled_on_both_sides_and_their_measures_are_named(tmp_path):
    runs = Runs(tmp_path)

    def add(hot, stretch, **facts):
        seconds = (hot + 100) / 100
        profile = timed(hot, steady=100, stretch=stretch)
        return runs.add(profile, "speedscope.json", cpu_seconds=seconds, elapsed_seconds=seconds * stretch, **facts)

    before = [add(hot, stretch=2) for hot in (290, 300, 310)]
    async with agent_in(tmp_path) as agent:
        assert "has 2 earlier runs, but of the same source" in await agent.refusal("compare")

        runs.edit(EDITED)
        after = [add(hot, stretch=1, notes=("It was busy.",)) for hot in (45, 50, 55)]
        compared = await agent.ask("compare")
        assert (compared["runs"], compared["total"]) == (3, 4.5e9)
        assert "4.00 s → 1.50 s of CPU time a run" in agent.text and "sums over the 3 runs" in agent.text
        assert "4.50 s profiled · 4.50 s elapsed" in agent.text
        assert "By the profiler, the same work went from 24 s to 4.50 s." in agent.text and "▼ 16.5 s" in agent.text
        [line] = compared["lines"]
        assert (line["source"], line["baseline_source"]) == ("return sum(range(100))", "return sum(range(1000))")
        assert "Callers whose total changed" in agent.text and "This leaves out" not in agent.text

        assert (await agent.ask("compare", profiles=str(after[-1])))["runs"] == 1
        assert "This leaves out 2 other runs" in agent.text

        found = await agent.ask("doctor")
        current, baseline = agent.text.split("`compare` judges")[1].split("against the baseline")
        assert all(path.name in current for path in after) and all(path.name in baseline for path in before)
        assert ["baseline" in (each["why_not_shown"] or "") for each in found["profiles"]] == [False] * 3 + [True] * 3

        await agent.ask("hot_path")
        assert "It was busy." not in agent.text and "hot_spots has them" in agent.text
        await agent.ask("hot_spots")
        assert "It was busy." in agent.text


async def test_a_short_annotation_has_the_line_that_works_and_explains_its_marks(tmp_path):
    runs = Runs(tmp_path)
    runs.add("main (app.py:10);hot (app.py:2) 600\nmain (app.py:10);steady (app.py:6) 400\n", notes=("It was busy.",))
    runs.edit(EDITED)
    async with agent_in(tmp_path) as agent:
        found = await agent.ask("annotate", file="app.py", limit=1)
        assert [row["place"] for row in found["lines"]] == ["app.py:2"]
        assert "◌ stands for" in agent.text and "A stale figure is" in agent.text and "+…" not in agent.text
        assert "has changed since the recording" in agent.text and "It was busy." in agent.text
        await agent.ask("annotate", file="app.py")
        assert "+… means" in agent.text


async def test_calls_annotations_filters_and_limits(tmp_path):
    write(tmp_path, {"app.py": SOURCE, "new.folded": stacks(900), "old/a.folded": stacks(100)})
    os.utime(tmp_path / "old/a.folded", (0, 1e9))
    async with agent_in(tmp_path) as agent:
        [main] = (await agent.ask("callers", name="hot"))["rows"]
        assert main["calls"] == [{"place": "app.py:10", "total": 900}]
        assert (await agent.ask("callers", name="app.py:2"))["rows"] == [main]
        callees = await agent.ask("callees", name="main", limit=1)
        assert (places(callees["rows"]), "`limit`" in agent.text) == ([("hot", "app.py:1", 900)], True)
        assert "the nearest names are: steady" in await agent.refusal("callers", name="stedy")

        annotated = await agent.ask("annotate", file="app.py", limit=2)
        assert [row["place"] for row in annotated["lines"]] == ["app.py:2", "app.py:6"]
        assert (
            "return sum(range(1000))" in agent.text and "figures of 2 lines and 1 function are" in annotated["left_out"]
        )

        assert (await agent.ask("hot_spots", focus="steady", thread=None))["total"] == 500
        assert (await agent.ask("hot_spots", profiles="old"))["total"] == 600
        write(tmp_path, {"old/a.folded": stacks(1000)})
        assert (await agent.ask("hot_spots", profiles=["old/a.folded"], by="file"))["total"] == 1500
        assert "the metrics are: samples" in await agent.refusal("hot_spots", metric="cpu")
        assert "the arguments of callers are" in await agent.refusal("callers", function="hot")


async def test_a_minified_function_is_known_by_its_name_and_place_in_the_source(tmp_path):
    source = "function twice(n: number) {\n  return 2 * n;\n}\nfunction main() {\n  twice(1);\n}\n"
    source_map = {"sources": ["../src/lib.ts"], "sourcesContent": [source], "mappings": "AAAA,UAAc,eAGd,UAAa"}
    files = {
        "src/lib.ts": source,
        "dist/b.js": "function t(n){return 2*n}function m(){t(1)}",
        "dist/b.js.map": json.dumps(source_map),
        "a.cpuprofile": v8_profile("m /ci/dist/b.js:1:36 1=1\n  t /ci/dist/b.js:1:11 1=9"),
    }
    write(tmp_path, files)
    async with agent_in(tmp_path) as agent:
        hottest = (await agent.ask("hot_spots"))["rows"][0]
        assert (hottest["name"], hottest["place"]) == ("twice (t)", "src/lib.ts:1")
        assert "{` (the whole function) |" in agent.text
        for name in ("twice", "twice (t)", "t", "src/lib.ts:2"):
            assert [row["name"] for row in (await agent.ask("callers", name=name))["rows"]] == ["main (m)"]
        assert "| not recorded; it is defined at `src/lib.ts:4` |" in agent.text
        # Both functions are on the bundle's one line, so no line of the source has its weight.
        [line] = (await agent.ask("hot_spots", by="line"))["rows"]
        assert line["place"].endswith("dist/b.js:1")


@needs_symlinks
async def test_nothing_outside_the_root_is_read(tmp_path):
    root = tmp_path / "project"
    secret = "def hidden():\n    return 'the secret'\n"
    profile = "hidden (linked.py:2) 900\nhidden (" + str(tmp_path / "secret.py") + ":2) 800\n" + stacks(5)
    write(
        tmp_path, {"secret.py": secret, "far.folded": stacks(1), "project/app.py": SOURCE, "project/a.folded": profile}
    )
    (root / "linked.py").symlink_to(tmp_path / "secret.py")
    (root / "runs").mkdir()
    (root / "runs/far.md").symlink_to(tmp_path / "far.folded")
    async with agent_in(root) as agent:
        for path in ("../secret.py", str(tmp_path / "secret.py"), "linked.py"):
            assert "outside the workspace" in await agent.refusal("annotate", file=path)
            assert "outside the workspace" in await agent.refusal("callers", name=f"{path}:2")
            assert "outside the workspace" in await agent.refusal("hot_spots", called_from=f"{path}:2")
        for path in ("../far.folded", "runs/far.md", "runs"):
            assert "outside the workspace" in await agent.refusal("hot_spots", profiles=path)
            assert "outside the workspace" in await agent.refusal("compare", baseline=path)
        for tool in ("hot_spots", "hot_path"):
            assert "the secret" not in str(await agent.ask(tool)) + agent.text


async def test_names_stay_text_and_answers_stay_short(tmp_path):
    profile = write_hostile(tmp_path, functions=150, padding="\x1b|`" * 100)
    async with agent_in(tmp_path) as agent:
        for tool, arguments in {
            "hot_spots": {"limit": 0},
            "hot_path": {"limit": 0},
            "callers": {"name": "work"},
            "callees": {"name": "work", "limit": 0},
            "annotate": {"file": "app.py"},
            "compare": {"baseline": profile.name},
            "doctor": {},
        }.items():
            await agent.ask(tool, **arguments)
            check_is_quoted(agent.text)
        assert "rows fit" in (await agent.ask("hot_spots", limit=0))["left_out"]
        check_is_quoted(await agent.refusal("callers", name=MARKUP))


def test_no_other_command_imports_the_sdk(tmp_path):
    write(tmp_path, {"app.py": SOURCE, "a.folded": stacks(5)})
    code = "import sys, profls.cli, profls.lsp; profls.cli.main(['report']); print('mcp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split()[-1] == b"False"
