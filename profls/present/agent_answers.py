"""What the MCP tools say: a short text, and the same rows as structured content."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from profls.present import markdown_tables as tables
from profls.present import places, report, terminal
from profls.present.agent_json import (
    AnswerJson,
    PlacedRowJson,
    answer_json,
    changed_lines_json,
    figures_json,
    path_json,
    rows_json,
)
from profls.present.doctor import doctor_json
from profls.present.escaping import code, code_block
from profls.present.labels import file_and_line
from profls.present.numbers import amount, counted, percent
from profls.queries.annotations import Annotation, Annotations
from profls.queries.basis import Basis
from profls.queries.doctor import Checkup
from profls.queries.replies import Heading, Lead, Row, Table
from profls.queries.report import Ranking, Report
from profls.queries.session import ComparedRuns

_LONGEST_NAME = 120
_LONGEST_LINE_OF_THE_DOCTOR = 300
_FEWER = "Narrow the question with `focus`, `called_from` or `only_my_code` to see the rest."
_MOST_RUNS_NAMED = 5
_LONGEST_LIST_OF_RUNS = 600
_LEGEND = "A bar marks a line's self, → what it passes to the function named, and ┌ a whole function."
_LEGEND_OF_RARER_MARKS = {
    "+…": "+… means that other functions take part of that.",
    "◌": "◌ stands for the bar of a stale line.",
    " · stale": "A stale figure is of text that has changed since the recording, or that the recording does not fit.",
}


class Answer(NamedTuple):
    text: str
    structured: Struct


def _fitted(answer_with: Callable[[int], Answer], limit: int) -> Answer:
    return answer_with(tables.rows_that_fit(lambda rows: answer_with(rows).text, limit))


def _answer(basis: Basis, parts: Sequence[str | None], shown: Sequence[Row], structured: AnswerJson) -> Answer:
    opening = [tables.verdict_line(basis.heading)] if basis.heading.comparison else []
    opening.append(tables.recording_line(basis))
    text = report.paragraphs(*opening, *parts, structured.left_out, report.caveats_of(basis, shown))
    return Answer(text, structured)


def _lighter_rows(rankings: Sequence[Ranking], rows: int, limit: int) -> str | None:
    if any(len(ranking.rows) > rows for ranking in rankings):
        return f"Only the first {rows} rows fit, and not {limit}. {_FEWER}"
    return "Lighter rows are left out; raise `limit` for more." if any(each.has_more for each in rankings) else None


def hot_spots(basis: Basis, lines: Ranking, groups: Ranking, what: str, lead: Lead, limit: int) -> Answer:
    heading = basis.heading

    def answer_with(rows: int) -> Answer:
        own, others = lines.rows[:rows], groups.rows[:rows]
        parts = report.own_line_sections(heading, lines, rows)
        parts += [f"**Hottest {what}s by {lead}**", tables.function_table(heading, others, what)]
        structured = answer_json(basis, rows_json(heading, others, lead), _lighter_rows([lines, groups], rows, limit))
        structured.lines = rows_json(heading, own, "self", with_source=True)
        return _answer(basis, parts if heading.whole.base else [report.no_samples(heading)], own + others, structured)

    return _fitted(answer_with, limit)


def hot_path(basis: Basis, stops: list[Row], limit: int) -> Answer:
    heading = basis.heading

    def answer_with(rows: int) -> Answer:
        shown = report.short_path(stops, rows)
        left_out = None
        if len(shown) < len(stops):
            left_out = (
                f"{len(stops) - len(shown)} of {len(stops)} calls are folded; raise `limit`, or start at a `name`."
            )
        parts = [f"**Hot path**, by the heaviest call at each step. {report.ABOUT_THE_PATH}"]
        parts.append(tables.path_table(heading, shown) if stops else "There is none from here.")
        return _answer(basis, parts, shown, answer_json(basis, path_json(heading, shown), left_out))

    return _fitted(answer_with, limit)


def calls(basis: Basis, table: Table, found: Ranking, what: str, limit: int) -> Answer:
    """`what` is "caller" or "callee"."""
    heading = basis.heading

    def answer_with(rows: int) -> Answer:
        shown = found.rows[:rows]
        parts = [_subject(heading, table.subject)]
        parts.append(tables.call_table(heading, shown, what) if found.rows else f"No {what} is recorded.")
        left_out = _lighter_rows([found], rows, limit)
        return _answer(basis, parts, shown, answer_json(basis, rows_json(heading, shown, "pair"), left_out))

    return _fitted(answer_with, limit)


def _subject(heading: Heading, row: Row | None) -> str | None:
    if row is None:
        return None
    place = places.place_of(row)
    where = f" at {code(tables.shortened(place, _LONGEST_NAME))}" if place and not heading.namesakes else ""
    weights = [f"{percent(heading.whole.share(row.figures.self))} self"]
    if row.figures.total is not None:
        total = amount(row.figures.total, heading.metric, named=False)
        weights.append(f"{percent(heading.whole.share(row.figures.total))} total ({total})")
    name = code(tables.shortened(places.name_of(row), _LONGEST_NAME))
    return f"{name}{where} has {' and '.join(weights)}. All shares are of the whole."


def comparison(found: Report, limit: int) -> Answer:
    basis = found.basis
    heading = basis.heading

    def answer_with(rows: int) -> Answer:
        functions, lines = found.functions.rows[:rows], found.lines.rows[:rows]
        left_out = _lighter_rows([found.functions, found.lines], rows, limit)
        structured = answer_json(basis, rows_json(heading, functions, "self"), left_out)
        structured.lines = changed_lines_json(heading, lines, found.edits)
        return _answer(basis, report.changed_sections(found, rows), functions + lines, structured)

    return _fitted(answer_with, limit)


def annotated(basis: Basis, found: Annotations, path: str, limit: int) -> Answer:
    lines = _most_telling_first(found.lines)
    functions = _most_telling_first(found.functions)

    def answer_with(rows: int) -> Answer:
        shown = replace(found, lines=_in_text_order(lines[:rows]), functions=_in_text_order(functions[:rows]))
        left_out = f"Lines below {found.threshold:g}% are left out."
        if more := _beyond(rows, line=lines, function=functions):
            remedy = "Raise `limit` for more." if rows == limit else f"No more fit. {_FEWER}"
            left_out = f"These are the heaviest by self and by total. The figures of {more} are left out. {remedy}"
        structured = answer_json(basis, _annotations_json(shown, shown.functions, path), left_out)
        structured.lines = _annotations_json(shown, shown.lines, path)
        source = code_block(list(terminal.annotated_source_lines(shown)))
        legend = [_LEGEND, *(words for mark, words in _LEGEND_OF_RARER_MARKS.items() if mark in source)]
        title = f"{code(tables.shortened(path, _LONGEST_NAME))} as it is now. {' '.join(legend)}"
        return _answer(basis, [title, source], [], structured)

    return _fitted(answer_with, limit)


def _most_telling_first(annotations: Sequence[Annotation]) -> list[Annotation]:
    """The heaviest by self and by total, in turns. By total alone, the calls would crowd out the work."""
    hot = [each for each in annotations if each.is_hot]
    by_self = sorted((each for each in hot if each.figures.self), key=lambda each: -abs(each.figures.self))
    by_total = sorted(hot, key=lambda each: (-abs(each.figures.weight), -abs(each.figures.self)))
    in_turns = [each for pair in zip_longest(by_self, by_total) for each in pair if each]
    return list({id(each): each for each in in_turns}.values())


def _beyond(rows: int, **by_noun: Sequence[Annotation]) -> str:
    return " and ".join(counted(len(each) - rows, noun) for noun, each in by_noun.items() if len(each) > rows)


def _in_text_order(annotations: Sequence[Annotation]) -> list[Annotation]:
    return sorted(annotations, key=lambda each: (each.place.cell or 0, each.place.line))


def _annotations_json(found: Annotations, annotations: Sequence[Annotation], path: str) -> list[PlacedRowJson]:
    rows = []
    for each in annotations:
        place = file_and_line(path, each.place.cell, each.place.line)
        rows.append(figures_json(found.heading, each.figures, "total", each.place.name, place))
        rows[-1].stale = each.place.stale
    return rows


def nothing_to_compare(runs: ComparedRuns) -> str:
    why = "no run of the same command is from before an edit"
    if runs.repeats:
        why = f"the same command has {counted(len(runs.repeats), 'earlier run')}, but of the same source"
    return (
        f"there is nothing to compare {runs.current[0].name} with: {why}. Edit the source and record the same command "
        "again, and the runs so far become the baseline. Or name an earlier profile as `baseline`."
    )


def what_compare_uses(runs: ComparedRuns) -> str:
    if not runs.baseline:
        return f"For `compare`, {nothing_to_compare(runs)}"
    return f"`compare` judges {_names(runs.current)}\nagainst the baseline {_names(runs.baseline)}"


def _names(paths: Sequence[Path]) -> str:
    names = ", ".join(path.name for path in paths[:_MOST_RUNS_NAMED])
    return f"{names} and {len(paths) - _MOST_RUNS_NAMED} more" if len(paths) > _MOST_RUNS_NAMED else names


def diagnosis(checkup: Checkup, about_comparing: str | None, limit: int) -> Answer:
    structured = doctor_json(checkup)
    lines = [tables.shortened(line, _LONGEST_LINE_OF_THE_DOCTOR) for line in structured.text.split("\n")]
    last_lines = ["", *about_comparing.split("\n")] if about_comparing else []
    last_lines = [tables.shortened(line, _LONGEST_LIST_OF_RUNS) for line in last_lines]

    def text_with(count: int) -> str:
        rest = "Run `profls doctor` in a shell for the rest." if count < len(lines) else None
        return report.paragraphs(code_block(lines[:count] + last_lines), rest)

    text = text_with(tables.rows_that_fit(text_with, len(lines)))
    return Answer(
        text, replace(structured, text=text, profiles=structured.profiles[:limit], unplaced=structured.unplaced[:limit])
    )
