"""A reply's heading in words: what the shares are shares of, and what qualifies them."""

from profls.present.changes import comparison_notes
from profls.present.escaping import plain
from profls.present.numbers import age, amount, duration
from profls.queries.replies import BYTES, TIME, Heading, RecordingFacts

LONGEST_NAME = 40
WHY_NO_LINES = (
    "The recorded positions are not those of the TypeScript source, so it was compiled in memory or has been edited. "
    "`profls record` keeps the source maps and the text that ran."
)
_NANOSECONDS_IN_A_SECOND = 1e9
_BASE_TELLS_OF_MISSING_WEIGHT = 1.01


def join_present(*parts: str | None) -> str:
    """The parts that are not empty, with dots between them."""
    return " · ".join(part for part in parts if part)


def summary(heading: Heading) -> str:
    metric = heading.metric
    text = amount(heading.whole.busy, metric)
    unit_says_it_all = metric.unit == "count" or metric.name in (TIME.name, BYTES.name)
    if not unit_says_it_all:
        text += f" {plain(metric.name, LONGEST_NAME)}"
    if heading.seconds:
        text += f" in {duration(heading.seconds * _NANOSECONDS_IN_A_SECOND)}"
        if metric.unit == "bytes" and metric.kind != "held":
            text += f" ({amount(heading.whole.total / heading.seconds, metric)}/s)"
    return join_present(text, *map(plain, heading.filters))


def recorded(recording: RecordingFacts) -> str:
    return f"recorded {age(recording.started)}"


def notes(heading: Heading) -> list[str]:
    """Sentences that qualify the figures."""
    whole = heading.whole
    base = amount(whole.base, heading.metric)
    found = []
    if whole.idle:
        found.append(f"Shares leave out {amount(whole.idle, heading.metric)} in which V8 was idle.")
    if heading.without_stack:
        found.append(f"The figures leave out {amount(heading.without_stack, heading.metric)} recorded without a stack.")
    if whole.is_signed:
        found.append(f"Some weights are negative; shares are of their absolute sum, {base}.")
    elif whole.base > _BASE_TELLS_OF_MISSING_WEIGHT * whole.total:
        found.append(f"Self weights miss part of the run; shares are of its largest total, {base}.")
    if heading.lacks_generated_lines:
        found.append(f"Some lines are left out. {WHY_NO_LINES}")
    if heading.comparison:
        found += comparison_notes(heading.comparison)
    return found + heading.caveats
