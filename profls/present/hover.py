"""A hover, as plain Markdown. Its table is padded, since Neovim and Helix show a table's source."""

import math
from collections.abc import Iterator, Sequence

from profls.present import changes, labels, summaries
from profls.present.escaping import code, markdown
from profls.present.numbers import amount, duration, percent
from profls.queries.details import Details, FunctionList, Reading
from profls.queries.replies import (
    CPU,
    PEAK_BYTES,
    RETAINED_BYTES,
    SAMPLES,
    TIME,
    TRACED,
    Change,
    Comparison,
    Heading,
    PlacedCall,
    Row,
)

_TITLES = {
    SAMPLES: "Samples",
    TRACED: "Traced time",
    TIME: "Recorded time",
    CPU: "CPU time",
    PEAK_BYTES: "Held at the peak",
    RETAINED_BYTES: "Retained",
}
_KINDS_OF_CODE = {
    "v8js": "JavaScript",
    "cpython": "Python",
    "jvm": "JVM",
    "go": "Go",
    "ruby": "Ruby",
    "php": "PHP",
    "perl": "Perl",
    "dotnet": ".NET",
    "beam": "Erlang",
    "luajit": "Lua",
    "rust": "Rust",
    "native": "native",
    "kernel": "kernel",
}
_MOST_FUNCTIONS = 20
_MOST_CALL_SITES = 5
_MOST_BINARIES = 3
_NARROWEST_COLUMN = 3
_DEVIATIONS_FOR_95_PERCENT = 1.96

# Samples are sparse if they are this many intervals apart, in a place with this share of the traced time.
_SPARSE_INTERVALS = 2
_SPARSE_SHARE = 0.01


def hover(details: Details, tables_are_rendered: bool) -> str:
    place = details.place
    subject = f"**{code(place.name)}**" if place.name else f"**Line {place.line}**"
    paragraphs = [f"{subject} · {_origin(details.heading)}"]
    if place.stale:
        paragraphs.append("**Stale:** this text has changed since the recording, or the recording does not fit it.")
    # VS Code draws a table with no space between its columns.
    paragraphs.append(_table(details, gap="&emsp;" if tables_are_rendered else ""))
    if disagreement := _disagreement(details):
        paragraphs.append(disagreement)
    if details.heading.comparison:
        paragraphs.append(_comparison(details, details.heading.comparison))
    if details.callers:
        more = f"and {details.more_callers} more, in Show Callers" if details.more_callers else None
        paragraphs.append(_calls("Called from", details, details.callers, more))
    if details.callees:
        more = "and more, in Show Callees" if details.has_more_callees else None
        paragraphs.append(_calls("Calls", details, details.callees, more))
    paragraphs += _remarks(details)
    paragraphs.append(_about_the_recording(details))
    return "\n\n".join(paragraphs)


def function_list(found: FunctionList) -> str:
    lines = [f"**Hot functions on this line** · {_origin(found.heading)}", ""]
    for function in sorted(found.functions, key=lambda each: -abs(each.figures.self))[:_MOST_FUNCTIONS]:
        label = markdown(labels.lens(found.heading, function))
        lines.append(f"- {code(function.place.name)} at column {function.place.columns.start + 1}: {label}")
    if len(found.functions) > _MOST_FUNCTIONS:
        lines.append(f"- and {len(found.functions) - _MOST_FUNCTIONS} lighter ones")
    return "\n".join(lines)


def _origin(heading: Heading) -> str:
    return f"{code(heading.recording.name)} · {summaries.recorded(heading.recording)}"


def _table(details: Details, gap: str) -> str:
    rows = [["", "self", "total"]]
    estimates = [""]
    for reading in details.readings:
        title = _TITLES.get(reading.metric) or markdown(reading.metric.name)
        rows.append([title, _cell(reading, reading.figures.self), _cell(reading, reading.figures.total)])
        estimates.append(_estimate(reading, details.interval))
    if any(estimates):
        rows = [[*row, estimate] for row, estimate in zip(rows, estimates, strict=True)]
    rows = [[cell + gap for cell in row] for row in rows]
    widths = [max(_NARROWEST_COLUMN, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, [":".ljust(width, "-") for width in widths])
    padded = [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _cell(reading: Reading, weight: float | None) -> str:
    if weight is None:
        return "not recorded"
    share = reading.whole.share(weight)
    margin = ""
    if reading.is_sample_count and 0 < share < 1:
        deviation = math.sqrt(share * (1 - share) / reading.whole.base)
        margin = f" ±{100 * _DEVIATIONS_FOR_95_PERCENT * deviation:.1f}"
    return markdown(f"{amount(weight, reading.metric, named=False)} ({percent(share)}{margin})")


def _estimate(reading: Reading, interval: float | None) -> str:
    if not (reading.is_sample_count and interval) or reading.is_of_another_recording:
        return ""
    return f"≈ {duration(reading.figures.weight * interval)} at {duration(interval)} a sample"


def _disagreement(details: Details) -> str | None:
    readings = {reading.metric.name: reading for reading in details.readings if not reading.is_of_another_recording}
    samples = readings.get(SAMPLES.name)
    traced = readings.get(TRACED.name)
    if not (samples and traced and samples.figures.total and traced.figures.total):
        return None
    spacing = traced.figures.total / samples.figures.total
    by_count = samples.whole.share(samples.figures.total)
    by_time = traced.whole.share(traced.figures.total)
    shares_differ = labels.differ(by_count, by_time)
    are_far_apart = details.interval is not None and spacing > _SPARSE_INTERVALS * details.interval
    if (are_far_apart and by_time > _SPARSE_SHARE) or (shares_differ and by_time > by_count):
        return (
            f"Traced time is far above what the samples suggest: they are {duration(spacing)} apart here, so the "
            "thread was probably waiting. The profile does not show what happened between them."
        )
    if shares_differ:
        return (
            f"Samples and traced time disagree: this has {percent(by_count)} of the samples but {percent(by_time)} of "
            "the traced time, because samples elsewhere are further apart, probably while a thread was waiting."
        )
    return None


def _comparison(details: Details, comparison: Comparison) -> str:
    heading = details.heading

    def item(column: str, weight: float | None, change: Change | None) -> str | None:
        if change is None or weight is None or math.isnan(change.baseline) or not (weight or change.baseline):
            return None
        return f"{column}: {changes.before_and_after(heading, comparison, weight, change)}"

    items = [
        changes.whole_change(heading, comparison),
        item("self", details.figures.self, details.figures.self_change),
        item("total", details.figures.total, details.figures.total_change),
    ]
    title = f"Against {code(comparison.recording.name)}, {summaries.recorded(comparison.recording)}:"
    return "\n".join([title, *(f"- {markdown(each)}" for each in items if each)])


def _calls(title: str, details: Details, rows: Sequence[Row], more: str | None) -> str:
    lines = [f"{title} (shares of the total here):"]
    for row in rows:
        words = [code(labels.row_name(row))]
        if row.location and row.short_place:
            words.append(code(labels.file_and_line(*row.short_place)))
        words.append(markdown(_weight_of_call(details, row.figures.total)))
        lines.append(f"- {' '.join(words)}")
        if len(row.placed_calls) > 1:
            lines += _call_sites(details, row.placed_calls)
    if more:
        lines.append(f"- {more}")
    return "\n".join(lines)


def _call_sites(details: Details, calls: Sequence[PlacedCall]) -> Iterator[str]:
    for call in calls[:_MOST_CALL_SITES]:
        yield f"  - at {code(labels.file_and_line(*call.place))} {markdown(_weight_of_call(details, call.weight))}"
    if len(calls) > _MOST_CALL_SITES:
        yield f"  - and {len(calls) - _MOST_CALL_SITES} more"


def _weight_of_call(details: Details, weight: float | None) -> str:
    if weight is None:
        return "weight not recorded"
    share = percent(weight / details.figures.total) if details.figures.total else None
    return summaries.join_present(share, amount(weight, details.heading.metric))


def _remarks(details: Details) -> Iterator[str]:
    if details.libraries:
        yield f"Only my code: self includes what was spent in {_listed(details.libraries)}."
    if details.has_generated_lines:
        yield markdown(f"Its lines have no figures. {summaries.WHY_NO_LINES}")
    if details.inlined and details.place.name:
        inlined = markdown(amount(details.inlined, details.heading.metric))
        yield f"{inlined} of self is code that V8 inlined from other functions; `--no-turbo-inlining` keeps them apart."
    elif details.inlined:
        yield "V8 inlined this line into a caller, and counts it in that caller's self and not in this function's."


def _about_the_recording(details: Details) -> str:
    heading = details.heading
    unescaped = [f"The whole is {summaries.summary(heading)}.", *summaries.notes(heading), *summaries.warnings(heading)]
    sentences = [markdown(each) for each in unescaped]
    ran = []
    if details.frame_types:
        ran.append(f"as {' and '.join(_KINDS_OF_CODE.get(each) or code(each) for each in details.frame_types)} code")
    if details.binaries:
        ran.append(f"in {_listed(details.binaries[:_MOST_BINARIES])}")
    if ran:
        sentences.append(f"This ran {' '.join(ran)}.")
    return " ".join(sentences)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(code, names))
