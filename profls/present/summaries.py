"""A reply's heading in words: what the shares are shares of, and what qualifies them."""

from profls.present.escaping import plain
from profls.present.numbers import age, amount, counted, duration
from profls.queries.replies import BYTES, TIME, Comparison, Heading, RecordingFacts

LONGEST_NAME = 40
_NANOSECONDS_IN_A_SECOND = 1e9
_BASE_TELLS_OF_MISSING_WEIGHT = 1.01
_ONE_RUN_A_SIDE = 2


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


def whole_change(heading: Heading, comparison: Comparison) -> str:
    before = comparison.change.baseline
    after = heading.whole.busy
    remarks = []
    if before > 0:
        remarks.append(f"{after / before - 1:+.1%}")
    if comparison.change.beyond_noise is False:
        remarks.append("within noise")
    if comparison.scale != 1 or comparison.is_work_given:
        remarks.append("for the same work")
    text = f"whole run: {amount(before, heading.metric)} → {amount(after, heading.metric)}"
    return f"{text} ({', '.join(remarks)})" if remarks else text


def notes(heading: Heading) -> list[str]:
    """Sentences that qualify the figures."""
    whole = heading.whole
    base = amount(whole.base, heading.metric)
    found = []
    if whole.idle:
        found.append(f"Shares leave out {amount(whole.idle, heading.metric)} in which V8 was idle.")
    if whole.is_signed:
        found.append(f"Some weights are negative; shares are of their absolute sum, {base}.")
    elif whole.base > _BASE_TELLS_OF_MISSING_WEIGHT * whole.total:
        found.append(f"Self weights miss part of the run; shares are of its largest total, {base}.")
    if heading.comparison:
        found.append(_what_is_known_of_noise(heading.comparison))
    return found + heading.caveats


def _what_is_known_of_noise(comparison: Comparison) -> str:
    if not comparison.is_sampled:
        return "These profiles give no sample counts, so how much of a change is noise is unknown."
    if comparison.runs == _ONE_RUN_A_SIDE:
        return "With one run a side, only sampling noise is known; how much runs vary is unknown."
    return f"Changes are tested against sampling noise and the spread of {counted(comparison.runs, 'run')}."
