"""The metrics that are shown beside the main one, in words."""

from typing import NamedTuple

from profls.present.escaping import plain
from profls.present.numbers import age, amount, percent
from profls.queries.replies import Figures, Heading, Metric, SecondMetric, Whole

_MOST_IN_A_LABEL = 2
"""A hint or a lens has room for no more. The hover has them all."""
_LONGEST_NAME = 24


class SecondFigures(NamedTuple):
    metric: Metric
    whole: Whole
    figures: Figures


def shown(heading: Heading) -> list[SecondMetric]:
    """The main metric may be among those that were asked for, and people need it only once."""
    return [second for second in heading.second_metrics if second.whole and second.metric != heading.metric]


def figures_of(heading: Heading, figures: Figures) -> list[SecondFigures]:
    found = []
    for second in shown(heading):
        if second.whole and figures.also and (other := figures.also.get(second.metric.name)):
            found.append(SecondFigures(second.metric, second.whole, other))
    return found


def for_a_hint(heading: Heading, figures: Figures, threshold: float) -> list[str]:
    """Those that reach the threshold, which is in percent. As in the main metric, an arrow marks a cost passed on."""
    parts = []
    for second in figures_of(heading, figures):
        if _reaches(second.whole, second.figures.self, threshold):
            parts.append(_share_and_amount(heading, second, second.figures.self))
        elif _reaches(second.whole, second.figures.weight, threshold):
            parts.append(f"→ {_share_and_amount(heading, second, second.figures.weight)}")
    return parts[:_MOST_IN_A_LABEL]


def for_a_lens(heading: Heading, figures: Figures) -> list[str]:
    parts = []
    for second in figures_of(heading, figures):
        if second.figures.weight:
            only_self = " self" if second.figures.total is None else ""
            parts.append(_share_and_amount(heading, second, second.figures.weight) + only_self)
    return parts[:_MOST_IN_A_LABEL]


def notes(heading: Heading) -> list[str]:
    found = []
    for second in heading.second_metrics:
        name = _name(second.metric)
        if second.whole is None:
            found.append(f"The metric {name} is not shown, as the filters do not apply to it or leave none of it.")
        elif second.metric != heading.metric:
            total = amount(second.whole.busy, second.metric, named=False)
            recording = second.recording
            origin = f", from {plain(recording.name)}, recorded {age(recording.started)}" if recording else ""
            found.append(f"Shares of {name} are of {total}{origin}.")
    for other in heading.other_metrics:
        found.append(
            f"The figures leave out {plain(other.recording)}, which measures something else; "
            f"its metrics can be shown instead or as well: {plain(', '.join(other.names))}."
        )
    return found


def _reaches(whole: Whole, weight: float, threshold: float) -> bool:
    return bool(weight) and abs(whole.share(weight)) * 100 >= threshold


def _share_and_amount(heading: Heading, second: SecondFigures, weight: float) -> str:
    """With the metric's name, unless its unit tells it from the others. A count is named anyway."""
    text = f"{percent(second.whole.share(weight))} {amount(weight, second.metric)}"
    units = [heading.metric.unit, *(each.metric.unit for each in shown(heading))]
    needs_name = second.metric.unit != "count" and units.count(second.metric.unit) > 1
    return f"{text} {_name(second.metric)}" if needs_name else text


def _name(metric: Metric) -> str:
    return plain(metric.name, _LONGEST_NAME)
