"""The structured content of the MCP tools. It has the rows of the text, with exact weights.

The keys are a promise: only ever add to them.
"""

from collections.abc import Mapping, Sequence

from msgspec import UNSET, Struct, UnsetType

from profls.present import changes, json_replies, places, summaries
from profls.present.json_types import SecondFiguresJson, WholeJson
from profls.present.markdown_tables import old_source_text, source_text
from profls.present.numbers import number
from profls.present.report import notes_on
from profls.queries.basis import Basis
from profls.queries.replies import Figures, Heading, Lead, Location, Row, Verdict
from profls.queries.report import LineEdit

_DECIMALS_OF_A_SHARE = 4


class CallJson(Struct, kw_only=True):
    place: str
    total: float | None


class PlacedRowJson(Struct, kw_only=True):
    name: str
    place: str
    self: float | None
    total: float | None
    share: float
    """Of the weight that the row is ranked by."""
    source: str | UnsetType = UNSET
    baseline_source: str | UnsetType = UNSET
    deleted: bool | UnsetType = UNSET
    stale: bool | UnsetType = UNSET
    calls: list[CallJson] | UnsetType = UNSET
    baseline_self: float | UnsetType | None = UNSET
    baseline_total: float | UnsetType | None = UNSET
    verdict: Verdict | UnsetType | None = UNSET
    also: dict[str, SecondFiguresJson] | UnsetType = UNSET


class AnswerJson(Struct, kw_only=True):
    recording: str
    metric: str
    unit: str
    total: float | None
    runs: int
    """Every weight is a sum over this many runs."""
    edited_files: list[str]
    baseline: str | UnsetType = UNSET
    whole: WholeJson | UnsetType = UNSET
    rows: list[PlacedRowJson]
    lines: list[PlacedRowJson] | UnsetType = UNSET
    left_out: str | None
    notes: list[str]


def answer_json(basis: Basis, rows: list[PlacedRowJson], left_out: str | None) -> AnswerJson:
    heading = basis.heading
    answer = AnswerJson(
        recording=heading.recording.name,
        metric=heading.metric.name,
        unit=heading.metric.unit,
        total=number(heading.whole.total),
        runs=basis.runs,
        edited_files=basis.edited_files,
        rows=rows,
        left_out=left_out,
        notes=[*heading.recording.warnings, *notes_on(basis), *summaries.notes(heading)],
    )
    if heading.comparison:
        answer.baseline = heading.comparison.recording.name
        answer.whole = json_replies.whole_json(heading.comparison.change)
    return answer


def rows_json(heading: Heading, rows: Sequence[Row], lead: Lead, with_source: bool = False) -> list[PlacedRowJson]:
    found = []
    for row in rows:
        found.append(figures_json(heading, row.figures, lead, places.name_of(row), places.place_of(row)))
        found[-1].stale = row.is_stale or UNSET
        found[-1].source = (with_source and source_text(row)) or UNSET
        calls = [CallJson(place=places.place_of_call(call), total=number(call.weight)) for call in row.placed_calls]
        found[-1].calls = calls or UNSET
    return found


def path_json(heading: Heading, stops: Sequence[Row]) -> list[PlacedRowJson]:
    rows = rows_json(heading, stops, "pair", with_source=True)
    for row in rows:
        row.self = None  # a path counts only what passes along it
    return rows


def changed_lines_json(
    heading: Heading, lines: Sequence[Row], edits: Mapping[Location, LineEdit]
) -> list[PlacedRowJson]:
    rows = rows_json(heading, lines, "self", with_source=True)
    for line, row in zip(lines, rows, strict=True):
        edit = edits.get(line.location) if line.location else None
        if edit and edit.is_deleted:
            row.source = UNSET
            row.deleted = True
        elif edit:
            row.baseline_source = old_source_text(edit)
    return rows


def figures_json(heading: Heading, figures: Figures, lead: Lead, name: str, place: str) -> PlacedRowJson:
    share = heading.whole.share(figures.self if lead == "self" else figures.weight)
    row = PlacedRowJson(
        name=name,
        place=place,
        self=number(figures.self),
        total=number(figures.total),
        share=round(share, _DECIMALS_OF_A_SHARE),
    )
    if figures.self_change and figures.total_change:
        row.baseline_self = number(figures.self_change.baseline)
        row.baseline_total = number(figures.total_change.baseline)
        row.verdict = changes.verdict_of(figures, lead)
    if figures.also:
        row.also = {
            name: SecondFiguresJson(number(each.self), number(each.total)) for name, each in figures.also.items()
        }
    return row
