"""The JSON that the command line prints and the server sends. Its keys are a promise: only ever add to them."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from profls.analysis.aggregator import Measure
from profls.analysis.compare import Change, compare_wholes
from profls.analysis.tables import Row
from profls.model import IDLE
from profls.present import labels
from profls.present.numbers import amount, number
from profls.queries.view import View

if TYPE_CHECKING:
    from profls.queries.annotations import Annotator, Figure

Json: TypeAlias = dict[str, Any]


def table(view: View, rows: Sequence[Row], by_total: bool = False, more: Callable[[Row], Json] | None = None) -> Json:
    """`by_total` says which column `significant` is about; `more` adds keys to each row."""
    return heading(view) | {"rows": [_row(view, row, by_total, more) for row in rows]}


def _row(view: View, row: Row, by_total: bool, more: Callable[[Row], Json] | None) -> Json:
    found: Json = {"name": row.group.name, "file": row.group.file, "line": row.group.line}
    found |= _weights(view, row, row.total_change if by_total else row.self_change)
    if row.group.name == IDLE:
        found |= {"share": None, "self_share": None}
    if row.sites is not None:
        found["sites"] = [{"line": line, "total": number(total)} for line, total, _ in row.sites]
    if row.children is not None:
        found |= {"children": [_row(view, each, by_total, more) for each in row.children], "expandable": row.expandable}
    return found | more(row) if more else found


def annotations(view: View | None, annotator: "Annotator | None", threshold: float, hidden: bool = False) -> Json:
    if annotator is None:
        return heading(view) | {"functions": [], "lines": []}
    shown = annotator.view

    def reply(figure: "Figure") -> Json:
        changes = [change for change in (figure.self_change, figure.total_change) if change]
        weights = _weights(shown, figure, max(changes, key=lambda change: bool(change.significant), default=None))
        return {"line": figure.place.line} | weights | {"stale": figure.place.stale}

    def look(figure: "Figure") -> Json:
        if hidden or not labels.is_hot(shown, figure, threshold):
            return {"heat": 0, "hint": None}
        return {
            "heat": labels.heat(shown, figure, threshold),
            "hint": labels.hint(annotator, figure, threshold),
        }

    return heading(shown) | {
        "functions": [{"name": figure.place.name} | reply(figure) for figure in annotator.functions],
        "lines": [reply(figure) | look(figure) for figure in annotator.lines],
    }


def heading(view: View | None) -> Json:
    if view is None:
        return {"metric": None, "unit": None, "total": 0}
    found = {"metric": view.metric.name, "unit": view.metric.unit, "total": number(view.sides[0].whole.total)}
    if view.baseline:
        change = compare_wholes(*view.sides)
        found |= {"baseline_total": number(change.baseline), "significant": change.beyond_noise}
    summary = " · ".join(filter(None, [labels.whole_change(view), labels.summary(view)]))
    return found | {"summary": summary, "notes": labels.notes(view)}


def info(view: View) -> Json:
    profile = view.recording.profile
    span = profile.span
    return {
        "format": profile.format,
        "metrics": metrics(view),
        "default_metric": profile.default_metric,
        "threads": threads(view),
        "warnings": list(profile.warnings),
        "recorded": span.start if span and span.clock == "epoch" else None,
        "duration": round(span.end - span.start, 6) if span and span.end > span.start else None,
    }


def metrics(view: View) -> list[Json]:
    totals = {m: view.sides[0].aggregator.whole(Measure(m.name)).total for m in view.recording.profile.metrics}
    return [
        {"name": metric.name, "unit": metric.unit, "total": number(total), "label": amount(total, metric)}
        for metric, total in totals.items()
    ]


def threads(view: View) -> list[str]:
    """Each as `--thread` takes it."""
    found = view.recording.profile.threads
    uses = Counter(name for name, _ in found)
    return list(dict.fromkeys(f"{name} ({id})" if uses[name] > 1 and name and id else name or id for name, id in found))


def _weights(view: View, row: "Row | Figure", tested: Change | None) -> Json:
    share = view.sides[0].whole.share
    found: Json = {
        "self": number(row.self),
        "total": number(row.total),
        "self_share": round(share(row.self), 6),
        "share": None if row.total is None else round(share(row.total), 6),
    }
    if row.self_change and row.total_change and tested:
        now, change = (row.self, row.self_change) if row.total is None else (row.total, row.total_change)
        larger = max(abs(now), abs(change.baseline))
        found |= {
            "baseline_self": number(row.self_change.baseline),
            "baseline_total": number(row.total_change.baseline),
            "significant": tested.significant,
            "change": number((now - change.baseline) / larger) if larger and change.beyond_noise is not False else 0,
        }
    return found
