"""Parca, through its REST API."""

from datetime import datetime

import msgspec

from profls.capture.servers.base import HistoryServer
from profls.capture.servers.client import UnexpectedReply
from profls.capture.servers.question import PullQuestion
from profls.errors import ProflsError

_TOO_LARGE = "larger than max"
"""gRPC's words for a message over its limit. Parca's REST gateway sends them with "429 Too Many Requests"."""


class _ParcaType(msgspec.Struct, rename="camel"):
    name: str = ""
    sample_type: str = ""
    sample_unit: str = ""
    period_type: str = ""
    period_unit: str = ""
    delta: bool = False

    def as_in_a_query(self) -> str:
        parts = [self.name, self.sample_type, self.sample_unit, self.period_type, self.period_unit]
        if self.delta:
            parts.append("delta")
        return ":".join(parts)


class _ParcaTypes(msgspec.Struct, forbid_unknown_fields=True):
    types: list[_ParcaType] = []


class _ParcaReport(msgspec.Struct):
    pprof: bytes


class ParcaServer(HistoryServer):
    title = "Parca"

    def types(self, question: PullQuestion) -> list[str]:
        url = self._client.below("api/profiles/types")
        listed = self._decode(url, self._client.get(url), _ParcaTypes)
        return sorted(profile_type.as_in_a_query() for profile_type in listed.types)

    def profile(self, question: PullQuestion) -> bytes:
        period = question.period()
        query = self._series_query(question)
        params = {
            "mode": "MODE_MERGE",
            "report_type": "REPORT_TYPE_PPROF",
            "merge.query": query.profile_type + query.selector,
            "merge.start": _timestamp(period.start),
            "merge.end": _timestamp(period.end),
        }
        url = self._client.below("api/profiles/query", params)
        try:
            reply = self._client.get(url)
        except UnexpectedReply as error:
            if _TOO_LARGE not in str(error):
                raise
            advice = "Parca's REST API sends at most 4 MiB, so ask for a shorter range with --since, or add labels"
            raise ProflsError(f"{error}; {advice}") from None
        return self._decode(url, reply, _ParcaReport).pprof


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


SERVER = ParcaServer
