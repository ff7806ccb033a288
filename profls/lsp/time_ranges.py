"""The timeline for editors without an extension: ranges to pick among the code actions, and a drawing in text."""

from collections.abc import Sequence
from typing import Any

from profls.errors import ProflsError
from profls.lsp.offers import Offer
from profls.present.timeline import range_as_flag, range_in_words
from profls.present.timeline_terminal import MOST_THREADS, track_lines
from profls.queries.context import Context
from profls.queries.timeline import TracksRequest, ranges_to_pick, tracks

_MOST_RANGES = 5
_SPANS_IN_TEXT = 60


def time_offers(context: Context) -> list[Offer]:
    """Picking a range offers its parts next, so any moment is a few picks away."""
    ranges = ranges_to_pick(context, _MOST_RANGES)
    found = [Offer("Show Timeline", "timeline", {})] if ranges else []
    for each in ranges:
        found.append(Offer(f"Select Time {range_in_words(each)}", "selectTime", {"time": range_as_flag(each)}))
    if context.selection.time:
        found.append(Offer("Select the Whole Run", "selectTime", {"time": None}))
    return found


def time_among(arguments: Sequence[Any]) -> str | None:
    """Of `selectTime`. People type START:END alone, and a code action passes it as `{"time": ...}`."""
    time = arguments[0] if arguments else None
    if isinstance(time, dict):
        time = time.get("time")
    if not isinstance(time, str | None):
        raise ProflsError('a time range is a string, such as "1.5:2"')
    return time or None


def timeline_drawing(context: Context) -> str:
    request = TracksRequest(spans=_SPANS_IN_TEXT, most_threads=MOST_THREADS, whole_run=False)
    return "".join(f"{line}\n" for line in track_lines(tracks(context, request)))
