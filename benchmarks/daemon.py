"""The server's part of `make bench`: requests over stdio, and memory."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import workload
from benchmarks.client import Client
from benchmarks.measure import milliseconds, p90, p90_of, usage

_SCREEN, _FIRST_ROWS = 60, 101
"""In lines; and what the VS Code extension asks for."""
_CHANGES = [{"metric": "samples"}, {"focus": "Work1$"}, {"hide": r"Work2\d$"}, {"ignore": "Work3$"}]


def figures(profile: Path, expected: dict[str, tuple[int, int]], another: Path) -> Iterator[tuple[str, str]]:
    """What was measured with this profile of the workload's program, and the result. Times are p90 unless single."""
    with tempfile.TemporaryDirectory() as scratch:
        workload.write_sources(root := Path(scratch))
        shutil.copy(profile, root / "cpu.pprof")
        yield from _straight_after_loading(root)
        yield _without_source(profile)
        with Client(root) as client:
            client.wait_until_loaded()
            time.sleep(15)  # for the work that it does while the client is quiet
            yield "memory once idle", f"{usage(client.process.pid)[1]:.0f} MB"
            session = _Session(client, root)
            yield from session.requests()
            yield from session.rarer_requests()
            yield from session.idle()
            rows = client.request("profls/top", {"metric": "samples", "limit": 0})["rows"]
            if {row["name"]: (row["self"], row["total"]) for row in rows} != expected:
                sys.exit(f"{profile.name}: the server's figures differ")
            yield session.while_loading(another)


def _straight_after_loading(root: Path) -> Iterator[tuple[str, str]]:
    started = time.perf_counter()
    with Client(root) as client:
        client.wait_until_loaded()
        yield "from start to loaded", f"{time.perf_counter() - started:.1f} s"
        session = _Session(client, root)
        yield _once("at once after that: the hottest file's hints", lambda: session.hints(0))
        yield _timed("and the callers of 50 hot functions", lambda number: session.callers(number, _FIRST_ROWS))


def _without_source(profile: Path) -> tuple[str, str]:
    """Shows what part of the wait for callers is not that of placing their files."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(profile, Path(scratch, "cpu.pprof"))
        with Client(Path(scratch)) as client:
            client.wait_until_loaded()

            def callers(number: int) -> None:
                assert client.request("profls/callers", {"name": workload.NAMES[number], "limit": _FIRST_ROWS})["rows"]

            return _timed("the same in a workspace without their source", callers)


def _once(what: str, action: Callable[[], object]) -> tuple[str, str]:
    return what, f"{milliseconds(action):,.0f} ms"


def _timed(what: str, action: Callable[[int], object], count: int = 50) -> tuple[str, str]:
    return what, f"{p90(action, count):.1f} ms"


class _Session:
    """A user who has the 20 files with the most called functions open."""

    def __init__(self, client: Client, root: Path) -> None:
        self._client, self._root = client, root
        self._documents = [self._open(number) for number in range(20)]

    def requests(self) -> Iterator[tuple[str, str]]:
        client, others = self._client, [self._open(number) for number in range(20, workload.FILES, 10)]
        yield _timed("first hints of a hot file, counted ahead of time", self.hints, 20)
        yield _timed("first hints of another file", lambda n: client.hints(others[n], 0, _SCREEN), len(others))
        yield _timed("hints for a screen", self.hints, 200)
        yield _timed("hover", self._hover)
        yield _timed("callers, the heaviest hundred", lambda number: self.callers(number, _FIRST_ROWS))
        yield _timed("callers, all rows", self.callers)
        yield _timed("a level of the top-down tree", self._descent("top-down"))
        yield _timed("a level of the bottom-up tree", self._descent("bottom-up"))
        yield _timed("changing metric or filter, to new hints and a table", self._select, 12)
        client.request("profls/select", {"ignore": None})

    def rarer_requests(self) -> Iterator[tuple[str, str]]:
        request = self._client.request
        yield _once("a flame graph", lambda: request("profls/flame", {}))
        yield _timed("the narrow frames after a zoom in it", self._flame_zoom(), 20)
        yield _once("the first search in it", lambda: request("profls/flameSearch", {"text": "Work123"}))
        yield _once("another search", lambda: request("profls/flameSearch", {"text": "Work77"}))
        yield _once("the hottest lines", lambda: request("profls/hotLines", {}))
        yield _once("all roots of the bottom-up tree", lambda: request("profls/tree", {"view": "bottom-up"}))
        yield _once("the lifted tree, the first time", lambda: self._descent("lifted")(0))

    def idle(self) -> Iterator[tuple[str, str]]:
        time.sleep(8)
        before, _ = usage(self._client.process.pid)
        time.sleep(30)
        after, megabytes = usage(self._client.process.pid)
        yield "idle after all that", f"{(after - before) / 30:.2%} of a core"
        yield "memory then", f"{megabytes:.0f} MB"

    def while_loading(self, another: Path) -> tuple[str, str]:
        def status() -> Any:
            return self._client.request("profls/status", {})

        times, generation = list[float](), status()["generation"]
        shutil.copy(another, self._root / another.name)
        while (now := status())["generation"] == generation:
            if now["loading"]:
                times.append(milliseconds(partial(self.hints, len(times) % 20)))
            time.sleep(0.02)
        return "hints while another profile loads", f"{p90_of(times):.1f} ms"

    def hints(self, number: int) -> None:
        first = number // 20 * 10 % 250
        hints = self._client.hints(self._documents[number % 20], first, first + _SCREEN)
        assert hints or first  # the hot functions are at the top

    def callers(self, number: int, limit: int = 0) -> None:
        asked = self._documents[number % 20] | _name(number) | {"limit": limit}
        assert self._client.request("profls/callers", asked)["rows"]

    def _hover(self, number: int) -> None:
        asked = {"textDocument": self._documents[number % 20]} | _name(number)
        assert "%" in self._client.request("textDocument/hover", asked)["contents"]["value"]

    def _descent(self, view: str) -> Callable[[int], None]:
        """Down the heaviest rows, and from the top again after ten levels."""
        path: list[str] = []

        def expand(number: int) -> None:
            del path[number % 10 :]
            rows = self._client.request("profls/tree", {"view": view, "path": path, "limit": _FIRST_ROWS})["rows"]
            assert rows
            path.extend([row["id"] for row in rows if row["expandable"]][:1])

        return expand

    def _flame_zoom(self) -> Callable[[int], None]:
        """One level further down the heaviest frames each time. The page draws the wide ones without waiting."""
        functions: list[Any] = []

        def zoom(_number: int) -> None:
            graph = self._client.request("profls/flame", {"zooms": [{"part": "top-down", "functions": functions}]})
            [part] = graph["parts"]
            heaviest_child = part["frames"][part["zoomed"] + 1]
            functions.append(graph["functions"][heaviest_child["function"]]["identity"])

        return zoom

    def _select(self, number: int) -> None:
        cleared = dict.fromkeys(["metric", "focus", "hide", "ignore"])
        self._client.request("profls/select", cleared | _CHANGES[number % len(_CHANGES)])
        self.hints(0)
        self._client.request("profls/top", {})

    def _open(self, number: int) -> dict[str, str]:
        return self._client.open(self._root / f"p{number}" / "work.go")


def _name(number: int) -> dict[str, dict[str, int]]:
    """The position of one of the most called functions."""
    return {"position": {"line": workload.start_of(number // 20 * workload.FILES) - 1, "character": 6}}
