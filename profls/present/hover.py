"""A hover, as plain padded Markdown: Neovim and Helix show a table's source."""

import math
from collections.abc import Iterator, Sequence

from profls.analysis.compare import Change
from profls.present import labels
from profls.present.escaping import code, markdown
from profls.present.numbers import amount, duration, percent
from profls.queries.annotations import Annotator, Figure
from profls.queries.details import Details, Neighbour, Reading

_TITLES = {"samples": "Samples", "traced": "Traced time", "time": "Recorded time", "cpu": "CPU time"}


def hover(details: Details, is_rendered: bool) -> str:
    """`is_rendered` is for VS Code, which draws tables with no space between the columns."""
    view, place = details.view, details.figure.place
    subject = f"**{code(place.name)}**" if place.name else f"**Line {place.line}**"
    paragraphs = [f"{subject} · {code(view.recording.name)} · {labels.recorded(view.recording)}"]
    if place.stale:
        paragraphs.append("**Stale:** this text has changed since the recording, or the recording does not fit it.")
    paragraphs += [_table(details, "&emsp;" * is_rendered), *_disagreement(details), *_comparison(details)]
    paragraphs += _calls("Called from", details, details.callers, details.more_callers)
    paragraphs += _calls("Calls", details, details.callees)
    paragraphs += _context(details)
    return "\n\n".join(paragraphs)


def function_list(annotator: Annotator, figures: Sequence[Figure]) -> str:
    """For a minified line, which holds too many functions for lenses."""
    view = annotator.view
    rows = [
        f"- {code(each.place.name)} at column {each.place.columns[0] + 1}: {markdown(labels.lens(annotator, each))}"
        for each in sorted(figures, key=lambda each: -abs(each.self))[:20]
    ]
    return (
        f"**Hot functions on this line** · {code(view.recording.name)} · {labels.recorded(view.recording)}\n\n"
        + "\n".join(rows)
    )


def _table(details: Details, gap: str) -> str:
    profile = details.view.recording.profile
    rows = [["", "self", "total", ""]]
    for reading in details.readings:
        metric = reading.metric
        is_count = metric.name == "samples" and metric.name in profile.sampled
        estimate = ""
        if is_count and profile.interval:
            count = reading.self if reading.total is None else reading.total
            estimate = f"≈ {duration(count * profile.interval)} at {duration(profile.interval)} a sample"
        title = _TITLES.get(metric.name) if metric.name == "samples" or metric.unit == "nanoseconds" else None
        cells = [_cell(reading, weight, is_count) for weight in (reading.self, reading.total)]
        rows.append([title or markdown(metric.name), *cells, estimate])
    rows = rows if any(row[3] for row in rows) else [row[:3] for row in rows]
    rows = [[cell + gap for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, [":".ljust(width, "-") for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _cell(reading: Reading, weight: float | None, is_count: bool) -> str:
    if weight is None:
        return "not recorded"
    share, error = reading.whole.share(weight), ""
    if is_count and 0 < share < 1:  # the 95% interval of a proportion
        error = f" ±{196 * math.sqrt(share * (1 - share) / reading.whole.base):.1f}"
    return markdown(f"{amount(weight, reading.metric, named=False)} ({percent(share)}{error})")


def _disagreement(details: Details) -> Iterator[str]:
    readings = {reading.metric.name: reading for reading in details.readings}
    samples, traced = readings.get("samples"), readings.get("traced")
    if not (samples and traced and samples.total and traced.total):
        return
    interval, spacing = details.view.recording.profile.interval, traced.total / samples.total
    by_count, by_time = samples.whole.share(samples.total), traced.whole.share(traced.total)
    is_sparse = interval is not None and spacing > 2 * interval and by_time > 0.01
    if is_sparse or (labels.differ(by_count, by_time) and by_time > by_count):
        yield (
            f"Traced time is far above what the samples suggest: they are {duration(spacing)} apart here, so the "
            "thread was probably waiting. The profile does not show what happened between them."
        )
    elif labels.differ(by_count, by_time):
        yield (
            f"Samples and traced time disagree: this has {percent(by_count)} of the samples but {percent(by_time)} of "
            "the traced time, because samples elsewhere are further apart, probably while a thread was waiting."
        )


def _comparison(details: Details) -> Iterator[str]:
    view, figure = details.view, details.figure
    if not view.baseline:
        return

    def line(column: str, now: float | None, change: Change | None) -> Iterator[str]:
        if change and now is not None and (now or change.baseline) and not math.isnan(change.baseline):
            verdict = ", within noise" if change.beyond_noise is False else ""
            shares = f"{percent(labels.baseline_share(view, change))} → {percent(view.sides[0].whole.share(now))}"
            yield f"{column}: {amount(change.baseline, view.metric)} → {amount(now, view.metric)} ({shares}{verdict})"

    lines = [
        labels.whole_change(view) or "",
        *line("self", figure.self, figure.self_change),
        *line("total", figure.total, figure.total_change),
    ]
    items = "".join(f"\n- {markdown(each)}" for each in lines)
    yield f"Against {code(view.baseline.name)}, {labels.recorded(view.baseline)}:{items}"


def _calls(title: str, details: Details, neighbours: Sequence[Neighbour], more: int = 0) -> Iterator[str]:
    figure, lines = details.figure, [f"{title} (shares of the total here):"]
    for row, site, name in neighbours:
        where = f" {code(f'{site.path.name}:{site.place.line}')}" if site else ""
        weight = "weight not recorded" if row.total is None else amount(row.total, details.view.metric)
        share = f"{percent(row.total / figure.total)} · " if figure.total and row.total is not None else ""
        lines.append(f"- {code(name)}{where} {markdown(share + weight)}")
    if neighbours:
        yield "\n".join(lines + [f"- and {more} more"] * bool(more))


def _context(details: Details) -> Iterator[str]:
    view = details.view
    if details.libraries:
        yield f"Only my code: self includes what was spent in {', '.join(map(code, details.libraries))}."
    if details.inlined and details.figure.place.name:
        inlined = markdown(amount(details.inlined, view.metric))
        yield f"{inlined} of self is code that V8 inlined from other functions; `--no-turbo-inlining` keeps them apart."
    elif details.inlined:
        yield "V8 inlined this line into a caller, and counts it in that caller's self and not in this function's."
    origin = [f"{', '.join(map(code, details.types))} frames"] if details.types else []
    origin += [f"in {', '.join(map(code, details.binaries[:3]))}"] if details.binaries else []
    warnings = [f"{warning[:1].upper()}{warning[1:]}." for warning in view.recording.profile.warnings[:3]]
    sentences = [markdown(each) for each in (f"The whole is {labels.summary(view)}.", *labels.notes(view), *warnings)]
    yield " ".join([*sentences, *([f"Recorded as {' '.join(origin)}."] if origin else [])])
