"""The part of `make bench` that times hints, lenses and hovers while the server is busy with something else."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from benchmarks import workload
from benchmarks.client import Client
from benchmarks.measure import cpu_seconds, milliseconds, p90_of

_OPEN_FILES = 20
_SCREEN = 60
_SECONDS_BETWEEN_REQUESTS = 0.02
_SECONDS_FOR_BACKGROUND_WORK = 15
_SECONDS_OF_ENDLESS_WORK = 5
_SECONDS_THAT_GIT_TAKES = 2
_SECONDS_BETWEEN_LOOKS_AT_THE_CPU = 0.01
_BUSY_SHARE_OF_A_CORE = 0.1
_MOST_CALLED = {"name": workload.NAMES[0]}
_BACKTRACKING = r"^(\w|\w\w|\W|.\w?)+$\w"
_SAVED_LATER = f"p{workload.FILES - 1}/work.go"


class Figure(NamedTuple):
    what: str
    result: str


def figures(profile: Path, slow_to_load: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "workspace")
        workload.write_sources(root)
        shutil.copy(profile, root / "cpu.pprof")
        with Client(root) as client:
            client.wait_until_loaded()
            time.sleep(_SECONDS_FOR_BACKGROUND_WORK)
            user = _User(client, root)
            yield user.beside_request("the lifted tree", "tree", {"view": "lifted"})
            yield user.beside_request("every root of the bottom-up tree", "tree", {"view": "bottom-up"})
            yield user.beside_request("every line", "top", {"by": "line", "limit": 0})
            yield user.beside_request("two levels of callers", "callers", _MOST_CALLED | {"depth": 2})
            yield user.beside_request("a table with its own filter", "top", {"hide": "Work1", "limit": 0})
            yield from user.beside_endless_work()
            yield user.cancelling("a lifted tree", "tree", {"view": "lifted", "hide": "Work2$"}, after_seconds=0.3)
            yield user.refusal_of_a_pattern()
            yield from user.beside_a_load(slow_to_load)
        yield _beside_git(profile, Path(scratch))


def _beside_git(profile: Path, scratch: Path) -> Figure:
    """One file was saved after the recording, so git is asked for its earlier text."""
    root = scratch / "repository"
    workload.write_sources(root)
    shutil.copy(profile, root / "cpu.pprof")
    subprocess.run(["git", "init", "--quiet", root], check=True)
    (root / _SAVED_LATER).touch()
    slow_git = scratch / "bin" / "git"
    slow_git.parent.mkdir()
    pause = f'case "$*" in *rev-list*) sleep {_SECONDS_THAT_GIT_TAKES};; esac'
    slow_git.write_text(f'#!/bin/sh\n{pause}\nexec {shutil.which("git")} "$@"\n')
    slow_git.chmod(0o755)
    with mock.patch.dict(os.environ, PATH=f"{slow_git.parent}:{os.environ['PATH']}"), Client(root) as client:
        client.wait_until_loaded()
        user = _User(client, root)
        for turn in range(3 * _OPEN_FILES):
            user.ask(turn)
        lenses = client.send_request("textDocument/codeLens", {"textDocument": client.open(root / _SAVED_LATER)})
        return user.beside("a slow git", lambda: client.has_replied(lenses))


class _User:
    """Asks in turn for hints, lenses and a hover, in the files with the most called functions."""

    def __init__(self, client: Client, root: Path) -> None:
        self._client = client
        self._root = root
        self._documents = [client.open(root / f"p{number}" / "work.go") for number in range(_OPEN_FILES)]
        for turn in range(3 * _OPEN_FILES):
            self.ask(turn)

    def ask(self, turn: int) -> None:
        document = self._documents[turn // 3 % _OPEN_FILES]
        if turn % 3 == 0:
            self._client.hints(document, 0, _SCREEN)
        elif turn % 3 == 1:
            self._client.request("textDocument/codeLens", {"textDocument": document})
        else:
            name = {"line": workload.start_of(0) - 1, "character": 6}
            self._client.request("textDocument/hover", {"textDocument": document, "position": name})

    def beside(self, what: str, is_over: Callable[[], bool]) -> Figure:
        started = time.perf_counter()
        times: list[float] = []
        while len(times) < 3 or not is_over():
            times.append(milliseconds(partial(self.ask, len(times))))
            time.sleep(_SECONDS_BETWEEN_REQUESTS)
        result = f"p90 {p90_of(times):.0f} ms, worst {max(times):.0f} ms, over {time.perf_counter() - started:.1f} s"
        return Figure(f"hints, lenses and hovers beside {what}", result)

    def beside_request(self, what: str, request: str, params: dict[str, Any]) -> Figure:
        id = self._client.send_request(f"profls/{request}", params)
        figure = self.beside(what, lambda: self._client.has_replied(id))
        assert self._client.result(id)["rows"]
        return figure

    def beside_endless_work(self) -> Iterator[Figure]:
        id = self._client.send_request("profls/callers", _MOST_CALLED | {"depth": 0})
        end = time.perf_counter() + _SECONDS_OF_ENDLESS_WORK
        yield self.beside("all levels of callers", lambda: time.perf_counter() > end)
        yield self._cancel("all levels of callers", id)

    def cancelling(self, what: str, request: str, params: dict[str, Any], after_seconds: float) -> Figure:
        id = self._client.send_request(f"profls/{request}", params)
        time.sleep(after_seconds)
        return self._cancel(what, id)

    def _cancel(self, what: str, id: int) -> Figure:
        """The time until the server was last seen using the processor."""
        pid = self._client.process.pid
        self._client.notify("$/cancelRequest", {"id": id})
        cancelled = time.perf_counter()
        while True:
            last_busy = time.perf_counter()
            before = cpu_seconds(pid)
            time.sleep(_SECONDS_BETWEEN_LOOKS_AT_THE_CPU)
            if cpu_seconds(pid) - before < _BUSY_SHARE_OF_A_CORE * _SECONDS_BETWEEN_LOOKS_AT_THE_CPU:
                break
        with suppress(RuntimeError):
            self._client.result(id)
            return Figure(f"from cancelling {what} to rest", "it ended first")
        return Figure(f"from cancelling {what} to rest", f"{1000 * (last_busy - cancelled):.0f} ms")

    def refusal_of_a_pattern(self) -> Figure:
        started = time.perf_counter()
        try:
            self._client.request("profls/select", {"focus": _BACKTRACKING})
        except RuntimeError as error:
            assert "takes too long" in str(error)
            return Figure("refusing a pattern that backtracks", f"{1000 * (time.perf_counter() - started):.0f} ms")
        raise AssertionError("the pattern was accepted")

    def beside_a_load(self, slow_to_load: Path) -> Iterator[Figure]:
        def status() -> Any:
            return self._client.request("profls/status", {})

        def start_loading(name: str) -> None:
            shutil.copy(slow_to_load, self._root.parent / name)
            with (self._root.parent / name).open("a") as file:
                file.write(" " * len(name))  # so that it is no copy of the one before
            (self._root.parent / name).rename(self._root / name)
            while not status()["loading"]:
                time.sleep(_SECONDS_BETWEEN_REQUESTS)

        start_loading("large.json")
        yield self.beside("a load", lambda: not status()["loading"])

        time.sleep(_SECONDS_FOR_BACKGROUND_WORK)
        start_loading("another-large.json")
        time.sleep(0.2)
        saved = time.perf_counter()
        (self._root / "small.folded").write_text(f"{workload.NAMES[0]} ({workload.PATHS[0]}:4) 7\n")
        while (now := status())["recording"]["name"] != "small.folded":
            time.sleep(0.005)
        overtook = "" if now["loading"] else ", after the large one"
        result = f"{1000 * (time.perf_counter() - saved):.0f} ms{overtook}"
        yield Figure("a small profile that is saved during that load, until it shows", result)
