"""Which profile the user wants from a server."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from profls.errors import ProflsError

Moment: TypeAlias = datetime | timedelta
"""A time, or how long ago it was."""

_DEFAULT_PERIOD = timedelta(hours=1)


@dataclass(frozen=True)
class PullPeriod:
    """In UTC."""

    start: datetime
    end: datetime


@dataclass(frozen=True, kw_only=True)
class PullQuestion:
    """Each field is the command-line option of that name."""

    query: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    seconds: int | None = None

    def period(self) -> PullPeriod:
        """Counts back from the present at each call, so that a repeated pull moves with the clock."""
        now = datetime.now(UTC)
        end = _resolved(self.until, now) if self.until else now
        start = _resolved(self.since, now) if self.since else end - _DEFAULT_PERIOD
        if start >= end:
            raise ProflsError("--since must be earlier than --until, which by default is now")
        return PullPeriod(start, end)


def _resolved(moment: Moment, now: datetime) -> datetime:
    if isinstance(moment, timedelta):
        return now - moment
    return moment.astimezone(UTC)
