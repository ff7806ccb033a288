"""A Go process that serves net/http/pprof. The URL is that of the server, of its index, or of one profile."""

import re

import httpx

from profls.capture.servers.base import ProfileServer
from profls.capture.servers.client import HttpClient, UnexpectedReply
from profls.capture.servers.question import PullQuestion
from profls.capture.servers.urls import shown
from profls.errors import ProflsError

_CPU = "profile"
_STANDARD_PROFILES = (_CPU, "heap", "allocs", "block", "mutex", "goroutine", "threadcreate")
_NOT_PROFILES = ("trace", "cmdline", "symbol")
_DEFAULT_CPU_SECONDS = "30"
_INDEX_LINK = re.compile(r"""href=['"]?([\w./-]+)\?debug=1""")
_PPROF_SEGMENTS = 3
"""`pprof` is among this many last segments of a path, as in /debug/pprof/heap/."""


def is_pprof_url(url: httpx.URL) -> bool:
    segments = url.path.split("/")
    return "pprof" in segments[-_PPROF_SEGMENTS:] or segments[-1] in _STANDARD_PROFILES


class GoServer(ProfileServer):
    title = "Go's net/http/pprof"
    no_samples_reason = "the process was idle; block and mutex profiles must be switched on by the program"
    waiting_notice = f"a CPU profile takes --seconds, by default {_DEFAULT_CPU_SECONDS}"

    def __init__(self, client: HttpClient) -> None:
        super().__init__(client)
        path = client.url.path.rstrip("/")
        parent, _, last = path.rpartition("/")
        names_a_profile = last in _STANDARD_PROFILES or parent.endswith("/pprof")
        self._default_profile = last if names_a_profile else _CPU
        if names_a_profile:
            self._index_path = parent
        elif last == "pprof":
            self._index_path = path
        else:
            self._index_path = f"{path}/debug/pprof"

    def types(self, question: PullQuestion) -> list[str]:
        url = self._client.url.copy_with(path=f"{self._index_path}/")
        page = self._client.get(url).decode(errors="replace")
        names = _INDEX_LINK.findall(page)
        if not names:
            raise UnexpectedReply(f"{shown(url)}: this is not the index of {self.title}")
        return sorted({_CPU, *names}.difference(_NOT_PROFILES))

    def profile(self, question: PullQuestion) -> bytes:
        if question.since or question.until:
            raise ProflsError("a Go process keeps no past profiles; use --seconds instead of --since and --until")
        name = question.query or self._default_profile
        if name in _NOT_PROFILES or not re.fullmatch(r"\w[\w./-]*", name):
            raise ProflsError(f"{name!r} is not a profile of {self.title}; --list shows them")
        params = self._client.url.params.remove("debug")  # With `debug`, the reply would be text.
        seconds = self._seconds(question, name)
        if seconds:
            params = params.set("seconds", seconds)
        url = self._client.url.copy_with(path=f"{self._index_path}/{name}", params=params)
        return self._client.get(url, extra_seconds=seconds)

    def _seconds(self, question: PullQuestion, name: str) -> int:
        """How long to measure, from --seconds or else from the URL. 0 asks for a snapshot."""
        default = _DEFAULT_CPU_SECONDS if name == _CPU else ""
        text = str(question.seconds or self._client.url.params.get("seconds", default))
        if not text:
            return 0
        if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
            raise ProflsError(f"seconds must be a whole number from 1 to 999999, not {text!r}")
        return int(text)


SERVER = GoServer
