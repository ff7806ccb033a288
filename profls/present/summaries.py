"""A reply's heading in words: what the shares are shares of, and what qualifies them."""

from profls.present import second_metrics
from profls.present.changes import comparison_notes
from profls.present.escaping import plain
from profls.present.numbers import age, amount, duration, percent
from profls.queries.replies import BYTES, TIME, Heading, Lead, RecordingFacts, RunTimes

LONGEST_NAME = 40
_LONGEST_CAVEAT = 1000
_MOST_WARNINGS = 3
WHY_NO_LINES = (
    "The recorded positions are not those of the TypeScript source, so it was compiled in memory or has been edited. "
    "`profls record` keeps the source maps and the text that ran."
)
_NANOSECONDS_IN_A_SECOND = 1e9
_BASE_TELLS_OF_MISSING_WEIGHT = 1.01
_LEAST_SHARE_OF_GC = 0.05


def join_present(*parts: str | None) -> str:
    """The parts that are not empty, with dots between them."""
    return " · ".join(part for part in parts if part)


def summary(heading: Heading) -> str:
    metric = heading.metric
    text = amount(heading.whole.busy, metric)
    unit_says_it_all = metric.unit == "count" or metric.name in (TIME.name, BYTES.name)
    if not unit_says_it_all:
        text += f" {plain(metric.name, LONGEST_NAME)}"
    elif heading.times and metric.unit == "nanoseconds":
        text += " profiled"  # the elapsed time and the CPU time follow it
    if heading.seconds and not heading.times:
        text += f" in {_seconds(heading.seconds)}"
    if heading.seconds and metric.unit == "bytes" and metric.kind != "held":
        text += f" ({amount(heading.whole.total / heading.seconds, metric)}/s)"
    # Beside a range, the length of the whole run would pass for that of the range.
    times = _run_times(heading.times) if heading.times and not heading.has_time_range else None
    if heading.recording.lacks_files:
        text += " from part of the run's files"
    return join_present(text, *map(plain, heading.filters), times)


def _run_times(times: RunTimes) -> str:
    cpu = "" if times.cpu is None else f", {_seconds(times.cpu)} CPU"
    return f"{_seconds(times.elapsed)} elapsed{cpu}"


def _seconds(seconds: float) -> str:
    return duration(seconds * _NANOSECONDS_IN_A_SECOND)


def recorded(recording: RecordingFacts) -> str:
    return f"recorded {age(recording.started)}"


def warnings(heading: Heading) -> list[str]:
    """Sentences on what was left out in reading and placing the recording. A terminal gets these apart."""
    every = heading.recording.warnings
    sentences = [plain(f"{each[:1].upper()}{each[1:]}.") for each in every[:_MOST_WARNINGS]]
    if len(every) > _MOST_WARNINGS:
        sentences.append(f"`profls doctor` has {len(every) - _MOST_WARNINGS} more.")
    return sentences


def notes(heading: Heading) -> list[str]:
    """Sentences that qualify the figures."""
    whole = heading.whole
    base = amount(whole.base, heading.metric)
    found = []
    if whole.idle:
        found.append(f"Shares leave out {amount(whole.idle, heading.metric)} in which the program was idle.")
    if heading.parked:
        found.append(
            f"The figures leave out {duration(heading.parked)} in which threads or tasks were parked, waiting for work "
            "or for each other; the metric parked has that time."
        )
    if heading.times and heading.metric.unit != "bytes":
        found += _garbage_collection(heading.times)
    if heading.without_stack:
        found.append(f"The figures leave out {amount(heading.without_stack, heading.metric)} recorded without a stack.")
    if whole.is_signed:
        found.append(f"Some weights are negative; shares are of their absolute sum, {base}.")
    elif whole.base > _BASE_TELLS_OF_MISSING_WEIGHT * whole.total:
        found.append(f"Self weights miss part of the run; shares are of its largest total, {base}.")
    found += second_metrics.notes(heading)
    if heading.has_only_pairs:
        found.append(
            "Deeper rows cover the whole run: this profile records pairs of caller and callee, and not whole stacks. "
            "So a row has all the calls between its two functions, and may be heavier than the row above it."
        )
    if heading.namesakes:
        found.append(f"These are the figures of {heading.namesakes} functions that have this name, taken together.")
    if heading.lacks_generated_lines:
        found.append(f"Some lines are left out. {WHY_NO_LINES}")
    if heading.comparison and heading.has_time_range:
        found.append(
            "The range is compared with the same seconds of the baseline, in which it may have done other work."
        )
    if heading.comparison:
        found += comparison_notes(heading.comparison)
    return found + [plain(caveat, _LONGEST_CAVEAT) for caveat in heading.caveats]


def why_no_rows(heading: Heading, lead: Lead) -> str | None:
    """For an empty table, if the recording or the filters are the cause."""
    if not heading.whole.base:
        return "The filters leave no samples." if heading.filters else "This profile has no samples."
    if lead != "pair" and not heading.recording.has_lines:
        return "This profile records functions, and no lines."
    return None


def _garbage_collection(times: RunTimes) -> list[str]:
    # Several processes can collect for longer than the run took.
    whole = max(times.elapsed, times.cpu or 0)
    if not times.gc or not whole or times.gc < whole * _LEAST_SHARE_OF_GC:
        return []
    took = f"Garbage collection took {_seconds(times.gc)}, {percent(min(times.gc / whole, 1))} of the run."
    if times.has_gc_frame:
        return [f"{took} It shows as <GC> below whichever line was allocating, which is seldom the cause."]
    return [f"{took} It has no row of its own, so code that was allocating then may look slower than it is."]
