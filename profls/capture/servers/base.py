"""What `pull` needs from every kind of server, and what the servers that keep past profiles share."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import httpx
import msgspec

from profls.capture.servers.client import HttpClient, UnexpectedReply, is_html
from profls.capture.servers.question import PullPeriod, PullQuestion
from profls.capture.servers.urls import shown
from profls.errors import ProflsError

_Reply = TypeVar("_Reply")
_MAX_TYPES_OFFERED = 20
_SNAPSHOT_TYPE = re.compile(r"[^:]*:(inuse_|goroutine)")


class ProfileServer(ABC):
    title: ClassVar[str]
    """The server's name in messages."""
    no_samples_reason: ClassVar[str]
    """The likely reason for a profile without samples."""
    empty_reply_reason: ClassVar[str | None] = None
    """The likely reason for a reply without a body, if the server sends such replies on purpose."""
    waiting_notice: ClassVar[str | None] = None
    """What the user is told before a request that may be slow."""

    def __init__(self, client: HttpClient) -> None:
        self._client = client

    @abstractmethod
    def types(self, question: PullQuestion) -> list[str]:
        """The server's profile types, sorted. Raises `UnexpectedReply` if it is another kind of server."""

    @abstractmethod
    def profile(self, question: PullQuestion) -> bytes:
        """One profile, as pprof."""

    def period(self, question: PullQuestion) -> PullPeriod | None:
        """The range of past time that the question means at this moment, if the server keeps past profiles."""
        return None

    def caveat(self, question: PullQuestion) -> str | None:
        """What the user must know to read the profile rightly."""
        return None


@dataclass(frozen=True)
class SeriesQuery:
    profile_type: str
    selector: str
    """The labels to match, with their braces."""


class HistoryServer(ProfileServer):
    """A server that keeps past profiles, and merges those that match a query such as `TYPE{label="value"}`."""

    no_samples_reason = "nothing matches in that time; check the labels, widen --since, or see --list"
    empty_reply_reason = no_samples_reason

    def period(self, question: PullQuestion) -> PullPeriod:
        return question.period()

    def caveat(self, question: PullQuestion) -> str | None:
        if _SNAPSHOT_TYPE.match(question.query or ""):
            return f"{self.title} adds up the snapshots in the range: trust the shares, not the amounts"
        return None

    def _series_query(self, question: PullQuestion) -> SeriesQuery:
        if question.seconds:
            raise ProflsError(f"--seconds is for a Go process; {self.title} takes --since and --until")
        profile_type, brace, labels = (question.query or "").partition("{")
        if not profile_type.strip():
            known = ", ".join(self.types(question)[:_MAX_TYPES_OFFERED]) or "none"
            raise ProflsError(f"""{self.title} needs --query 'TYPE{{label="value"}}'; its types are: {known}""")
        selector = (brace + labels).strip() or "{}"
        return SeriesQuery(profile_type.strip(), selector)

    def _decode(self, url: httpx.URL, reply: bytes, shape: type[_Reply]) -> _Reply:
        try:
            return msgspec.json.decode(reply, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            message = f"{shown(url)}: the reply is {_describe_undecodable(reply)}"
            if explanation := self._client.explain(reply):
                message += f": {explanation}"
            raise UnexpectedReply(message) from None


def _describe_undecodable(reply: bytes) -> str:
    if not reply:
        return "empty"
    if is_html(reply):
        return "a web page"
    return "not the JSON that was expected"
