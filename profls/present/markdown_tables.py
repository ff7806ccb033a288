"""Rows as Markdown tables, for reports and for agents. All text from a profile or a source stands in code spans."""

from collections.abc import Callable, Mapping, Sequence

from profls.present import changes, places, second_metrics, summaries
from profls.present.escaping import code, code_in_a_cell, plain, prose_for_a_forge
from profls.present.numbers import amount, counted, percent
from profls.queries.basis import Basis
from profls.queries.replies import Heading, Lead, Location, Row
from profls.queries.report import LineEdit, is_of_a_function

LONGEST_ANSWER = 5900
"""In characters. It leaves a little room below 6,000 for what a caller puts around it."""
_LONGEST_NAME = 80
_LONGEST_PLACE = 120
_LONGEST_SOURCE = 100
_MOST_CALL_SITES = 3
_MOST_CHARACTERS_OF_NOTES = 1800


def rows_that_fit(render: Callable[[int], str], limit: int) -> int:
    """How many rows, up to `limit`, leave the text short enough."""
    rows = limit
    while len(text := render(rows)) > LONGEST_ANSWER and rows > 0:
        rows = min(rows - 1, rows * LONGEST_ANSWER // len(text))
    return rows


def recording_line(basis: Basis) -> str:
    heading = basis.heading
    name = code(shortened(heading.recording.name, _LONGEST_NAME))
    summary = prose_for_a_forge(shortened(summaries.summary(heading), _LONGEST_PLACE * 3))
    line = f"{name}, {summaries.recorded(heading.recording)}: {summary}."
    if basis.runs > 1:
        line += f" These amounts, and those below, are sums over the {basis.runs} runs."
    comparison = heading.comparison
    if comparison and comparison.change.is_process_time:
        before = prose_for_a_forge(amount(comparison.change.baseline_weight, heading.metric))
        after = prose_for_a_forge(amount(heading.whole.busy, heading.metric))
        line += (
            " Amounts below are the profiler's, while the verdict is on the time that the system measured. "
            f"By the profiler, the same work went from {before} to {after}."
        )
    return line


def verdict_line(heading: Heading) -> str:
    comparison = heading.comparison
    assert comparison
    change = prose_for_a_forge(changes.whole_change(heading, comparison))
    baseline = code(shortened(comparison.recording.name, _LONGEST_NAME))
    return f"**{changes.headline(heading, comparison)}** Against {baseline}, the {change}."


def caveats(heading: Heading, further: Sequence[str] = ()) -> str:
    """A list. If there are too many, it says how to see the rest. `further` are in Markdown already."""
    warnings = [f"{each[:1].upper()}{each[1:]}." for each in heading.recording.warnings]
    notes = [*map(prose_for_a_forge, warnings), *further, *map(prose_for_a_forge, summaries.notes(heading))]
    items = [f"- {note}" for note in notes]
    kept: list[str] = []
    for item in items:
        if sum(map(len, [*kept, item])) <= _MOST_CHARACTERS_OF_NOTES:
            kept.append(item)
    if len(kept) < len(items):
        kept.append(f"- `profls info` prints {counted(len(items) - len(kept), 'more note')}.")
    return "\n".join(kept)


def function_table(heading: Heading, rows: Sequence[Row], what: str = "function") -> str:
    titles = ["self", "total", *_titles_beside(heading, rows), what, "place"]
    body = []
    for row in rows:
        weights = [_weight(heading, row.figures.self), _weight(heading, row.figures.total)]
        body.append([*weights, *_beside(heading, rows, row, "self"), _name(row), _place(row)])
    return _table(titles, body)


def line_table(heading: Heading, rows: Sequence[Row], edits: Mapping[Location, LineEdit]) -> str:
    titles = ["self", *_titles_beside(heading, rows), "place", "function", "source"]
    body = [
        [
            _weight(heading, row.figures.self),
            *_beside(heading, rows, row, "self"),
            _place(row),
            _name(row),
            _edited_source(row, edits.get(row.location) if row.location else None),
        ]
        for row in rows
    ]
    return _table(titles, body)


def path_table(heading: Heading, rows: Sequence[Row]) -> str:
    body = []
    for row in rows:
        if row.calls_folded:
            body.append(["", f"⋯ {counted(row.calls_folded, 'call')}", "", ""])
        body.append([_weight(heading, row.figures.total), _name(row), _place(row), _source(row)])
    return _table(["along the path", "function", "place", "source"], body)


def call_table(heading: Heading, rows: Sequence[Row], what: str) -> str:
    body = [
        [_weight(heading, row.figures.total), *_beside(heading, rows, row, "pair"), _name(row), _calls(heading, row)]
        for row in rows
    ]
    return _table(["through the calls", *_titles_beside(heading, rows), what, "called at"], body)


def shortened(text: str, longest: int) -> str:
    """The limit holds after control characters have been spelled out too."""
    return plain(plain(text, longest), longest)


def source_text(row: Row) -> str | None:
    """Only the workspace's own source is quoted."""
    return shortened(row.location.line_text.strip(), _LONGEST_SOURCE) if row.own_path and row.location else None


def old_source_text(edit: LineEdit) -> str:
    return shortened(edit.old_text, _LONGEST_SOURCE)


def _table(titles: list[str], body: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [titles, ["---"] * len(titles), *body])


def _weight(heading: Heading, weight: float | None) -> str:
    if weight is None:
        return "not recorded"
    return f"{percent(heading.whole.share(weight))} ({amount(weight, heading.metric, named=False)})"


def _are_compared(rows: Sequence[Row]) -> bool:
    return any(row.figures.self_change for row in rows)


def _titles_beside(heading: Heading, rows: Sequence[Row]) -> list[str]:
    seconds = second_metrics.shown(heading) if any(row.figures.also for row in rows) else []
    titles = [f"self {code_in_a_cell(shortened(second.metric.name, _LONGEST_NAME))}" for second in seconds]
    return ["change", *titles] if _are_compared(rows) else titles


def _beside(heading: Heading, rows: Sequence[Row], row: Row, lead: Lead) -> list[str]:
    cells = [changes.difference(heading, row.figures, lead)] if _are_compared(rows) else []
    for second in second_metrics.shown(heading) if any(each.figures.also for each in rows) else []:
        figures = (row.figures.also or {}).get(second.metric.name)
        cells.append(amount(figures.self, second.metric, named=False) if figures else "not known")
    return cells


def _name(row: Row) -> str:
    name = places.name_of(row)
    return code_in_a_cell(shortened(places.short_path(name) if row.file == row.name else name, _LONGEST_NAME))


def _place(row: Row) -> str:
    place = places.place_of(row)
    return _path_cell(place) + (" (stale)" if row.is_stale else "") if place else ""


def _path_cell(place: str) -> str:
    """The end of a long path says more than its start."""
    text = plain(place)
    return code_in_a_cell(text if len(text) <= _LONGEST_PLACE else f"…{text[-_LONGEST_PLACE:]}")


def _source(row: Row) -> str:
    text = source_text(row)
    return code_in_a_cell(text) if text else ""


def _edited_source(row: Row, edit: LineEdit | None) -> str:
    if edit is None:
        return f"{_source(row)} (the whole function)" if is_of_a_function(row) else _source(row)
    if edit.is_deleted:
        return "(a line that has been deleted from this function)"
    return f"{_source(row)} (edited; the baseline ran {code_in_a_cell(old_source_text(edit))})"


def _calls(heading: Heading, row: Row) -> str:
    calls = row.placed_calls
    if len(calls) == 1:
        return _path_cell(places.place_of_call(calls[0]))
    sites = [f"{_path_cell(places.place_of_call(call))} {percent(heading.whole.share(call.weight))}" for call in calls]
    more = [f"and {len(sites) - _MOST_CALL_SITES} more"] if len(sites) > _MOST_CALL_SITES else []
    if not sites:
        return f"not recorded; it is defined at {_place(row)}" if _place(row) else "not recorded"
    return ", ".join([*sites[:_MOST_CALL_SITES], *more])
