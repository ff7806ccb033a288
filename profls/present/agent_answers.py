"""What the MCP tools say: a short text, and the same rows as structured content."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from profls.present import markdown_tables as tables
from profls.present import places, report, terminal
from profls.present.agent_json import AnswerJson, PlacedRowJson, answer_json, figures_json, rows_json
from profls.present.doctor import doctor_json
from profls.present.escaping import code, code_block
from profls.present.labels import file_and_line
from profls.present.numbers import amount, counted, percent
from profls.queries.annotations import Annotation, Annotations
from profls.queries.doctor import Checkup
from profls.queries.replies import Heading, Lead, Row, Table
from profls.queries.report import Ranking, Report

_LONGEST_NAME = 120
_LONGEST_LINE_OF_THE_DOCTOR = 300
_MOST_LISTED_BY_THE_DOCTOR = 20
_FEWER = "Narrow the question with `focus`, `called_from` or `only_my_code` to see the rest."


class Answer(NamedTuple):
    text: str
    structured: Struct


def _fitted(answer_with: Callable[[int], Answer], limit: int) -> Answer:
    return answer_with(tables.rows_that_fit(lambda rows: answer_with(rows).text, limit))


def _answer(heading: Heading, parts: Sequence[str | None], shown: Sequence[Row], structured: AnswerJson) -> Answer:
    opening = [tables.verdict_line(heading)] if heading.comparison else []
    opening.append(tables.recording_line(heading))
    text = report.paragraphs(*opening, *parts, structured.left_out, report.caveats_of(heading, shown))
    return Answer(text, structured)


def _lighter_rows(rankings: Sequence[Ranking], rows: int, limit: int) -> str | None:
    if any(len(ranking.rows) > rows for ranking in rankings):
        return f"Only the first {rows} rows fit, and not {limit}. {_FEWER}"
    return "Lighter rows are left out; raise `limit` for more." if any(each.has_more for each in rankings) else None


def hot_spots(heading: Heading, lines: Ranking, groups: Ranking, what: str, lead: Lead, limit: int) -> Answer:
    def answer_with(rows: int) -> Answer:
        own, others = lines.rows[:rows], groups.rows[:rows]
        parts = report.own_line_sections(heading, lines, rows)
        parts += [f"**Hottest {what}s by {lead}**", tables.function_table(heading, others, what)]
        structured = answer_json(heading, rows_json(heading, others, lead), _lighter_rows([lines, groups], rows, limit))
        structured.lines = rows_json(heading, own, "self", with_source=True)
        return _answer(heading, parts if heading.whole.base else [report.no_samples(heading)], own + others, structured)

    return _fitted(answer_with, limit)


def hot_path(heading: Heading, stops: list[Row], limit: int) -> Answer:
    def answer_with(rows: int) -> Answer:
        shown = report.short_path(stops, rows)
        left_out = None
        if len(shown) < len(stops):
            left_out = (
                f"{len(stops) - len(shown)} of {len(stops)} calls are folded; raise `limit`, or start at a `name`."
            )
        parts = ["**Hot path**, from the outermost call. At each step it takes the heaviest call."]
        parts.append(tables.path_table(heading, shown) if stops else "There is none from here.")
        return _answer(heading, parts, shown, answer_json(heading, rows_json(heading, shown, "pair", True), left_out))

    return _fitted(answer_with, limit)


def calls(heading: Heading, table: Table, found: Ranking, what: str, limit: int) -> Answer:
    """`what` is "caller" or "callee"."""

    def answer_with(rows: int) -> Answer:
        shown = found.rows[:rows]
        parts = [_subject(heading, table.subject)]
        parts.append(tables.call_table(heading, shown, what) if found.rows else f"No {what} is recorded.")
        left_out = _lighter_rows([found], rows, limit)
        return _answer(heading, parts, shown, answer_json(heading, rows_json(heading, shown, "pair"), left_out))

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
    heading = found.heading

    def answer_with(rows: int) -> Answer:
        functions, lines = found.functions.rows[:rows], found.lines.rows[:rows]
        left_out = _lighter_rows([found.functions, found.lines], rows, limit)
        structured = answer_json(heading, rows_json(heading, functions, "self"), left_out)
        structured.lines = rows_json(heading, lines, "self", with_source=True)
        return _answer(heading, report.changed_sections(found, rows), functions + lines, structured)

    return _fitted(answer_with, limit)


def annotated(found: Annotations, path: str, limit: int) -> Answer:
    heading = found.heading
    lines = _heaviest_first(found.lines)
    functions = _heaviest_first(found.functions)

    def answer_with(rows: int) -> Answer:
        shown = replace(found, lines=_in_text_order(lines[:rows]), functions=_in_text_order(functions[:rows]))
        left_out = f"Lines below {found.threshold:g}% are left out."
        if len(lines) > rows or len(functions) > rows:
            left_out = (
                f"{counted(max(len(lines) - rows, 0), 'lighter line')} of this file left out; raise `limit` for more."
            )
        structured = answer_json(heading, _annotations_json(shown, shown.functions, path), left_out)
        structured.lines = _annotations_json(shown, shown.lines, path)
        legend = "A bar marks a line's own weight, → what it passes to the function named, and ┌ a whole function."
        title = f"{code(tables.shortened(path, _LONGEST_NAME))} as it is now. {legend}"
        return _answer(heading, [title, code_block(list(terminal.annotated_source_lines(shown)))], [], structured)

    return _fitted(answer_with, limit)


def _heaviest_first(annotations: Sequence[Annotation]) -> list[Annotation]:
    hot = [each for each in annotations if each.is_hot]
    return sorted(hot, key=lambda each: (-abs(each.figures.weight), -abs(each.figures.self)))


def _in_text_order(annotations: Sequence[Annotation]) -> list[Annotation]:
    return sorted(annotations, key=lambda each: (each.place.cell or 0, each.place.line))


def _annotations_json(found: Annotations, annotations: Sequence[Annotation], path: str) -> list[PlacedRowJson]:
    rows = []
    for each in annotations:
        place = file_and_line(path, each.place.cell, each.place.line)
        rows.append(figures_json(found.heading, each.figures, "total", each.place.name, place))
        rows[-1].stale = each.place.stale
    return rows


def diagnosis(checkup: Checkup) -> Answer:
    structured = doctor_json(checkup)
    lines = [tables.shortened(line, _LONGEST_LINE_OF_THE_DOCTOR) for line in structured.text.split("\n")]

    def text_with(count: int) -> str:
        rest = "Run `profls doctor` in a shell for the rest." if count < len(lines) else None
        return report.paragraphs(code_block(lines[:count]), rest)

    text = text_with(tables.rows_that_fit(text_with, len(lines)))
    most = _MOST_LISTED_BY_THE_DOCTOR
    return Answer(
        text, replace(structured, text=text, profiles=structured.profiles[:most], unplaced=structured.unplaced[:most])
    )
