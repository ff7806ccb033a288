"""Fetches a profile from a server, once or again and again."""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from profls.capture import Tell
from profls.capture.destination import NOT_WHERE_ASKED_STATUS, Destination, has_weight, read_whole_profile
from profls.capture.servers.client import HttpClient, LoginRefused, is_html
from profls.capture.servers.identify import identify
from profls.capture.servers.question import PullPeriod, PullQuestion
from profls.capture.servers.urls import parse_url, shown
from profls.errors import ProflsError
from profls.facts.stored import VERSION, Period, RunFacts
from profls.system import cache

_BINARY_BYTE = re.compile(rb"[\0-\x08]")
_BYTES_TO_TELL_TEXT = 4096


class Puller:
    def __init__(
        self,
        url: str,
        *,
        server_name: str | None,
        question: PullQuestion,
        output: Path | None,
        timeout: float,
        tell: Tell,
    ) -> None:
        self._client = HttpClient(parse_url(url), timeout)
        self._question = question
        self._tell = tell
        self._destination = Destination(output, self._client.url.host)
        if self._client.exposes_login:
            tell("the login is sent unencrypted, because the URL is not https")
        self._server = identify(self._client, server_name)

    def types(self) -> list[str]:
        return self._server.types(self._question)

    @property
    def status(self) -> int:
        return NOT_WHERE_ASKED_STATUS if self._destination.was_diverted else 0

    def first(self) -> Path:
        """Fetches the first profile, and tells the user what to expect of this server."""
        announcement = f"asking {self._server.title} at {shown(self._client.url)}"
        if self._server.waiting_notice:
            announcement += f"; {self._server.waiting_notice}"
        self._tell(announcement)
        path = self._pull()
        if caveat := self._server.caveat(self._question):
            self._tell(caveat)
        return path

    def keep_fresh(self, pause: float) -> NoReturn:
        """Replaces the profile after each pause. A failure is only reported, but a refused login ends the loop."""
        while True:
            time.sleep(pause)
            try:
                self._pull()
            except LoginRefused:
                raise
            except ProflsError as error:
                self._tell(f"{error}; the previous profile stays")

    def _pull(self) -> Path:
        started = datetime.now(UTC)
        question = self._question
        period = self._server.period(question)
        if period:
            # "1h ago" moves with the clock, and the facts must give the very range that was asked for.
            question = replace(question, since=period.start, until=period.end)
        with self._destination.stage() as stage:
            reply = self._server.profile(question)
            staged = stage / "profile.pprof"
            staged.write_bytes(reply)
            if problem := self._problem(reply, staged):
                raise ProflsError(f"{shown(self._client.url)}: {problem}")
            path = self._destination.publish(staged, self._tell, facts=_facts_of_pull(reply, started, period))
        self._tell(f"wrote {path}")
        return path

    def _problem(self, reply: bytes, staged: Path) -> str | None:
        """Why the reply is not worth keeping, or None if it is."""
        if not reply:
            reason = self._server.empty_reply_reason
            return f"the reply is empty: {reason}" if reason else "the reply is empty"
        if is_html(reply):
            return f"the reply is a web page, not a profile: {self._client.explain(reply)}"
        # A line such as "error 500" would pass for a collapsed stack.
        if not _BINARY_BYTE.search(reply[:_BYTES_TO_TELL_TEXT]):
            return f"the reply is text, not a profile: {self._client.explain(reply)}"
        try:
            if not has_weight(read_whole_profile(staged)):
                return f"the profile has no samples: {self._server.no_samples_reason}"
        except ProflsError as error:
            return f"the reply is not a whole profile: {self._client.credentials.redact(str(error))}"
        return None


def _facts_of_pull(reply: bytes, started: datetime, period: PullPeriod | None) -> RunFacts:
    """They leave out the URL and the query, which may hold secrets."""
    return RunFacts(
        version=VERSION,
        made_by="pull",
        profile_sha1=cache.digest(reply),
        started=started.timestamp(),
        period=Period(_seconds_since_1970(period.start), _seconds_since_1970(period.end)) if period else None,
    )


def _seconds_since_1970(moment: datetime) -> float:
    return max(0.0, moment.timestamp())
