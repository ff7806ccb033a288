"""Replies as JSON."""

from collections.abc import Callable
from typing import TypeAlias

from msgspec import UNSET
from msgspec.structs import asdict

from profls.present import changes, labels, summaries
from profls.present.json_types import (
    AnnotationsJson,
    CallSiteJson,
    FiguresJson,
    FunctionAnnotationJson,
    HeadingJson,
    InfoJson,
    LineAnnotationJson,
    LocationJson,
    MetricJson,
    RowJson,
    SecondFiguresJson,
    SecondTotalJson,
    SiteJson,
    TableJson,
    WholeJson,
)
from profls.present.numbers import amount, number
from profls.queries.annotations import Annotations
from profls.queries.overview import Info
from profls.queries.replies import Change, Detail, Figures, Heading, Lead, Location, PlacedCall, Row, Table, WholeChange
from profls.system.cancellation import check_cancelled

ConvertLocation: TypeAlias = Callable[[Location], LocationJson]
DECIMALS = 6
"""Of shares and of seconds."""


def table_json(table: Table, convert_location: ConvertLocation | None = None) -> TableJson:
    """Only the server can convert a location, since that takes the client's URIs and its position encoding."""
    heading = table.heading
    if heading is None:
        return TableJson(**asdict(_heading_json(None)), rows=[], subject=None)
    rows = [_row_json(heading, row, table.lead, table.detail, convert_location) for row in table.rows]
    why_empty = None if rows else summaries.why_no_rows(heading, table.lead)
    return TableJson(**asdict(_heading_json(heading)), rows=rows, why_empty=why_empty or UNSET)


def calls_json(table: Table, convert_location: ConvertLocation) -> TableJson:
    reply = table_json(table, convert_location)
    reply.subject = None
    if table.heading and table.subject:
        reply.subject = _row_json(table.heading, table.subject, "total", table.detail, convert_location)
    return reply


def files_json(table: Table, convert_location: ConvertLocation) -> TableJson:
    reply = table_json(table, convert_location)
    if table.heading:
        for row, row_json in zip(table.rows, reply.rows, strict=True):
            row_json.badge = labels.badge(table.heading, row)
    return reply


def _row_json(heading: Heading, row: Row, lead: Lead, detail: Detail, convert: ConvertLocation | None) -> RowJson:
    check_cancelled()
    tested = row.figures.self_change if lead == "self" else row.figures.total_change
    found = RowJson(
        name=row.name, file=row.file, line=row.line, **asdict(_figures_json(heading, row.figures, tested, lead))
    )
    if row.is_idle:
        found.share = None
        found.self_share = None
    if row.in_notebook:
        found.place = labels.place_in_notebook(row.in_notebook, row.in_notebook.notebook.name)
    if row.call_lines is not None:
        found.sites = [SiteJson(each.line, number(each.weight)) for each in row.call_lines]
    if row.children is not None:
        found.children = [_row_json(heading, child, lead, detail, convert) for child in row.children]
        found.expandable = row.expandable
    if detail != "recorded":
        found.id = row.id
        found.label = labels.row_label(heading, row, lead)
    if detail == "source":
        found.source_name = found.place if found.place and row.is_of_whole_file else row.source_name
        found.location = convert(row.location) if row.location and convert else None
        found.short_name = labels.row_name(row) if row.short_name else found.source_name
        found.short_place = short_place(row) or UNSET
        found.share_label = labels.row_share(heading, row, lead)
        found.amount_label = labels.row_amounts(heading, row, lead)
        if row.call_lines is not None:
            found.call_sites = [_call_site_json(heading, call, convert) for call in row.placed_calls]
        if row.definition_count > 1:
            found.definitions = row.definition_count
    return found


def short_place(row: Row) -> str | None:
    if row.in_notebook and not row.location:
        return labels.place_in_notebook(row.in_notebook, row.in_notebook.notebook.name)
    return labels.file_and_line(*row.short_place) if row.short_place else None


def _call_site_json(heading: Heading, call: PlacedCall, convert: ConvertLocation | None) -> CallSiteJson:
    return CallSiteJson(
        total=number(call.weight),
        label=labels.call_label(heading, call.weight),
        caller=call.caller,
        short_place=labels.file_and_line(*call.place),
        location=convert(call.location) if call.location and convert else None,
    )


def annotations_json(found: Annotations | None, is_hidden: bool = False) -> AnnotationsJson:
    if found is None:
        return AnnotationsJson(**asdict(_heading_json(None)), functions=[], lines=[])
    heading = found.heading
    functions = [
        FunctionAnnotationJson(
            name=function.place.name,
            cell=function.place.cell or UNSET,
            line=function.place.line,
            stale=function.place.stale,
            **asdict(_figures_of_place(heading, function.figures)),
        )
        for function in found.functions
    ]
    lines = []
    for line in found.lines:
        is_drawn = line.is_hot and not is_hidden
        lines.append(
            LineAnnotationJson(
                cell=line.place.cell or UNSET,
                line=line.place.line,
                stale=line.place.stale,
                heat=labels.heat(heading, line.figures, found.threshold) if is_drawn else 0,
                hint=labels.hint(heading, line, found.threshold) if is_drawn else None,
                **asdict(_figures_of_place(heading, line.figures)),
            )
        )
    return AnnotationsJson(**asdict(_heading_json(heading)), functions=functions, lines=lines)


def info_json(info: Info) -> InfoJson:
    return InfoJson(
        format=info.format,
        metrics=metrics_json(info),
        default_metric=info.default_metric,
        threads=info.threads,
        warnings=info.heading.recording.warnings,
        recorded=info.recorded,
        duration=None if info.seconds is None else round(info.seconds, DECIMALS),
    )


def metrics_json(info: Info) -> list[MetricJson]:
    return [
        MetricJson(name=metric.name, unit=metric.unit, total=number(total), label=amount(busy, metric))
        for metric, total, busy in info.metrics
    ]


def whole_json(change: WholeChange) -> WholeJson:
    return WholeJson(
        ratio=number(change.ratio), low=number(change.low), high=number(change.high), verdict=change.verdict
    )


def _heading_json(heading: Heading | None) -> HeadingJson:
    if heading is None:
        return HeadingJson(metric=None, unit=None, total=0, summary="", notes=[])
    found = HeadingJson(
        metric=heading.metric.name,
        unit=heading.metric.unit,
        total=number(heading.whole.total),
        summary=summaries.summary(heading),
        notes=[*summaries.warnings(heading), *summaries.notes(heading)],
    )
    if times := heading.times:
        found.elapsed_seconds = round(times.elapsed, DECIMALS)
        found.cpu_seconds = None if times.cpu is None else round(times.cpu, DECIMALS)
        found.gc_seconds = None if times.gc is None else round(times.gc, DECIMALS)
    if heading.second_metrics:
        found.also = {
            each.metric.name: SecondTotalJson(
                unit=each.metric.unit, total=number(each.whole.total) if each.whole else None
            )
            for each in heading.second_metrics
        }
    if comparison := heading.comparison:
        found.baseline_total = number(comparison.change.baseline_weight)
        found.significant = comparison.change.weight_moved
        found.whole = whole_json(comparison.change)
        found.summary = summaries.join_present(changes.whole_change(heading, comparison), found.summary)
    return found


def _second_figures_json(figures: Figures | None) -> SecondFiguresJson:
    if figures is None:
        return SecondFiguresJson(self=None, total=None)
    return SecondFiguresJson(self=number(figures.self), total=number(figures.total))


def _figures_of_place(heading: Heading, figures: Figures) -> FiguresJson:
    """A place has changed significantly if either its self or its total has."""
    total_change = figures.total_change
    tested = total_change if total_change and total_change.significant else figures.self_change
    return _figures_json(heading, figures, tested, lead="total")


def _figures_json(heading: Heading, figures: Figures, tested: Change | None, lead: Lead) -> FiguresJson:
    """`tested` is the change that the key `significant` is about."""
    found = FiguresJson(
        self=number(figures.self),
        total=number(figures.total),
        self_share=round(heading.whole.share(figures.self), DECIMALS),
        share=None if figures.total is None else round(heading.whole.share(figures.total), DECIMALS),
    )
    if figures.also is not None:
        names = [second.metric.name for second in heading.second_metrics]
        found.also = {name: _second_figures_json(figures.also.get(name)) for name in names}
    change = figures.weight_change
    if figures.self_change and figures.total_change and change and tested:
        found.baseline_self = number(figures.self_change.baseline)
        found.baseline_total = number(figures.total_change.baseline)
        found.significant = tested.significant
        found.verdict = changes.verdict_of(figures, lead)
        found.self_verdict = figures.self_change.verdict
        found.total_verdict = figures.total_change.verdict
        larger = max(abs(figures.weight), abs(change.baseline))
        found.change = number((figures.weight - change.baseline) / larger) if larger and change.has_moved else 0
    return found
