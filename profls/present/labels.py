"""Hints, lenses and the labels of rows: short, and the share first."""

import math

from profls.present import second_metrics
from profls.present.changes import difference, verdict_of
from profls.present.escaping import plain
from profls.present.numbers import amount, counted, percent
from profls.present.summaries import LONGEST_NAME, join_present
from profls.queries.annotations import Annotation
from profls.queries.replies import TRACED, Figures, Heading, Lead, PlaceInNotebook, Row

_SHARE_OF_FULL_HEAT = 1 / 3
_HEAT_MARKS = "▁▂▃▄▅▆▇█"
_STALE_MARK = "◌"
_BETWEEN_METRICS = " | "
_LONGEST_CALLEE = 20
_LEAST_THRESHOLD = 1e-9
"""With a threshold of 0, a line without self weight must still count as below it."""
_LEAST_SHARE_WITH_A_BADGE = 0.005
_ARROWS = {"more": "▲", "less": "▼"}

# Two shares differ if one is this many times the other, and this much larger.
_DIFFERING_FACTOR = 2
_DIFFERING_SHARE = 0.01


def heat(heading: Heading, figures: Figures, threshold: float) -> float:
    """From 0 to 1 by self weight. A dozen lines that pass on 99% would otherwise outshine the one that works."""
    share = abs(heading.whole.share(figures.self))
    if share * 100 < threshold:
        return 0
    return round(min(math.sqrt(share / _SHARE_OF_FULL_HEAT), 1), 3)


def hint(heading: Heading, line: Annotation, threshold: float) -> str:
    """`threshold` is in percent."""
    figures = line.figures
    has_own_cost = abs(heading.whole.share(figures.self)) * 100 >= max(threshold, _LEAST_THRESHOLD)
    if has_own_cost or figures.weight == figures.self:
        text = _own_cost(heading, line, threshold)
        compared = difference(heading, figures, "self", brief=True)
    else:
        text = _cost_passed_on(heading, line)
        compared = difference(heading, figures, "total", brief=True)
    stale = "stale" if line.place.stale else None
    seconds = second_metrics.for_a_hint(heading, figures, threshold)
    if seconds and not figures.weight and not figures.self_change:  # it is here only for a second metric
        return join_present(_BETWEEN_METRICS.join(["–", *seconds]), stale)
    return _BETWEEN_METRICS.join([join_present(text, stale, compared), *seconds])


def _own_cost(heading: Heading, line: Annotation, threshold: float) -> str:
    figures = line.figures
    share = heading.whole.share(figures.self)
    mark = _STALE_MARK if line.place.stale else _heat_mark(share)
    if heading.times_include_callees:
        text = f"{mark} {amount(figures.self, heading.metric)} {percent(share)}"
    else:
        text = f"{mark} {percent(share)} {amount(figures.self, heading.metric)}"
    passed_on = figures.weight - figures.self
    if passed_on and abs(heading.whole.share(passed_on)) * 100 >= threshold:
        text += f" · {percent(heading.whole.share(figures.weight))} total"
    return text


def _heat_mark(share: float) -> str:
    height = min(int(abs(share) / _SHARE_OF_FULL_HEAT * len(_HEAT_MARKS)), len(_HEAT_MARKS) - 1)
    return _HEAT_MARKS[height]


def _cost_passed_on(heading: Heading, line: Annotation) -> str:
    share = percent(heading.whole.share(line.figures.weight))
    callee = line.heaviest_callee
    if callee is None:
        return f"→ {share} {plain(amount(line.figures.weight, heading.metric), _LONGEST_CALLEE)}"
    text = f"→ {share} {plain(callee.name, _LONGEST_CALLEE)}"
    has_other_callees = percent(heading.whole.share(callee.weight)) != share
    return f"{text} +…" if has_other_callees else text


def lens(heading: Heading, function: Annotation, named: bool = False) -> str:
    figures = function.figures
    name = plain(function.place.name, LONGEST_NAME) if named else None
    other_share = None
    other = function.other_share
    if other and differ(heading.whole.share(figures.weight), other.share):
        other_share = f"{percent(other.share)} of {'traced time' if other.metric == TRACED else 'samples'}"
    stale = "stale" if function.place.stale else None
    compared = difference(heading, figures, "total")
    text = join_present(name, _weights(heading, figures.self, figures.total), other_share, stale, compared)
    text = _BETWEEN_METRICS.join([text, *second_metrics.for_a_lens(heading, figures)])
    return f"{text} | {counted(function.caller_count, 'caller')}" if function.caller_count else text


def row_label(heading: Heading, row: Row, lead: Lead) -> str:
    figures = row.figures
    if row.is_idle:
        weight = figures.self if lead == "self" else figures.weight
        return f"{amount(weight, heading.metric)}, no part of the shares"
    compared = difference(heading, figures, lead)
    if lead == "self":
        total = None
        if figures.total and figures.has_callees:
            total = f"{percent(heading.whole.share(figures.total))} total"
        return join_present(_weights(heading, figures.self, total=None), compared, total)
    if lead == "total":
        return join_present(_weights(heading, figures.self, figures.total), compared)
    if figures.total is None:
        return "weight not recorded"
    return join_present(call_label(heading, figures.total), compared)


def row_name(row: Row) -> str:
    name = row.short_name or row.source_name
    return f"{name} ({row.definition_count} functions)" if row.definition_count > 1 else name


def row_share(heading: Heading, row: Row, lead: Lead) -> str:
    """The start of a label for a narrow list: the share that leads, and the verdict as an arrow."""
    weight = _leading_weight(row, lead)
    if weight is None or row.is_idle:
        return ""
    share = percent(heading.whole.share(weight))
    arrow = _ARROWS.get(verdict_of(row.figures, lead) or "")
    return f"{share} {arrow}" if arrow else share


def row_amounts(heading: Heading, row: Row, lead: Lead) -> str:
    """All of a row's label that `row_share` leaves out."""
    figures = row.figures
    weight = _leading_weight(row, lead)
    if weight is None or row.is_idle:
        return row_label(heading, row, lead)
    other = None
    if figures.total and figures.has_callees and lead == "self":
        other = f"{percent(heading.whole.share(figures.total))} total"
    elif figures.total and lead == "total":
        other = f"{percent(heading.whole.share(figures.self))} self"
    text = join_present(amount(weight, heading.metric), difference(heading, figures, lead), other)
    return _BETWEEN_METRICS.join([text, *second_metrics.for_a_hint(heading, figures, threshold=0)])


def _leading_weight(row: Row, lead: Lead) -> float | None:
    if lead == "pair":
        return row.figures.total
    return row.figures.self if lead == "self" else row.figures.weight


def call_label(heading: Heading, weight: float) -> str:
    return join_present(percent(heading.whole.share(weight)), amount(weight, heading.metric))


def file_and_line(file: str, cell: int | None, line: int | None) -> str:
    """Such as `app.py:3` or `a.ipynb cell 2:3`."""
    text = f"{file} cell {cell}" if cell else file
    return f"{text}:{line}" if line else text


def place_in_notebook(place: PlaceInNotebook, notebook: str) -> str:
    """`notebook` is its name or its path."""
    return file_and_line(notebook, place.cell, place.line) if place.cell else f"{notebook} (a deleted cell)"


def badge(heading: Heading, row: Row) -> str | None:
    """A file's self share as a bar, as in a hint. Two characters are allowed, and digits would read as problems."""
    share = heading.whole.share(row.figures.self)
    return _heat_mark(share) if abs(share) >= _LEAST_SHARE_WITH_A_BADGE else None


def differ(one: float, other: float) -> bool:
    """Whether two shares differ more than twofold, and by enough to matter."""
    low, high = sorted((abs(one), abs(other)))
    return high > _DIFFERING_FACTOR * low and high - low > _DIFFERING_SHARE


def _weights(heading: Heading, own: float, total: float | None) -> str:
    own_share = percent(heading.whole.share(own))
    if heading.times_include_callees:
        return f"{amount(own, heading.metric)} · {own_share} of all line times"
    if total is None:
        return f"{own_share} self · {amount(own, heading.metric)}"
    return f"{percent(heading.whole.share(total))} total · {own_share} self · {amount(total, heading.metric)}"
