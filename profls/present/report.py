"""A report in Markdown, which can be pasted into a pull request or a chat as it is."""

import shlex
from collections.abc import Sequence
from copy import copy

from msgspec import Struct

from profls.present import markdown_tables as tables
from profls.present.escaping import code
from profls.present.numbers import counted
from profls.queries.basis import Basis
from profls.queries.folding import folded_path
from profls.queries.replies import Heading, Row
from profls.queries.report import Ranking, Report

ROWS_BY_DEFAULT = 8
_LONGEST_COMMAND = 160
_STALE = "A place marked stale has changed since the recording, or the recording does not fit it."
_MOST_EDITED_FILES = 3
_LONGEST_PATH = 120
ABOUT_THE_PATH = "Each row calls the next. Its figure is only what goes on along the path, and not its total."
_WITH_LIBRARIES = "A line's self includes that of the library functions that it calls."


class ReportJson(Struct):
    markdown: str


def report_markdown(report: Report, limit: int) -> str:
    def text_with(rows: int) -> str:
        return paragraphs(*_opening(report), *_sections(report, rows), _notes(report))

    return text_with(tables.rows_that_fit(text_with, limit))


def no_samples(heading: Heading) -> str:
    return "The filters leave no samples." if heading.filters else "It has no samples."


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)


def _opening(report: Report) -> list[str]:
    heading = report.basis.heading
    what = tables.recording_line(report.basis)
    if report.command:
        what = f"Profile of {code(tables.shortened(shlex.join(report.command), _LONGEST_COMMAND))} in {what}"
    return [tables.verdict_line(heading), what] if heading.comparison else [what]


def _notes(report: Report) -> str:
    listed = caveats_of(report.basis, [*report.hot_path, *report.functions.rows, *report.lines.rows])
    return listed and f"**Notes**\n\n{listed}"


def caveats_of(basis: Basis, rows: Sequence[Row]) -> str:
    stale = [_STALE] if any(row.is_stale for row in rows) else []
    return tables.caveats(basis.heading, [*notes_on(basis), *stale])


def notes_on(basis: Basis) -> list[str]:
    """In Markdown."""
    notes = []
    if basis.edited_files:
        names = [code(tables.shortened(path, _LONGEST_PATH)) for path in basis.edited_files[:_MOST_EDITED_FILES]]
        more = " and more" if len(basis.edited_files) > len(names) else ""
        notes.append(
            f"The source has changed since the recording, in {', '.join(names)}{more}. "
            "The figures are of the old text; record again to measure the new."
        )
    if basis.uncounted_runs:
        notes.append(
            f"This leaves out {counted(basis.uncounted_runs, 'other run')} of the same command and source. "
            "To count several runs, name all their profiles, or record them with `profls record --repeat N`."
        )
    return notes


def short_path(stops: Sequence[Row], most_rows: int) -> list[Row]:
    return folded_path([copy(stop) for stop in stops], most_rows) if most_rows else []


def _sections(report: Report, rows: int) -> list[str]:
    heading = report.basis.heading
    if heading.comparison:
        return changed_sections(report, rows)
    if not heading.whole.base:
        return [no_samples(heading)]
    sections = []
    if path := short_path(report.hot_path, rows):
        sections += [f"**Hot path**. {ABOUT_THE_PATH}", tables.path_table(heading, path)]
    if functions := report.functions.rows[:rows]:
        sections += ["**Hottest functions**", tables.function_table(heading, functions)]
    return sections + own_line_sections(heading, report.lines, rows)


def own_line_sections(heading: Heading, lines: Ranking, rows: int) -> list[str]:
    if not lines.rows:
        return ["None of it is in the workspace's source; `profls doctor` says why."]
    if not heading.recording.has_lines:
        return ["The profile records functions, and no lines."]
    title = _about_lines(heading, "**Hottest lines of your code**")
    return [title, tables.line_table(heading, lines.rows[:rows], edits={})] if rows else []


def _about_lines(heading: Heading, title: str) -> str:
    return f"{title}. {_WITH_LIBRARIES}" if heading.has_stacks else title


def changed_sections(report: Report, rows: int) -> list[str]:
    heading = report.basis.heading
    if not report.functions.rows and not report.lines.rows:
        return ["No function and no line is shown to have changed."]
    sections = []
    if functions := report.functions.rows[:rows]:
        sections += [
            _title("Functions that changed", report.functions, rows),
            tables.function_table(heading, functions),
        ]
    if lines := report.lines.rows[:rows]:
        title = _about_lines(heading, _title("Lines of your code that changed", report.lines, rows))
        sections += [title, tables.line_table(heading, lines, report.edits)]
    if report.functions.callers_left_out or report.lines.callers_left_out:
        sections.append("Callers whose total changed, and not their own work, are left out.")
    return sections


def _title(text: str, ranking: Ranking, rows: int) -> str:
    is_cut = ranking.has_more or len(ranking.rows) > rows
    return f"**{text}**, the first {rows}" if is_cut else f"**{text}**"
